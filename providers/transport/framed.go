package transport

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"

	"skep/providers/kerberos"
)

// maxFrame is the most that Hive can be configured to send.
const maxFrame = 1<<31 - 1

// framed puts its length before each message, and under a Kerberos layer protects it.
type framed struct {
	net.Conn
	layer *kerberos.Layer

	remaining int    // of a frame that is passed on as it arrives
	unread    []byte // of an unwrapped frame
}

func (f *framed) Write(message []byte) (int, error) {
	payload := message
	if f.layer != nil {
		var err error
		if payload, err = f.layer.Wrap(message); err != nil {
			return 0, err
		}
	}
	frame := binary.BigEndian.AppendUint32(make([]byte, 0, 4+len(payload)), uint32(len(payload)))
	if _, err := f.Conn.Write(append(frame, payload...)); err != nil {
		return 0, err
	}
	return len(message), nil
}

func (f *framed) Read(buffer []byte) (int, error) {
	for f.remaining == 0 && len(f.unread) == 0 {
		if err := f.nextFrame(); err != nil {
			return 0, err
		}
	}
	if f.layer != nil {
		n := copy(buffer, f.unread)
		f.unread = f.unread[n:]
		return n, nil
	}
	n, err := f.Conn.Read(buffer[:min(len(buffer), f.remaining)])
	f.remaining -= n
	return n, err
}

func (f *framed) nextFrame() error {
	var size uint32
	if err := binary.Read(f.Conn, binary.BigEndian, &size); err != nil {
		return err
	}
	if size > maxFrame {
		return fmt.Errorf("the server's answer is not framed: it starts with %#x", size)
	}
	if f.layer == nil {
		f.remaining = int(size)
		return nil
	}
	// Memory grows with what arrives, not with what the length claims.
	token, err := io.ReadAll(io.LimitReader(f.Conn, int64(size)))
	if err != nil {
		return err
	}
	if len(token) < int(size) {
		return io.ErrUnexpectedEOF
	}
	f.unread, err = f.layer.Unwrap(token)
	return err
}
