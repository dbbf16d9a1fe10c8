package targets_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

var write = regexp.MustCompile(`CREATE |ALTER |DROP |RENAME |INSERT |UPDATE |DELETE |COPY |LOAD |(?i:commit)\b`)

// doomed returns the world through a target that dies before its n-th write, and what tells whether it has.
func (w *world) doomed(n int64) (*world, func() bool) {
	dying := *w
	var left atomic.Int64
	left.Store(n)
	dead := func() bool { return left.Load() <= 0 }
	if w.is("sqlite") {
		ctx, cancel := context.WithCancel(w.ctx)
		dying.ctx = countdown{ctx, cancel, &left}
		return &dying, dead
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	w.Cleanup(func() { listener.Close() })
	address := fmt.Sprintf("127.0.0.1:%d", w.db.Port)
	alive, die := context.WithCancel(w.ctx)
	go func() {
		defer die()
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(alive, client, address, func(sent []byte) {
				if write.Match(sent) && left.Add(-1) <= 0 {
					die()
					listener.Close()
				}
			})
		}
	}()
	plain := map[bool]string{true: "?sslmode=disable", false: "?tls=false"}[w.is("postgres")]
	dying.target = w.open(strings.Replace(w.db.URL, address, listener.Addr().String(), 1) + plain)
	return &dying, dead
}

func relay(alive context.Context, client net.Conn, address string, watch func([]byte)) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	context.AfterFunc(alive, func() { client.Close() })
	go io.Copy(client, server) //nolint:errcheck // ends with the connection
	for buffer := make([]byte, 1<<16); ; {
		n, err := client.Read(buffer)
		if watch(buffer[:n]); err != nil || alive.Err() != nil {
			return
		}
		if _, err := server.Write(buffer[:n]); err != nil {
			return
		}
	}
}

// countdown ends once it has been asked often enough, as every statement does.
type countdown struct {
	context.Context
	cancel func()
	left   *atomic.Int64
}

func (c countdown) Done() <-chan struct{} {
	if c.left.Add(-1) <= 0 {
		c.cancel()
	}
	return c.Context.Done()
}

func TestAKillAtAnyWriteLosesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		key                       []string
		first, increment, reshape bool
	}{
		"first": {first: true}, "full": {key: []string{"id"}}, "reshaped": {reshape: true},
		"keyed increment": {key: []string{"id"}, increment: true, reshape: true}, "plain increment": {increment: true},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, func(w *world) {
				step := int64(7)
				if full {
					step = 1
				}
				if w.is("sqlite") { // its countdown also counts reads, several times each
					step *= 6
				}
				for n, died := step, true; died; n += step {
					w.want.Name = fmt.Sprint("t", n)
					w.incremental(c.key...)
					var before []string
					if !c.first {
						w.export("1|a|1")
						before = []string{"1|1"}
					}
					if c.reshape {
						w.columns("id bigint", "renamed string", "at int")
						w.want.Columns[1].RenamedFrom = "v"
					}
					died = w.surviveKill(n, c.increment, before)
				}
				w.equal(w.sideTables())
			})
		})
	}
}

// surviveKill lets an export, its revert and its release die, and finishes the work.
func (w *world) surviveKill(n int64, increment bool, before []string) (died bool) {
	source, after, base := []string{"1|a|1", "2|b|2"}, []string{"1|1", "2|2"}, w.survey().Mark.Generation
	agrees := func() bool {
		survey, want := w.survey(), before
		if survey.Mark.Generation != base {
			want = after
		}
		var got []string
		if survey.Exists {
			got = w.sql("SELECT id, at FROM " + w.want.Name)
		}
		if !slices.Equal(got, want) || survey.Mark.Rows != int64(len(want)) {
			w.Fatalf("killed at %d, the table holds %q, but its mark is %+v", n, got, survey.Mark)
		}
		return survey.Mark.Generation != base
	}
	dying, dead := w.doomed(n)
	generation, err := dying.try(increment, source...)
	if err == nil {
		err = dying.target.Switch(dying.ctx, w.want.Name, generation, true)
	}
	if err == nil {
		err = dying.target.Release(dying.ctx, w.want.Name, []string{generation})
	}
	if died = dead(); !died {
		w.must(err)
	} else if dying.target != w.target {
		dying.target.Close()
	}
	if !agrees() {
		generation = w.settled(w.try(increment, source...))
	}
	w.holds(source...)
	if w.revert(generation); agrees() {
		w.Fatalf("killed at %d, the revert did nothing", n)
	}
	w.releaseAll()
	return died
}
