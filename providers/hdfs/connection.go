package hdfs

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"skep/providers/kerberos"
	"skep/providers/transport"
)

const (
	greetingTimeout = 10 * time.Second
	protocol        = "org.apache.hadoop.hdfs.protocol.ClientProtocol"

	contextCallID = -3
	saslCallID    = -33
)

// connection carries any number of calls at once to one NameNode.
type connection struct {
	address  string
	clientID []byte
	socket   net.Conn
	raw      *bufio.Reader
	layer    *kerberos.Layer
	unread   []byte // of the last unwrapped message

	writing sync.Mutex

	mutex   sync.Mutex
	waiting map[int32]chan<- answer
	heard   time.Time // the last answer, or the first call since none was waiting
	failure error
}

type answer struct {
	data []byte
	err  error
}

// brokenError is the failure of a connection, as opposed to a server's refusal.
type brokenError struct{ cause error }

func (e brokenError) Error() string {
	if errors.Is(e.cause, io.EOF) || errors.Is(e.cause, io.ErrUnexpectedEOF) {
		return "the server closed the connection"
	}
	return e.cause.Error()
}

func connect(ctx context.Context, address string, clientID []byte, options *Options) (*connection, error) {
	socket, err := transport.TCP(ctx, address)
	if _, isUnknown := errors.AsType[*net.DNSError](err); isUnknown {
		err = fmt.Errorf("%w. If that is a nameservice, set conf_dir to a folder whose hdfs-site.xml describes it", err)
	}
	if err != nil {
		return nil, brokenError{err}
	}
	c := &connection{address: address, clientID: clientID, socket: socket, raw: bufio.NewReader(socket), waiting: map[int32]chan<- answer{}}
	defer context.AfterFunc(ctx, func() { c.fail(brokenError{ctx.Err()}) })()
	_ = socket.SetReadDeadline(time.Now().Add(greetingTimeout))
	if err := c.greet(ctx, options); err != nil {
		c.fail(err)
		return nil, err
	}
	_ = socket.SetReadDeadline(time.Time{})
	go c.receive()
	return c, nil
}

func (c *connection) greet(ctx context.Context, options *Options) error {
	const version, simple, sasl = 9, 0, 0xdf
	hello := []byte{'h', 'r', 'p', 'c', version, 0, simple}
	if options.Kerberos != nil {
		hello[6] = sasl
	}
	if _, err := c.socket.Write(hello); err != nil {
		return brokenError{err}
	}
	about := fields{"protocol": protocol}
	if options.Kerberos == nil {
		about["userInfo"] = fields{"effectiveUser": options.User}
	} else if err := c.authenticate(ctx, options); err != nil {
		return err
	}
	return c.send(contextCallID, -1, newMessage("hadoop.common.IpcConnectionContextProto", about))
}

func (c *connection) packet(id, retries int32, body ...message) ([]byte, error) {
	header := newMessage("hadoop.common.RpcRequestHeaderProto", fields{
		"rpcKind": "RPC_PROTOCOL_BUFFER", "rpcOp": "RPC_FINAL_PACKET", "callId": id, "clientId": c.clientID, "retryCount": retries,
	})
	return packet(append([]message{header}, body...)...)
}

func (c *connection) send(id, retries int32, body ...message) error {
	data, err := c.packet(id, retries, body...)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.layer != nil {
		if data, err = c.wrap(data); err != nil {
			return err
		}
	}
	_ = c.socket.SetWriteDeadline(time.Now().Add(callTimeout))
	if _, err := c.socket.Write(data); err != nil {
		return brokenError{err}
	}
	return nil
}

// readAnswer returns the next answer, or the error that ends the connection.
func readAnswer(r io.Reader) (id int32, a answer, err error) {
	data, err := readPacket(r)
	header := newMessage("hadoop.common.RpcResponseHeaderProto", nil)
	if err == nil {
		a.data, err = take(data, header)
	}
	if _, isRemote := errors.AsType[*remoteError](err); isRemote || errors.Is(err, errNotRPC) {
		return 0, a, err
	} else if err != nil {
		return 0, a, brokenError{err}
	}
	if header.enum("status") != "SUCCESS" {
		a.err = &remoteError{header.text("exceptionClassName"), header.text("errorMsg")}
	}
	if header.enum("status") == "FATAL" {
		return 0, a, a.err
	}
	return int32(header.get("callId").Uint()), a, nil
}

func (c *connection) receive() {
	var r io.Reader = c.raw
	if c.layer != nil {
		r = unwrapper{c}
	}
	for {
		id, a, err := readAnswer(r)
		if err != nil {
			c.fail(err)
			return
		}
		c.mutex.Lock()
		c.heard = time.Now()
		if caller, ok := c.waiting[id]; ok {
			caller <- a
			delete(c.waiting, id)
		}
		c.mutex.Unlock()
	}
}

// fail ends the connection, and every call on it with err.
func (c *connection) fail(err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.failure == nil {
		c.failure = err
		_ = c.socket.Close()
	}
	for _, caller := range c.waiting {
		caller <- answer{err: err}
	}
	clear(c.waiting)
}

func (c *connection) hasFailed() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.failure != nil
}

func (c *connection) call(ctx context.Context, id, retries int32, name string, request message) (message, error) {
	answered := make(chan answer, 1)
	c.mutex.Lock()
	if len(c.waiting) == 0 {
		c.heard = time.Now()
	}
	c.waiting[id] = answered
	c.mutex.Unlock()
	header := newMessage("hadoop.common.RequestHeaderProto", fields{
		"methodName": name, "declaringClassProtocolName": protocol, "clientProtocolVersion": uint64(1),
	})
	if err := c.send(id, retries, header, request); err != nil {
		if _, isBroken := errors.AsType[brokenError](err); !isBroken {
			return message{}, err
		}
		// A server that has refused the connection has said why; let that arrive.
		time.AfterFunc(100*time.Millisecond, func() { c.fail(err) })
	}
	timeout := time.AfterFunc(callTimeout, func() { c.fail(brokenError{errors.New("no answer within " + callTimeout.String())}) })
	defer timeout.Stop()
	select {
	case <-ctx.Done():
		return message{}, brokenError{ctx.Err()}
	case a := <-answered:
		if a.err != nil {
			return message{}, a.err
		}
		reply := newReply(name, nil)
		_, err := take(a.data, reply)
		return reply, err
	}
}
