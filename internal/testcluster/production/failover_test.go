//go:build cluster

package production_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"skep/internal/testcluster"
	"skep/internal/testcluster/launch"
	"skep/providers"
	"skep/providers/connect"
)

type nameNode struct{ server, address string }

func activeNameNode(t *testing.T, c *testcluster.Secured) nameNode {
	t.Helper()
	number := 0
	findings := connect.Check(t.Context(), connect.Settings{ConfDir: c.ConfDir})
	for _, finding := range findings {
		if address, ok := strings.CutPrefix(finding.Subject, "NameNode "); ok {
			if number++; finding.Detail == "active" {
				return nameNode{fmt.Sprint("namenode", number), address}
			}
		}
	}
	t.Fatalf("no NameNode is active: %v", findings)
	return nameNode{}
}

// restoreServers starts the servers that the test has killed again when it ends.
func restoreServers(t *testing.T) {
	t.Cleanup(func() {
		check(t, launch.Up(must(testcluster.Home())(t), []string{testcluster.SecuredName}, false, io.Discard))
	})
}

func TestFilesOutliveAFrozenNameNode(t *testing.T) {
	onlyInFull(t)
	c := testcluster.GetSecured(t)
	restoreServers(t)
	s, ctx, active := storage(t, c, nil), t.Context(), activeNameNode(t, c)
	folder := scratch(t, s, c.Filesystem+"/tmp")
	journal := must(s.Create(ctx, folder+"/journal", providers.CreateOptions{}))(t)
	must(journal.Write([]byte("before ")))(t)
	check(t, journal.Sync())

	const writers, files = 8, 10
	var group errgroup.Group
	for writer := range writers {
		group.Go(func() (err error) {
			for i := 0; i < files && err == nil; i++ {
				name := fmt.Sprintf("%s/%d-%d", folder, writer, i)
				if writer == 0 && i == files/2 {
					err = c.Freeze(t, active.server)
				}
				err = errors.Join(err, providers.WriteFile(ctx, s, name+".new", []byte(name), providers.CreateOptions{}), s.Move(ctx, name+".new", name))
			}
			return err
		})
	}
	check(t, group.Wait())
	must(journal.Write([]byte("after")))(t)
	check(t, journal.Close())
	check(t, c.Kill(active.server)) // Hadoop's own client would wait for it without end

	if activeNameNode(t, c) == active {
		t.Error("there was no failover")
	}
	if got := c.RunHadoop(t, "fs", "-cat", folder+"/journal"); got != "before after" {
		t.Errorf("Hadoop reads the journal as %q", got)
	}
	want := ""
	for i := range writers * files {
		want += fmt.Sprintf("%s/%d-%d", folder, i/files, i%files)
	}
	if got := c.RunHadoop(t, "fs", "-cat", folder+"/*-*"); got != want {
		t.Errorf("Hadoop reads the files as %q", got)
	}
}

func TestApplyOutlivesANameNodeAndAMetastore(t *testing.T) {
	c := testcluster.GetSecured(t)
	p := newProject(t, &c.Cluster, "/tmp")
	restoreServers(t) // before the project's cleanup
	active := activeNameNode(t, c)
	const tables = 50
	p.declare(database, fmt.Sprintf(`table "DB" "many" {
  for_each = toset([for i in range(%d) : "t${i}"])
  name     = each.key
  format   = "text"
  column "id" { type = "int" }
  partition_key "day" { type = "string" }
  partition { values = { day = "mon" } }
}`, tables))

	apply := p.Command("apply", "-auto-approve")
	lines := bufio.NewScanner(must(apply.StdoutPipe())(t))
	apply.Stderr = apply.Stdout
	check(t, apply.Start())
	var output strings.Builder
	created := 0
	for lines.Scan() {
		fmt.Fprintln(&output, lines.Text())
		if strings.Contains(lines.Text(), ": created in ") {
			switch created++; created {
			case 10:
				check(t, c.Kill("metastore1"))
			case 25:
				check(t, c.Kill(active.server))
			}
		}
	}
	if err := apply.Wait(); err != nil || created < tables {
		t.Fatalf("apply gives %v after %d objects:\n%s", err, created, &output)
	}
	p.Settled()
	if got := len(p.sql("SHOW TABLES IN " + p.database)); got != tables {
		t.Errorf("Hive sees %d tables", got)
	}
	if output, status := p.Run("doctor"); status != 1 || strings.Count(output, "FAILED") != 2 {
		t.Errorf("doctor does not name just the two dead servers:\n%s", output)
	}
	p.Must("rollback", "-auto-approve")
	p.reads("SHOW DATABASES LIKE 'DB'", "[]")
}

func TestFilesAvoidADeadDataNode(t *testing.T) {
	onlyInFull(t)
	c := testcluster.GetSecured(t)
	restoreServers(t)
	s, ctx := storage(t, c, nil), t.Context()
	folder := scratch(t, s, c.Filesystem+"/tmp")
	const blockSize = 1024
	block, options := strings.Repeat("x", blockSize), providers.CreateOptions{BlockSize: blockSize}
	check(t, providers.WriteFile(ctx, s, folder+"/0", []byte(block), options))
	open := must(s.Create(ctx, folder+"/1", options))(t)
	check(t, c.Kill("datanode2"))

	must(open.Write([]byte(block + block + "end")))(t)
	check(t, open.Close())
	want := block + block + block + "end"
	for i := 2; i < 10; i++ {
		check(t, providers.WriteFile(ctx, s, fmt.Sprint(folder, "/", i), fmt.Append(nil, i), options))
		want += fmt.Sprint(i)
	}
	if got := must(providers.ReadFile(ctx, s, folder+"/0"))(t); string(got) != block {
		t.Errorf("an older file reads as %q", got)
	}
	if got := c.RunHadoop(t, "fs", "-cat", folder+"/*"); got != want {
		t.Errorf("Hadoop reads the files as %q", got)
	}
}
