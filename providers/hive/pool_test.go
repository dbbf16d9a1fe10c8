package hive

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"skep/internal/catalog"
	"skep/providers"
)

// fake is a server in memory. It hangs up where answer returns nil.
type fake struct {
	answer func(address, call string) record

	mutex sync.Mutex
	calls []string
}

func (f *fake) open(t *testing.T, options Options) *Metastore {
	options.User = "ann"
	options.Dial = func(_ context.Context, address string) (net.Conn, error) {
		if address == "down" {
			return nil, syscall.ENOENT
		}
		client, server := net.Pipe()
		go f.serve(server, address)
		return client, nil
	}
	m, err := Open(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { m.Close() })
	return m
}

func (f *fake) serve(conn net.Conn, address string) {
	defer conn.Close()
	ctx, p := context.Background(), newConnection(conn, address).protocol
	for {
		name, _, sequence, err := p.ReadMessageBegin(ctx)
		if err != nil || p.Skip(ctx, thrift.STRUCT) != nil {
			return
		}
		f.mutex.Lock()
		f.calls = append(f.calls, address+" "+name)
		f.mutex.Unlock()
		reply := f.answer(address, name)
		if reply == nil {
			return
		}
		message := encodeCall(name, sequence, reply)
		message[3] = byte(thrift.REPLY)
		if _, err := conn.Write(message); err != nil {
			return
		}
	}
}

func (f *fake) saw(t *testing.T, want ...string) {
	t.Helper()
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if fmt.Sprint(f.calls) != fmt.Sprint(want) {
		t.Errorf("the servers saw %q, want %q", f.calls, want)
	}
}

func dyingAt(call string) *fake {
	return &fake{answer: func(address, name string) record {
		if address == "a" && name == call {
			return nil
		}
		return record{}
	}}
}

func is(t *testing.T, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Errorf("got %v, want %v", err, kind)
	}
}

var someTable = catalog.NewName("d", "t")

func TestReadMovesToTheNextServer(t *testing.T) {
	f := dyingAt(getAllTables.name)
	_, err := f.open(t, Options{Addresses: []string{"down", "a", "b"}}).TableNames(t.Context(), "d")
	is(t, err, nil)
	f.saw(t, "a set_ugi", "a get_all_tables", "b set_ugi", "b get_all_tables")
}

func TestLostWriteIsNotSentAgain(t *testing.T) {
	f := dyingAt(dropTable.name)
	err := f.open(t, Options{Addresses: []string{"a", "b"}}).DropTable(t.Context(), someTable)
	is(t, err, providers.ErrUnknownOutcome)
	f.saw(t, "a set_ugi", "a "+dropTable.name)
}

func TestStaleConnectionIsNoLostWrite(t *testing.T) {
	f := dyingAt(getStatus.name)
	m := f.open(t, Options{Addresses: []string{"a"}})
	is(t, m.DropTable(t.Context(), someTable), nil)
	is(t, m.DropTable(t.Context(), someTable), nil)
	f.saw(t, "a set_ugi", "a "+dropTable.name, "a getStatus", "a set_ugi", "a "+dropTable.name)
}

func TestUnreachableServerIsNoEmptyDatabase(t *testing.T) {
	m := dyingAt(setUGI.name).open(t, Options{Addresses: []string{"down", "a"}})
	_, err := m.Tables(t.Context(), "d", []string{"t"})
	is(t, err, providers.ErrUnavailable)
	if !strings.Contains(fmt.Sprint(err), "does not answer as a metastore") {
		t.Error(err)
	}
	is(t, m.DropTable(t.Context(), someTable), providers.ErrUnavailable)
}

func TestSilentServer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	f := &fake{answer: func(_, call string) record {
		if call == getAllTables.name {
			cancel()
		}
		if call != setUGI.name {
			<-t.Context().Done()
		}
		return record{}
	}}
	_, err := f.open(t, Options{Addresses: []string{"a"}}).TableNames(ctx, "d")
	is(t, err, context.Canceled)
	m := f.open(t, Options{Addresses: []string{"a"}, Timeout: 50 * time.Millisecond})
	is(t, m.DropTable(t.Context(), someTable), providers.ErrUnknownOutcome)
}

func TestRefusalHasAKindAndNoStackTrace(t *testing.T) {
	f := &fake{answer: func(string, string) record {
		return record{2: record{1: "Permission denied: user=ann\n\tat org.apache.Checker"}}
	}}
	err := f.open(t, Options{Addresses: []string{"a"}}).DropTable(t.Context(), someTable)
	is(t, err, providers.ErrPermission)
	if want := "cannot drop d.t: the metastore says: Permission denied: user=ann"; fmt.Sprint(err) != want {
		t.Error(err)
	}
}

func TestBatchesAreEven(t *testing.T) {
	for count, want := range map[int]string{1: "[1]", 40: "[16 16 8]", 400: "[100 100 100 100]", 1200: "[300 300 300 300]", 1600: "[200 200 200 200 200 200 200 200]"} {
		sizes, err := inBatches(t.Context(), 4, make([]int, count), func(_ context.Context, batch []int) ([]int, error) {
			return []int{len(batch)}, nil
		})
		if err != nil || fmt.Sprint(sizes) != want {
			t.Errorf("%d items: %v, %v", count, sizes, err)
		}
	}
}

func TestFailedReadIsNoEmptyOne(t *testing.T) {
	for database, fails := range map[string]bool{"d": true, "gone": false} {
		f := &fake{answer: func(_, call string) record {
			if call == getDatabases.name {
				return record{0: []string{"d"}}
			}
			return record{1: record{1: "NoSuchObjectException(message:some row)"}}
		}}
		_, err := f.open(t, Options{Addresses: []string{"a"}}).Tables(t.Context(), database, []string{"t"})
		if (err != nil) != fails || errors.Is(err, providers.ErrNotFound) {
			t.Errorf("%s: %v", database, err)
		}
	}
}

func TestWriteThatItsDatabaseBrokeOffIsInDoubt(t *testing.T) {
	for message, inDoubt := range map[string]bool{
		"JDODataStoreException: Insert failed\nRoot cause: Communications link failure":        true,
		"JDODataStoreException: Update failed\nRoot cause: Deadlock found":                     true,
		"JDODataStoreException: Insert failed\nRoot cause: Data too long for column 'COMMENT'": false,
	} {
		f := &fake{answer: func(string, string) record { return record{2: record{1: message}} }}
		err := f.open(t, Options{Addresses: []string{"a"}}).DropTable(t.Context(), someTable)
		if err == nil || errors.Is(err, providers.ErrUnknownOutcome) != inDoubt {
			t.Errorf("got %v", err)
		}
		f.saw(t, "a set_ugi", "a "+dropTable.name)
	}
}
