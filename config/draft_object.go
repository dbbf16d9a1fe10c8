package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"skep/internal/catalog"
)

// Naming returns the name of the variable that is to stand for a secret property.
type Naming func(key string) string

// draft starts a block with the type and labels of its address, and with its cluster if it has one.
func (b Block) draft() Draft {
	words := strings.Split(b.Address, ".")
	d := Draft{typeName: words[0], labels: words[1:]}
	if b.Cluster != "" {
		reference := "cluster[" + quote(b.Cluster) + "]"
		if isBareKey(b.Cluster) {
			reference = "cluster." + b.Cluster
		}
		d.set("cluster", reference)
	}
	return d
}

func (d *Draft) setName(argument, name string, label int) {
	if name != d.labels[label] {
		d.setText(argument, name)
	}
}

func (d *Draft) setProperties(properties map[string]string, block Block, name Naming) {
	var entries []entry
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if slices.Contains(block.SensitiveKeys, key) {
			entries = append(entries, entry{key, "var." + name(key)})
		} else {
			entries = append(entries, entry{key, longText(properties[key])})
		}
	}
	if entries != nil {
		d.arguments = append(d.arguments, argument{name: "properties", entries: entries})
	}
}

func (d *Draft) addLifecycle(block Block) {
	fields := make([]string, len(block.IgnoreChanges))
	for i, field := range block.IgnoreChanges {
		fields[i] = field
		if group, key, single := strings.Cut(field, "."); single {
			fields[i] = group + "[" + quote(key) + "]"
		}
	}
	if len(fields) > 0 {
		d.add(Draft{typeName: "lifecycle", arguments: []argument{{name: "ignore_changes", value: listExpression(fields)}}})
	}
}

// Draft is the block that declares the database.
func (d Database) Draft(name Naming) Draft {
	draft := d.draft()
	draft.setName("name", d.Database.Name, 0)
	draft.setText("comment", d.Database.Comment)
	draft.setPath("location", d.Database.Location)
	draft.setPath("managed_location", d.Database.ManagedLocation)
	draft.setText("owner", d.Database.Owner)
	draft.setProperties(d.Database.Properties, d.Block, name)
	return draft
}

// Draft is the block that declares the table or view, without partitions and renames.
func (t Table) Draft(name Naming) Draft {
	d, table := t.draft(), t.Table
	d.setName("database", table.Name.Database, 0)
	d.setName("name", table.Name.Table, 1)
	d.setText("comment", table.Properties[catalog.CommentProperty])
	d.addColumns("column", table.Storage.Columns)
	d.addColumns("partition_key", table.PartitionKeys)
	if table.IsView() {
		d.set("query", queryText(CleanQuery(table.ViewText)))
	} else {
		d.addStorage(t, name)
	}
	d.setText("owner", table.Owner)
	for _, kind := range constraintKinds {
		for _, c := range t.Constraints {
			if c.Kind == kind {
				d.addConstraint(c, table)
			}
		}
	}
	d.setProperties(declarable(table.Properties), t.Block, name)
	d.addLifecycle(t.Block)
	return d
}

func (d *Draft) addColumns(typeName string, columns []catalog.Column) {
	for _, c := range columns {
		column := Draft{typeName: typeName, labels: []string{c.Name}, identity: c.Name}
		column.set("type", quote(c.Type))
		column.setText("comment", c.Comment)
		d.add(column)
	}
}

func (d *Draft) addStorage(t Table, name Naming) {
	storage, serde := t.Table.Storage, Draft{typeName: "serde"}
	if kind := t.Table.Kind(); kind != catalog.External {
		d.setText("kind", string(kind))
	}
	format, short := storage.Format, storage.Format.Name()
	if short == "" {
		serde.setText("class", format.Serde)
		short = formatWithFiles(format)
	}
	if d.setText("format", short); short == "" {
		d.setText("input_format", format.Input)
		d.setText("output_format", format.Output)
	}
	d.setText("storage_handler", t.Table.Properties[catalog.StorageHandlerProperty])
	properties := maps.Clone(storage.SerdeProperties)
	if delimiter := properties[catalog.DelimiterProperty]; delimiter == properties[catalog.SerializationProperty] && delimiterFault(delimiter, format) == "" {
		d.setText("delimiter", delimiter)
		delete(properties, catalog.DelimiterProperty)
		delete(properties, catalog.SerializationProperty)
	}
	d.setPath("location", storage.Location)
	serde.setProperties(properties, t.Block, name)
	d.add(serde)
	d.add(bucketingDraft(storage.Bucketing))
	d.add(skewDraft(storage.Skew))
}

// formatWithFiles returns the first short name whose classes differ only in the serde.
func formatWithFiles(format catalog.Format) string {
	for _, name := range catalog.FormatNames {
		if known, _ := catalog.NamedFormat(name); format.Serde != "" && known.Input == format.Input && known.Output == format.Output {
			return name
		}
	}
	return ""
}

func bucketingDraft(b catalog.Bucketing) Draft {
	d := Draft{typeName: "bucketing"}
	if b.Count <= 0 {
		return d
	}
	var sorted []string
	for _, order := range b.SortedBy {
		if order.Descending {
			order.Column += " desc"
		}
		sorted = append(sorted, order.Column)
	}
	d.setList("columns", b.Columns)
	d.set("count", strconv.Itoa(b.Count))
	d.setList("sorted_by", sorted)
	return d
}

func skewDraft(s catalog.Skew) Draft {
	d := Draft{typeName: "skew"}
	if len(s.Columns) == 0 {
		return d
	}
	rows := make([]string, len(s.Values))
	for i, row := range s.Values {
		if rows[i] = quoteAll(row); len(row) == 1 {
			rows[i] = quote(row[0])
		}
	}
	d.setList("columns", s.Columns)
	d.set("values", listExpression(rows))
	d.setFlag("as_directories", s.AsDirectories, false)
	return d
}

func (d *Draft) addConstraint(c catalog.Constraint, table *catalog.Table) {
	block := Draft{typeName: string(c.Kind), identity: fmt.Sprint(c.Columns, c.Parent, c.Expression)}
	block.setText("name", c.Name)
	if onOne := c.Kind == catalog.NotNull || c.Kind == catalog.Default || c.Kind == catalog.Check; onOne && len(c.Columns) == 1 {
		block.setText("column", c.Columns[0])
	} else {
		block.setList("columns", c.Columns)
	}
	if c.Kind == catalog.ForeignKey {
		block.setText("references", c.Parent.String())
		block.setList("referenced_columns", c.ParentColumns)
	}
	block.setText("expression", c.Expression)
	block.setFlag("enable", c.Enable, enabledByDefault(c.Kind, table))
	block.setFlag("validate", c.Validate, false)
	block.setFlag("rely", c.Rely, false)
	d.add(block)
}

// ReadBack loads a draft without a cluster argument as a configuration of its own.
// The error says why the language cannot hold it.
func (d Draft) ReadBack() (*Config, error) {
	text := variableBlocks(d.variables()) + d.unformatted() + "\ncluster \"c\" { conf_dir = \".\" }\n"
	l := &loader{}
	config, diagnostics := l.load(&folder{definitions: l.defineAll("", []byte(text))}, func() map[string]input { return nil })
	if diagnostics.HasErrors() {
		return nil, errors.New(diagnostics[0].Detail)
	}
	return config, nil
}
