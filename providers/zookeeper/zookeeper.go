// Package zookeeper finds the servers that have announced themselves in ZooKeeper.
package zookeeper

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"path"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"skep/providers"
)

// DefaultPort applies to a host without one.
const DefaultPort = "2181"

const timeout = 10 * time.Second

// Service says where one kind of server announces itself.
type Service struct {
	Quorum    []string
	Namespace string
	// Prefix starts the name of each server's node; others may share the namespace.
	Prefix string
	// Setting is what a user names the namespace with.
	Setting string
}

// Discover returns what each live server has published, in random order to spread the load.
func (s Service) Discover(ctx context.Context) (published []string, err error) {
	start, name := time.Now(), strings.Join(s.Quorum, ",")
	defer func() { providers.LogCall(name, "discover", s.Namespace, start, err) }()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, _, err := zk.Connect(s.Quorum, timeout, zk.WithLogger(log.New(io.Discard, "", 0)))
	if err == nil {
		context.AfterFunc(ctx, conn.Close)
		published, err = readChildren(conn, path.Join("/", s.Namespace), s.Prefix)
	}
	switch {
	case errors.Is(err, zk.ErrNoNode), err == nil && len(published) == 0:
		return nil, fmt.Errorf("%w: ZooKeeper %s lists no server in %q: check %s, and that a server is running", providers.ErrUnavailable, name, s.Namespace, s.Setting)
	case err != nil:
		return nil, fmt.Errorf("%w: ZooKeeper %s: %w: check its address, and that it is running", providers.ErrUnavailable, name, err)
	}
	rand.Shuffle(len(published), func(i, j int) { published[i], published[j] = published[j], published[i] })
	return published, nil
}

func readChildren(conn *zk.Conn, parent, prefix string) ([]string, error) {
	children, _, err := conn.Children(parent)
	if err != nil {
		return nil, err
	}
	var values []string
	for _, child := range children {
		if !strings.HasPrefix(child, prefix) {
			continue
		}
		data, _, err := conn.Get(parent + "/" + child)
		if err == nil {
			values = append(values, string(data))
		} else if !errors.Is(err, zk.ErrNoNode) {
			return nil, err
		}
	}
	return values, nil
}
