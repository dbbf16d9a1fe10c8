package targets_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"skep/providers/targets"
)

// hangUp is the address of a server that closes every connection.
func hangUp(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestNoErrorHoldsThePassword(t *testing.T) {
	address := hangUp(t)
	for _, scheme := range []string{"postgres", "POSTGRESQL", "mysql", "sqlserver", "oracle", "jdbc:mysql", "postgress", ""} {
		for _, form := range []string{
			"%s://me:hunter2@%s/db", " %s://me:hunter2@%s/db\r\n", "%s://me:hunter2@%sx/db", "%s://me:a%%2Fhunter2@%s/db",
			"%s://me:1/hunter2@%s/db", "%s://me:1?hunter2@%s/db", "%s://me:1#hunter2@%s/db", "%s://me:%%hunter2@%s/db", "%s://me:a hunter2@%s/db",
			"%s://me:a@hunter2@%s/db", "%s:me:hunter2@%s/db", "%s://me:hunter2@%s/db?sslmode=x&encrypt=x&tls=x",
			"%s://me@%s/db?password=hunter2&connect_timeout=x", "%s://me@%s/db?a=b;password=hunter2",
		} {
			url := fmt.Sprintf(form, scheme, address)
			target, err := targets.Open(url)
			if err == nil {
				ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
				_, err = target.Survey(ctx, "t")
				cancel()
				target.Close()
			}
			if err == nil || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%q gives: %v", url, err)
			}
		}
	}
}

func TestAWrongPasswordIsRefusedAndNotShown(t *testing.T) {
	on(t, []string{"postgres", "mysql", "mariadb"}, func(w *world) {
		_, err := w.open(strings.Replace(w.db.URL, w.db.Password, "hunter2", 1)).Survey(w.ctx, "t")
		if w.refuses(err, "cannot connect", w.db.User); strings.Contains(fmt.Sprint(err), "hunter2") {
			w.Error(err)
		}
	})
}

func TestAMistypedSettingOfMySQLIsRefused(t *testing.T) {
	for _, setting := range []string{"local_infile=no", "tls=required", "ssl=true"} {
		if _, err := targets.Open("mysql://" + hangUp(t) + "/x?" + setting); err == nil {
			t.Errorf("%s is taken", setting)
		}
	}
}

func TestOnlyUnprovenProductsAreExperimental(t *testing.T) {
	for url, want := range map[string]string{
		"sqlite:x": "SQLite false", "postgres://127.0.0.1/x": "PostgreSQL false", "mysql://127.0.0.1/x": "MySQL false",
		"sqlserver://127.0.0.1": "SQL Server true", "oracle://me:x@127.0.0.1/x": "Oracle true",
	} {
		target, err := targets.Open(url)
		if err != nil {
			t.Fatal(err)
		}
		if name, experimental := target.Product(); fmt.Sprint(name, " ", experimental) != want {
			t.Errorf("%s is %s %v", url, name, experimental)
		}
		target.Close()
	}
}

func TestAFileNameStaysText(t *testing.T) {
	on(t, []string{"sqlite"}, func(w *world) {
		w.db.Name = filepath.Join(w.TempDir(), "new folder", "a?mode=memory#%41.db")
		w.target = w.open("sqlite:" + w.db.Name)
		w.export("1|a")
		w.holds("1|a")

		w.must(os.WriteFile(w.db.Name, []byte(strings.Repeat("not SQLite\n", 100)), 0o600))
		w.refuses(second(w.open("sqlite:"+w.db.Name).Survey(w.ctx, "t")), "not a database")
	})
}
