package command

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"skep/config"
	"skep/internal/catalog"
	"skep/plan"
)

func (in *invocation) savePlan(path string, p *plan.Plan) error {
	saved := savedPlan{Plan: p, Destination: in.destination()}
	keep := func(assignment string) bool {
		secret := in.isSecret(assignment)
		if name := variableName(assignment); secret && !slices.Contains(saved.Withheld, name) {
			saved.Withheld = append(saved.Withheld, name)
		}
		return !secret
	}
	for _, entry := range in.inputs.Env {
		assignment, ok := strings.CutPrefix(entry, config.EnvPrefix)
		if ok && slices.Contains(in.config.Variables, variableName(assignment)) && keep(assignment) {
			saved.Env = append(saved.Env, entry)
		}
	}
	for _, v := range in.inputs.Vars {
		if v.File != "" || keep(v.Assignment) {
			saved.Vars = append(saved.Vars, v)
		}
	}
	return writePlanFile(path, saved)
}

func variableName(assignment string) string {
	name, _, _ := strings.Cut(assignment, "=")
	return strings.TrimSpace(name)
}

// isSecret also catches a value that becomes a secret only on its way, as in a module or a URL.
func (in *invocation) isSecret(assignment string) bool {
	_, value, _ := strings.Cut(assignment, "=")
	return slices.Contains(in.config.SensitiveVariables, variableName(assignment)) ||
		in.redact(value) != value || slices.ContainsFunc(credentials(in.config), func(text string) bool { return isPasswordIn(text, value) })
}

// credentials are the configuration's secrets, and the properties that plans hide because they look like one.
func credentials(cfg *config.Config) []string {
	all := slices.Clone(cfg.Secrets)
	add := func(properties map[string]string) {
		for key, value := range properties {
			if catalog.LooksLikeCredential(key, value) {
				all = append(all, value)
			}
		}
	}
	for _, d := range cfg.Databases {
		add(d.Database.Properties)
	}
	for _, t := range cfg.Tables {
		add(t.Table.Properties)
		add(t.Table.Storage.SerdeProperties)
	}
	return all
}

// isPasswordIn reports whether value is all of a credential, or stands where a URL has its password.
// Other parts, such as a host, stay in the plan.
func isPasswordIn(credential, value string) bool {
	return value != "" && slices.ContainsFunc([]string{value, url.QueryEscape(value)}, func(spelt string) bool {
		lower, spelt := strings.ToLower(credential), strings.ToLower(spelt)
		return lower == spelt || strings.Contains(lower, ":"+spelt+"@") || strings.Contains(lower, "password="+spelt) || strings.Contains(lower, "pwd="+spelt)
	})
}

// destination tells a plan for one environment from a plan for another, even before there is a state.
func (in *invocation) destination() string {
	// A checkout may be in another place when the plan is applied.
	places := []string{strings.Replace(in.config.StatePath, in.config.Dir, "", 1)}
	for _, c := range in.config.Clusters {
		places = append(places, c.Name, c.Metastore, c.Filesystem, strings.TrimPrefix(c.ConfDir, in.config.Dir))
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(in.redact(strings.Join(places, "\n")))))
}

// openFor is open with the variables that the plan was made with.
func (in *invocation) openFor(saved savedPlan) error {
	given := in.inputs.Vars
	for _, name := range saved.Withheld {
		byFlag := slices.ContainsFunc(given, func(v config.Var) bool { return v.File != "" || variableName(v.Assignment) == name })
		byEnv := slices.ContainsFunc(in.inputs.Env, func(entry string) bool { return variableName(entry) == config.EnvPrefix+name })
		if !byFlag && !byEnv {
			return fmt.Errorf("The plan was made with the sensitive variable %s, which is not saved in it. Give it again, with -var or in %s%[1]s.", name, config.EnvPrefix)
		}
	}
	in.inputs.Vars, in.inputs.Env = slices.Concat(saved.Vars, given), slices.Concat(in.inputs.Env, saved.Env)
	if err := in.open(); err != nil {
		return err
	}
	for _, v := range given {
		same := slices.Contains(saved.Vars, v) || slices.Contains(saved.Env, config.EnvPrefix+v.Assignment)
		if v.File == "" && !same && !in.isSecret(v.Assignment) {
			return fmt.Errorf("-var %s cannot change a saved plan. Leave it out, or plan again with it.", variableName(v.Assignment))
		}
	}
	if in.destination() != saved.Destination {
		return errors.New("The plan was made for other clusters or another state than the configuration names now. Plan again.")
	}
	return nil
}
