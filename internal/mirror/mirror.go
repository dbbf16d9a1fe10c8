// Package mirror reads databases on one cluster and yields them as the desired
// layout of another. Its Runner brings their files and rows.
package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"skep/config"
	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// Request is what a mirror is planned from.
type Request struct {
	Block   config.Mirror
	Cluster func(ctx context.Context, name string) (*providers.Cluster, error)
	Applied plan.Applied
	// Taken reports whether another block of the configuration has the object.
	Taken func(plan.Key) bool
	// Again reports whether -replace covers an address.
	Again func(address string) bool
	// Found, if not nil, is told of the far side's tables, so that the plan need not read them
	// again. partitions, by name, is nil where they were not read.
	Found func(key plan.Key, table *catalog.Table, partitions map[string]*catalog.Partition)
}

// planner is one mirror being planned. Without a far side, to is from.
type planner struct {
	Request
	from, to  *providers.Cluster
	databases []*database
	// tables are all that the source lists in those databases.
	tables []*table
	// sourceFolders are those of its tables and partitions.
	sourceFolders folderSet
	// filled are the places on the far side that the mirror fills.
	filled          folderSet
	onSource, onFar *folderCache
	layout          plan.Layout
}

type database struct {
	source *catalog.Database
	// far is as it is, or as it will be.
	far     *catalog.Database
	existed bool
	tables  map[string]*table
	// waits says why nothing can go there yet.
	waits string
}

// table is a table or view of the source, and what becomes of it.
type table struct {
	database   *database
	source     *catalog.Table
	partitions []*catalog.Partition

	key  plan.Key
	live *catalog.Table
	// livePartitions are by name, and nil unless they have the source's keys.
	livePartitions map[string]*catalog.Partition
	record         *plan.Record
	memo           memo

	method method
	why    string
	// spec and wanted are its definition for the far side.
	spec   *catalog.Table
	wanted []*catalog.Partition
	// copies are the folders and files that it brings. needs are the tables that bring others for it.
	copies []*copyUnit
	needs  []plan.Key

	fate fate
	// isPartial: some of its partitions wait.
	isPartial bool
	notices   []string
	objects   []*plan.Object
}

type fate int

const (
	mirrored fate = iota
	// unselected: the block does not ask for it or no mirror can take it, so it is let go.
	unselected
	// held: it cannot go now, and what the far side has of it stays.
	held
	// settled: it is there and is not looked at again.
	settled
)

func (t *table) leave(f fate, format string, args ...any) {
	t.fate, t.notices = f, append(t.notices, fmt.Sprintf(format, args...))
}

// Layout returns the mirror's part of the desired layout. It writes nothing.
func Layout(ctx context.Context, request Request) (plan.Layout, error) {
	p := &planner{Request: request}
	if p.isMigrated() {
		p.notice(p.Block.Address, "has been migrated, and the far side is left alone. Remove the block, or run it again with -replace="+p.Block.Address)
		return p.layout, nil
	}
	if err := p.survey(ctx); err != nil {
		return plan.Layout{}, err
	}
	for _, d := range p.databases {
		if err := p.planDatabase(ctx, d); err != nil {
			return plan.Layout{}, err
		}
	}
	if err := p.eachMirrored(ctx, p.planTable); err != nil {
		return plan.Layout{}, err
	}
	p.holdDependents()
	p.collect()
	err := p.planLeftovers(ctx)
	return p.layout, err
}

// survey reads the source and works out what each table is to become.
func (p *planner) survey(ctx context.Context) (err error) {
	if p.from, err = p.Cluster(ctx, p.Block.From); err != nil {
		return err
	}
	if p.to, err = p.Cluster(ctx, cmp.Or(p.Block.Cluster, p.Block.From)); err != nil {
		return err
	}
	if p.Block.Strategy.UsesHive() && p.to.Engine == nil {
		return fmt.Errorf("the strategy %s needs a hiveserver in cluster %q", p.Block.Strategy, p.to.Name)
	}
	p.onSource, p.onFar = &folderCache{storage: p.from.Storage}, &folderCache{storage: p.to.Storage}
	for _, name := range p.Block.Databases {
		if err := p.readDatabase(ctx, name); err != nil {
			return err
		}
	}
	for _, t := range p.tables {
		p.admit(t)
	}
	if err := p.eachMirrored(ctx, p.readPartitions); err != nil {
		return err
	}
	for _, t := range p.tables {
		for _, folder := range foldersOf(t.source, t.partitions) {
			p.sourceFolders.add(folder)
		}
	}
	for _, d := range p.databases {
		if !d.existed {
			d.far = p.translateDatabase(d.source)
		}
	}
	err = p.eachMirrored(ctx, func(_ context.Context, t *table) error {
		if p.chooseMethod(t); t.fate == mirrored {
			p.translate(t)
		}
		return nil
	})
	p.shareCopies()
	return err
}

func (p *planner) readDatabase(ctx context.Context, name string) error {
	source, err := p.from.Metastore.Database(ctx, name)
	if errors.Is(err, providers.ErrNotFound) {
		return fmt.Errorf("cluster %q has no database %q: correct the name, or take it out of databases, which leaves its mirror as it is", p.from.Name, name)
	} else if err != nil {
		return err
	}
	d, farName := &database{source: source, tables: map[string]*table{}}, p.Block.FarDatabase(name)
	if d.far, err = p.to.Metastore.Database(ctx, farName); err != nil && !errors.Is(err, providers.ErrNotFound) {
		return err
	}
	d.existed, p.databases = err == nil, append(p.databases, d)
	names, err := p.from.Metastore.TableNames(ctx, name)
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, helperPrefix) })
	var sources, lives []*catalog.Table
	var group errgroup.Group
	group.Go(func() (err error) { sources, err = p.from.Metastore.Tables(ctx, name, names); return err })
	if d.existed {
		group.Go(func() (err error) { lives, err = p.to.Metastore.Tables(ctx, farName, names); return err })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, source := range sources {
		t := &table{database: d, source: source, key: plan.TableKey(p.to.Name, catalog.Name{Database: farName, Table: source.Name.Table})}
		t.record, t.memo = p.recordOf(t.key)
		d.tables[source.Name.Table], p.tables = t, append(p.tables, t)
	}
	for _, live := range lives {
		if t := d.tables[live.Name.Table]; t != nil {
			t.live = live
		}
	}
	return nil
}

// collect puts what the tables have come to into the layout.
func (p *planner) collect() {
	p.markMigration()
	for _, t := range p.tables {
		if t.live != nil && p.Found != nil {
			p.Found(t.key, t.live, t.livePartitions)
		}
		if t.fate == mirrored {
			p.layout.Objects = append(p.layout.Objects, t.objects...)
		}
		for _, text := range t.notices {
			p.notice(p.address(t.source.Name), text)
		}
	}
}

func (p *planner) notice(address, text string) {
	p.layout.Notices = append(p.layout.Notices, plan.Notice{Address: address, Text: text})
}

// address is that of a table, by its name on the source.
func (p *planner) address(name catalog.Name) string { return p.Block.Address + "." + name.String() }

func (p *planner) hasFarSide() bool { return p.Block.Cluster != "" }

func (p *planner) eachMirrored(ctx context.Context, work func(context.Context, *table) error) error {
	return providers.Each(ctx, p.tables, func(_ int, t *table) error {
		if t.fate != mirrored {
			return nil
		}
		if err := work(ctx, t); err != nil {
			return fmt.Errorf("%s: %w", t.source.Name, err)
		}
		return nil
	})
}
