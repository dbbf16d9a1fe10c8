package distcp

import (
	"fmt"
	"strings"

	"skep/providers"
)

// Script returns a shell script with one DistCp for each job, and the remarks as comments.
func Script(jobs []providers.CopyJob, remarks []string) string {
	var script strings.Builder
	script.WriteString("#!/bin/sh\n# Run this where the hadoop command reaches both clusters. DISTCP_OPTS adds options.\n")
	for _, remark := range remarks {
		fmt.Fprintf(&script, "# %s\n", strings.Join(strings.Fields(remark), " "))
	}
	script.WriteString("set -e\n")
	for _, job := range jobs {
		fmt.Fprintf(&script, "hadoop distcp $DISTCP_OPTS -update -pbpt %s %s\n", shellWord(literalPath(job.From)), shellWord(job.To))
	}
	return script.String()
}

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
