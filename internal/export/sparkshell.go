package export

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"skep/config"
	"skep/internal/hiveql"
	"skep/providers"
)

// optionsVariable carries the secrets to Spark, so that they stand in no file and no argument.
const optionsVariable = "SKEP_JDBC_OPTIONS"

// runSpark returns what the script printed.
func (e *Exporter) runSpark(ctx context.Context, block config.Export, cluster *providers.Cluster, script string, way providers.JDBC) (string, error) {
	file, err := os.CreateTemp("", "skep-export-*.sql")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(script)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	at := slices.IndexFunc(e.Config.Exports, func(b config.Export) bool { return b.Spark && Key(b) == Key(block) })
	if at < 0 {
		return "", errors.New("the block has changed since the plan: make a new plan")
	}
	command := e.Config.Exports[at].SparkCommand
	cmd := exec.CommandContext(ctx, command[0], slices.Concat(command[1:], []string{
		"--conf", "spark.speculation=false", "--conf", "spark.sql.variable.substitute=true",
		"--conf", "spark.sql.redaction.string.regex=(?s)skep_sink USING jdbc.*", "-f", file.Name(),
	})...)
	secrets := []string{hiveql.Literal(way.URL), hiveql.Literal(way.User), hiveql.Literal(way.Password)}
	cmd.Dir, cmd.Env = e.Config.Dir, append(os.Environ(), fmt.Sprintf("%s=url %s, user %s, password %s", optionsVariable, secrets[0], secrets[1], secrets[2]))
	if dir := cluster.ConfDir; dir != "" {
		cmd.Env = append(cmd.Env, "HADOOP_CONF_DIR="+dir)
	}
	// With time to end, Spark takes its executors along.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 30*time.Second
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("Spark failed (%w): %s", err, sparkCause(string(exit.Stderr), secrets[0], secrets[2], way.URL, way.Password))
	} else if err != nil {
		return "", fmt.Errorf("starting Spark: %w: check spark_command", err)
	}
	return string(output), nil
}

// sparkCause picks the last lines of a log that are no part of a stack trace, without the secrets.
func sparkCause(log string, secrets ...string) string {
	const shownLines, shownBytes = 8, 400
	for _, secret := range secrets {
		if secret != "" && secret != "''" {
			log = strings.ReplaceAll(log, secret, "(sensitive)")
		}
	}
	var lines []string
	for line := range strings.Lines(log) {
		if line = strings.TrimRight(line, " \r\n"); line != "" && line[0] != '\t' && !strings.Contains(line, " INFO ") {
			lines = append(lines, strings.ToValidUTF8(line[:min(len(line), shownBytes)], ""))
		}
	}
	return strings.Join(lines[max(0, len(lines)-shownLines):], "\n")
}
