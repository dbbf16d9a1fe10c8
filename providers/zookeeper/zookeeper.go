package hiveserver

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

const (
	zooKeeperPort    = "2181"
	zooKeeperTimeout = 10 * time.Second
)

// discover returns what each live server has published, in random order to spread the load.
func discover(ctx context.Context, quorum []string, namespace string) (published []string, err error) {
	start, name := time.Now(), strings.Join(quorum, ",")
	defer func() { providers.LogCall(name, "discover", namespace, start, err) }()
	ctx, cancel := context.WithTimeout(ctx, zooKeeperTimeout)
	defer cancel()
	conn, _, err := zk.Connect(quorum, zooKeeperTimeout, zk.WithLogger(log.New(io.Discard, "", 0)))
	if err == nil {
		context.AfterFunc(ctx, conn.Close)
		published, err = readChildren(conn, path.Join("/", namespace))
	}
	switch {
	case errors.Is(err, zk.ErrNoNode), err == nil && len(published) == 0:
		return nil, fmt.Errorf("%w: ZooKeeper %s lists no HiveServer2 in %q: check zooKeeperNamespace, and that a server is running", providers.ErrUnavailable, name, namespace)
	case err != nil:
		return nil, fmt.Errorf("%w: ZooKeeper %s: %w", providers.ErrUnavailable, name, err)
	}
	rand.Shuffle(len(published), func(i, j int) { published[i], published[j] = published[j], published[i] })
	return published, nil
}

func readChildren(conn *zk.Conn, parent string) ([]string, error) {
	children, _, err := conn.Children(parent)
	if err != nil {
		return nil, err
	}
	var values []string
	for _, child := range children {
		if !strings.HasPrefix(child, "serverUri=") {
			continue // Hive also elects leaders here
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
