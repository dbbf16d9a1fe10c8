package adopt

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"skep/internal/catalog"
	"skep/internal/hiveql"
	"skep/providers"
)

const partitionsPerStatement = 100

// script is HiveQL in the making.
type script struct {
	*Warehouse
	statements []string
	names      names
	Notices
}

// SQL returns a script that makes the selection on an empty cluster: databases,
// tables with their partitions, constraints, and then views after those they read.
func (w *Warehouse) SQL(ctx context.Context) (string, Notices, error) {
	s := script{Warehouse: w, names: names{}}
	var tables, views []*table
	for _, db := range w.databases {
		s.database(db)
	}
	for _, db := range w.databases {
		for _, t := range db.tables {
			switch err := expressible(t.Table); {
			case err != nil:
				s.leftOut(t.Name, err)
			case t.IsView():
				views = append(views, t)
			default:
				inline, later := s.sortConstraints(t)
				if !s.table(db, t.Table, inline) {
					continue
				}
				tables = append(tables, &table{t.Table, later})
				if err := s.partitions(ctx, t.Table); err != nil {
					return "", nil, err
				}
			}
		}
	}
	for _, foreignKeys := range []bool{false, true} {
		for _, t := range tables {
			for _, c := range t.constraints {
				if (c.Kind == catalog.ForeignKey) == foreignKeys {
					s.write(constraintName(t, c), hiveql.AddConstraint(t.Table, c))
				}
			}
		}
	}
	s.views(views)
	return strings.Join(s.statements, "\n"), s.Notices, nil
}

// write adds a statement, or names what it is for as left out.
func (s *script) write(what, statement string) (written bool) {
	statement, err := hiveql.ForScript(statement)
	if err != nil {
		s.leftOut(what, err)
		return false
	}
	s.statements = append(s.statements, statement+"\n")
	return true
}

func constraintName(t *table, c catalog.Constraint) string {
	return "the constraint " + c.Name + " of " + t.Name.String()
}

func expressible(t *catalog.Table) error {
	for _, c := range slices.Concat(t.Storage.Columns, t.PartitionKeys) {
		if _, err := catalog.ParseType(c.Type); err != nil {
			return errors.New("Hive cannot read the type of its column " + c.Name)
		}
	}
	return foreign(t)
}

// create adds the statement that spell gives once the secrets among properties are Hive variables.
func (s *script) create(object string, spell func() string, properties ...map[string]string) (written bool) {
	var swaps []string
	for _, m := range properties {
		for _, key := range slices.Sorted(slices.Values(credentials(m))) {
			name := s.names.variable(object, key)
			s.add("The property %s of %s looks like a credential. Give it to Beeline with --hivevar %s=….", key, object, name)
			m[key] = "${hivevar:" + name + "}"
			swaps = append(swaps, hiveql.Literal(m[key]), "'"+m[key]+"'")
		}
	}
	if written = s.write(object, spell()); written {
		last := &s.statements[len(s.statements)-1]
		*last = strings.NewReplacer(swaps...).Replace(*last)
	}
	return written
}

func (s *script) database(db *database) {
	if db.Name == "default" {
		return
	}
	if d, err := s.declareDatabase(db); err != nil {
		s.leftOut("the database "+db.Name, err)
	} else {
		s.create(db.Name, func() string { return hiveql.CreateDatabase(d.Database) }, d.Database.Properties)
	}
}

// sortConstraints tells those that must stand in CREATE TABLE from those that can be added.
// Hive adds no enforced one to an external table, even one that it has translated from managed.
func (s *script) sortConstraints(t *table) (inline, later []catalog.Constraint) {
	for _, c := range t.constraints {
		enforced := c.Kind == catalog.Default || c.Kind == catalog.Check || c.Kind == catalog.NotNull && (c.Enable || c.Validate)
		sameColumn := func(other catalog.Constraint) bool { return slices.Equal(other.Columns, c.Columns) }
		switch {
		case !enforced || !t.IsExternal():
			later = append(later, c)
		case t.Kind() == catalog.Managed && len(c.Columns) == 1 && !slices.ContainsFunc(inline, sameColumn):
			inline = append(inline, c)
		default:
			s.leftOut(constraintName(t, c), errors.New("HiveQL cannot add it to an external table"))
		}
	}
	return inline, later
}

func (s *script) table(db *database, live *catalog.Table, inline []catalog.Constraint) (written bool) {
	t := live.Clone()
	t.Storage.Location = s.unusual(t.Storage.Location, s.cluster.Server.TableFolder(db.Database, t.Name.Table, t.Kind()))
	if t.SchemaKeeper() == catalog.AvroSchema {
		t.Storage.Columns = nil
	}
	if s.hashesTheOldWay(t) {
		t.SetProperty(catalog.BucketingVersionProperty, "1")
	}
	return s.create(t.Name.String(), func() string { return hiveql.CreateTable(t, inline...) }, t.Properties, t.Storage.SerdeProperties)
}

// partitions leaves out those of transactional tables, whose files a new table could not read.
func (s *script) partitions(ctx context.Context, t *catalog.Table) error {
	if t.Kind().IsTransactional() {
		return nil
	}
	all, err := providers.AllPartitions(ctx, s.cluster.Metastore, t)
	slices.SortFunc(all, catalog.ComparePartitions)
	var partitions []*catalog.Partition
	for _, p := range all {
		name := catalog.PartitionName(t.PartitionKeys, p.Values)
		switch what := "the partition " + name + " of " + t.Name.String(); {
		case slices.Contains(p.Values, catalog.DefaultPartitionValue):
			s.leftOut(what, errors.New("HiveQL cannot add the partition for NULL, but MSCK REPAIR TABLE can"))
		case !p.Storage.Format.Same(t.Storage.Format) || !maps.Equal(delimiters(p.Storage), delimiters(t.Storage)):
			s.leftOut(what, errors.New("its format is not the table's"))
		case catalog.LooksLikeCredential("", p.Storage.Location):
			s.leftOut(what, errSecretLocation)
		default:
			p.Storage.Location = s.unusual(p.Storage.Location, catalog.Join(t.Storage.Location, name))
			partitions = append(partitions, p)
		}
	}
	for batch := range slices.Chunk(partitions, partitionsPerStatement) {
		s.write("partitions of "+t.Name.String(), hiveql.AddPartitions(t, batch))
	}
	return err
}

// delimiters are the serde properties that say where text is split.
func delimiters(storage catalog.Storage) map[string]string {
	properties := maps.Clone(storage.SerdeProperties)
	maps.DeleteFunc(properties, func(key, _ string) bool { return !strings.HasSuffix(key, ".delim") && !strings.HasSuffix(key, "Char") })
	return properties
}

func (s *script) views(views []*table) {
	waiting := map[catalog.Name]*catalog.Table{}
	for _, v := range views {
		waiting[v.Name] = v.Table
	}
	using := ""
	var write func(name catalog.Name)
	write = func(name catalog.Name) {
		live := waiting[name]
		if live == nil {
			return
		}
		delete(waiting, name)
		v := restate(live)
		for _, read := range hiveql.Reads(v.ViewText, name.Database) {
			write(read)
		}
		if using != name.Database && !s.write(name.String(), "USE "+hiveql.Identifier(name.Database)) {
			return
		}
		using = name.Database
		s.create(name.String(), func() string { return hiveql.CreateView(v) }, v.Properties)
	}
	for _, v := range views {
		write(v.Name)
	}
}

// restate returns a view as CREATE VIEW must be given it for Hive to store the same again.
func restate(live *catalog.Table) *catalog.Table {
	v := live.Clone()
	v.ViewText = query(live)
	if byHive := live.ExpandedText != "" && len(live.SparkColumns()) == 0; !byHive {
		return v
	}
	// Hive wraps the query of a view that lists its columns, and names the wrapper after the view.
	listed := strings.HasSuffix(live.ExpandedText, ") "+hiveql.Identifier(live.Name.Table))
	if hiveql.SelectsAll(v.ViewText) {
		v.ViewText = live.ExpandedText // the tables may have gained columns since
	}
	commented := slices.ContainsFunc(v.Storage.Columns, func(c catalog.Column) bool { return c.Comment != "" })
	if !commented && live.ViewText != live.ExpandedText && (!listed || v.ViewText == live.ExpandedText) {
		v.Storage.Columns = nil
	}
	return v
}
