// Package run takes a run from start to end: it locks the state, settles what a
// dead run left, reads the clusters, plans, records a checkpoint and executes.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"skep/config"
	"skep/internal/apply"
	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
	"skep/state"
)

// DefaultParallelism is how many actions run at once.
const DefaultParallelism = 10

// Options are a command's flags.
type Options struct {
	Targets, Excludes, Replace, Allow []string
	// Only names the registrations, mirrors and exports that are to run, and nothing else.
	Only        []string
	Parallelism int
	LockTimeout time.Duration
	// Connect, OpenTarget and StateStorage replace the real providers in tests.
	Connect      func(context.Context, config.Cluster) (*providers.Cluster, error)
	OpenTarget   func(url string) (providers.Target, error)
	StateStorage providers.Storage
	// Who replaces, in tests, the user and the host that runs are recorded with.
	Who func() (user, host string)
}

// Run is one command at work on one configuration.
type Run struct {
	config  *config.Config
	options Options
	store   *state.Store
	vault   *vault

	mutex    sync.Mutex
	clusters map[string]func() (*providers.Cluster, error)
	targets  map[string]providers.Target
	closers  []func() error

	// state is as loaded. view is the same once the open actions are settled.
	state, view *state.State
	// found is what the last plan read of the clusters, for the checkpoint.
	found *findings
	// known are tables that have been read under the lock, and need not be again.
	known map[plan.Key]*catalog.Table
	// knownPartitions are all those of some of these tables, by name.
	knownPartitions map[plan.Key]map[string]*catalog.Partition
	// request is what the last plan was made for.
	request Request
	// halfDone: a dead run has left actions that the next one finishes first.
	halfDone bool
}

// Open does no I/O.
func Open(cfg *config.Config, options Options) *Run {
	options.Parallelism = cmp.Or(options.Parallelism, DefaultParallelism)
	if options.Who == nil {
		options.Who = state.Who
	}
	r := &Run{config: cfg, options: options, vault: newVault(cfg), targets: map[string]providers.Target{}, clusters: map[string]func() (*providers.Cluster, error){}}
	storage := options.StateStorage
	if storage == nil {
		storage = r.stateStorage()
		r.onClose(storage.Close)
	}
	r.store = state.NewStore(storage, cfg.StatePath)
	return r
}

func (r *Run) onClose(closer func() error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.closers = append(r.closers, closer)
}

// Close gives up the lock and ends every connection.
func (r *Run) Close() error {
	err := r.store.Unlock(context.Background())
	for _, closer := range r.closers {
		err = errors.Join(err, closer())
	}
	r.closers = nil
	return err
}

// Lock takes the state's lock. Every command that writes calls it first.
func (r *Run) Lock(ctx context.Context) error {
	lease := state.DefaultLease
	if text := os.Getenv("SKEP_LOCK_LEASE"); text != "" {
		var err error
		if lease, err = time.ParseDuration(text); err != nil || lease < time.Second {
			return fmt.Errorf("SKEP_LOCK_LEASE is %q: write a time of at least a second, such as 90s", text)
		}
	}
	r.state = nil
	return r.store.Lock(ctx, lease, r.options.LockTimeout)
}

// ForceUnlock takes the lock from its holder and names it, or returns "" if there is none.
func (r *Run) ForceUnlock(ctx context.Context) (string, error) {
	holder, err := r.store.ForceUnlock(ctx)
	if holder == nil {
		return "", err
	}
	return holder.String(), err
}

func (r *Run) load(ctx context.Context) (err error) {
	if r.state == nil {
		if r.state, err = r.store.Load(ctx); err != nil {
			r.state = nil
			return err
		}
		r.vault.learnKeys(r.state.Applied)
	}
	return nil
}

func (r *Run) executor(observe func(plan.Event)) *apply.Executor {
	return &apply.Executor{Cluster: r.Cluster, Runners: r.runners(), Parallelism: r.options.Parallelism, Observe: observe}
}
