package hdfs

import (
	"context"
	"errors"
	"time"
)

// suspicion is how long a NameNode may be silent before its stand-ins are asked.
const suspicion = 3 * time.Second

// watch ends a connection whose NameNode has gone silent and been replaced. A
// machine that dies closes no socket, and a state's lock would not outlast callTimeout.
func (n *namenodes) watch(c *connection) {
	for ; !c.hasFailed(); time.Sleep(suspicion / 3) {
		for _, other := range n.options.Addresses {
			if other == c.address || c.silence() < suspicion {
				continue
			}
			ctx, cancel := context.WithTimeout(context.Background(), suspicion)
			if active, _ := n.isActive(ctx, other); active && c.silence() >= suspicion {
				c.fail(brokenError{errors.New("it is silent, and " + other + " has taken over")})
			}
			cancel()
		}
	}
}

// silence is for how long calls have waited without any being answered.
func (c *connection) silence() time.Duration {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(c.waiting) == 0 {
		return 0
	}
	return time.Since(c.heard)
}

func (n *namenodes) isActive(ctx context.Context, address string) (bool, error) {
	c, err := connect(ctx, address, n.clientID, n.options)
	if err != nil {
		return false, err
	}
	defer c.fail(brokenError{context.Canceled})
	_, err = c.call(ctx, n.nextCall(), 0, "getFileInfo", newRequest("getFileInfo", fields{"src": "/"}))
	if exception(err) == "StandbyException" {
		return false, nil
	}
	return err == nil, err
}
