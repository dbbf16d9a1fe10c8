package state

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestOneHolderAtATime(t *testing.T) {
	dir := t.TempDir()
	var holders, turns atomic.Int32
	var group sync.WaitGroup
	for range 8 {
		s := storeIn(t, dir)
		group.Go(func() {
			for range 5 {
				if err := s.Lock(ctx, DefaultLease, time.Minute); err != nil {
					t.Error(err)
					return
				}
				if holders.Add(1) > 1 {
					t.Error("two hold the lock")
				}
				time.Sleep(time.Millisecond)
				holders.Add(-1)
				turns.Add(1)
				if err := s.Unlock(ctx); err != nil {
					t.Error(err)
				}
			}
		})
	}
	if group.Wait(); turns.Load() != 40 {
		t.Errorf("%d turns, want 40", turns.Load())
	}
}

func TestContenderIsToldTheHolder(t *testing.T) {
	dir := t.TempDir()
	lockedStore(t, dir)
	err := storeIn(t, dir).Lock(ctx, DefaultLease, 0)
	if locked, ok := errors.AsType[*LockedError](err); !ok || locked.Holder.PID != os.Getpid() {
		t.Errorf("got %v", err)
	}
}

func TestLapsedHolderCannotOverwriteItsSuccessor(t *testing.T) {
	dir := t.TempDir()
	first, state := lockedStore(t, dir)
	j := begin(t, first, state)
	must(t, j.Intend(creation("first")))
	first.lock.stop()
	<-first.lock.stopped
	lapsed := time.Now().Add(-2 * DefaultLease)
	must(t, os.Chtimes(filepath.Join(dir, "lock/1"), lapsed, lapsed))

	second, theirs := lockedStore(t, dir)
	resumed, err := second.Begin(ctx, theirs, Start{})
	must(t, err)
	must(t, errors.Join(resumed.Conclude(creation("first"), errors.New("not done")), resumed.End(ctx, false)))
	must(t, begin(t, second, theirs, "second").End(ctx, true))

	must(t, j.Conclude(creation("first"), nil))
	if err := j.End(ctx, true); !errors.Is(err, ErrLockLost) {
		t.Errorf("the lapsed holder ends with %v", err)
	}
	got, err := second.Load(ctx)
	must(t, err)
	outcomes, err := second.Outcomes(ctx, got.Runs[0], Whole)
	must(t, err)
	if len(got.Applied) != 1 || len(outcomes) != 1 || outcomes[0].Err == nil {
		t.Errorf("what it wrote late counts: %v, %v", got.Applied, outcomes)
	}
}
