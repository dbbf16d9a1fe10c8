package rewind

import (
	"context"
	"errors"
	"slices"
	"sync"

	"skep/internal/catalog"
	"skep/providers"
)

// source is a file that may begin with a recorded one.
type source struct {
	entry
	// movable: skep has put it where it is, and nothing else counts on it there.
	movable bool
}

// strays finds the recorded inodes that are elsewhere in the table, or wherever skep has moved them.
func (c *comparison) strays(ctx context.Context) (map[inode]*source, error) {
	strays := map[inode]*source{}
	var mutex sync.Mutex
	note := func(s source) {
		mutex.Lock()
		defer mutex.Unlock()
		// Of two that are the same file, the movable one wins.
		if id := inodeOf(s.Location, s.ID); !s.IsDir && c.inodes[id] && (strays[id] == nil || !strays[id].movable) {
			strays[id] = &s
		}
	}
	for _, e := range c.found {
		note(source{entry: e})
	}
	return strays, providers.Each(ctx, slices.Concat(c.past.Kept, c.past.Dropped), func(i int, place string) error {
		if c.inside.shows(c.then(place)) {
			return nil
		}
		visit := func(_ string, info providers.FileInfo) bool {
			note(source{entry{FileInfo: info}, i < len(c.past.Kept)})
			return true
		}
		info, err := c.storage.Stat(ctx, place)
		switch {
		case errors.Is(err, providers.ErrNotFound):
			return nil
		case err == nil && info.IsDir:
			return walk(ctx, c.storage, place, visit)
		case err == nil:
			visit("", info)
		}
		return err
	})
}

// sourceOf returns the cheapest source of a file, or nil. stray may be nil.
func (c *comparison) sourceOf(ctx context.Context, r recorded, stray *source) (*source, error) {
	var candidates []*source
	if e, ok := c.found[catalog.CanonicalLocation(r.location)]; ok {
		candidates = append(candidates, &source{entry: e})
	}
	if stray != nil && stray.Size == r.Size {
		candidates = slices.Insert(candidates, 0, stray)
	} else if stray != nil {
		candidates = append(candidates, stray)
	}
	for _, s := range candidates {
		if ok, err := c.begins(ctx, s.FileInfo, r); ok || err != nil {
			return s, err
		}
	}
	if r.snapshot == "" {
		return nil, nil
	}
	info, err := c.storage.Stat(ctx, r.snapshot)
	if errors.Is(err, providers.ErrNotFound) || err == nil && (info.ID != r.ID || info.Size < r.Size) {
		return nil, nil
	}
	return &source{entry: entry{FileInfo: info}}, err
}
