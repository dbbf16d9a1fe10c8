// Package hive is the client of a Hive metastore, versions 2.3 to 4.1, over Thrift.
package hive

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"skep/internal/catalog"
	"skep/providers"
)

// Options say how to reach a metastore.
type Options struct {
	// Addresses are host:port of servers of one metastore, tried in turn.
	Addresses []string
	// User is whom the server acts as on the file system. Leave it empty where Dial authenticates.
	User string
	// Connections is the most that are open at once; 8 unless set.
	Connections int
	// Catalog is the Hive catalog, unless it is the default one.
	Catalog string
	// Timeout is the longest that one call may take; ten minutes unless set.
	Timeout time.Duration
	// Dial makes a connection; plain TCP unless set. Each Write on it is one whole
	// Thrift message, and its Close must interrupt a Read. ctx ends once it has returned.
	Dial func(ctx context.Context, address string) (net.Conn, error)
}

// Metastore implements providers.Metastore.
type Metastore struct {
	pool

	probing chan struct{} // a lock that can be waited for with a context
	probed  *facts

	grantsOnColumns, grantsOnPartitions grantSurvey
}

var _ providers.Metastore = (*Metastore)(nil)

const defaultCatalog = "hive"

// Open connects to nothing yet.
func Open(options Options) (*Metastore, error) {
	if len(options.Addresses) == 0 {
		return nil, errors.New("the metastore has no address")
	}
	if options.Connections <= 0 {
		options.Connections = 8
	}
	options.Timeout = cmp.Or(options.Timeout, 10*time.Minute)
	if options.Catalog = catalog.Fold(options.Catalog); options.Catalog == defaultCatalog {
		options.Catalog = ""
	}
	if options.Dial == nil {
		options.Dial = func(ctx context.Context, address string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", address)
		}
	}
	return &Metastore{pool: pool{Options: options, slots: make(chan struct{}, options.Connections)}, probing: make(chan struct{}, 1)}, nil
}

// inCatalog spells a database for the calls that have no field for the catalog.
func (m *Metastore) inCatalog(database string) string {
	if m.Catalog == "" {
		return catalog.Fold(database)
	}
	return "@" + m.Catalog + "#" + catalog.Fold(database)
}

func fold(name catalog.Name) catalog.Name { return catalog.NewName(name.Database, name.Table) }

// largestBatch is the server's own default. Below smallestBatch a call's overhead outweighs a connection's gain.
const smallestBatch, largestBatch = 16, 300

// inBatches spreads items evenly over the connections and joins the results.
func inBatches[I, O any](ctx context.Context, connections int, items []I, run func(context.Context, []I) ([]O, error)) ([]O, error) {
	if len(items) == 0 {
		return nil, nil
	}
	rounds := (len(items)-1)/(largestBatch*connections) + 1
	size := max((len(items)-1)/(rounds*connections)+1, smallestBatch)
	batches := slices.Collect(slices.Chunk(items, size))
	results := make([][]O, len(batches))
	err := inParallel(connections, len(batches), func(i int) (err error) {
		results[i], err = run(ctx, batches[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	return slices.Concat(results...), nil
}

// inParallel starts nothing more after a failure, but lets the calls in flight
// end: cancelling a write would lose its answer.
func inParallel(limit, count int, run func(i int) error) error {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(limit)
	errs := make([]error, count)
	for i := range count {
		group.Go(func() error {
			if failed.Err() == nil {
				errs[i] = run(i)
			}
			return errs[i]
		})
	}
	err := group.Wait()
	for _, other := range errs {
		if errors.Is(other, providers.ErrUnknownOutcome) {
			return other
		}
	}
	return err
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
