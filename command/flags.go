package command

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"skep/config"
	"skep/internal/run"
)

// given reports whether a flag was on the command line.
func (in *invocation) given(name string) (found bool) {
	in.flags.Visit(func(f *flag.Flag) { found = found || f.Name == name })
	return found
}

// isBlank finds what is mostly a shell variable that was not set, and would widen a command.
func isBlank(value string) bool { return strings.TrimSpace(value) == "" }

// textFlag declares a flag that refuses a blank value.
func (in *invocation) textFlag(name, usage string, set func(string)) {
	in.flags.Func(name, usage, func(value string) error {
		if isBlank(value) {
			return errors.New("it must not be empty")
		}
		if in.isFlag(value) {
			return errors.New("that is the next flag, so the value is missing")
		}
		set(value)
		return nil
	})
}

// listFlag declares a flag that may be repeated.
func (in *invocation) listFlag(list *[]string, name, usage string) {
	in.textFlag(name, usage+" Repeatable.", func(value string) { *list = append(*list, strings.TrimSpace(value)) })
}

// formatFlag declares -format, whose default is the first of two.
func (in *invocation) formatFlag(usual, other string) (isOther *bool) {
	isOther = new(bool)
	in.flags.Func("format", fmt.Sprintf("Print `FORMAT`: %s, the default, or %s.", usual, other), func(format string) error {
		if *isOther = strings.EqualFold(format, other); !*isOther && !strings.EqualFold(format, usual) {
			return fmt.Errorf("it takes %s or %s", usual, other)
		}
		return nil
	})
	return isOther
}

// numberFlag declares a flag that takes a whole number from 1.
func (in *invocation) numberFlag(number *int, name, usage string) {
	in.flags.Func(name, usage, func(value string) (err error) {
		if *number, err = strconv.Atoi(value); err != nil || *number < 1 {
			return errors.New("it takes a whole number from 1")
		}
		return nil
	})
}

func (in *invocation) durationFlag(d *time.Duration, name, usage string) {
	in.flags.Func(name, usage, func(value string) (err error) {
		*d, err = parseDuration(value)
		return err
	})
}

var daysAndRest = regexp.MustCompile(`^(?:(\d{1,4})d)?([\d.][\d.hms]*)?$`)

// parseDuration is time.ParseDuration with days.
func parseDuration(text string) (time.Duration, error) {
	if parts := daysAndRest.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text))); parts != nil && parts[0] != "" {
		days, _ := strconv.Atoi(parts[1]) // 0 without them
		rest, err := time.ParseDuration(cmp.Or(parts[2], "0"))
		if total := time.Duration(days)*24*time.Hour + rest; err == nil && total >= 0 {
			return total, nil
		}
	}
	return 0, errors.New("write it as 30s, 10m, 12h or 30d")
}

// variableFlags belong to every command that loads the configuration.
func (in *invocation) variableFlags() {
	in.textFlag("var", "Set a variable, as `NAME=VALUE`. Repeatable.", func(value string) {
		in.inputs.Vars = append(in.inputs.Vars, config.Var{Assignment: value})
	})
	in.textFlag("var-file", "Set variables from `FILE`. Repeatable.", func(value string) {
		in.inputs.Vars = append(in.inputs.Vars, config.Var{File: value})
	})
}

func (in *invocation) selectionFlags() {
	in.listFlag(&in.options.Targets, "target", "Take only `ADDRESS` and what it needs.")
	in.listFlag(&in.options.Excludes, "exclude", "Leave out `ADDRESS` and what needs it.")
}

// clusterFlag leaves name empty for the default cluster.
func (in *invocation) clusterFlag(name *string) {
	in.textFlag("cluster", "Read the cluster `NAME` instead of the default one.", func(value string) { *name = strings.TrimPrefix(value, "cluster.") })
}

func (in *invocation) allowFlag() {
	in.listFlag(&in.options.Allow, "allow", "Accept a `HAZARD` in this run: NAME, or NAME:ADDRESS for one object.")
}

func (in *invocation) replaceFlag() {
	in.listFlag(&in.options.Replace, "replace", "Drop and create `ADDRESS` again, or run its content again.")
}

func (in *invocation) parallelismFlag() {
	in.numberFlag(&in.options.Parallelism, "parallelism", fmt.Sprintf("Work on at most `N` objects at once. Default: %d.", run.DefaultParallelism))
}

// lockFlag belongs to every command that writes to the state.
func (in *invocation) lockFlag() {
	in.writes = true
	in.durationFlag(&in.options.LockTimeout, "lock-timeout", "Wait up to `TIME`, such as 5m, for another run to release the lock.")
}

func (in *invocation) approvalFlag() {
	in.flags.BoolVar(&in.autoApprove, "auto-approve", false, "Go ahead without asking.")
}

func (in *invocation) jsonFlag() { in.flags.BoolVar(&in.json, "json", false, "Print JSON.") }

func (in *invocation) verboseFlag() {
	in.flags.BoolVar(&in.verbose, "verbose", false, "List everything; fold no alike changes.")
}

// planFormatFlags choose how showPlan prints.
func (in *invocation) planFormatFlags() {
	in.jsonFlag()
	in.verboseFlag()
	in.flags.BoolVar(&in.markdown, "markdown", false, "Print a comment for a pull request.")
}

// runFlags belong to every command that plans and applies.
func (in *invocation) runFlags() {
	in.variableFlags()
	in.allowFlag()
	in.parallelismFlag()
	in.lockFlag()
	in.jsonFlag()
	in.verboseFlag()
}
