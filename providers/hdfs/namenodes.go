package hdfs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"skep/providers"
)

const (
	callTimeout = time.Minute
	// patience outlasts a failover, and is well within the ten minutes for
	// which a NameNode remembers its answers.
	patience = 2 * time.Minute
)

// namenodes sends calls to whichever NameNode of a file system is active.
type namenodes struct {
	options  *Options
	clientID []byte
	lastCall atomic.Int32
	// hasAnswered tells an outage, which is waited out, from a wrong address.
	hasAnswered atomic.Bool

	turn    chan struct{} // a lock on the rest that a context can give up on
	current int
	open    []*connection
	closed  bool
}

func newNamenodes(options *Options) *namenodes {
	id := make([]byte, 16)
	_, _ = rand.Read(id)
	return &namenodes{options: options, clientID: id, turn: make(chan struct{}, 1), open: make([]*connection, len(options.Addresses))}
}

// connection returns that to the current NameNode, and its place among them.
func (n *namenodes) connection(ctx context.Context) (c *connection, place int, err error) {
	select {
	case n.turn <- struct{}{}:
		defer func() { <-n.turn }()
	case <-ctx.Done():
		return nil, 0, ctx.Err()
	}
	if n.closed {
		return nil, 0, net.ErrClosed
	}
	place = n.current
	if c := n.open[place]; c != nil && !c.hasFailed() {
		return c, place, nil
	}
	if n.open[place], err = connect(ctx, n.options.Addresses[place], n.clientID, n.options); err != nil {
		n.current = (place + 1) % len(n.open)
	} else if len(n.open) > 1 {
		go n.watch(n.open[place])
	}
	return n.open[place], place, err
}

func (n *namenodes) moveOn(from int) {
	n.turn <- struct{}{}
	defer func() { <-n.turn }()
	if n.current == from {
		n.current = (from + 1) % len(n.open)
	}
}

func (n *namenodes) close() {
	n.turn <- struct{}{}
	defer func() { <-n.turn }()
	n.closed = true
	for _, c := range n.open {
		if c != nil {
			c.fail(brokenError{net.ErrClosed})
		}
	}
}

// call makes one call, through a failover if need be. A write whose answer was
// lost is asked for again under the same call id, which a NameNode, or its
// successor, answers from its record of finished calls instead of acting twice.
func (n *namenodes) call(ctx context.Context, name string, request message) (message, error) {
	if err := ctx.Err(); err != nil {
		return message{}, err
	}
	id := n.nextCall()
	failures := make([]string, len(n.open))
	mayHaveActed := false
	giveUp := func(cause error) (message, error) {
		if mayHaveActed {
			// What a repeated call is told, such as "not found", may be the work of the first.
			return message{}, fmt.Errorf("%w: %s", providers.ErrUnknownOutcome, cause.Error())
		}
		return message{}, cause
	}
	deadline := time.Now().Add(patience)
	for try := int32(0); ; try++ {
		c, place, err := n.connection(ctx)
		if err == nil {
			var reply message
			start := time.Now()
			reply, err = c.call(ctx, id, try, name, request)
			providers.LogCall(c.address, name, subject(request), start, err)
			if err == nil {
				n.hasAnswered.Store(true)
				return reply, nil
			}
		}
		_, isBroken := errors.AsType[brokenError](err)
		switch exception(err) {
		case "StandbyException", "ObserverRetryOnActiveException":
			n.hasAnswered.Store(true)
			n.moveOn(place)
		case "RetriableException", "NotReplicatedYetException":
			n.hasAnswered.Store(true)
		default:
			if !isBroken {
				if c == nil || c.hasFailed() {
					err = fmt.Errorf("NameNode %s: %w", n.options.Addresses[place], err)
				}
				return giveUp(err)
			}
			if c != nil {
				mayHaveActed = mayHaveActed || !strings.HasPrefix(name, "get") && name != "checkAccess"
				n.moveOn(place)
			}
		}
		failures[place] = fmt.Sprintf("\n  NameNode %s: %v", n.options.Addresses[place], err)
		rounds := (int(try) + 1) / len(n.open)
		if !pause(ctx, rounds) || time.Now().After(deadline) || rounds > 1 && !n.hasAnswered.Load() {
			return giveUp(errors.Join(fmt.Errorf("%w:%s", providers.ErrUnavailable, strings.Join(failures, "")), ctx.Err()))
		}
	}
}

func (n *namenodes) nextCall() int32 { return n.lastCall.Add(1) & math.MaxInt32 }

func subject(request message) string {
	if request.field("src") == nil {
		return ""
	}
	return request.text("src")
}

// pause waits the longer the more rounds have failed, up to a second, and
// reports whether ctx is still alive.
func pause(ctx context.Context, rounds int) bool {
	if rounds > 0 {
		select {
		case <-time.After(time.Millisecond << min(rounds, 10)):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
