package hdfs

import (
	"regexp"
	"strconv"
	"strings"
)

// nameRule matches DEFAULT, or RULE:[parts:format](filter)s/from/to/g/L.
var nameRule = regexp.MustCompile(`DEFAULT|RULE:\[(\d*):([^\]]*)\](?:\(([^)]*)\))?(?:s/([^/]*)/([^/]*)/(g)?)?/?(L)?`)

var numbered = regexp.MustCompile(`\$(\d+)`)

// shortName returns the user whom hadoop.security.auth_to_local makes of a
// principal. Where no rule says otherwise, that is its first part.
func shortName(principal, rules string) string {
	name, realm, _ := strings.Cut(principal, "@")
	parts := append([]string{realm}, strings.Split(name, "/")...)
	for _, rule := range nameRule.FindAllStringSubmatch(rules, -1) {
		count, format, filter, from, to, everywhere, lower := rule[1], rule[2], rule[3], rule[4], rule[5], rule[6], rule[7]
		if count != strconv.Itoa(len(parts)-1) {
			continue
		}
		short := numbered.ReplaceAllStringFunc(format, func(reference string) string {
			if i, err := strconv.Atoi(reference[1:]); err == nil && i < len(parts) {
				return parts[i]
			}
			return reference
		})
		applies, _ := regexp.MatchString("^(?:"+filter+")$", short)
		pattern, err := regexp.Compile(from)
		if filter != "" && !applies || err != nil {
			continue
		}
		to = numbered.ReplaceAllString(to, "$${$1}")
		if first := pattern.FindStringSubmatchIndex(short); everywhere != "" {
			short = pattern.ReplaceAllString(short, to)
		} else if first != nil {
			short = string(pattern.ExpandString([]byte(short[:first[0]]), to, short, first)) + short[first[1]:]
		}
		if lower != "" {
			short = strings.ToLower(short)
		}
		return short
	}
	return parts[1]
}
