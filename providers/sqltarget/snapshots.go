package sqltarget

import (
	"context"
	"slices"
	"time"
)

// Patience is how long a Swapper waits for readers.
const Patience = 2 * time.Second

// Outlast reports whether the transactions that a query lists now all end soon.
// They may have begun before the staged rows came, and would miss those after a rename.
func Outlast(ctx context.Context, s Session, query string) (bool, error) {
	const pause = 150 * time.Millisecond // InnoDB renews its list only after 100 ms without a reader
	waiting, err := Strings(ctx, s, query)
	for deadline := time.Now().Add(Patience); err == nil && len(waiting) > 0 && time.Now().Before(deadline); {
		time.Sleep(pause)
		var open []string
		open, err = Strings(ctx, s, query)
		waiting = slices.DeleteFunc(waiting, func(id string) bool { return !slices.Contains(open, id) })
	}
	return len(waiting) == 0 && err == nil, err
}
