package launch

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"skep/internal/testcluster"
)

// SQL is the name under which PostgreSQL, MySQL and MariaDB start and stop together.
const SQL = "sql"

const (
	firstSQLPort = "20000"
	nobody       = 65534
)

var condaPackages = []string{"postgresql=18", "mysql-server=9.6", "mysql-client=9.6"}

// sqlServer is a database whose superuser is root, without a password.
type sqlServer struct {
	process
	port              int
	initialize, serve []string
	// ping succeeds once it takes queries, which may be well after it listens.
	ping []string
}

func sqlServers(dir string, firstPort int) []sqlServer {
	program := func(name string) string { return filepath.Join(dir, "programs", "bin", name) }
	var servers []sqlServer
	for kind, offset := range testcluster.SQLPorts {
		s := sqlServer{process: process(filepath.Join(dir, "servers", kind)), port: firstPort + offset}
		data, port := s.path("data"), strconv.Itoa(s.port)
		files := []string{"--no-defaults", "--datadir=" + data}
		serve := append(files, "--bind-address="+loopback, "--port="+port, "--socket="+s.path("socket"), "--skip-name-resolve", "--skip-log-bin",
			"--local-infile", "--innodb-buffer-pool-size=512M", "--innodb-flush-log-at-trx-commit=2", "--init-file="+s.path("init.sql"))
		ping := []string{"--no-defaults", "-h" + loopback, "-P" + port, "-uroot", "-eDO 1"}
		switch kind {
		case "postgres":
			s.initialize = []string{program("initdb"), "-D", data, "-Uroot", "-EUTF8", "--no-locale", "--no-sync", "-Atrust"}
			s.serve = []string{
				program("postgres"), "-D", data, "-h", loopback, "-p", port, "-k", "", "--hba_file=" + s.path("hba.conf"),
				"--shared_buffers=512MB", "--max_wal_size=4GB",
			}
			s.ping = []string{program("pg_isready"), "-h" + loopback, "-p" + port, "-Uroot", "-dpostgres"}
		case "mysql":
			s.initialize = append([]string{program("mysqld")}, append(files, "--initialize-insecure")...)
			s.serve = append([]string{program("mysqld")}, append(serve, "--mysqlx=OFF", "--innodb-redo-log-capacity=1G")...)
			s.ping = append([]string{program("mysql")}, ping...)
		case "mariadb":
			s.initialize = append([]string{"mariadb-install-db"}, append(files, "--auth-root-authentication-method=normal", "--skip-test-db")...)
			s.serve = append([]string{"/usr/sbin/mariadbd"}, serve...)
			s.ping = append([]string{"mariadb"}, ping...)
		}
		servers = append(servers, s)
	}
	return servers
}

var sqlFiles = map[string]string{
	"hba.conf": "host all root 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n",
	"init.sql": "CREATE USER IF NOT EXISTS root@'127.0.0.1';\nGRANT ALL ON *.* TO root@'127.0.0.1' WITH GRANT OPTION;\n",
}

// UpSQL installs PostgreSQL and MySQL if they are missing, and starts the SQL servers that are not running.
// The options are more for MySQL and MariaDB.
func UpSQL(home, firstPort string, out io.Writer, options ...string) error {
	dir := testcluster.SQLHome(home)
	lock, err := lockHome(dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	if info, err := os.Lstat(dir); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return fmt.Errorf("%s belongs to another user: set SKEP_TESTCLUSTER_HOME to another folder", dir)
	}
	kept, _ := os.ReadFile(filepath.Join(dir, testcluster.SQLPortFile))
	first, err := strconv.Atoi(cmp.Or(firstPort, string(kept), firstSQLPort))
	if err != nil {
		return fmt.Errorf("the first port must be a number: %w", err)
	}
	programs := filepath.Join(dir, "programs")
	if _, err := os.Stat(filepath.Join(programs, "bin", "psql")); err != nil {
		fmt.Fprintln(out, "installing", condaPackages)
		arguments := append([]string{"create", "-qy", "-p", programs, "--override-channels", "-c", "conda-forge"}, condaPackages...)
		if err := runTool(exec.Command("micromamba", arguments...)); err != nil {
			return err
		}
	}
	for _, s := range sqlServers(dir, first) {
		if filepath.Base(string(s.process)) != "postgres" {
			s.serve = append(s.serve, options...)
		}
		if err := s.up(); err != nil {
			return fmt.Errorf("%s: %w", filepath.Base(string(s.process)), err)
		}
		fmt.Fprintf(out, "%s is up at %s\n", filepath.Base(string(s.process)), address(s.port))
	}
	return writeFiles(dir, map[string]string{testcluster.SQLPortFile: strconv.Itoa(first)})
}

func (s sqlServer) up() error {
	if s.pid() == 0 {
		if err := s.install(); err != nil {
			return err
		}
		if err := s.start(s.command(s.serve), address(s.port)); err != nil {
			return err
		}
	}
	for deadline := time.Now().Add(time.Minute); s.command(s.ping).Run() != nil; time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			return s.failure("takes no queries")
		}
	}
	return nil
}

func (s sqlServer) install() error {
	if _, err := os.Stat(s.path("log")); err == nil {
		return nil
	}
	if err := errors.Join(os.RemoveAll(string(s.process)), writeFiles(string(s.process), sqlFiles)); err != nil {
		return err
	}
	if os.Getuid() == 0 {
		if err := os.Chown(string(s.process), nobody, nobody); err != nil {
			return err
		}
	}
	return runTool(s.command(s.initialize))
}

func (s sqlServer) command(words []string) *exec.Cmd {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Env = string(s.process), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + string(s.process), "LC_ALL=C"}
	if os.Getuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

// DownSQL stops the SQL servers and removes their data.
func DownSQL(home string, out io.Writer) error {
	dir := testcluster.SQLHome(home)
	lock, err := lockHome(dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	for _, s := range sqlServers(dir, 0) {
		// PostgreSQL's children have sessions of their own, and would outlive a kill, as would its shared memory.
		if pid := s.pid(); pid != 0 && filepath.Base(string(s.process)) == "postgres" && syscall.Kill(pid, syscall.SIGQUIT) == nil {
			for deadline := time.Now().Add(stopTimeout); s.pid() != 0 && time.Now().Before(deadline); {
				time.Sleep(pollInterval)
			}
		}
		if err := s.stop(); err != nil {
			return err
		}
	}
	fmt.Fprintln(out, SQL, "is down")
	return errors.Join(os.RemoveAll(filepath.Join(dir, testcluster.SQLPortFile)), os.RemoveAll(filepath.Join(dir, "servers")))
}
