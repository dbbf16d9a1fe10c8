// Package distcp runs Hadoop's DistCp through the hadoop command.
package distcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"skep/internal/catalog"
	"skep/providers"
)

// Find returns the hadoop command: the one on the PATH, or else that of HADOOP_HOME.
func Find() (string, error) {
	command, err := exec.LookPath("hadoop")
	if home := os.Getenv("HADOOP_HOME"); err != nil && home != "" {
		command, err = exec.LookPath(filepath.Join(home, "bin", "hadoop"))
	}
	if err != nil {
		return "", errors.New(`engine = "distcp" needs the hadoop command: put it on the PATH, or set HADOOP_HOME`)
	}
	return command, nil
}

// Copy is a providers.Copier.
func Copy(ctx context.Context, job providers.CopyJob) error {
	command, err := Find()
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "skep-distcp")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	filterFile := filepath.Join(folder, "filters")
	if err := os.WriteFile(filterFile, []byte(filters(job)), 0o600); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, command, arguments(job, filterFile)...)
	if job.ConfDir != "" {
		cmd.Env = append(os.Environ(), "HADOOP_CONF_DIR="+job.ConfDir)
	}
	// DistCp needs the chance to clean up after itself.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 30*time.Second
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("DistCp of %s: %w\n%s", job.From, err, output[max(0, len(output)-2000):])
	}
	return nil
}

var globSign = regexp.MustCompile(`[*?\[\]{}\\]`)

// literalPath keeps DistCp from reading a source as a pattern.
func literalPath(location string) string { return globSign.ReplaceAllString(location, `\$0`) }

func arguments(job providers.CopyJob, filterFile string) []string {
	// Equal block sizes make the checksums comparable.
	all := []string{"distcp", "-update", "-pbt", "-filters", filterFile}
	if job.Bandwidth > 0 {
		// DistCp's limit is whole MiB a second for each map.
		const mostMaps = 20
		total := max(job.Bandwidth>>20, 1)
		tasks := min(total, mostMaps)
		all = append(all, "-m", strconv.FormatInt(tasks, 10), "-bandwidth", strconv.FormatInt(total/tasks, 10))
	}
	return append(all, literalPath(job.From), job.To)
}

// filters returns Java patterns, one a line, for the whole locations to leave out.
func filters(job providers.CopyJob) string {
	root := `[^/]*(?://[^/]*)?` + regexp.QuoteMeta(strings.TrimSuffix(catalog.ParseLocation(job.From).Path, "/"))
	lines := root + "/(?:.*/)?(?:" + job.Skip + ")(?:/.*)?\n"
	if slices.Contains(job.Paths, "") {
		return lines
	}
	kept := map[string]bool{"": true}
	for _, part := range job.Paths {
		kept[regexp.QuoteMeta("/"+part)+"(?:/.*)?"] = true
		for above := path.Dir(part); above != "."; above = path.Dir(above) {
			kept[regexp.QuoteMeta("/"+above)] = true
		}
	}
	return lines + "(?!" + root + "(?:" + strings.Join(slices.Sorted(maps.Keys(kept)), "|") + ")$).*\n"
}
