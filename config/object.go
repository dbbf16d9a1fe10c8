package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"skep/internal/catalog"
)

// The lengths that the metastore's own tables allow, in characters.
const (
	maxDatabaseName     = 128
	maxTableName        = 256
	maxColumnName       = 767
	maxOwner            = 767
	maxText             = 4000 // comments, locations, class names, a database's property values
	maxKeyName          = 128
	maxKeyType          = 767
	maxPartitionValue   = 256
	maxPartitionName    = 767
	maxPropertyKey      = 256
	maxDatabaseProperty = 180
	maxConstraintText   = 400
)

// common reads what all blocks that declare objects have, but for their cluster.
func (b *body) common() Block {
	block := Block{Address: b.address, Source: position(b.header), DependsOn: b.instance.dependsOn, Allow: b.allowed()}
	b.block("lifecycle", func(b *body) {
		block.PreventDestroy = b.flag("prevent_destroy", false)
		block.IgnoreChanges = b.ignored()
		if owner := b.node.typeName; len(block.IgnoreChanges) > 0 && (owner == "mirror" || owner == "export") {
			b.invalid("ignore_changes", "It has no effect in this %s block, which always follows its source. Remove it.", owner)
		}
	})
	return block
}

// onCluster is common for a block with a cluster argument.
func (b *body) onCluster() (Block, Cluster) {
	block, cluster := b.common(), b.cluster("cluster")
	block.Cluster = cluster.Name
	return block, cluster
}

func (b *body) allowed() []string {
	allowed, _ := b.texts("allow")
	for i, entry := range allowed {
		hazard, column, scoped := strings.Cut(entry, ":")
		if allowed[i] = catalog.Fold(hazard); !slices.Contains(catalog.Hazards, allowed[i]) {
			b.invalid("allow", "There is no hazard %q.%s", hazard, offer(hazard, catalog.Hazards))
		}
		if scoped && catalog.Fold(column) == "" {
			b.invalid("allow", "%q names no column after its colon.", entry)
		} else if scoped {
			allowed[i] += ":" + catalog.Fold(column)
		}
	}
	return allowed
}

// ignored reads ignore_changes, whose entries may stand with or without quotes.
func (b *body) ignored() []string {
	a := b.argument("ignore_changes")
	if a == nil {
		return nil
	}
	entries := []hclsyntax.Expression{a.Expr}
	if list, ok := a.Expr.(*hclsyntax.TupleConsExpr); ok {
		entries = list.Exprs
	}
	var fields []string
	for _, entry := range entries {
		field, part, single := strings.Cut(strings.Replace(dottedName(entry), "serde.properties", "serde_properties", 1), ".")
		field = catalog.Fold(field)
		switch {
		case field != "all" && !slices.Contains(catalog.Fields, field):
			b.errorf(entry.Range(), "Invalid ignore_changes", "%q is not a field that can be ignored.%s", field, offer(field, catalog.Fields))
		case !single:
			fields = append(fields, field)
		case field == "column":
			fields = append(fields, field+"."+catalog.Fold(part))
		case field == "properties" || field == "serde_properties":
			fields = append(fields, field+"."+part)
		default:
			b.errorf(entry.Range(), "Invalid ignore_changes", "%s can only be ignored as a whole.", field)
		}
	}
	return fields
}

// dottedName spells a["b"].c and "a.b.c" alike.
func dottedName(expr hclsyntax.Expression) string {
	if value, ok := literal(expr); ok {
		return goString(value)
	}
	traversal, _ := hcl.AbsTraversalForExpr(expr)
	names := make([]string, len(traversal))
	for i, step := range traversal {
		names[i], _ = stepName(step)
	}
	return unshield(strings.Join(names, "."))
}

// identifier returns the folded name of a database or a table: the argument, or else the label.
func (b *body) identifier(argument, label, what string, most int) string {
	name, ok := b.text(argument)
	if !ok {
		name = label
	}
	b.checkIdentifier(argument, what, name, most)
	return catalog.Fold(name)
}

// checkIdentifier refuses what not even Hive 4 takes, and dots, which would make database.table ambiguous.
func (b *body) checkIdentifier(argument, what, name string, most int) {
	name = strings.TrimSpace(name)
	b.checkLength(argument, what+" name", name, most)
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r > '~' || r == '.' || r == '\\' }) {
		b.errorf(b.at(argument), "Invalid name", "%q cannot be the name of a %s. Use the letters a to z, digits and underscores.", name, what)
	}
}

// location reads a place on a cluster's file system.
func (b *body) location(name string, cluster Cluster) string {
	text, ok := b.text(name)
	if !ok {
		return ""
	}
	b.checkLength(name, name, text, maxText)
	switch location := catalog.ParseLocation(text); {
	case strings.TrimSpace(text) == "":
		b.invalid(name, "It must not be empty. Leave it out, or set it to null, for the default.")
	case !b.checkPath(name, text):
	case location.Scheme == "" && cluster.IsEmbedded():
		return localLocation(b.dir, text)
	case strings.HasPrefix(location.Path, "/") && !strings.ContainsAny(location.Scheme, " \t"):
		return location.String()
	case cluster.Metastore != "" || cluster.ConfDir != "":
		b.invalid(name, "%q is not a full path. Start it with / or with a scheme such as hdfs://.", text)
	}
	return ""
}

// checkPath refuses space around a path, which nobody sees and which makes it another one.
func (b *body) checkPath(argument, path string) bool {
	trimmed := strings.TrimSpace(path) == path
	if !trimmed {
		b.invalid(argument, "%q has space around it. Remove that; or, if the folder's name ends so, add a final /.", path)
	}
	return trimmed
}

// locationMap reads the argument locations, which maps folders of one cluster to those of another.
func (b *body) locationMap(from, to Cluster) map[string]string {
	written, _ := b.textMap("locations")
	place := func(text string, cluster Cluster) string {
		location := catalog.ParseLocation(text)
		if !b.checkPath("locations", text) {
			return text
		} else if location.Scheme == "" && cluster.IsEmbedded() && text != "" {
			return localLocation(b.dir, text)
		} else if !strings.HasPrefix(location.Path, "/") && !b.instance.unknown {
			b.invalid("locations", "%q is not a full path. Start it with / or with a scheme such as hdfs://.", text)
		}
		return location.String()
	}
	var locations map[string]string
	for _, folder := range slices.Sorted(maps.Keys(written)) {
		source := place(folder, from)
		if _, twice := locations[source]; twice {
			b.invalid("locations", "The folder %q stands twice. Keep one.", folder)
		}
		put(&locations, source, place(written[folder], to))
	}
	return locations
}

// properties reads the argument of that name. Null values are left out, and the
// keys of sensitive ones are noted in block.
func (b *body) properties(block *Block, longestKey int) map[string]string {
	value, ok := b.marked("properties", cty.Map(cty.String))
	if !ok {
		return nil
	}
	b.checkKeysDiffer("properties")
	value, marks := value.Unmark()
	if len(marks) > 0 && b.hasSensitiveKey("properties") {
		b.invalid("properties", "The value of a property may be sensitive, but not its key.")
		return nil
	}
	var properties map[string]string
	for name, element := range value.Elements() {
		key := goString(name)
		element, own := element.Unmark()
		if element.IsNull() {
			// A secret that this machine lacks must not be taken off the cluster.
			if len(own) > 0 {
				block.UnsetKeys = append(block.UnsetKeys, key)
				block.IgnoreChanges = append(block.IgnoreChanges, "properties."+key, "serde_properties."+key)
			}
			continue
		}
		if key == "" {
			b.invalid("properties", "A key must not be empty.")
		}
		b.checkLength("properties", "key of a property", key, longestKey)
		if len(marks)+len(own) > 0 {
			block.SensitiveKeys = append(block.SensitiveKeys, key)
			b.keepSecret(element)
		}
		put(&properties, key, goString(element))
	}
	return properties
}

// hasSensitiveKey tells a map with such a key from one that is merely sensitive as a whole.
func (b *body) hasSensitiveKey(name string) (found bool) {
	_ = hclsyntax.VisitAll(b.syntax.Attributes[name].Expr, func(node hclsyntax.Node) hcl.Diagnostics {
		if key, ok := node.(*hclsyntax.ObjectConsKeyExpr); ok {
			value, _ := key.Value(b.ctx)
			found = found || value.IsMarked()
		}
		return nil
	})
	return found
}

// propertiesValue is the properties for a reference, as sensitive as they came.
func propertiesValue(properties map[string]string, block Block) cty.Value {
	values := make(map[string]cty.Value, len(properties))
	for key, text := range properties {
		value := ctyString(text)
		if slices.Contains(block.SensitiveKeys, key) {
			value = value.Mark(sensitiveMark)
		}
		values[shield(key)] = value
	}
	return cty.ObjectVal(values)
}
