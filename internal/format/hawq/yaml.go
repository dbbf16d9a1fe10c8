package hawq

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// document walks a YAML tree and gathers all that is wrong with it.
type document struct {
	name   string
	faults []error
}

// Real manifests nest 8 deep. The YAML library compares each key of a map with every other.
const (
	maxDepth = 32
	maxKeys  = 10_000
)

// resolve puts in the place of each alias what it stands for. budget is how many
// more nodes and bytes the document may come to, which aliases could multiply.
func (d *document) resolve(node *yaml.Node, depth int, budget *int) bool {
	switch *budget -= 1 + len(node.Value); {
	case *budget < 0:
		d.fail(node, "its aliases repeat too much: write the entries out")
	case depth > maxDepth:
		d.fail(node, "it nests deeper than %d, which no manifest does: extract the table again", maxDepth)
	case node.Kind == yaml.MappingNode && len(node.Content) > 2*maxKeys:
		d.fail(node, "a map has more than %d keys: take some out", maxKeys)
	default:
		for i, child := range node.Content {
			if node.Content[i] = cmp.Or(child.Alias, child); !d.resolve(node.Content[i], depth+1, budget) {
				return false
			}
		}
		return true
	}
	return false
}

// maxFaults keeps a fault in each of a million entries from being told a million times.
const maxFaults = 100

// mapping is a YAML map with its keys in lower case.
type mapping struct {
	*document
	node   *yaml.Node
	what   string
	values map[string]*yaml.Node
}

func (d *document) fail(at *yaml.Node, format string, args ...any) {
	if len(d.faults) < maxFaults {
		d.faults = append(d.faults, fmt.Errorf("%s:%d: %s", d.name, at.Line, fmt.Sprintf(format, args...)))
	} else if len(d.faults) == maxFaults {
		d.faults = append(d.faults, fmt.Errorf("%s has more faults than these %d", d.name, maxFaults))
	}
}

// children returns the entries of a node of that kind.
func (d *document) children(node *yaml.Node, kind yaml.Kind, complaint string) ([]*yaml.Node, bool) {
	if node.Kind != kind {
		d.fail(node, "%s", complaint)
		return nil, false
	}
	return node.Content, true
}

// mapping returns one without values where the node is nil or no map.
func (d *document) mapping(node *yaml.Node, what string) mapping {
	m := mapping{document: d, node: node, what: what}
	if node == nil {
		return m
	}
	children, ok := d.children(node, yaml.MappingNode, what+" must be a map of keys and values")
	if ok {
		m.values = make(map[string]*yaml.Node, len(children)/2)
	}
	for i := 1; i < len(children); i += 2 {
		key := strings.ToLower(children[i-1].Value)
		if m.values[key] != nil {
			d.fail(children[i-1], "%s has %s twice: keep one", what, children[i-1].Value)
		}
		m.values[key] = children[i]
	}
	return m
}

func (m mapping) optional(key string) *yaml.Node { return m.values[strings.ToLower(key)] }

func (m mapping) required(key string) *yaml.Node {
	node := m.optional(key)
	if node == nil && m.values != nil {
		m.fail(m.node, "%s has no %s: add it, or extract the table again", m.what, key)
	}
	return node
}

func (m mapping) text(key string) string {
	node := m.required(key)
	if node == nil {
		return ""
	}
	if node.Kind != yaml.ScalarNode || node.Tag == "!!null" || node.Value == "" {
		m.fail(node, "%s must be a text that is not empty", key)
		return ""
	}
	return node.Value
}

func (m mapping) number(key string, least int64) int64 {
	node := m.required(key)
	if node == nil {
		return least
	}
	number, err := strconv.ParseInt(strings.TrimSpace(node.Value), 10, 64)
	if err != nil || number < least {
		m.fail(node, "%s must be a whole number, %d or more, and is %q", key, least, node.Value)
		return least
	}
	return number
}

// list returns the maps in a list, each called what.
func (m mapping) list(key, what string) []mapping {
	node := m.required(key)
	if node == nil {
		return nil
	}
	children, _ := m.children(node, yaml.SequenceNode, key+" must be a list, with a dash before each entry")
	items := make([]mapping, len(children))
	for i, child := range children {
		items[i] = m.mapping(child, what)
	}
	return items
}

// decode fills value from a key, and reports whether that is there.
func (m mapping) decode(key string, value any) bool {
	node := m.optional(key)
	if node == nil {
		return false
	}
	if err := node.Decode(value); err != nil {
		m.fail(node, "%s: %v", key, err)
	}
	return true
}
