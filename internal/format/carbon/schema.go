// Package carbon reads the metadata of CarbonData tables and checks that a copy
// of one is whole. It reads no rows.
package carbon

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"skep/internal/catalog"
	"skep/internal/rows"
)

// Schema is what a schema file, or the header of a data file, says.
type Schema struct {
	// Columns are in the order of CREATE TABLE, without dropped ones and partition keys.
	Columns       []catalog.Column
	PartitionKeys []catalog.Column
	Properties    map[string]string
	// Aggregates are the table's pre-aggregate and time series tables, under the names that they had.
	Aggregates []catalog.Name
	// Parent is the table that this one aggregates, if any.
	Parent string
	// OwnPartitions: partitioned by range, list or hash, which the metastore does not see.
	OwnPartitions bool
	// dictionaries are the columns with a global dictionary, by column id.
	dictionaries map[string]string
}

// Field numbers of CarbonData's schema.thrift.
const (
	infoTable, infoAggregates, infoDataMaps           = 1, 2, 3
	tableColumns, tableProperties, tablePartitioning  = 2, 4, 6
	partitioningColumns, partitioningKind             = 1, 2
	dataMapChild, relationDatabase, relationTable     = 4, 1, 2
	columnType, columnName, columnID, columnEncodings = 1, 2, 3, 5
	columnScale, columnPrecision, columnChildren      = 8, 9, 10
	columnProperties, columnInvisible, columnOrdinal  = 13, 14, 16
	columnParents, parentRelation                     = 17, 1
	nativePartitioning, dictionary, directDictionary  = 4, 0, 5
	decimalType, arrayType, structType, mapType       = 5, 20, 21, 23
)

var primitives = map[int64]catalog.TypeKind{
	0: catalog.String, 1: catalog.SmallInt, 2: catalog.Int, 3: catalog.BigInt, 4: catalog.Double, 6: catalog.Timestamp,
	7: catalog.Date, 8: catalog.Boolean, 22: catalog.String, 24: catalog.Float, 25: catalog.TinyInt, 26: catalog.Binary,
}

// ReadSchema decodes a table's Metadata/schema.
func ReadSchema(r io.Reader) (*Schema, error) {
	info, err := newDecoder(r).next(infoTable, infoAggregates)
	if err != nil {
		return nil, err
	}
	table := field[record](info, infoTable)
	s, err := newSchema(list[record](table, tableColumns))
	if err != nil {
		return nil, err
	}
	s.Properties = stringMap(table, tableProperties)
	for _, dataMap := range list[record](info, infoDataMaps) {
		if child := field[record](dataMap, dataMapChild); child != nil {
			s.Aggregates = append(s.Aggregates, catalog.NewName(field[string](child, relationDatabase), field[string](child, relationTable)))
		}
	}
	partitioning := field[record](table, tablePartitioning)
	if field[int64](partitioning, partitioningKind) != nativePartitioning {
		s.OwnPartitions = partitioning != nil
		return s, nil
	}
	for _, key := range list[record](partitioning, partitioningColumns) {
		at := catalog.ColumnIndex(s.Columns, field[string](key, columnName))
		if at < 0 {
			return nil, fmt.Errorf("partition key %q is not a column", field[string](key, columnName))
		}
		s.PartitionKeys = append(s.PartitionKeys, s.Columns[at])
		s.Columns = slices.Delete(s.Columns, at, at+1)
	}
	return s, nil
}

// newSchema builds columns from their depth-first list.
func newSchema(flat []record) (*Schema, error) {
	s, ordinals := &Schema{dictionaries: map[string]string{}}, map[string]int64{}
	for len(flat) > 0 {
		column := flat[0]
		t, rest, err := readType(flat, 1)
		name := catalog.Fold(field[string](column, columnName))
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", name, err)
		}
		parts := flat[:len(flat)-len(rest)]
		if flat = rest; field[bool](column, columnInvisible) {
			continue
		}
		if _, repeated := ordinals[name]; repeated || name == "" {
			return nil, fmt.Errorf("the column name %q is empty or repeated", name)
		}
		ordinals[name] = field[int64](column, columnOrdinal)
		s.Columns = append(s.Columns, catalog.Column{Name: name, Type: t.String(), Comment: stringMap(column, columnProperties)["comment"]})
		for _, part := range parts {
			s.addPart(part)
		}
	}
	if len(s.Columns) == 0 {
		return nil, errors.New("it has no columns")
	}
	slices.SortStableFunc(s.Columns, func(a, b catalog.Column) int { return cmp.Compare(ordinals[a.Name], ordinals[b.Name]) })
	return s, nil
}

func (s *Schema) addPart(column record) {
	encodings := list[int64](column, columnEncodings)
	if field[int64](column, columnChildren) == 0 && slices.Contains(encodings, dictionary) && !slices.Contains(encodings, directDictionary) {
		s.dictionaries[field[string](column, columnID)] = field[string](column, columnName)
	}
	for _, parent := range list[record](column, columnParents) {
		s.Parent = catalog.Fold(field[string](field[record](parent, parentRelation), relationTable))
	}
}

// readType reads the first column with its descendants, and returns those after them.
func readType(flat []record, depth int) (t catalog.Type, rest []record, err error) {
	column, rest := flat[0], flat[1:]
	for range field[int64](column, columnChildren) {
		if len(rest) == 0 || depth >= catalog.MaxTypeDepth {
			return t, nil, errors.New("its parts are missing or nest too deep")
		}
		child := catalog.Field{Name: strings.TrimPrefix(field[string](rest[0], columnName), field[string](column, columnName)+".")}
		if child.Type, rest, err = readType(rest, depth+1); err != nil {
			return t, nil, err
		}
		t.Fields = append(t.Fields, child)
	}
	code, typed := column[columnType].(int64)
	precision, scale := field[int64](column, columnPrecision), field[int64](column, columnScale)
	switch children := len(t.Fields); {
	case code == arrayType && children == 1:
		t.Kind = catalog.Array
	case code == structType && children > 0:
		t.Kind = catalog.Struct
	case code == mapType && children == 1 && len(t.Fields[0].Type.Fields) == 2:
		t.Kind, t.Fields = catalog.Map, t.Fields[0].Type.Fields
	case code == decimalType && children == 0 && 0 <= scale && scale <= precision && 0 < precision && precision <= rows.MaxPrecision:
		t.Kind, t.Precision, t.Scale = catalog.Decimal, int(precision), int(scale)
	case typed && primitives[code] != "" && children == 0:
		t.Kind = primitives[code]
	default:
		return t, nil, fmt.Errorf("type %d with %d parts, precision %d and scale %d is none that skep knows", code, children, precision, scale)
	}
	return t, rest, nil
}
