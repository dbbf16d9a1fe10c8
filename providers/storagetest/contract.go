// Package storagetest holds what every providers.Storage must do, and a Storage
// that loses power.
package storagetest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"skep/internal/catalog"
	"skep/providers"
)

// Run tests s below root, a folder that need not exist and is removed afterwards.
func Run(t *testing.T, s providers.Storage, root string) {
	defer func() {
		if err := s.RemoveAll(t.Context(), root); err != nil {
			t.Error(err)
		}
	}()
	for i, test := range []struct {
		name string
		run  func(folder)
	}{
		{"bytes come back", bytesComeBack},
		{"synced bytes of an open file", syncedBytes},
		{"create is exclusive", createIsExclusive},
		{"missing things", missingThings},
		{"list", list},
		{"mkdir", mkdir},
		{"move", move},
		{"move never overwrites", moveNeverOverwrites},
		{"racing moves", racingMoves},
		{"remove", remove},
		{"attributes", attributes},
		{"zone", zone},
		{"other file systems", otherFileSystems},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := folder{t, s, catalog.Join(root, fmt.Sprint(i))}
			f.mkdir(".")
			test.run(f)
		})
	}
}

// folder is where one test works.
type folder struct {
	*testing.T
	providers.Storage
	root string
}

func (f folder) at(name string) string { return catalog.Join(f.root, name) }

func (f folder) is(err, kind error) {
	f.Helper()
	if !errors.Is(err, kind) {
		f.Fatalf("got error %v, want %v", err, kind)
	}
}

func (f folder) mkdir(name string) {
	f.Helper()
	f.is(f.MkdirAll(f.Context(), f.at(name), 0o755), nil)
}

func (f folder) write(name, text string) {
	f.Helper()
	f.is(providers.WriteFile(f.Context(), f.Storage, f.at(name), []byte(text), providers.CreateOptions{}), nil)
}

func (f folder) holds(name, want string) {
	f.Helper()
	got, err := providers.ReadFile(f.Context(), f.Storage, f.at(name))
	if f.is(err, nil); string(got) != want {
		f.Fatalf("%s holds %d bytes %.40q, want %d bytes %.40q", name, len(got), got, len(want), want)
	}
}

func (f folder) stat(name string) providers.FileInfo {
	f.Helper()
	info, err := f.Stat(f.Context(), f.at(name))
	f.is(err, nil)
	return info
}

func (f folder) lacks(name string) {
	f.Helper()
	_, err := f.Stat(f.Context(), f.at(name))
	f.is(err, providers.ErrNotFound)
}

// race runs attempt in eight goroutines and checks that all but one get ErrExists.
func (f folder) race(attempt func(racer int) error) (winner int) {
	f.Helper()
	var group sync.WaitGroup
	var wins, last atomic.Int32
	for racer := range 8 {
		group.Go(func() {
			if err := attempt(racer); err == nil {
				wins.Add(1)
				last.Store(int32(racer))
			} else if !errors.Is(err, providers.ErrExists) {
				f.Errorf("a loser got %v, want ErrExists", err)
			}
		})
	}
	if group.Wait(); wins.Load() != 1 {
		f.Fatalf("%d racers won", wins.Load())
	}
	return int(last.Load())
}

func bytesComeBack(f folder) {
	data := make([]byte, 2<<20+12345)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	f.is(providers.WriteFile(f.Context(), f.Storage, f.at("big"), data, providers.CreateOptions{BlockSize: 1 << 20}), nil)
	f.holds("big", string(data))
	f.write("empty", "")
	f.holds("empty", "")
	if info := f.stat("big"); info.Size != int64(len(data)) || info.IsDir || info.Location != f.at("big") {
		f.Errorf("stat = %+v", info)
	}

	r, err := f.Open(f.Context(), f.at("big"))
	f.is(err, nil)
	defer r.Close()
	part := make([]byte, 1000)
	for _, offset := range []int{2 << 20, 7, 1<<20 - 500} {
		_, err := r.ReadAt(part, int64(offset))
		if f.is(err, nil); !bytes.Equal(part, data[offset:][:1000]) {
			f.Errorf("wrong bytes at %d", offset)
		}
	}
	for offset, want := range map[int]int{len(data) - 10: 10, len(data): 0, len(data) + 10: 0} {
		if n, err := r.ReadAt(part, int64(offset)); n != want || !errors.Is(err, io.EOF) {
			f.Errorf("ReadAt %d = %d, %v; want %d and EOF", offset, n, err, want)
		}
	}
	_, err = io.ReadFull(r, part)
	if f.is(err, nil); !bytes.Equal(part, data[:1000]) {
		f.Error("ReadAt moved the position of Read")
	}
}

func syncedBytes(f folder) {
	w, err := f.Create(f.Context(), f.at("journal"), providers.CreateOptions{BlockSize: 1 << 20})
	f.is(err, nil)
	f.is(w.Sync(), nil)
	f.holds("journal", "")
	var all []byte
	for i, size := range []int{10, 700, 3, 70000, 1 << 20, 5} {
		entry := bytes.Repeat([]byte{byte('a' + i)}, size)
		all = append(all, entry...)
		_, err := w.Write(entry)
		f.is(errors.Join(err, w.Sync()), nil)
		f.holds("journal", string(all))
	}
	f.is(w.Close(), nil)
	f.holds("journal", string(all))
}

func createIsExclusive(f folder) {
	winner := f.race(func(racer int) error {
		return providers.WriteFile(f.Context(), f.Storage, f.at("lock"), fmt.Append(nil, racer), providers.CreateOptions{})
	})
	f.holds("lock", fmt.Sprint(winner))
	f.mkdir("folder")
	for _, name := range []string{"lock", "folder"} {
		_, err := f.Create(f.Context(), f.at(name), providers.CreateOptions{})
		f.is(err, providers.ErrExists)
	}
}

func missingThings(f folder) {
	ctx := f.Context()
	f.write("file", "x")
	for _, name := range []string{"none", "none/deeper", "file/below"} {
		f.lacks(name)
		_, err := f.List(ctx, f.at(name))
		f.is(err, providers.ErrNotFound)
		_, err = f.Open(ctx, f.at(name))
		f.is(err, providers.ErrNotFound)
	}
	_, err := f.Create(ctx, f.at("none/file"), providers.CreateOptions{})
	f.is(err, providers.ErrNotFound)
	f.is(f.Move(ctx, f.at("none"), f.at("other")), providers.ErrNotFound)
	f.is(f.Move(ctx, f.at("file"), f.at("none/file")), providers.ErrNotFound)
	f.is(f.Remove(ctx, f.at("none")), providers.ErrNotFound)
	f.is(f.Chmod(ctx, f.at("none"), 0o700), providers.ErrNotFound)
	f.is(f.SetModTime(ctx, f.at("none"), time.Now()), providers.ErrNotFound)
	f.is(f.RemoveAll(ctx, f.at("none/deeper")), nil)
	f.holds("file", "x")
}

func list(f folder) {
	names := []string{".hidden", "B", "_SUCCESS", "a b+c", "day=10%3A00", "q?x#y*[z]", "żółw"}
	for _, name := range slices.Backward(names) {
		f.mkdir(name)
	}
	f.write("B/file", "abc")
	entries, err := f.List(f.Context(), f.root)
	if f.is(err, nil); len(entries) != len(names) {
		f.Fatalf("listed %+v", entries)
	}
	for i, name := range names {
		if entries[i] != f.stat(name) || entries[i].Location != f.at(name) || !entries[i].IsDir {
			f.Errorf("entry %d = %+v, want %s", i, entries[i], name)
		}
	}
	if entries, err := f.List(f.Context(), f.at(".hidden")); err != nil || len(entries) != 0 {
		f.Errorf("an empty folder lists %v, %v", entries, err)
	}
	if _, err := f.List(f.Context(), f.at("B/file")); err == nil || errors.Is(err, providers.ErrNotFound) {
		f.Errorf("listing a file gives %v", err)
	}
}

func mkdir(f folder) {
	const mode = 0o777 | fs.ModeSticky
	f.is(f.MkdirAll(f.Context(), f.at("a/b/c"), mode), nil)
	f.is(f.MkdirAll(f.Context(), f.at("a/b/d/e"), 0o700), nil)
	f.mkdir("a/b/c")
	for name, want := range map[string]fs.FileMode{".": 0o755, "a": mode, "a/b": mode, "a/b/c": mode, "a/b/d": 0o700, "a/b/d/e": 0o700} {
		if got := f.stat(name).Mode; got != want {
			f.Errorf("%s has mode %v, want %v", name, got, want)
		}
	}
	f.write("file", "x")
	f.is(f.MkdirAll(f.Context(), f.at("file"), 0o755), providers.ErrExists)
	if f.MkdirAll(f.Context(), f.at("file/below"), 0o755) == nil {
		f.Error("made a folder below a file")
	}
}

func move(f folder) {
	f.is(f.MkdirAll(f.Context(), f.at("table/p"), 0o750), nil)
	f.write("table/p/file", "rows")
	f.mkdir("quarantine")
	before := f.stat("table")
	f.is(f.Move(f.Context(), f.at("table"), f.at("quarantine/1")), nil)
	f.lacks("table")
	f.holds("quarantine/1/p/file", "rows")
	if after := f.stat("quarantine/1"); after.ID != before.ID || after.ID == f.stat("quarantine").ID || after.Mode != 0o750 {
		f.Errorf("%+v became %+v", before, after)
	}
	if f.Move(f.Context(), f.at("quarantine"), f.at("quarantine/1/inside")) == nil {
		f.Error("moved a folder into itself")
	}
}

func moveNeverOverwrites(f folder) {
	f.mkdir("empty")
	f.mkdir("source")
	f.mkdir("full")
	f.write("source/a", "a")
	f.write("full/b", "b")
	f.write("void", "")
	for _, from := range []string{"source", "source/a"} {
		for _, to := range []string{"empty", "full", "full/b", "void", from} {
			f.is(f.Move(f.Context(), f.at(from), f.at(to)), providers.ErrExists)
		}
	}
	f.holds("source/a", "a")
	f.holds("full/b", "b")
	f.holds("void", "")
}

func racingMoves(f folder) {
	for racer := range 8 {
		f.write(fmt.Sprint(racer), fmt.Sprint(racer))
	}
	for round := range 4 {
		target := fmt.Sprint("target", round)
		winner := f.race(func(racer int) error { return f.Move(f.Context(), f.at(fmt.Sprint(racer)), f.at(target)) })
		f.holds(target, fmt.Sprint(winner))
		f.write(fmt.Sprint(winner), fmt.Sprint(winner))
	}
}

func remove(f folder) {
	f.mkdir("a/b/c")
	f.write("a/b/file", "x")
	f.write("a/file", "x")
	err := f.Remove(f.Context(), f.at("a"))
	if f.is(err, providers.ErrNotEmpty); errors.Is(err, providers.ErrExists) {
		f.Errorf("%v is also ErrExists", err)
	}
	for _, name := range []string{"a/file", "a/b/c"} {
		f.is(f.Remove(f.Context(), f.at(name)), nil)
		f.lacks(name)
	}
	f.is(f.RemoveAll(f.Context(), f.at("a")), nil)
	f.lacks("a")
}

func attributes(f folder) {
	ctx := f.Context()
	f.is(providers.WriteFile(ctx, f.Storage, f.at("file"), nil, providers.CreateOptions{Mode: 0o662}), nil)
	created := f.stat("file")
	user, err := f.User(ctx, f.root)
	if f.is(err, nil); created.Mode != 0o662 || created.Owner != user {
		f.Errorf("%s created %+v", user, created)
	}
	modified := time.UnixMilli(1_500_000_000_123)
	f.is(f.Chmod(ctx, f.at("file"), 0o640), nil)
	f.is(f.Chown(ctx, f.at("file"), user, ""), nil)
	f.is(f.SetModTime(ctx, f.at("file"), modified), nil)
	if got := f.stat("file"); got.Mode != 0o640 || !got.Modified.Equal(modified) || got.Owner != user || got.Group != created.Group {
		f.Errorf("%+v became %+v", created, got)
	}
	f.is(f.Chmod(ctx, f.root, 0o770|fs.ModeSticky), nil)
	if got := f.stat(".").Mode; got != 0o770|fs.ModeSticky {
		f.Errorf("mode = %v", got)
	}
	f.is(f.CreateSnapshot(ctx, f.root, "s"), providers.ErrUnsupported)
}

func zone(f folder) {
	here, err := f.Zone(f.Context(), f.root)
	f.is(err, nil)
	below, err := f.Zone(f.Context(), f.at("not/yet"))
	if f.is(err, nil); here != below || !catalog.Within(f.root, here) {
		f.Errorf("%s is in zone %s, and below it is zone %s", f.root, here, below)
	}
}

func otherFileSystems(f folder) {
	f.write("file", "x")
	path := catalog.ParseLocation(f.at("file")).Path
	for _, location := range []string{"s3a://bucket" + path, path} {
		_, err := f.Stat(f.Context(), location)
		f.is(err, providers.ErrUnreachable)
		f.is(f.RemoveAll(f.Context(), location), providers.ErrUnreachable)
		f.is(f.Move(f.Context(), f.at("file"), location+"2"), providers.ErrUnreachable)
	}
	f.holds("file", "x")
}
