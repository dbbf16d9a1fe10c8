//go:build cluster

package hdfs

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"skep/internal/catalog"
	"skep/internal/testcluster"
	"skep/providers"
	"skep/providers/storagetest"
)

// fixture is a folder of one test's own.
type fixture struct {
	*testing.T
	*Storage
	cluster *testcluster.Cluster
	folder  string
}

func (f fixture) open(address, user string) *Storage {
	s := New(Options{Authority: catalog.ParseLocation(f.cluster.Filesystem).Authority, Addresses: []string{address}, User: user, Umask: 0o022})
	f.Cleanup(func() { s.Close() })
	return s
}

func (f fixture) address() string { return strings.TrimPrefix(f.cluster.Filesystem, "hdfs://") }

func (f fixture) is(err, kind error) {
	f.Helper()
	if !errors.Is(err, kind) {
		f.Fatalf("got error %v, want %v", err, kind)
	}
}

func (f fixture) write(name, text string) {
	f.Helper()
	f.is(providers.WriteFile(f.Context(), f, f.folder+name, []byte(text), providers.CreateOptions{BlockSize: 1024}), nil)
}

func (f fixture) holds(name, want string) {
	f.Helper()
	got, err := providers.ReadFile(f.Context(), f, f.folder+name)
	if f.is(err, nil); string(got) != want {
		f.Errorf("%s holds %q, want %q", name, got, want)
	}
}

// Every test cluster has the same HDFS.
func newFixture(t *testing.T) fixture {
	t.Parallel()
	c := testcluster.Get(t, "hive2")
	f := fixture{T: t, cluster: c, folder: c.Filesystem + "/tmp/" + testcluster.UniqueName("storage")}
	f.Storage = f.open(f.address(), c.User)
	f.is(f.MkdirAll(t.Context(), f.folder, 0o755), nil)
	t.Cleanup(func() { f.is(f.RemoveAll(context.Background(), f.folder), nil) })
	return f
}

func TestContract(t *testing.T) {
	f := newFixture(t)
	t.Run("superuser", func(t *testing.T) { storagetest.Run(t, f.Storage, f.folder+"/root") })
	f.is(f.Chown(t.Context(), f.folder, "bee", "hive"), nil)
	t.Run("user", func(t *testing.T) { storagetest.Run(t, f.open(f.address(), "bee"), f.folder+"/root") })
}

func TestHadoopAgrees(t *testing.T) {
	f := newFixture(t)
	text := strings.Repeat("honey ", 1000)
	f.write("/file", text)
	if got := f.cluster.RunHadoop(t, "fs", "-cat", f.folder+"/file"); got != text {
		t.Errorf("Hadoop reads %.40q", got)
	}
	sum, err := f.Checksum(t.Context(), f.folder+"/file")
	if theirs := f.cluster.RunHadoop(t, "fs", "-checksum", f.folder+"/file"); err != nil || len(sum) != 16 || !strings.Contains(theirs, hex.EncodeToString(sum)) {
		t.Errorf("the checksum is %x, %v; Hadoop's is %s", sum, err, theirs)
	}
}

func TestRangesAcrossBlocks(t *testing.T) {
	f, random := newFixture(t), rand.New(rand.NewPCG(1, 2))
	data := make([]byte, 700_001)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	f.is(providers.WriteFile(t.Context(), f, f.folder+"/file", data, providers.CreateOptions{BlockSize: 200 << 10}), nil)
	r, err := f.Open(t.Context(), f.folder+"/file")
	f.is(err, nil)
	defer r.Close()
	var first *blockConnection
	for range 200 {
		offset := random.IntN(len(data))
		part := make([]byte, 1+random.IntN(1+(len(data)-offset-1)>>random.IntN(16)))
		if _, err := r.ReadAt(part, int64(offset)); err != nil || !bytes.Equal(part, data[offset:][:len(part)]) {
			t.Fatalf("%d bytes at %d are wrong: %v", len(part), offset, err)
		}
		first = cmp.Or(first, f.datanodes.idle[0])
	}
	if !slices.Equal(f.datanodes.idle, []*blockConnection{first}) {
		t.Error("the DataNode has not kept the connection")
	}
	if all, err := io.ReadAll(io.NewSectionReader(r, 0, int64(len(data)))); err != nil || !bytes.Equal(all, data) {
		t.Errorf("small pieces in a row are wrong: %v", err)
	}
}

func TestPermissions(t *testing.T) {
	f := newFixture(t)
	f.is(f.MkdirAll(t.Context(), f.folder+"/private", 0o700), nil)
	bee := f.open(f.address(), "bee")
	_, err := bee.List(t.Context(), f.folder+"/private")
	f.is(err, providers.ErrPermission)
	_, err = bee.Create(t.Context(), f.folder+"/file", providers.CreateOptions{})
	f.is(err, providers.ErrPermission)
	for folder, want := range map[string]bool{f.folder + "/new": false, f.folder + "_new/deeper": true} {
		if got, err := bee.MayWrite(t.Context(), folder); err != nil || got != want {
			t.Errorf("MayWrite(%s) = %t, %v", folder, got, err)
		}
	}
}

func TestModeUnderADefaultACL(t *testing.T) {
	f := newFixture(t)
	f.cluster.RunHadoop(t, "fs", "-setfacl", "-m", "default:user::rwx,default:group::r-x,default:other::---", f.folder)
	f.is(f.MkdirAll(t.Context(), f.folder+"/a/b", 0o775), nil)
	if info, err := f.Stat(t.Context(), f.folder+"/a/b"); err != nil || info.Mode != 0o775 {
		t.Errorf("got %+v, %v", info, err)
	}
}

func TestListOfManyPages(t *testing.T) {
	f := newFixture(t)
	var group errgroup.Group
	group.SetLimit(32)
	const count = 1100
	for i := range count {
		group.Go(func() error { return f.MkdirAll(t.Context(), fmt.Sprint(f.folder, "/", i), 0o755) })
	}
	f.is(group.Wait(), nil)
	if entries, err := f.List(t.Context(), f.folder); err != nil || len(entries) != count {
		t.Errorf("listed %d, %v", len(entries), err)
	}
}

func TestSnapshots(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.write("/file", "kept")
	_, err := f.call(ctx, "allowSnapshot", "snapshotRoot", f.folder, nil)
	f.is(err, nil)
	if info, err := f.Stat(ctx, f.folder); err != nil || !info.AllowsSnapshots {
		t.Errorf("got %+v, %v", info, err)
	}
	f.is(f.CreateSnapshot(ctx, f.folder, "s"), nil)
	f.is(f.CreateSnapshot(ctx, f.folder, "s"), providers.ErrExists)
	f.is(f.Remove(ctx, f.folder+"/file"), nil)
	f.holds("/.snapshot/s/file", "kept")
	f.is(f.DeleteSnapshot(ctx, f.folder, "s"), nil)
	f.is(f.DeleteSnapshot(ctx, f.folder, "s"), providers.ErrNotFound)
}

func TestWriterThatDiedBeforeItsFirstByte(t *testing.T) {
	f := newFixture(t)
	w, err := f.Create(t.Context(), f.folder+"/journal", providers.CreateOptions{})
	f.is(err, nil)
	client := w.(*writer).transfer.client
	defer client.Close()
	_, err = f.call(t.Context(), "addBlock", "src", f.folder+"/journal", fields{"clientName": client.Name()})
	f.is(err, nil)
	f.holds("/journal", "")
}

func TestErasureCoding(t *testing.T) {
	f := newFixture(t)
	_, err := f.call(t.Context(), "setErasureCodingPolicy", "src", f.folder, fields{"ecPolicyName": "RS-6-3-1024k"})
	f.is(err, nil)
	f.write("/ours", "replicated")
	f.holds("/ours", "replicated")
	f.cluster.RunHadoop(t, "fs", "-touchz", f.folder+"/striped")
	_, err = f.Open(t.Context(), f.folder+"/striped")
	f.is(err, providers.ErrUnsupported)
}

// lossy passes calls on, and hangs up instead of passing on the next answer after each lose.
func (f fixture) lossy() (s *Storage, lose func(then func())) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f.is(err, nil)
	f.Cleanup(func() { listener.Close() })
	var next atomic.Pointer[func()]
	relay := func(client, server net.Conn) {
		defer client.Close()
		defer server.Close()
		go io.Copy(server, client) //nolint:errcheck // it ends with the connections
		buffer := make([]byte, 1<<16)
		for n, err := server.Read(buffer); err == nil; n, err = server.Read(buffer) {
			if then := next.Swap(nil); then != nil {
				(*then)()
				return
			}
			_, _ = client.Write(buffer[:n])
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := net.Dial("tcp", f.address()); err == nil {
				go relay(client, server)
			}
		}
	}()
	return f.open(listener.Addr().String(), f.cluster.User), func(then func()) { next.Store(&then) }
}

func TestLostAnswers(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	s, lose := f.lossy()
	f.write("/a", "first")
	_, err := s.serverDefaults(ctx)
	f.is(err, nil)

	lose(func() {})
	f.is(s.Move(ctx, f.folder+"/a", f.folder+"/b"), nil)
	f.holds("/b", "first")

	lose(func() {})
	f.is(providers.WriteFile(ctx, s, f.folder+"/c", []byte("new"), providers.CreateOptions{}), nil)
	f.holds("/c", "new")

	lose(func() { f.write("/b", "another client's") })
	f.is(s.RemoveAll(ctx, f.folder+"/b"), nil)
	f.holds("/b", "another client's")

	cancelled, cancel := context.WithCancel(ctx)
	lose(cancel)
	f.is(s.Move(cancelled, f.folder+"/c", f.folder+"/d"), providers.ErrUnknownOutcome)
}

func TestSilentNameNodeIsLeft(t *testing.T) {
	f := newFixture(t)
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	f.is(err, nil)
	defer silent.Close()
	options := f.options
	options.Addresses = []string{silent.Addr().String(), f.address()}
	s := New(options)
	defer s.Close()
	// Less than a call's own deadline, which would also end the wait.
	ctx, cancel := context.WithTimeout(t.Context(), callTimeout*3/4)
	defer cancel()
	_, err = s.Stat(ctx, f.folder)
	f.is(err, nil)
}
