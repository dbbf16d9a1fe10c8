package launch

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// maven resolves jar sets, and keeps each class path in a folder under dir.
type maven struct{ dir string }

const classPathFile = "classpath"

// module names a set's folder after its content, so a changed set is resolved anew.
func (m maven) module(set *jarSet) string {
	sum := sha256.Sum256([]byte(set.dependencies()))
	return fmt.Sprintf("%s-%x", set.name, sum[:4])
}

// classPath fails if the set is not resolved, or has lost a jar since.
func (m maven) classPath(set *jarSet) (string, error) {
	data, err := os.ReadFile(filepath.Join(m.dir, m.module(set), classPathFile))
	if err != nil {
		return "", err
	}
	// Some dependencies are bare POMs, which javac refuses on a class path.
	files := slices.DeleteFunc(filepath.SplitList(string(data)), func(file string) bool {
		return filepath.Ext(file) == ".pom"
	})
	for _, file := range files {
		if _, err := os.Stat(file); err != nil {
			return "", err
		}
	}
	return strings.Join(files, string(filepath.ListSeparator)), nil
}

// resolve downloads the missing sets, side by side in one run of Maven.
func (m maven) resolve(sets []*jarSet, out io.Writer) error {
	poms := map[string]string{}
	var names []string
	var modules strings.Builder
	for _, set := range sets {
		if _, err := m.classPath(set); err == nil || slices.Contains(names, set.name) {
			continue
		}
		names = append(names, set.name)
		module := m.module(set)
		poms[filepath.Join(module, "pom.xml")] = pom(module, set.dependencies())
		fmt.Fprintf(&modules, "<module>%s</module>", module)
	}
	if len(names) == 0 {
		return nil
	}
	poms["pom.xml"] = pom("all", "<modules>"+modules.String()+"</modules>")
	if err := writeFiles(m.dir, poms); err != nil {
		return err
	}
	fmt.Fprintln(out, "downloading", strings.Join(names, ", "))
	cmd := exec.Command("mvn", "--batch-mode", "--quiet", "--fail-at-end", "--threads", fmt.Sprint(len(names)),
		"-Dmaven.artifact.threads=8", "-Dmdep.outputFile="+classPathFile,
		"org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath")
	cmd.Dir = m.dir
	cmd.Env = append(os.Environ(), "MAVEN_OPTS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC "+os.Getenv("MAVEN_OPTS"))
	return runTool(cmd)
}

func pom(artifact, body string) string {
	return "<project><modelVersion>4.0.0</modelVersion><groupId>skep</groupId><artifactId>" + artifact +
		"</artifactId><version>1</version><packaging>pom</packaging>\n" + body + "</project>\n"
}

func (s *jarSet) dependencies() string {
	var exclusions, all strings.Builder
	for _, excluded := range s.exclude {
		fmt.Fprintf(&exclusions, "<exclusion>%s</exclusion>", coordinates(excluded))
	}
	for _, included := range s.include {
		fmt.Fprintf(&all, "<dependency>%s<exclusions>%s</exclusions></dependency>\n", coordinates(included), &exclusions)
	}
	return "<dependencies>\n" + all.String() + "</dependencies>"
}

func coordinates(artifact string) string {
	tags := []string{"groupId", "artifactId", "version", "type", "classifier"}
	var xml strings.Builder
	for i, part := range strings.Split(artifact, ":") {
		fmt.Fprintf(&xml, "<%s>%s</%[1]s>", tags[i], part)
	}
	return xml.String()
}
