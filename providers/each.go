package providers

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// callsAtOnce hides the latency of a file system's small calls.
const callsAtOnce = 16

// Each calls do for every item, several at a time, until one fails.
func Each[T any](ctx context.Context, items []T, do func(i int, item T) error) error {
	return EachAtMost(ctx, callsAtOnce, items, func(_ context.Context, i int, item T) error { return do(i, item) })
}

// EachAtMost is Each with limit calls at a time, whose context ends when one fails.
func EachAtMost[T any](ctx context.Context, limit int, items []T, do func(ctx context.Context, i int, item T) error) error {
	group, working := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for i, item := range items {
		group.Go(func() error {
			if err := working.Err(); err != nil {
				return err
			}
			return do(working, i, item)
		})
	}
	return group.Wait()
}
