package storagetest

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"skep/providers"
)

// ErrPowerCut is what every call returns once the power is cut.
var ErrPowerCut = errors.New("the power is cut")

// PowerCut is a Storage that keeps only what the contract calls durable: a
// writer's bytes reach the Storage beneath it when they are synced or closed.
type PowerCut struct {
	beneath providers.Storage

	power sync.RWMutex // calls share it, so that none is under way after a cut
	isCut bool

	mutex   sync.Mutex
	writers map[*heldWriter]bool
}

// NewPowerCut wraps beneath, which stays open and shows what survived.
func NewPowerCut(beneath providers.Storage) *PowerCut {
	return &PowerCut{beneath: beneath, writers: map[*heldWriter]bool{}}
}

// Cut forgets all bytes that were not synced, and fails every later call.
func (p *PowerCut) Cut() error { return p.CutTorn(func(int) int { return 0 }) }

// CutTorn is Cut, but of each open file's unsynced bytes the first keep(unsynced) survive.
func (p *PowerCut) CutTorn(keep func(unsynced int) int) error {
	p.power.Lock()
	defer p.power.Unlock()
	p.isCut = true
	var err error
	for w := range p.writers {
		if len(w.held) > 0 {
			w.held = w.held[:keep(len(w.held))]
		}
		err = errors.Join(err, w.release(), w.beneath.Close())
	}
	clear(p.writers)
	return err
}

func powered[T any](p *PowerCut, call func() (T, error)) (T, error) {
	p.power.RLock()
	defer p.power.RUnlock()
	if p.isCut {
		var none T
		return none, ErrPowerCut
	}
	return call()
}

func (p *PowerCut) do(call func() error) error {
	_, err := powered(p, func() (any, error) { return nil, call() })
	return err
}

func (p *PowerCut) Create(ctx context.Context, location string, options providers.CreateOptions) (providers.Writer, error) {
	return powered(p, func() (providers.Writer, error) {
		beneath, err := p.beneath.Create(ctx, location, options)
		if err != nil {
			return nil, err
		}
		w := &heldWriter{storage: p, beneath: beneath}
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.writers[w] = true
		return w, nil
	})
}

type heldWriter struct {
	storage *PowerCut
	beneath providers.Writer
	mutex   sync.Mutex
	held    []byte
}

func (w *heldWriter) Write(data []byte) (int, error) {
	return powered(w.storage, func() (int, error) {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.held = append(w.held, data...)
		return len(data), nil
	})
}

func (w *heldWriter) release() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	_, err := w.beneath.Write(w.held)
	w.held = nil
	return err
}

func (w *heldWriter) Sync() error {
	return w.storage.do(func() error { return errors.Join(w.release(), w.beneath.Sync()) })
}

func (w *heldWriter) Close() error {
	return w.storage.do(func() error {
		w.storage.mutex.Lock()
		delete(w.storage.writers, w)
		w.storage.mutex.Unlock()
		return errors.Join(w.release(), w.beneath.Close())
	})
}

func (p *PowerCut) Stat(ctx context.Context, location string) (providers.FileInfo, error) {
	return powered(p, func() (providers.FileInfo, error) { return p.beneath.Stat(ctx, location) })
}

func (p *PowerCut) List(ctx context.Context, location string) ([]providers.FileInfo, error) {
	return powered(p, func() ([]providers.FileInfo, error) { return p.beneath.List(ctx, location) })
}

func (p *PowerCut) ListOpen(ctx context.Context, location string) ([]providers.FileInfo, error) {
	return powered(p, func() ([]providers.FileInfo, error) { return p.beneath.ListOpen(ctx, location) })
}

func (p *PowerCut) Open(ctx context.Context, location string) (providers.Reader, error) {
	return powered(p, func() (providers.Reader, error) { return p.beneath.Open(ctx, location) })
}

func (p *PowerCut) MkdirAll(ctx context.Context, location string, mode fs.FileMode) error {
	return p.do(func() error { return p.beneath.MkdirAll(ctx, location, mode) })
}

func (p *PowerCut) Move(ctx context.Context, from, to string) error {
	return p.do(func() error { return p.beneath.Move(ctx, from, to) })
}

func (p *PowerCut) Remove(ctx context.Context, location string) error {
	return p.do(func() error { return p.beneath.Remove(ctx, location) })
}

func (p *PowerCut) RemoveAll(ctx context.Context, location string) error {
	return p.do(func() error { return p.beneath.RemoveAll(ctx, location) })
}

func (p *PowerCut) Chmod(ctx context.Context, location string, mode fs.FileMode) error {
	return p.do(func() error { return p.beneath.Chmod(ctx, location, mode) })
}

func (p *PowerCut) Chown(ctx context.Context, location, owner, group string) error {
	return p.do(func() error { return p.beneath.Chown(ctx, location, owner, group) })
}

func (p *PowerCut) CopyACL(ctx context.Context, from, to string) error {
	return p.do(func() error { return p.beneath.CopyACL(ctx, from, to) })
}

func (p *PowerCut) SetModTime(ctx context.Context, location string, modified time.Time) error {
	return p.do(func() error { return p.beneath.SetModTime(ctx, location, modified) })
}

func (p *PowerCut) Zone(ctx context.Context, location string) (string, error) {
	return powered(p, func() (string, error) { return p.beneath.Zone(ctx, location) })
}

func (p *PowerCut) User(ctx context.Context, location string) (string, error) {
	return powered(p, func() (string, error) { return p.beneath.User(ctx, location) })
}

func (p *PowerCut) Checksum(ctx context.Context, location string) ([]byte, error) {
	return powered(p, func() ([]byte, error) { return p.beneath.Checksum(ctx, location) })
}

func (p *PowerCut) CreateSnapshot(ctx context.Context, folder, name string) error {
	return p.do(func() error { return p.beneath.CreateSnapshot(ctx, folder, name) })
}

func (p *PowerCut) DeleteSnapshot(ctx context.Context, folder, name string) error {
	return p.do(func() error { return p.beneath.DeleteSnapshot(ctx, folder, name) })
}

// Close leaves the Storage beneath open.
func (p *PowerCut) Close() error { return nil }
