package testcluster

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// TargetKinds are the SQL databases that tests export to. Only sqlite needs no server.
var TargetKinds = []string{"sqlite", "postgres", "mysql", "mariadb"}

// SQLPorts count from the first port of the SQL servers, which SQLPortFile in SQLHome holds.
var SQLPorts = map[string]int{"postgres": 0, "mysql": 1, "mariadb": 2}

const SQLPortFile = "first-port"

// SQLHome is the folder of the SQL servers. They refuse to run as root, and no other user could reach into root's home.
func SQLHome(home string) string {
	return fmt.Sprintf("/var/tmp/skep-targets-%.4x", sha256.Sum256([]byte(home)))
}

// Target is an empty database, and a user who owns it and no other.
type Target struct {
	Kind, Name     string
	URL, JDBC      string
	User, Password string
	// Port is 0 for sqlite, whose Name is its file.
	Port int

	programs string
}

// EachTarget runs test as a subtest with a new database of every kind.
func EachTarget(t *testing.T, test func(t *testing.T, db *Target)) {
	t.Helper()
	for _, kind := range TargetKinds {
		t.Run(kind, func(t *testing.T) { test(t, NewTarget(t, kind)) })
	}
}

// NewTarget makes a database that is dropped when the test ends.
func NewTarget(t testing.TB, kind string) *Target {
	t.Helper()
	if kind == "sqlite" {
		if _, err := exec.LookPath("sqlite3"); err != nil && os.Getenv("CI") == "" {
			t.Skip("sqlite3 is not installed")
		}
		file := filepath.Join(t.TempDir(), "target.db")
		return &Target{Kind: kind, Name: file, URL: "sqlite:" + file}
	}
	home, err := Home()
	if err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(filepath.Join(SQLHome(home), SQLPortFile))
	first, err := strconv.Atoi(string(text))
	if err != nil {
		t.Fatal("the SQL servers are not running: run make cluster-up CLUSTERS=sql")
	}
	name := UniqueName("test")
	db := &Target{Kind: kind, Name: name, User: name, Password: rand.Text(), Port: first + SQLPorts[kind], programs: filepath.Join(SQLHome(home), "programs", "bin")}
	scheme, driver, settings := "mysql", kind, "?rewriteBatchedStatements=true"
	create := "CREATE DATABASE %[1]s; CREATE USER %[1]s IDENTIFIED BY '%[2]s'; GRANT ALL ON %[1]s.* TO %[1]s WITH GRANT OPTION; GRANT PROCESS ON *.* TO %[1]s"
	drop := "DROP DATABASE %[1]s; DROP USER %[1]s"
	if kind == "postgres" {
		scheme, driver, settings = kind, "postgresql", "?reWriteBatchedInserts=true"
		create = "CREATE USER %[1]s PASSWORD '%[2]s'; CREATE DATABASE %[1]s OWNER %[1]s"
		drop = "DROP DATABASE %[1]s WITH (FORCE); DROP USER %[1]s"
	}
	db.URL = fmt.Sprintf("%s://%s:%s@127.0.0.1:%d/%s", scheme, db.User, db.Password, db.Port, name)
	db.JDBC = fmt.Sprintf("jdbc:%s://127.0.0.1:%d/%s%s", driver, db.Port, name, settings)
	admin := db.Admin()
	admin.Name = map[string]string{"postgres": "postgres"}[kind]
	admin.Query(t, fmt.Sprintf(create, name, db.Password))
	t.Cleanup(func() { admin.Query(t, fmt.Sprintf(drop, name)) })
	return db
}

// Admin returns the same database, for queries by the server's superuser.
func (db *Target) Admin() *Target {
	admin := *db
	admin.User, admin.Password = "root", ""
	return &admin
}

// Client returns the database's own client, connected and with more arguments. It stops at the first error.
func (db *Target) Client(args ...string) *exec.Cmd {
	program, port := db.Kind, strconv.Itoa(db.Port)
	connect := []string{"--no-defaults", "-h127.0.0.1", "-P" + port, "-u" + db.User, "--default-character-set=utf8mb4", "--binary-mode", "--database=" + cmp.Or(db.Name, "mysql")}
	switch db.Kind {
	case "sqlite":
		program, connect = "sqlite3", []string{"-init", os.DevNull, "-batch", "-bail", "-cmd", ".timeout 60000", db.Name}
	case "postgres":
		program, connect = filepath.Join(db.programs, "psql"), []string{"-Xq", "-vON_ERROR_STOP=1", "-h127.0.0.1", "-p" + port, "-U" + db.User, "-d" + db.Name}
	case "mysql":
		program = filepath.Join(db.programs, "mysql")
	}
	cmd := exec.Command(program, append(connect, args...)...)
	cmd.Env = append(os.Environ(), "PGPASSWORD="+db.Password, "PGCLIENTENCODING=UTF8", "PGTZ=UTC", "MYSQL_PWD="+db.Password)
	return cmd
}

// Query runs statements through the Client, and returns their rows. NULL is Null.
func (db *Target) Query(t testing.TB, statements string) [][]string {
	t.Helper()
	rows, err := db.Try(statements)
	if err != nil {
		t.Fatalf("%s: %v\nin: %.500s", db.Kind, err, statements)
	}
	return rows
}

const nullMark, rowMark, fieldMark = "\x1d", "\x1e", "\x1f"

// Try is like Query, but returns the error.
func (db *Target) Try(statements string) ([][]string, error) {
	cmd, parse := db.Client("--xml", "--binary-as-hex"), parseXML
	switch db.Kind {
	case "sqlite":
		cmd, parse = db.Client("-separator", fieldMark, "-newline", rowMark, "-nullvalue", nullMark), parseMarked
	case "postgres":
		cmd = db.Client("-At0", "-F"+fieldMark, "-Pnull="+nullMark)
		parse = func(out string) [][]string { return parseMarked(strings.ReplaceAll(out, "\x00", rowMark)) }
	}
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(statements+";\n"), &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, &stderr)
	}
	return parse(string(out)), nil
}

func parseMarked(out string) (rows [][]string) {
	lines := strings.Split(out, rowMark)
	for _, line := range lines[:len(lines)-1] {
		rows = append(rows, strings.Split(strings.ReplaceAll(line, nullMark, Null), fieldMark))
	}
	return rows
}

// Only as XML do MySQL's clients tell NULL from 'NULL', but with control characters that no XML parser takes.
var xmlField = regexp.MustCompile(`<field name="[^"]*"(?:( xsi:nil)|>([^<]*)<)`)

func parseXML(out string) (rows [][]string) {
	for _, text := range strings.Split(out, "<row>")[1:] {
		var row []string
		for _, field := range xmlField.FindAllStringSubmatch(text, -1) {
			if row = append(row, html.UnescapeString(field[2])); field[1] != "" {
				row[len(row)-1] = Null
			}
		}
		rows = append(rows, row)
	}
	return rows
}
