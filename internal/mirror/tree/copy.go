package tree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"skep/internal/catalog"
	"skep/providers"
)

const (
	// streams is how many files are under way at once.
	streams    = 32
	bufferSize = 256 << 10
)

// Link is the way between two clusters, which all copies of one mirror share.
type Link struct {
	streams chan struct{}
	limiter *rate.Limiter
}

// NewLink takes a limit in bytes a second, or 0 for none.
func NewLink(bandwidth int64) *Link {
	link := &Link{streams: make(chan struct{}, streams)}
	if bandwidth > 0 {
		link.limiter = rate.NewLimiter(rate.Limit(bandwidth), int(min(bufferSize, bandwidth/10+1)))
	}
	return link
}

// Copier fills staging folders. A staged file gets its original's time only once
// it is verified, so a later copy knows which files to keep.
type Copier struct {
	From, To providers.Storage
	Link     *Link
	// Progress is told of bytes that have come from the source.
	Progress func(bytes int64)
	// LostOwners is set where the far side would not give files their owners.
	LostOwners atomic.Bool
}

// Task is one tree to be staged.
type Task struct {
	Source Listing
	Staged string
	// Spare is an older copy on the far side, whose files need not come from the source.
	Spare Listing
	// Kept is what Prepare has found staged already.
	Kept Listing
}

// Prepare removes what an earlier attempt left unfinished, and makes the folders.
func (c *Copier) Prepare(ctx context.Context, task *Task) error {
	kept, err := c.prune(ctx, task)
	if task.Kept = kept; err != nil {
		return err
	}
	if !task.Source[0].IsDir {
		return c.To.MkdirAll(ctx, catalog.Parent(task.Staged), 0o700)
	}
	for _, e := range task.Source {
		if e.IsDir && !kept.At(e.Path).IsDir {
			if err := c.To.MkdirAll(ctx, catalog.Join(task.Staged, e.Path), e.Mode|0o700); err != nil {
				return err
			}
		}
	}
	return nil
}

// prune removes what is staged and is not the source's, and lists the rest.
func (c *Copier) prune(ctx context.Context, task *Task) (Listing, error) {
	staged, err := list(ctx, c.To, task.Staged, func(string) bool { return false })
	var kept Listing
	for _, e := range staged {
		if original := task.Source.At(e.Path); e.IsDir && original.IsDir || e.SameFile(original) {
			kept = append(kept, e)
		} else if err == nil {
			err = c.To.RemoveAll(ctx, e.Location)
		}
	}
	return kept, err
}

// eachMissing runs work for the files that are not staged yet, as many at a time as the link takes.
func (c *Copier) eachMissing(ctx context.Context, task *Task, work func(ctx context.Context, e Entry, staged string) error) error {
	group, working := errgroup.WithContext(ctx)
	for _, e := range task.Source {
		if e.IsDir || e.SameFile(task.Kept.At(e.Path)) {
			continue
		}
		select {
		case c.Link.streams <- struct{}{}:
		case <-working.Done():
			if err := group.Wait(); err != nil {
				return err
			}
			return ctx.Err()
		}
		group.Go(func() error {
			defer func() { <-c.Link.streams }()
			staged := catalog.Join(task.Staged, e.Path)
			if err := work(working, e, staged); errors.Is(err, ErrCorrupt) {
				return errors.Join(err, c.To.Remove(ctx, staged))
			} else if err != nil {
				return err
			}
			return c.To.SetModTime(working, staged, e.Modified)
		})
	}
	return group.Wait()
}

// Fill copies and verifies what Prepare has found missing.
func (c *Copier) Fill(ctx context.Context, task *Task) error {
	return c.eachMissing(ctx, task, func(ctx context.Context, e Entry, staged string) error {
		if spare := task.Spare.At(e.Path); spare.SameFile(e) {
			return c.copyFile(ctx, c.To, spare.Location, e, staged, nil)
		}
		err := c.copyFile(ctx, c.From, e.Location, e, staged, c.Link.limiter)
		if err == nil {
			c.Progress(e.Size)
		}
		return err
	})
}

// Check verifies what another engine has copied. That sets times by itself, so no file is taken on trust.
func (c *Copier) Check(ctx context.Context, task *Task) error {
	task.Kept = nil
	return c.eachMissing(ctx, task, func(ctx context.Context, e Entry, staged string) error {
		want, err := c.From.Checksum(ctx, e.Location)
		if got, farErr := c.To.Checksum(ctx, staged); err != nil || farErr != nil || string(got) != string(want) {
			if want, err = readChecksum(ctx, c.From, e.Location, e); err == nil {
				err = verify(ctx, c.To, staged, e, want)
			}
		}
		if err == nil && !e.SameFile(task.Spare.At(e.Path)) {
			c.Progress(e.Size)
		}
		return err
	})
}

func (c *Copier) copyFile(ctx context.Context, from providers.Storage, location string, e Entry, staged string, limiter *rate.Limiter) error {
	r, err := from.Open(ctx, location)
	if err != nil {
		return err
	}
	defer r.Close()
	w, err := c.To.Create(ctx, staged, providers.CreateOptions{Mode: e.Mode | 0o400, BlockSize: e.BlockSize})
	if err != nil {
		return err
	}
	sum := newChecksum(e.BlockSize)
	if err := errors.Join(pump(ctx, io.MultiWriter(w, sum), r, e.Size, limiter), w.Close()); err != nil {
		return fmt.Errorf("copying %s: %w", location, err)
	}
	return verify(ctx, c.To, staged, e, sum.finish())
}

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// pump copies exactly size bytes.
func pump(ctx context.Context, w io.Writer, r io.Reader, size int64, limiter *rate.Limiter) error {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	for size > 0 {
		piece, err := buffer[:min(size, bufferSize)], ctx.Err()
		if limiter != nil {
			piece = piece[:min(len(piece), limiter.Burst())]
			err = limiter.WaitN(ctx, len(piece))
		}
		if err == nil {
			_, err = io.ReadFull(r, piece)
		}
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		} else if err == nil {
			_, err = w.Write(piece)
		}
		if err != nil {
			return err
		}
		size -= int64(len(piece))
	}
	return nil
}

// Finish gives the staged tree its owners, modes and times, and checks that it is whole.
func (c *Copier) Finish(ctx context.Context, task *Task) error {
	staged, err := c.prune(ctx, task)
	if err != nil {
		return err
	}
	// What is inside a folder comes first, as the folder's mode may shut skep out.
	for i := len(task.Source) - 1; i >= 0 && err == nil; i-- {
		original := task.Source[i]
		e := staged.At(original.Path)
		if e.Location == "" {
			return fmt.Errorf("the copy of %s is missing, or has another size or time", original.Location)
		}
		if e.IsDir {
			err = c.To.SetModTime(ctx, e.Location, original.Modified)
		}
		err = errors.Join(err, c.Liken(ctx, e.FileInfo, original.FileInfo))
	}
	return err
}

// Liken gives a copy its original's mode, and its owner and group where that is allowed.
func (c *Copier) Liken(ctx context.Context, copied, original providers.FileInfo) error {
	if copied.Mode != original.Mode {
		if err := c.To.Chmod(ctx, copied.Location, original.Mode); err != nil {
			return err
		}
	}
	if (copied.Owner != original.Owner || copied.Group != original.Group) && !c.LostOwners.Load() &&
		c.To.Chown(ctx, copied.Location, original.Owner, original.Group) != nil {
		c.LostOwners.Store(true)
	}
	return nil
}
