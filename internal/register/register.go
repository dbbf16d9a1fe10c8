// Package register turns data that is already there into tables: CarbonData
// stores, the files that a manifest lists, and folders of plain files.
package register

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"skep/config"
	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// Request is one registration block, with what it needs to know of the rest.
type Request struct {
	Block   config.Registration
	Cluster *providers.Cluster
	Applied plan.Applied
	// Declared are the objects of the database, table and view blocks. A manifest
	// into one of these tables becomes the content of that object.
	Declared map[plan.Key]*plan.Object
	// Owners returns, for each of the locations that lies in the folder of a table
	// other than except, the name of that table.
	Owners func(ctx context.Context, except catalog.Name, locations []string) (map[string]catalog.Name, error)
	// TimeZone names that of the cluster's servers, or returns "".
	TimeZone func(ctx context.Context) (string, error)
	// Replace reads the source again, although it has not changed.
	Replace bool
}

// planner makes the layout of one block, and gathers all that stands against it.
type planner struct {
	Request
	layout   plan.Layout
	problems plan.Problems
	// hazards are those of the block's one table.
	hazards []plan.Hazard
}

// Layout returns the tables that a registration wants. Its error is plan.Problems
// where the source is at fault. It writes nothing.
func Layout(ctx context.Context, request Request) (plan.Layout, error) {
	p := &planner{Request: request}
	var err error
	switch {
	case p.Block.CarbonData != nil:
		err = p.carbonData(ctx)
	case p.Block.Manifest != nil:
		err = p.manifest(ctx)
	default:
		err = p.files(ctx)
	}
	if err != nil {
		return plan.Layout{}, err
	}
	p.releaseOthers()
	return p.layout, p.problems.Err()
}

func (p *planner) fail(format string, args ...any) {
	p.problems = append(p.problems, plan.Problem{Address: p.Block.Address, Source: p.Block.Source, Text: fmt.Sprintf(format, args...)})
}

// failEach reports every error that err joins, each in the place of %v.
func (p *planner) failEach(err error, format string) {
	var joined interface{ Unwrap() []error }
	if !errors.As(err, &joined) {
		p.fail(format, err)
		return
	}
	for _, one := range joined.Unwrap() {
		p.fail(format, one)
	}
}

func (p *planner) failed() bool { return len(p.problems) > 0 }

func (p *planner) notice(format string, args ...any) {
	p.layout.Notices = append(p.layout.Notices, plan.Notice{Address: p.Block.Address, Text: fmt.Sprintf(format, args...)})
}

func (p *planner) key(name catalog.Name) plan.Key { return plan.TableKey(p.Block.Cluster, name) }

func (p *planner) qualify(location string) string {
	return catalog.Qualify(location, p.Cluster.Filesystem)
}

// registered returns the record of a table that a registration has made or
// filled. The block may have had another address then.
func (p *planner) registered(name catalog.Name) *plan.Record {
	record := p.Applied[p.key(name)]
	if record == nil || !strings.Contains("."+record.Origin, ".registration.") && !strings.Contains("."+record.Origin, ".registration[") {
		return nil
	}
	return record
}

// owns reports whether a registration created the table.
func (p *planner) owns(name catalog.Name) bool {
	record := p.registered(name)
	return record != nil && !record.Guest
}

// add puts a table into the layout.
func (p *planner) add(spec *catalog.Table) *plan.Object {
	address := p.Block.Address
	if p.Block.CarbonData != nil {
		address += "." + spec.Name.Table
	}
	o := &plan.Object{
		Record: plan.Record{
			Key: p.key(spec.Name), Address: address, Origin: p.Block.Address, Spec: plan.Image{Table: spec},
			IgnoreChanges: p.Block.IgnoreChanges,
		},
		KeepFiles: true,
	}
	p.layout.Objects = append(p.layout.Objects, o)
	return o
}

// leaveAsIs is for a table whose definition is its users' business once it is registered.
var leaveAsIs = []string{"all"}

// visit puts a table that exists into the layout, without declaring more of it than its name and keys.
func (p *planner) visit(live *catalog.Table) *plan.Object {
	if p.owns(live.Name) {
		spec := p.registered(live.Name).Spec.Table.Clone()
		spec.PartitionKeys = withoutComments(live.PartitionKeys)
		return p.add(spec)
	}
	spec := &catalog.Table{Name: live.Name, PartitionKeys: withoutComments(live.PartitionKeys)}
	spec.SetKind(live.Kind())
	o := p.add(spec)
	o.Guest = true
	return o
}

func withoutComments(columns []catalog.Column) (out []catalog.Column) {
	for _, column := range columns {
		out = append(out, catalog.Column{Name: column.Name, Type: column.Type})
	}
	return out
}

// releaseOthers lets go of the tables that the block no longer names.
func (p *planner) releaseOthers() {
	named := map[plan.Key]bool{p.key(p.Block.Table): true}
	for _, o := range p.layout.Objects {
		named[o.Key] = true
	}
	for key, record := range p.Applied {
		if record.Origin == p.Block.Address && !named[key] && p.Declared[key] == nil {
			p.layout.Objects = append(p.layout.Objects, &plan.Object{Record: *record, Want: plan.Released})
		}
	}
}

// database returns the block's database as it will be, or reports that there is none.
func (p *planner) database(ctx context.Context) (*catalog.Database, error) {
	name := p.Block.Table.Database
	database, err := p.Cluster.Metastore.Database(ctx, name)
	declared := p.Declared[plan.DatabaseKey(p.Block.Cluster, name)]
	switch {
	case err != nil && !errors.Is(err, providers.ErrNotFound):
		return nil, err
	case declared != nil && declared.Spec.Database.Location != "":
		return declared.Spec.Database, nil
	case err == nil:
		return database, nil
	case declared == nil:
		p.fail("database %q does not exist: declare it with a database block", name)
	}
	return &catalog.Database{Name: name, Location: p.Cluster.Server.DatabaseFolder(name)}, nil
}

// whyNotFiles says why a table's rows are not simply the files in its folder, or returns "".
func whyNotFiles(t *catalog.Table) string {
	switch {
	case t.IsView() || t.Type == catalog.MaterializedView:
		return "is a view"
	case t.Kind().IsTransactional():
		return "is transactional, so the metastore's write ids say which files count"
	case t.HasOwnMetadata():
		return "is kept by " + string(t.SchemaKeeper()) + ", whose own metadata says which files count"
	case t.Properties[catalog.StorageHandlerProperty] != "":
		return "keeps its rows in another system"
	}
	return ""
}

func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// shownLines is how many files or segments a plan lists for one table.
const shownLines = 50

func abridge(lines []string) []string {
	if len(lines) <= shownLines {
		return lines
	}
	return append(lines[:shownLines:shownLines], fmt.Sprintf("… and %d more.", len(lines)-shownLines))
}
