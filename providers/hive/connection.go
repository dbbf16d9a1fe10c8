package hive

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"skep/providers"
)

// request is a call with its arguments.
type request struct {
	method
	arguments record
	// first is sent just before, on the same connection, and may be refused.
	first *request
	// skim passes over the reply's value without decoding it.
	skim bool
}

// connection carries one call at a time.
type connection struct {
	net.Conn
	address  string
	protocol thrift.TProtocol
	sequence int32
	// broken: the next bytes on it cannot be trusted to start a reply.
	broken bool
}

func newConnection(conn net.Conn, address string) *connection {
	reader := thrift.NewStreamTransportR(bufio.NewReaderSize(conn, 64<<10))
	return &connection{Conn: conn, address: address, protocol: newProtocol(reader)}
}

// exchange returns the reply, whose field 0 is the call's value.
func (c *connection) exchange(ctx context.Context, r request, timeout time.Duration) (_ record, failure error) {
	c.broken = true
	if err := c.SetDeadline(time.Now().Add(timeout)); err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { c.Close() })
	start := time.Now()
	kind, reply, err := c.send(r)
	defer func() { providers.LogCall(c.address, r.name, "metastore", start, failure) }()
	open := stop()
	switch {
	case err != nil:
		return nil, err
	case kind == thrift.EXCEPTION:
		// Some servers hang up after this.
		return nil, applicationError(r.method, reply)
	}
	c.broken = !open
	return reply, refusalIn(r.method, reply)
}

func (c *connection) send(r request) (thrift.TMessageType, record, error) {
	c.sequence++
	if _, err := c.Write(encodeCall(r.name, c.sequence, r.arguments)); err != nil {
		return 0, nil, err
	}
	// Given a context with a deadline, Thrift would read on past the socket's.
	ctx := context.Background()
	name, kind, sequence, err := c.protocol.ReadMessageBegin(ctx)
	if err != nil {
		return 0, nil, err
	}
	if name != r.name || sequence != c.sequence || kind != thrift.REPLY && kind != thrift.EXCEPTION {
		return 0, nil, fmt.Errorf("it answered %s with a message about %.40q", r.name, name)
	}
	read := readRecord
	if r.skim {
		read = skimRecord
	}
	reply, err := read(ctx, c.protocol, 0)
	return kind, reply, err
}

func skimRecord(ctx context.Context, p thrift.TProtocol, depth int) (record, error) {
	_, kind, id, err := p.ReadFieldBegin(ctx)
	if err != nil || kind == thrift.STOP {
		return record{}, err
	}
	var value any
	if id == 0 {
		err = p.Skip(ctx, kind)
	} else {
		value, err = readValue(ctx, p, kind, depth)
	}
	if err != nil {
		return nil, err
	}
	rest, err := readRecord(ctx, p, depth)
	return record{id: value}.with(rest), err
}
