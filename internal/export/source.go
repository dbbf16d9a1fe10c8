package export

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"skep/internal/catalog"
	"skep/internal/format"
	"skep/internal/hiveql"
	"skep/plan"
	"skep/providers"
)

// source is the table or view that an export reads, at one time.
type source struct {
	cluster *providers.Cluster
	table   *catalog.Table
	// columns are those that a query gets, with the partition keys last. They are nil while Hive has yet to derive them.
	columns []catalog.Column
	// files is nil where they are not what holds the rows.
	files *listing
	// whyHive says why Hive has to read the rows first, if it has to.
	whyHive string
	// reads are the table and all that it or the filter reads.
	reads []catalog.Name
	// version changes with the rows. unversioned says why it may not, if so.
	version, unversioned string
	// pending: the plan changes one of the tables first.
	pending bool
}

// Planned returns the plan's action on a table, or nil.
type Planned func(plan.Key) *plan.Action

// readSource looks at an order's source as it will be once the planned actions are done.
func (e *Exporter) readSource(ctx context.Context, c *providers.Cluster, o order, planned Planned) (*source, error) {
	s := &source{cluster: c, reads: []catalog.Name{o.Block.From}}
	if o.Block.Where != "" {
		s.follow("SELECT 1 FROM "+hiveql.TableName(o.Block.From)+" WHERE "+o.Block.Where, o.Block.From.Database)
	}
	var versions []string
	derived := false
	for i := 0; i < len(s.reads); i++ {
		t, action, err := s.find(ctx, s.reads[i], planned)
		if err != nil {
			return nil, err
		}
		version, files, err := s.versionOf(ctx, t, action != nil)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", t.Name, err)
		}
		if versions = append(versions, version); i == 0 {
			s.table, s.files, derived = t, files, action != nil && action.DeriveView
		}
	}
	s.version = digest(versions)
	if err := s.chooseWay(o); err != nil || derived {
		return s, err
	}
	return s, e.readColumns(ctx, s, o)
}

// follow adds what a query reads.
func (s *source) follow(query, database string) {
	for _, name := range hiveql.Reads(query, database) {
		if !slices.Contains(s.reads, name) {
			s.reads = append(s.reads, name)
		}
	}
	if function := hiveql.VolatileFunction(query); function != "" {
		s.unversioned = "its rows depend on " + function
	}
}

// find returns a table, and the action that is yet to change it.
func (s *source) find(ctx context.Context, name catalog.Name, planned Planned) (*catalog.Table, *plan.Action, error) {
	key := plan.TableKey(s.cluster.Name, name)
	if a := planned(key); a != nil && a.Op != plan.Import && a.Op != plan.Release {
		if s.pending = true; a.After.Table == nil || a.Key != key {
			return nil, nil, fmt.Errorf("this plan takes %s away, which the export reads: change the export too", name)
		}
		return a.After.Table, a, nil
	}
	t, err := providers.Table(ctx, s.cluster.Metastore, name)
	if err == nil && t == nil {
		err = fmt.Errorf("cluster %q has no table %s: check the name, or create the table first with skep apply", s.cluster.Name, name)
	}
	return t, nil, err
}

// chooseWay decides who reads the rows, and refuses what would be misread.
func (s *source) chooseWay(o order) error {
	t, spark := s.table, o.Block.Spark
	var parts []format.Part
	if s.files != nil {
		parts = s.files.parts
	}
	s.whyHive = format.WhyNotPlain(t, withoutFiles(parts))
	switch why := format.WhyNotPlain(t, parts); {
	case onlySparkReads(t) && spark:
		s.whyHive = ""
	case onlySparkReads(t):
		return fmt.Errorf(`%s cannot be read as plain files, because %s, and Hive has no handler for it: set engine = "spark"`, t.Name, s.whyHive)
	case s.whyHive != "":
	case why != "":
		return fmt.Errorf("%s is declared as plain files, but %s, so its rows would be misread: correct the table's definition", t.Name, why)
	case o.Block.Where != "":
		s.whyHive = "the export has a where"
	case s.files != nil && s.files.obstacle != nil:
		s.whyHive = fmt.Sprintf("skep cannot list its files (%v)", s.files.obstacle)
	case spark:
		s.whyHive = whySparkDiffers(t, parts)
	}
	if s.whyHive != "" && s.cluster.Engine == nil {
		return fmt.Errorf("only Hive can read %s here, because %s: give cluster %q a hiveserver", t.Name, s.whyHive, s.cluster.Name)
	}
	return nil
}

func withoutFiles(parts []format.Part) []format.Part {
	parts = slices.Clone(parts)
	for i := range parts {
		parts[i].Files = nil
	}
	return parts
}

// onlySparkReads reports whether Hive would take a table's placeholder format for the truth.
func onlySparkReads(t *catalog.Table) bool {
	switch {
	case t.IsView(), t.Properties[catalog.StorageHandlerProperty] != "":
		return false
	case t.HasOwnMetadata():
		return !strings.Contains(strings.ToLower(t.Storage.Format.Input), strings.ToLower(string(t.SchemaKeeper())))
	}
	return t.IsSparkSource() && format.WhyNotPlain(t, nil) != ""
}

// readColumns asks an engine where the metastore's columns are not the truth.
func (e *Exporter) readColumns(ctx context.Context, s *source, o order) (err error) {
	t := s.table
	declared := slices.Concat(t.Columns(), t.PartitionKeys)
	scan, notPlain := format.NewScan(format.Source{Table: t})
	switch keeper := t.SchemaKeeper(); {
	case notPlain == nil:
		for _, field := range scan.Fields() {
			s.columns = append(s.columns, catalog.Column{Name: field.Name, Type: field.Type.String()})
		}
	case len(t.Columns()) > 0 && keeper != catalog.AvroSchema && keeper != catalog.Delta:
		s.columns = slices.Clone(declared)
	case s.pending:
	case s.whyHive != "":
		s.columns, err = describe(ctx, s.cluster.Engine, t.Name)
	default:
		s.columns, err = e.describeWithSpark(ctx, s, o.Block)
	}
	if err == nil && s.columns == nil && !s.pending {
		err = errors.New("it has none")
	}
	if err != nil {
		return fmt.Errorf("finding the columns of %s: %w", t.Name, err)
	}
	for i, column := range s.columns {
		parsed, err := catalog.ParseType(column.Type)
		if err == nil {
			column.Type = parsed.String()
		}
		if at := catalog.ColumnIndex(declared, column.Name); at >= 0 {
			column.Comment = declared[at].Comment
		}
		column.Name = catalog.Fold(column.Name)
		s.columns[i] = column
	}
	return nil
}

func (s *source) column(name string) catalog.Column {
	return s.columns[catalog.ColumnIndex(s.columns, name)]
}

// typeOf is the zero Type for one that cannot be parsed, which the target reports.
func (s *source) typeOf(name string) catalog.Type {
	t, _ := catalog.ParseType(s.column(name).Type)
	return t
}

// identity tells the table from a namesake in another warehouse.
func (s *source) identity(name catalog.Name) string {
	return name.String() + " in " + s.cluster.Server.Warehouse
}

func (s *source) isListed() bool { return s.files != nil && s.files.obstacle == nil }

// isEmpty reports whether the source is known to have no data at all.
func (s *source) isEmpty() bool {
	return !s.pending && s.isListed() && s.files.bytes == 0
}
