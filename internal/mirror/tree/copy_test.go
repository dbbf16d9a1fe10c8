package tree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"skep/providers"
	"skep/providers/localfs"
)

// flipping damages the first byte of each write.
type flipping struct{ providers.Storage }

type flippingWriter struct{ providers.Writer }

func (s flipping) Create(ctx context.Context, location string, options providers.CreateOptions) (providers.Writer, error) {
	w, err := s.Storage.Create(ctx, location, options)
	return flippingWriter{w}, err
}

func (w flippingWriter) Write(data []byte) (int, error) {
	return w.Writer.Write(append([]byte{^data[0]}, data[1:]...))
}

func TestDamageIsFoundAndNotKept(t *testing.T) {
	ctx, files, source, staged := t.Context(), localfs.New(), t.TempDir(), t.TempDir()
	expect := func(got, want error) {
		t.Helper()
		if !errors.Is(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
	expect(os.WriteFile(filepath.Join(source, "a"), []byte("rows"), 0o644), nil)
	listing, err := List(ctx, files, "file:"+source)
	expect(err, nil)
	task := &Task{Source: listing, Staged: "file:" + staged}
	copier := &Copier{From: files, To: flipping{files}, Link: NewLink(0), Progress: func(int64) {}}
	expect(copier.Prepare(ctx, task), nil)
	expect(copier.Fill(ctx, task), ErrCorrupt)

	copier.To = files
	expect(copier.Prepare(ctx, task), nil)
	expect(copier.Fill(ctx, task), nil)
	expect(copier.Check(ctx, task), nil)

	// Another engine's copy has the right size and time.
	copied := filepath.Join(staged, "a")
	expect(os.WriteFile(copied, []byte("rowz"), 0o644), nil)
	expect(files.SetModTime(ctx, "file:"+copied, listing.At("a").Modified), nil)
	expect(copier.Prepare(ctx, task), nil)
	expect(copier.Check(ctx, task), ErrCorrupt)
	_, err = os.Stat(copied)
	expect(err, os.ErrNotExist)
}
