package catalog

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// sparkPartLength is the longest property value that Spark writes.
const sparkPartLength = 4000

const emptySparkSchema = `{"type":"struct","fields":[]}`

// IsSparkSchemaProperty reports whether Spark keeps, under that key, a copy of
// what the table's own fields say.
func IsSparkSchemaProperty(key string) bool {
	return strings.HasPrefix(key, SparkSchemaProperty) || strings.HasPrefix(key, "view.query.out.")
}

// IsSparkSource reports whether Spark reads the table with a data source of its
// own, taking schema and location from properties.
func (t *Table) IsSparkSource() bool {
	provider := t.Properties[SparkProviderProperty]
	return provider != "" && !strings.EqualFold(provider, "hive")
}

// Folder returns where the table's files are. For a Spark source the
// metastore's location may be a placeholder.
func (t *Table) Folder() string {
	if path := t.Storage.SerdeProperties[PathProperty]; path != "" && t.IsSparkSource() {
		return Qualify(path, t.Storage.Location)
	}
	return t.Storage.Location
}

// FileFormat names the format of the table's files, which for a data source is its provider.
func (t *Table) FileFormat() string {
	if t.IsSparkSource() {
		return Fold(t.Properties[SparkProviderProperty])
	}
	return t.Storage.Format.Name()
}

// SetFolder is the counterpart of Folder.
func (t *Table) SetFolder(location string) {
	if SameLocation(t.Folder(), t.Storage.Location) {
		t.Storage.Location = location
	}
	if _, ok := t.Storage.SerdeProperties[PathProperty]; ok {
		t.Storage.SerdeProperties[PathProperty] = location
	}
}

// Columns returns the table's real columns, without partition keys. For a
// Spark source the metastore's may be a placeholder.
func (t *Table) Columns() []Column {
	if !t.hasPlaceholderColumns() {
		return t.Storage.Columns
	}
	return t.SparkColumns()
}

func (t *Table) hasPlaceholderColumns() bool {
	columns := t.Storage.Columns
	return t.IsSparkSource() && t.sparkSchema() != "" &&
		(len(columns) == 0 || len(columns) == 1 && columns[0].Name == "col" && columns[0].Type == "array<string>")
}

// SparkColumns returns the columns in Spark's copy of the schema, if there is one.
func (t *Table) SparkColumns() []Column {
	var columns []Column
	for _, field := range t.sparkFields() {
		if ColumnIndex(t.PartitionKeys, field.Name) < 0 {
			columns = append(columns, field.column())
		}
	}
	return columns
}

// SetColumns replaces the real columns and brings Spark's copy of the schema, if
// there is one, in step with them, the partition keys and the bucketing.
// renames maps a column to its former name.
func (t *Table) SetColumns(columns []Column, renames map[string]string) error {
	old := t.sparkFields()
	if !t.hasPlaceholderColumns() {
		t.Storage.Columns = columns
	}
	if old == nil {
		return nil
	}
	var fields []sparkField
	for _, column := range slices.Concat(columns, t.PartitionKeys) {
		field, err := newSparkField(column, renames[column.Name], old)
		if err != nil {
			return fmt.Errorf("column %q: %w", column.Name, err)
		}
		fields = append(fields, field)
	}
	bucketing := t.sparkBucketing(renames)
	for _, name := range bucketing.Columns {
		if findSparkField(fields, name) == nil {
			return fmt.Errorf("Spark buckets the table by column %q, so it has to stay", name)
		}
	}
	t.setSparkFields(fields, bucketing)
	return nil
}

// AddSparkSchema gives the table Spark's copy of its schema.
func (t *Table) AddSparkSchema() error {
	t.SetProperty(SparkSchemaProperty, emptySparkSchema)
	return t.SetColumns(t.Storage.Columns, nil)
}

// CompleteSparkSchema makes a new table what Spark would have made of it: with a
// copy of the schema that is in step, and with a placeholder for the columns
// where the format is one too, so that Hive does not misread the files.
func (t *Table) CompleteSparkSchema() error {
	if len(t.Columns()) == 0 {
		return nil // an Avro schema or a storage handler gives them
	}
	if t.IsSparkSource() && t.sparkSchema() == "" {
		t.SetProperty(SparkSchemaProperty, emptySparkSchema)
	}
	err := t.SetColumns(t.Columns(), nil)
	if t.IsSparkSource() && t.sparkSchema() != "" && t.Storage.Format.Name() == "sequencefile" {
		t.Storage.Columns = []Column{{Name: "col", Type: "array<string>", Comment: "from deserializer"}}
	}
	return err
}

func (t *Table) sparkSchema() string {
	if whole, ok := t.Properties[SparkSchemaProperty]; ok {
		return whole
	}
	var whole strings.Builder
	count, _ := strconv.Atoi(t.Properties[SparkSchemaProperty+".numParts"])
	for i := range min(count, len(t.Properties)) {
		whole.WriteString(t.Properties[SparkSchemaProperty+".part."+strconv.Itoa(i)])
	}
	return whole.String()
}

func (t *Table) sparkFields() []sparkField {
	var schema sparkType
	if text := t.sparkSchema(); text == "" || json.Unmarshal([]byte(text), &schema) != nil {
		return nil
	}
	return schema.Fields
}

// sparkBucketing returns the bucketing as Spark sees it. A source's is hashed
// Spark's way, so it stands only in the properties.
func (t *Table) sparkBucketing(renames map[string]string) Bucketing {
	if !t.IsSparkSource() {
		return t.Storage.Bucketing
	}
	list := func(key string) (names []string) {
		for i := 0; ; i++ {
			name, ok := t.Properties[SparkSchemaProperty+"."+key+"."+strconv.Itoa(i)]
			if !ok {
				return names
			}
			names = append(names, Renamed(name, renames))
		}
	}
	bucketing := Bucketing{Columns: list("bucketCol")}
	bucketing.Count, _ = strconv.Atoi(t.Properties[SparkSchemaProperty+".numBuckets"])
	for _, name := range list("sortCol") {
		bucketing.SortedBy = append(bucketing.SortedBy, SortOrder{Column: name})
	}
	return bucketing
}

func (t *Table) setSparkFields(fields []sparkField, bucketing Bucketing) {
	// Spark before 3.2 reads only the split form.
	_, wasWhole := t.Properties[SparkSchemaProperty]
	maps.DeleteFunc(t.Properties, func(key, _ string) bool { return strings.HasPrefix(key, SparkSchemaProperty) })
	setList := func(countKey, itemKey string, items []string) {
		if len(items) > 0 {
			t.Properties[SparkSchemaProperty+"."+countKey] = strconv.Itoa(len(items))
		}
		for i, item := range items {
			t.Properties[SparkSchemaProperty+"."+itemKey+"."+strconv.Itoa(i)] = item
		}
	}
	var parts []string
	for part := range slices.Chunk([]rune(string(toJSON(sparkType{Type: "struct", Fields: fields}))), sparkPartLength) {
		parts = append(parts, string(part))
	}
	if wasWhole && len(parts) == 1 {
		t.Properties[SparkSchemaProperty] = parts[0]
	} else {
		setList("numParts", "part", parts)
	}

	spelled := func(names []string) []string {
		names = slices.Clone(names)
		for i, name := range names {
			if field := findSparkField(fields, name); field != nil {
				names[i] = field.Name
			}
		}
		return names
	}
	setList("numPartCols", "partCol", spelled(ColumnNames(t.PartitionKeys)))
	if bucketing.Count > 0 {
		t.Properties[SparkSchemaProperty+".numBuckets"] = strconv.Itoa(bucketing.Count)
		setList("numBucketCols", "bucketCol", spelled(bucketing.Columns))
		var sorted []string
		for _, order := range bucketing.SortedBy {
			sorted = append(sorted, order.Column)
		}
		setList("numSortCols", "sortCol", spelled(sorted))
	}
}
