package register

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"skep/config"
	"skep/internal/catalog"
	"skep/internal/format/hawq"
	"skep/plan"
	"skep/providers"
)

// load is one run of a manifest, while it is planned.
type load struct {
	*planner
	source *hawq.Manifest
	// live is the table as it is, table as it will be, and written the one that the files come from.
	live, table, written *catalog.Table
	// declared is the object of the table's own block, if it has one.
	declared *plan.Object
	// defines: the manifest gives the table its definition.
	defines bool
	// partitions are the live ones by name, and partitionAt their names by canonical location.
	partitions  map[string]*catalog.Partition
	partitionAt map[string]string
	parts       []*part
	// entries are what the folders of parts and files hold, by canonical location.
	entries map[string]providers.FileInfo
	sizes   map[moment][]int64
	// unlisted are the files that a repair takes out.
	unlisted []providers.FileInfo
	// zones are the encryption zones, by folder; copies counts the clashes of each name.
	zones  map[string]string
	copies map[string]int
	// zone is the servers', where files with timestamps are rewritten.
	zone   *time.Location
	recipe recipe
	notes  []string
}

// part is a partition, or all of a table without any.
type part struct {
	name   string
	values []string
	// written is how the manifest reads its files, if it says.
	written *catalog.Storage
	folder  string
	isNew   bool
	files   []*listedFile
}

// listedFile is a file of the manifest.
type listedFile struct {
	hawq.File
	// prefix tells apart the files of partitions that become one folder.
	prefix string
	info   providers.FileInfo
	// inside: it is in its part's folder already.
	inside bool
	// counts: it has bytes, or is an empty bucket, which Hive 2 needs to find the others by their places.
	counts bool
	// format is set where the file's own schema is read.
	format string
	// columns are the file's own; with isHAWQ they have HAWQ's types, and the file is rewritten.
	columns []catalog.Column
	isHAWQ  bool
	digits  map[string]hawq.Digits
}

func (f *listedFile) isCut() bool { return f.Size < f.info.Size }

func (p *planner) manifest(ctx context.Context) (err error) {
	name := p.Block.Table
	l := &load{planner: p, source: p.readManifest(), declared: p.Declared[p.key(name)], zones: map[string]string{}, copies: map[string]int{}, zone: time.UTC}
	if l.source == nil {
		return nil
	}
	if o := l.declared; o != nil {
		o.FilledBy, o.Allow = p.Block.Address, slices.Concat(o.Allow, p.Block.Allow)
		o.After = slices.Concat(o.After, slices.DeleteFunc(slices.Clone(p.Block.DependsOn), func(address string) bool { return address == o.Address }))
	}
	if l.live, err = providers.Table(ctx, p.Cluster.Metastore, name); err != nil {
		return err
	}
	// Comments, line ends and the order of keys are not the manifest's content.
	version := digest([]any{l.source, p.Block.Manifest.Mode})
	if record := p.Applied[p.key(name)]; record != nil && record.Version == version && !p.Replace {
		return l.keep(ctx)
	}
	for _, step := range []func(context.Context) error{l.findTable, l.findParts, l.findFiles, l.inspectFiles, l.checkSchema, l.placeFiles} {
		if err := step(ctx); err != nil || p.failed() {
			return err
		}
	}
	var o *plan.Object
	switch {
	case l.declared != nil:
		o = l.declared
	case l.defines:
		o = p.add(l.table)
	default:
		o = p.visit(l.live)
	}
	if l.declared == nil && (!l.defines || l.live == nil) {
		o.IgnoreChanges = leaveAsIs
	}
	o.Notes, o.MorePartitions = append(o.Notes, l.notes...), append(o.MorePartitions, l.wantedPartitions()...)
	o.Hazards = append(o.Hazards, p.hazards...)
	summary := l.summary()
	l.recipe.Summary = summary[:1]
	o.Content = &plan.Content{
		Runner: RunnerName, Recipe: l.recipe.json(), Version: version, Stale: true, Summary: summary, Replaces: l.defines && l.live != nil,
	}
	return nil
}

// readManifest returns the manifest with the locations that its files have here.
func (p *planner) readManifest() *hawq.Manifest {
	block := p.Block.Manifest
	file, err := os.Open(block.File)
	if err != nil {
		p.fail("cannot read the manifest: %v", err)
		return nil
	}
	defer file.Close()
	m, err := hawq.Parse(block.File, file)
	if err != nil {
		p.failEach(err, "%v")
		return nil
	}
	if m.Hive == nil && m.Format == "AO" {
		p.fail("%s lists files in HAWQ's row format (AO), which Hive cannot read: in HAWQ, run CREATE TABLE copy WITH (appendonly=true, orientation=parquet) AS SELECT * FROM %s, and extract the copy", block.File, m.Table)
		return nil
	}
	relocate := func(files []hawq.File) {
		for i, f := range files {
			files[i].Location = p.relocate(f.Location)
		}
	}
	relocate(m.Files)
	for _, partition := range m.Partitions {
		relocate(partition.Files)
	}
	return m
}

// relocate returns where a location of the manifest has been copied to.
func (p *planner) relocate(location string) string {
	longest, copied := 0, location
	for from, to := range p.Block.Manifest.Locations {
		from = catalog.Qualify(from, location)
		if length := len(catalog.ParseLocation(from).Path); length > longest && catalog.Within(location, from) {
			longest, copied = length, catalog.Rebase(location, from, p.qualify(to))
		}
	}
	return copied
}

// keep is the layout of a manifest that has run. Its files have moved, so it looks at none.
func (l *load) keep(ctx context.Context) error {
	name := l.Block.Table
	switch {
	case l.declared != nil:
	case l.live != nil:
		l.visit(l.live).IgnoreChanges = leaveAsIs
		if record := l.Applied[l.key(name)]; record.Origin == "" {
			l.notice("%s has lost its block %s. It is not dropped, because this registration names it.", name, record.Address)
		}
	case l.owns(name):
		// It has been dropped outside skep. Being external, it has left its files.
		o := l.add(l.registered(name).Spec.Table.Clone())
		o.IgnoreChanges = leaveAsIs
		s := &folderScan{}
		leaves, err := l.descend(ctx, s, o.Spec.Table.Folder(), o.Spec.Table)
		if len(s.keys) > 0 {
			l.changedLeaves(s, leaves, nil, &ledger{})
		}
		o.MorePartitions = s.partitions
		return err
	default:
		l.notice("%s no longer exists, and the manifest has run already. To run it again, add -replace=%s.", name, l.Block.Address)
	}
	return nil
}

// dropsUnlisted reports whether the table loses the partitions that the manifest lacks.
func (l *load) dropsUnlisted() bool { return l.defines || l.Block.Manifest.Mode == config.Repair }

func (l *load) wantedPartitions() (wanted []plan.WantedPartition) {
	listed := map[string]bool{}
	for _, part := range l.parts {
		if listed[part.name] = true; part.values == nil {
			continue
		}
		partition := &catalog.Partition{Values: part.values}
		if part.written != nil && (part.isNew || l.defines) {
			partition.Storage = l.storageOf(part)
		}
		if part.isNew {
			partition.Storage.Location = part.folder
		}
		wanted = append(wanted, plan.WantedPartition{Partition: partition, KeepFiles: true})
	}
	// Those that force drops are empty, or their files would have had to be listed.
	for name, partition := range l.partitions {
		if !listed[name] && l.dropsUnlisted() {
			wanted = append(wanted, plan.WantedPartition{Partition: partition, Absent: true, KeepFiles: true})
		}
	}
	return wanted
}

func (l *load) summary() []string {
	var files int
	var bytes, rows int64
	for _, f := range l.allFiles() {
		if !f.counts {
			continue
		}
		files, bytes = files+1, bytes+f.Size
		if rows >= 0 {
			rows += f.Rows
		}
		if f.Rows < 0 {
			rows = -1
		}
	}
	total := fmt.Sprintf("%s: %s of %s%s.", l.Block.Manifest.Mode, count(files, "file"), count(bytes, "byte"), withRows(rows))
	var lines []string
	for _, t := range l.recipe.Transfers {
		lines = append(lines, t.String())
	}
	return append([]string{total}, abridge(lines)...)
}

func (l *load) allFiles() (files []*listedFile) {
	for _, part := range l.parts {
		files = append(files, part.files...)
	}
	return files
}

func (l *load) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(l.notes, note) {
		l.notes = append(l.notes, note)
	}
}
