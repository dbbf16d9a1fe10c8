package state

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"skep/providers"
)

// The lock is the highest-numbered file in lock/. Taking it is creating the next
// one, which only one contender can. Its modification time is the heartbeat.

// DefaultLease is how long a lock outlives its last heartbeat.
const DefaultLease = time.Minute

// ErrLockLost means that another run may be using the state.
var ErrLockLost = errors.New("this run has lost the state lock; run it again to finish")

// released is the heartbeat of a lock that was given up.
var released = time.Unix(1, 0)

// LockedError names who holds the lock.
type LockedError struct{ Holder Holder }

func (e *LockedError) Error() string {
	return fmt.Sprintf("the state is locked by %s: wait with -lock-timeout=5m; a dead holder's lock expires after %s, or use skep force-unlock", e.Holder, e.Holder.Lease)
}

type lock struct {
	generation int
	lease      time.Duration
	stop       context.CancelFunc
	stopped    chan struct{}

	mutex sync.Mutex
	// beat is wall-clock time, which goes on while a machine sleeps.
	beat time.Time
	lost bool
}

func (s *Store) lockPath(generation int) string { return s.path("lock", strconv.Itoa(generation)) }

// Lock takes the lock, waiting up to timeout for it.
func (s *Store) Lock(ctx context.Context, lease, timeout time.Duration) error {
	if err := s.makeFolders(ctx); err != nil {
		return fmt.Errorf("preparing the state folder: %w", err)
	}
	deadline := time.Now().Add(timeout)
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		generation, holder, err := s.currentLock(ctx)
		switch {
		case err != nil:
			return err
		case holder == nil:
			if err := s.take(ctx, generation+1, lease); !errors.Is(err, providers.ErrExists) {
				return err
			}
			continue
		case !time.Now().Before(deadline):
			return &LockedError{*holder}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(pause, time.Until(deadline))):
		}
	}
}

// currentLock returns the highest generation, and its holder if that is alive.
func (s *Store) currentLock(ctx context.Context) (int, *Holder, error) {
	generations, err := s.numbers(ctx, "lock", "")
	if err != nil || len(generations) == 0 {
		return 0, nil, err
	}
	generation := slices.Max(generations)
	info, err := s.storage.Stat(ctx, s.lockPath(generation))
	var data []byte
	if err == nil && info.Modified.After(released) {
		data, err = providers.ReadFile(ctx, s.storage, s.lockPath(generation))
	}
	if errors.Is(err, providers.ErrNotFound) {
		return s.currentLock(ctx) // a successor has just cleared it away
	} else if err != nil {
		return 0, nil, fmt.Errorf("reading the lock: %w", err)
	}
	holder := Holder{User: "a run that is just starting", Lease: unsignedLease}
	_ = json.Unmarshal(data, &holder) // it is empty until its creator has written it
	if time.Since(info.Modified) > holder.Lease || holder.isDead() {
		return generation, nil, nil
	}
	return generation, &holder, nil
}

// unsignedLease is how long a creator has to write its name into the lock.
const unsignedLease = 10 * time.Second

func (s *Store) take(ctx context.Context, generation int, lease time.Duration) error {
	holder, err := json.Marshal(newHolder(lease))
	if err != nil {
		return err
	}
	l := &lock{generation: generation, lease: lease, beat: time.Now().Round(0), stopped: make(chan struct{})}
	if err := providers.WriteFile(ctx, s.storage, s.lockPath(generation), holder, providers.CreateOptions{Mode: s.fileMode}); err != nil {
		return fmt.Errorf("taking the lock: %w", err)
	}
	generations, err := s.numbers(ctx, "lock", "")
	if err != nil {
		return err
	}
	if slices.Max(append(generations, 0)) != generation {
		return providers.ErrExists // this number had been used and cleared away
	}
	for _, old := range generations {
		if old < generation {
			_ = s.storage.Remove(ctx, s.lockPath(old)) // only the highest counts
		}
	}
	ctx, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.lock = l
	go s.heartbeat(ctx, l)
	return nil
}

func (s *Store) heartbeat(ctx context.Context, l *lock) {
	defer close(l.stopped)
	ticker := time.NewTicker(l.lease / 30)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// A failed beat is tried again; too many in a row let the lease lapse.
		if now := time.Now().Round(0); s.confirmLock(ctx) == nil && s.storage.SetModTime(ctx, s.lockPath(l.generation), now) == nil {
			l.mutex.Lock()
			l.beat = now
			l.mutex.Unlock()
		}
	}
}

// CheckLock returns ErrLockLost unless the heartbeat is well within its lease.
func (s *Store) CheckLock() error {
	l := s.lock
	if l == nil {
		return errors.New("the state is not locked")
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	// The last third allows for calls in flight and for clocks that differ.
	if l.lost = l.lost || time.Since(l.beat) > l.lease*2/3; l.lost {
		return ErrLockLost
	}
	return nil
}

// confirmLock also looks for a successor.
func (s *Store) confirmLock(ctx context.Context) error {
	if err := s.CheckLock(); err != nil {
		return err
	}
	generations, err := s.numbers(ctx, "lock", "")
	if l := s.lock; err == nil && slices.Max(append(generations, 0)) != l.generation {
		l.mutex.Lock()
		l.lost = true
		l.mutex.Unlock()
	}
	return cmp.Or(err, s.CheckLock())
}

// Unlock gives the lock up, if it is held.
func (s *Store) Unlock(ctx context.Context) error {
	l := s.lock
	if l == nil {
		return nil
	}
	l.stop()
	<-l.stopped
	s.lock = nil
	if err := s.storage.SetModTime(ctx, s.lockPath(l.generation), released); !errors.Is(err, providers.ErrNotFound) {
		return err
	}
	return nil
}

// ForceUnlock takes the lock from its holder, who then starts no new action. It
// returns nil if there was none.
func (s *Store) ForceUnlock(ctx context.Context) (*Holder, error) {
	generation, holder, err := s.currentLock(ctx)
	if err != nil || holder == nil {
		return nil, err
	}
	if err := s.makeFolders(ctx); err != nil {
		return nil, err
	}
	if err := s.take(ctx, generation+1, DefaultLease); err != nil {
		return nil, err
	}
	return holder, s.Unlock(ctx)
}
