package config

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
)

// Nearest returns the name that given may be a slip for, or "".
func Nearest(given string, names []string) string {
	best, least := "", min(3, len(given)/3+1, len(given)-1)+1
	for _, name := range names {
		if gap := len(name) - len(given); gap > least || -gap > least {
			continue
		}
		distance := levenshtein.Distance(strings.ToLower(given), strings.ToLower(name), nil)
		if distance < least || distance == least && name < best {
			best, least = name, distance
		}
	}
	return best
}

// suggest returns a sentence that offers the nearest name, or "" if none is near.
func suggest(given string, names []string) string {
	if best := Nearest(given, names); best != "" {
		return fmt.Sprintf(" Did you mean %q?", best)
	}
	return ""
}

// offer suggests the nearest name, or else lists them all.
func offer(given string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return cmp.Or(suggest(given, names), " Choose from: "+strings.Join(names, ", ")+".")
}

// terraformBlocks says what stands for those that skep lacks.
var terraformBlocks = map[string]string{
	"moved":     " Objects are known by their names, so a block can move freely. To rename a table, set renamed_from in it.",
	"import":    " Declaring an object that exists adopts it, and `skep import` writes such blocks.",
	"provider":  " A cluster block says where the servers are.",
	"terraform": " A state block says where the state is.",
}
