package targets_test

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// session is a client that stays connected, and answers a query of one value.
func (w *world) session() func(query string) string {
	arguments := map[string][]string{"postgres": {"-At"}, "mysql": {"-nN"}, "mariadb": {"-nN"}}[w.db.Kind]
	client := w.db.Client(arguments...)
	in, err := client.StdinPipe()
	w.must(err)
	out, err := client.StdoutPipe()
	w.must(err)
	client.Stderr = client.Stdout
	w.must(client.Start())
	w.Cleanup(func() {
		in.Close()
		_ = client.Wait() // its errors were answers
	})
	lines := bufio.NewReader(out)
	return func(query string) string {
		_, _ = io.WriteString(in, query+";\n") // a client that has ended answers ""
		line, _ := lines.ReadString('\n')
		return strings.TrimSpace(line)
	}
}

func numbered(count int, v string) (lines []string) {
	for id := range count {
		lines = append(lines, strconv.Itoa(id)+"|"+v)
	}
	return lines
}

func TestReadersSeeTheOldRowsOrTheNew(t *testing.T) {
	each(t, func(w *world) {
		w.want.Key = []string{"id"}
		w.export(numbered(1000, "a")...)
		w.sql("CREATE VIEW seen AS SELECT * FROM t")
		ask := w.session()
		stop, answers := make(chan struct{}), make(chan map[string]bool, 1)
		defer close(stop)
		go func() {
			seen := map[string]bool{}
			for i := 0; ; i++ {
				select {
				case <-stop:
					answers <- seen
					return
				default:
					seen[ask(fmt.Sprintf("SELECT count(*) + sum(length(v)) FROM %s", []string{"t", "seen"}[i%2]))] = true
				}
			}
		}()
		for _, tie := range []string{"SELECT 1", "CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES t (id))"} {
			w.sql(tie)
			next := w.export(numbered(1500, "bb")...)
			for range 2 {
				w.revert(next)
				w.publish(next)
			}
			w.revert(next)
		}
		stop <- struct{}{}
		var got []string
		for answer := range <-answers {
			got = append(got, answer)
		}
		slices.Sort(got)
		w.equal(got, "2000", "4500")
	})
}

func TestALongTransactionNeitherBlocksTheSwitchNorFindsTheTableEmpty(t *testing.T) {
	on(t, []string{"postgres", "mysql", "mariadb"}, func(w *world) {
		w.export("1|old")
		ask := w.session()
		begin := "START TRANSACTION WITH CONSISTENT SNAPSHOT; SELECT 1"
		if w.is("postgres") {
			begin = "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1"
		}
		across := func(old, next string) {
			w.Helper()
			w.equal([]string{ask(begin)}, "1")
			w.export("1|" + next)
			w.equal([]string{ask("SELECT max(v) FROM t"), ask("COMMIT; SELECT concat('then ', v) FROM t")}, old, "then "+next)
		}
		across("old", "new")
		if w.is("postgres") { // now it holds a lock, but no snapshot
			w.equal([]string{ask("BEGIN; SELECT v FROM t")}, "new")
			w.export("1|newer")
			w.holds("1|newer")
		} else { // now skep cannot see it
			w.db.Admin().Query(w, "REVOKE PROCESS ON *.* FROM "+w.db.User)
			w.target = w.open(w.db.URL)
			across("new", "newer")
		}
	})
}
