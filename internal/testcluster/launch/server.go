package launch

import (
	"embed"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

//go:embed java
var embedded embed.FS

// server describes one JVM. Its working directory is its own folder.
type server struct {
	name     string
	port     int      // it is ready once it listens here
	after    []string // servers that must be ready first
	jars     *jarSet
	heap     string
	options  []string          // for the JVM
	files    map[string]string // put in its folder, which leads its class path
	embedded []string          // likewise, from the java folder; sources are compiled
	prepare  func(dir string) error
	main     []string // class and arguments
	command  []string // for a server that is no JVM; it must name the server's folder
}

// Hive and Spark reach into these packages of the JDK.
var openPackages = []string{
	"java.base/java.io", "java.base/java.lang", "java.base/java.lang.invoke", "java.base/java.lang.reflect",
	"java.base/java.math", "java.base/java.net", "java.base/java.nio", "java.base/java.text", "java.base/java.time",
	"java.base/java.util", "java.base/java.util.concurrent", "java.base/java.util.concurrent.atomic",
	"java.base/java.util.regex", "java.base/sun.nio.ch", "java.base/sun.nio.cs", "java.base/sun.security.action",
	"java.base/sun.util.calendar", "java.sql/java.sql",
}

func (c *cluster) jvmOptions() []string {
	options := []string{
		"-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xms128m", "-XX:MetaspaceSize=256m",
		"-XX:ReservedCodeCacheSize=240m", "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote",
		"-Djava.net.preferIPv4Stack=true", "-Duser.timezone=UTC", "-Dfile.encoding=UTF-8",
	}
	if c.isSecured() {
		options = append(options, "-Djava.security.krb5.conf="+c.secret("krb5.conf"), "--add-opens=java.security.jgss/sun.security.krb5=ALL-UNNAMED")
	}
	if !c.optimize {
		options = append(options, "-XX:TieredStopAtLevel=1")
	}
	for _, name := range openPackages {
		options = append(options, "--add-opens="+name+"=ALL-UNNAMED")
	}
	return options
}

// argumentFile is the text of a file that java reads with "@file".
func argumentFile(arguments []string) string {
	var text strings.Builder
	for _, argument := range arguments {
		text.WriteString(`"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(argument) + "\"\n")
	}
	return text.String()
}

// start brings the server up, unless it runs already.
func (c *cluster) start(s server) error {
	dir := filepath.Join(c.dir, s.name)
	p := process(dir)
	if pid := p.pid(); pid != 0 {
		return p.await(pid, address(s.port))
	}
	if s.command != nil {
		if err := errors.Join(writeFiles(dir, s.files), s.prepare(dir)); err != nil {
			return err
		}
		return p.start(exec.Command(s.command[0], s.command[1:]...), address(s.port))
	}
	if err := c.install(s, dir); err != nil {
		return err
	}
	return p.start(exec.Command("java", "@"+p.path("arguments")), address(s.port))
}

func (c *cluster) install(s server, dir string) error {
	jars, err := c.maven.classPath(s.jars)
	if err != nil {
		return err
	}
	arguments := append(c.jvmOptions(), "-Xmx"+s.heap, "-Djava.io.tmpdir="+filepath.Join(dir, "tmp"),
		"-cp", dir+":"+c.confDir()+":"+jars)
	arguments = slices.Concat(arguments, s.options, []string{"Main"}, s.main)
	files := map[string]string{"arguments": argumentFile(arguments), "tmp/.keep": ""}
	var sources []string
	for _, name := range append([]string{"Main.java"}, s.embedded...) {
		content, err := embedded.ReadFile("java/" + name)
		if err != nil {
			return err
		}
		files[name] = string(content)
		if filepath.Ext(name) == ".java" {
			sources = append(sources, name)
		}
	}
	if err := writeFiles(dir, settings(files).with(s.files)); err != nil {
		return err
	}
	if s.prepare != nil {
		if err := s.prepare(dir); err != nil {
			return err
		}
	}
	javac := exec.Command("javac", append([]string{
		"-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-proc:none", "-implicit:none", "-sourcepath", ".", "-cp", jars,
	}, sources...)...)
	javac.Dir = dir
	return runTool(javac)
}

const loopback = "127.0.0.1"

func address(port int) string { return loopback + ":" + strconv.Itoa(port) }
