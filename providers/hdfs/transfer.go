package hdfs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	library "github.com/colinmarc/hdfs/v2"

	"skep/providers/transport"
)

// transfer is a client of the library for one file. It talks to the DataNodes
// itself, but its NameNode is the function serve: the library's connection ends
// in Write and Read below.
type transfer struct {
	net.Conn // the library uses only the methods below
	client   *library.Client
	location string
	serve    func(name string, request message) (message, error)
	replies  bytes.Buffer

	mutex   sync.Mutex
	refusal error
}

func (s *Storage) newTransfer(ctx context.Context, location string, serve func(name string, request message) (message, error)) (*transfer, error) {
	t := &transfer{location: location, serve: func(name string, request message) (message, error) {
		if name == "getServerDefaults" {
			return s.serverDefaults(ctx)
		}
		return serve(name, request)
	}}
	user, err := s.User(ctx, location)
	if err != nil {
		return nil, err
	}
	options := library.ClientOptions{
		Addresses:           []string{s.options.Authority},
		User:                user,
		NamenodeDialFunc:    func(context.Context, string, string) (net.Conn, error) { return t, nil },
		DatanodeDialFunc:    dialDatanode,
		UseDatanodeHostname: s.options.UseDatanodeHostname,
	}
	if s.options.EncryptsData {
		options.DataTransferProtection = library.DataTransferProtectionPrivacy
	} else if s.options.DataProtection != 0 {
		options.DataTransferProtection = s.options.DataProtection.String()
		options.SkipSaslForPrivilegedDatanodePorts = true
	}
	t.client, err = library.NewClient(options)
	return t, err
}

// Write takes one whole packet, or the greeting.
func (t *transfer) Write(data []byte) (int, error) {
	if bytes.HasPrefix(data, []byte("hrpc")) {
		return len(data), nil
	}
	header := newMessage("hadoop.common.RpcRequestHeaderProto", nil)
	rest, err := take(data[4:], header)
	id := header.get("callId").Int()
	if err != nil || id == contextCallID {
		return len(data), err
	}
	call := newMessage("hadoop.common.RequestHeaderProto", nil)
	if rest, err = take(rest, call); err != nil {
		return 0, err
	}
	name := call.text("methodName")
	request := newRequest(name, nil)
	if _, err := take(rest, request); err != nil {
		return 0, err
	}
	answer := []message{newMessage("hadoop.common.RpcResponseHeaderProto", fields{"callId": uint32(id), "status": "SUCCESS"})}
	if reply, err := t.serve(name, request); err == nil {
		answer = append(answer, reply)
	} else {
		answer[0].with(fields{"status": "ERROR"})
		t.mutex.Lock()
		t.refusal = err
		t.mutex.Unlock()
	}
	encoded, err := packet(answer...)
	t.replies.Write(encoded)
	return len(data), err
}

func (t *transfer) Read(buffer []byte) (int, error) { return t.replies.Read(buffer) }
func (t *transfer) Close() error                    { return nil }

// refused returns the error of the call to the NameNode that failed, if one has.
func (t *transfer) refused() error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.refusal
}

// explain names the file in an error of the library, and puts back the NameNode's own.
func (t *transfer) explain(err error) error {
	if err == nil {
		return nil
	}
	if refusal := t.refused(); refusal != nil {
		return fmt.Errorf("%s: %w", t.location, refusal)
	}
	// Not wrapped: no failure may pass for the end of the file.
	return fmt.Errorf("%s: DataNode: %s", t.location, err.Error())
}

func dialDatanode(ctx context.Context, _, address string) (net.Conn, error) {
	socket, err := transport.TCP(ctx, address)
	if err != nil {
		return nil, err
	}
	return impatient{socket}, nil
}

// impatient gives every read and write a deadline of its own.
type impatient struct{ net.Conn }

func (c impatient) Read(buffer []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(callTimeout))
	n, err := c.Conn.Read(buffer)
	if errors.Is(err, io.EOF) {
		// Every answer says where it ends, and the library would take EOF for the end of the file.
		err = errors.New(c.RemoteAddr().String() + " closed the connection")
	}
	return n, err
}

func (c impatient) Write(data []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(callTimeout))
	return c.Conn.Write(data)
}
