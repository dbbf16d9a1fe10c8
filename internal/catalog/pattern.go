package catalog

import "regexp"

// WholeName compiles a regular expression that must match all of a name, in any letter case.
func WholeName(text string) (*regexp.Regexp, error) {
	if _, err := regexp.Compile(text); err != nil { // or a)|(b would pass
		return nil, err
	}
	return regexp.Compile("(?i)^(?:" + text + ")$")
}
