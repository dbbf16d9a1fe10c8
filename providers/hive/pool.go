package hive

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"skep/providers"
)

const greetingTimeout = 10 * time.Second

// retryPauses come before the second and later attempts at a read.
var retryPauses = []time.Duration{0, 200 * time.Millisecond, time.Second}

// pool sends calls over a few connections, which it makes as they are needed.
type pool struct {
	Options
	slots chan struct{}

	mutex     sync.Mutex
	idle      []*connection
	preferred int // the address that answered last
	closed    bool
}

func (p *pool) call(ctx context.Context, m method, arguments record) (record, error) {
	return p.send(ctx, request{method: m, arguments: arguments})
}

// ask makes a call whose one argument and whose value are structs.
func (p *pool) ask(ctx context.Context, m method, argument record) (record, error) {
	reply, err := p.call(ctx, m, record{1: argument})
	return get[record](reply, 0), err
}

func (p *pool) send(ctx context.Context, r request) (record, error) {
	for attempt := 0; ; attempt++ {
		reply, again, err := p.attempt(ctx, r)
		if !again || r.writes || attempt == len(retryPauses) {
			return reply, err
		}
		if err := sleep(ctx, retryPauses[attempt]); err != nil {
			return nil, err
		}
	}
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
	return ctx.Err()
}

func (p *pool) attempt(ctx context.Context, r request) (reply record, again bool, err error) {
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return nil, false, ctx.Err()
	}
	c, err := p.ready(ctx, r)
	if err != nil {
		return nil, false, err
	}
	defer p.release(c)
	if err := ctx.Err(); err != nil {
		return nil, false, err
	}
	reply, err = c.exchange(ctx, r, p.Timeout)
	if refusal, ok := errors.AsType[*refusal](err); ok && r.writes && interrupted.MatchString(refusal.message) {
		return nil, false, fmt.Errorf("%w: %w", providers.ErrUnknownOutcome, flat(err))
	}
	if err == nil || refused(err) {
		return reply, err != nil && transient.MatchString(err.Error()), err
	}
	cause := flat(err)
	if ctx.Err() != nil {
		cause = ctx.Err()
	} else if errors.Is(err, errInternal) {
		cause = err
	} else {
		p.avoid(c.address)
	}
	switch {
	case r.writes:
		return nil, false, fmt.Errorf("%s at the metastore %s: %w: %w", r.name, c.address, providers.ErrUnknownOutcome, cause)
	case ctx.Err() != nil, errors.Is(cause, errInternal):
		return nil, false, fmt.Errorf("%s at the metastore %s: %w", r.name, c.address, cause)
	}
	return nil, true, fmt.Errorf("%s at the metastore %s: %w: %w", r.name, c.address, providers.ErrUnavailable, cause)
}

// ready returns a connection for r. For a write it is one that has just
// answered: on one that died while idle, the write would look lost.
func (p *pool) ready(ctx context.Context, r request) (*connection, error) {
	first := r.first
	if first == nil && r.writes {
		first = &request{method: getStatus, arguments: record{}}
	}
	for c := p.takeIdle(); c != nil; c = p.takeIdle() {
		if first == nil || c.greet(ctx, *first) == nil {
			return c, nil
		}
		c.Close()
		p.avoid(c.address)
	}
	return p.connect(ctx, r.first)
}

// greet makes a call of which it only matters that it is answered.
func (c *connection) greet(ctx context.Context, r request) error {
	_, err := c.exchange(ctx, r, greetingTimeout)
	if refused(err) {
		c.broken = false
		return nil
	}
	return err
}

// connect tries each address once.
func (p *pool) connect(ctx context.Context, first *request) (*connection, error) {
	p.mutex.Lock()
	preferred := p.preferred
	p.mutex.Unlock()
	var failures []string
	for i := range p.Addresses {
		index := (preferred + i) % len(p.Addresses)
		c, err := p.open(ctx, p.Addresses[index], first)
		if err == nil {
			p.mutex.Lock()
			defer p.mutex.Unlock()
			p.preferred = index
			return c, nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		failures = append(failures, fmt.Sprintf("metastore %s: %v", p.Addresses[index], err))
	}
	return nil, fmt.Errorf("%w: %s", providers.ErrUnavailable, strings.Join(failures, "; "))
}

func (p *pool) open(ctx context.Context, address string, first *request) (*connection, error) {
	dialing, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()
	conn, err := p.Dial(dialing, address)
	if err != nil {
		return nil, err
	}
	c := newConnection(conn, address)
	hello := request{method: getStatus, arguments: record{}}
	if p.User != "" {
		hello = request{method: setUGI, arguments: record{1: p.User, 2: []string{}}}
	}
	if err = c.greet(ctx, hello); err == nil && first != nil {
		err = c.greet(ctx, *first)
	}
	if err != nil {
		c.Close()
		return nil, fmt.Errorf("it does not answer as a metastore: %w", err)
	}
	return c, nil
}

func (p *pool) takeIdle() *connection {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	c := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return c
}

func (p *pool) release(c *connection) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if c.broken || p.closed {
		c.Close()
		return
	}
	p.idle = append(p.idle, c)
}

// avoid gives up the idle connections to a server that has failed, and tries the next one first.
func (p *pool) avoid(address string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.Addresses[p.preferred] == address {
		p.preferred = (p.preferred + 1) % len(p.Addresses)
	}
	p.idle = slices.DeleteFunc(p.idle, func(c *connection) bool {
		if c.address == address {
			c.Close()
		}
		return c.address == address
	})
}

// Close ends the idle connections now, and the others after their calls.
func (p *pool) Close() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, c := range p.idle {
		c.Close()
	}
	p.idle, p.closed = nil, true
	return nil
}
