package adopt

import (
	"fmt"
	"regexp"
	"slices"

	"skep/internal/catalog"
)

// pattern is one -include or -exclude.
type pattern struct {
	flag    string // as it was typed
	whole   *regexp.Regexp
	matched bool
}

func patterns(flag string, texts []string) ([]*pattern, error) {
	var all []*pattern
	for _, text := range texts {
		whole, err := catalog.WholeName(text)
		if err != nil {
			return nil, fmt.Errorf("%s takes a regular expression, such as tmp_.*: %w", flag, err)
		}
		all = append(all, &pattern{flag: flag + "=" + text, whole: whole})
	}
	return all, nil
}

func matches(patterns []*pattern, name catalog.Name) (found bool) {
	for _, p := range patterns {
		if p.whole.MatchString(name.Table) || p.whole.MatchString(name.String()) {
			p.matched, found = true, true
		}
	}
	return found
}

func (w *Warehouse) selects(name catalog.Name) bool {
	included, excluded := matches(w.include, name), matches(w.exclude, name)
	return (included || len(w.include) == 0) && !excluded
}

// IdlePatterns names those that matched nothing, as a shell's tmp_* does.
func (w *Warehouse) IdlePatterns() (notices Notices) {
	for _, p := range slices.Concat(w.include, w.exclude) {
		if !p.matched {
			notices.add("%s matches no table. It is a regular expression for a whole name, such as tmp_.* or orders|returns.", p.flag)
		}
	}
	return notices
}
