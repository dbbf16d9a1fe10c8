package format

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"skep/internal/catalog"
	"skep/internal/format/avro"
	"skep/internal/format/input"
	"skep/internal/format/text"
)

// WhyNotPlain says why only Hive or Spark can read a table's rows, or returns ""
// if its files can be read as they are. It looks at as many parts as it is given.
func WhyNotPlain(t *catalog.Table, parts []Part) string {
	if _, _, err := layouts(t, parts, time.UTC); err != nil {
		return err.Error()
	}
	return ""
}

// layout is how the files of a part are read.
type layout struct {
	format   string
	text     *text.Table // nil where files hold their own schema
	settings map[string]string
}

// layouts returns the table's columns, without its keys, and a layout for each part.
func layouts(t *catalog.Table, parts []Part, zone *time.Location) (columns []catalog.Field, list []*layout, err error) {
	defer input.Catch(&err)
	if err := checkTable(t); err != nil {
		return nil, nil, err
	}
	if columns, err = storedFields(t, &t.Storage); err != nil {
		return nil, nil, err
	}
	last := &t.Storage
	current, err := newLayout(t, last, zone)
	if err != nil {
		return nil, nil, err
	}
	for i := range parts {
		part := &parts[i]
		if s := &part.Storage; s.Format != last.Format || !slices.Equal(s.Columns, last.Columns) || !maps.Equal(s.SerdeProperties, last.SerdeProperties) {
			if current, err = newLayout(t, s, zone); err != nil {
				return nil, nil, fmt.Errorf("in %s, %w", s.Location, err)
			}
			last = s
		}
		if err := checkFolders(part); err != nil {
			return nil, nil, err
		}
		list = append(list, current)
	}
	return columns, list, nil
}

func checkTable(t *catalog.Table) error {
	switch provider := strings.ToLower(t.Properties[catalog.SparkProviderProperty]); {
	case t.IsView():
		return errors.New("it is a view")
	case t.HasOwnMetadata():
		return fmt.Errorf("%s's metadata says which of its files count", t.SchemaKeeper())
	case t.Kind().IsTransactional():
		return errors.New("it is transactional")
	case t.Properties[catalog.StorageHandlerProperty] != "":
		return fmt.Errorf("it has the storage handler %s", t.Properties[catalog.StorageHandlerProperty])
	case isSparks(t) && !strings.Contains(provider, cmp.Or(t.Storage.Format.Name(), "?")):
		return fmt.Errorf("only Spark reads its source %s", provider)
	}
	return nil
}

var transactionFolder = regexp.MustCompile(`^(base_-?\d+|(delete_)?delta_\d+_\d+)(_v?\d+)*$`)

func checkFolders(part *Part) error {
	for _, file := range part.Files {
		for folder := range strings.SplitSeq(path.Dir(part.relative(file)), "/") {
			if transactionFolder.MatchString(folder) {
				return fmt.Errorf("%s holds the transactional folder %s", part.Storage.Location, folder)
			}
			if keeper, ok := catalog.MetadataFolders[folder]; ok {
				return fmt.Errorf("%s holds %s's metadata", part.Storage.Location, keeper)
			}
		}
	}
	return nil
}

// settings are what a part's serde sees.
func settings(t *catalog.Table, s *catalog.Storage) map[string]string {
	all := map[string]string{}
	maps.Copy(all, t.Storage.SerdeProperties)
	maps.Copy(all, s.SerdeProperties)
	maps.Copy(all, t.Properties)
	return all
}

func newLayout(t *catalog.Table, s *catalog.Storage, zone *time.Location) (*layout, error) {
	l := &layout{format: s.Format.Name(), settings: settings(t, s)}
	switch l.format {
	case "orc", "parquet", "avro":
	case "text", "csv", "json":
		fields, err := storedFields(t, s)
		if err != nil {
			return nil, err
		}
		l.text, err = text.NewTable(l.format, fields, l.settings, zone)
		return l, err
	default:
		return nil, fmt.Errorf("skep has no reader for %s with %s", s.Format.Serde, s.Format.Input)
	}
	return l, nil
}

// storedFields are the columns that a serde gives, which are not always the declared ones.
func storedFields(t *catalog.Table, s *catalog.Storage) ([]catalog.Field, error) {
	format := s.Format.Name()
	if literal, url := t.Setting(catalog.AvroLiteralProperty), t.Setting(catalog.AvroURLProperty); format == "avro" {
		if literal != "" && literal != "none" {
			fields, plain := avro.Columns(literal)
			if !plain {
				return nil, errors.New("its Avro schema has defaults or aliases, which only Hive applies")
			}
			for i := range fields {
				fields[i].Name = catalog.Fold(fields[i].Name)
			}
			return fields, nil
		} else if url != "" && url != "none" {
			return nil, fmt.Errorf("its columns are in the Avro schema at %s", url)
		}
	}
	columns := slices.Clone(s.Columns)
	if len(columns) == 0 {
		columns = slices.Clone(t.Storage.Columns)
	}
	if format == "csv" {
		for i := range columns {
			columns[i].Type = string(catalog.String)
		}
	}
	return parseColumns(columns)
}

func parseColumns(columns []catalog.Column) ([]catalog.Field, error) {
	fields := make([]catalog.Field, len(columns))
	for i, column := range columns {
		t, err := catalog.ParseType(column.Type)
		if err == nil && hasInterval(t) {
			err = errors.New("files hold no intervals")
		}
		if err != nil {
			return nil, fmt.Errorf("column %s has the type %s: %w", column.Name, column.Type, err)
		}
		fields[i] = catalog.Field{Name: column.Name, Type: t}
	}
	return fields, nil
}

func hasInterval(t catalog.Type) bool {
	return t.Kind == catalog.IntervalDayTime || t.Kind == catalog.IntervalYearMonth ||
		slices.ContainsFunc(t.Fields, func(f catalog.Field) bool { return hasInterval(f.Type) })
}
