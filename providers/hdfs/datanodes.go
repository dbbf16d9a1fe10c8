package hdfs

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"
)

const (
	// keptFor is just under the four seconds for which a DataNode waits for the next request.
	keptFor = 3 * time.Second
	// keptAtMost bounds the idle connections, each of which holds a thread of its DataNode.
	keptAtMost = 64
)

// datanodes reads ranges of finished blocks over connections that it keeps. The
// library connects for every read and asks for the whole rest of the block,
// which for a footer or a small file costs several times the read.
type datanodes struct {
	useHostname bool

	mutex sync.Mutex
	// idle is oldest first.
	idle []*blockConnection
	// failed holds the DataNodes whose last read went wrong, which are asked last.
	failed map[string]bool
}

type blockConnection struct {
	net.Conn
	in       *bufio.Reader
	address  string
	released time.Time
}

// read fills buffer from offset on in a block, from the first of its DataNodes that can.
func (d *datanodes) read(ctx context.Context, block message, offset int64, buffer []byte) error {
	var failures []error
	for _, address := range d.addresses(block) {
		err := d.readFrom(ctx, address, block, offset, buffer)
		if d.remember(address, err != nil); err == nil {
			return nil
		}
		// Not wrapped: no failure may pass for the end of the file.
		failures = append(failures, fmt.Errorf("DataNode %s: %s", address, err.Error()))
	}
	if len(failures) == 0 {
		return errors.New("no DataNode has one of its blocks")
	}
	return errors.Join(failures...)
}

func (d *datanodes) addresses(block message) []string {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	var sound, failed []string
	for _, replica := range block.list("locs") {
		id, host := replica.child("id"), "ipAddr"
		if d.useHostname {
			host = "hostName"
		}
		if address := net.JoinHostPort(id.text(host), strconv.FormatUint(id.get("xferPort").Uint(), 10)); d.failed[address] {
			failed = append(failed, address)
		} else {
			sound = append(sound, address)
		}
	}
	return append(sound, failed...)
}

func (d *datanodes) remember(address string, failed bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.failed[address] = failed
}

func (d *datanodes) readFrom(ctx context.Context, address string, block message, offset int64, buffer []byte) error {
	use := func(c *blockConnection) error {
		if err := readBlock(c, c.in, block, offset, buffer); err != nil {
			_ = c.Close()
			return err
		}
		d.keep(c)
		return nil
	}
	// The DataNode may have closed a kept connection.
	if c := d.take(address); c != nil && use(c) == nil {
		return nil
	}
	socket, err := dialDatanode(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return use(&blockConnection{Conn: socket, in: bufio.NewReader(socket), address: address})
}

func (d *datanodes) take(address string) *blockConnection {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for i, c := range slices.Backward(d.idle) {
		if c.address == address && time.Since(c.released) < keptFor {
			d.idle = slices.Delete(d.idle, i, i+1)
			return c
		}
	}
	return nil
}

func (d *datanodes) keep(c *blockConnection) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	c.released, d.idle = time.Now(), append(d.idle, c)
	if len(d.idle) > keptAtMost {
		_ = d.idle[0].Close()
		d.idle = slices.Delete(d.idle, 0, 1)
	}
}

func (d *datanodes) close() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, c := range d.idle {
		_ = c.Close()
	}
	d.idle = nil
}
