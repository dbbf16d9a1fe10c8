package register

import (
	"context"
	"slices"
	"strings"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// folderScan is what a table's folder holds that skep has not seen.
type folderScan struct {
	keys       []catalog.Column
	partitions []plan.WantedPartition
	files      []providers.FileInfo
	// ledger is of all that is there now.
	ledger ledger
}

// leaf is a folder on the way down to the data files.
type leaf struct {
	providers.FileInfo
	values  []string
	entries []providers.FileInfo
	listed  bool
	// added is its partition, if that is new.
	added *catalog.Partition
}

func (p *planner) scan(ctx context.Context, root string, live *catalog.Table) (*folderScan, error) {
	s := &folderScan{}
	leaves, err := p.descend(ctx, s, root, live)
	if err != nil {
		return nil, err
	}
	registered, err := p.registeredLeaves(ctx, live, leaves)
	if err != nil {
		return nil, err
	}
	var seen ledger
	if record := p.registered(p.Block.Table); record != nil && live != nil && !p.Replace && plan.SameColumns(record.Spec.Table.Columns(), live.Columns()) {
		seen = readLedger(record.Memo)
	}
	if len(s.keys) > 0 {
		leaves = p.changedLeaves(s, leaves, registered, &seen)
	}
	if err := p.listLeaves(ctx, leaves); err != nil {
		return nil, err
	}
	for _, l := range leaves {
		if err := p.takeFiles(ctx, s, l); err != nil {
			return nil, err
		}
	}
	if len(s.keys) == 0 {
		for _, file := range s.files {
			s.ledger.add(file)
		}
		s.files = slices.DeleteFunc(s.files, func(file providers.FileInfo) bool { return s.ledger.agrees(&seen, file) })
	}
	return s, nil
}

// registeredLeaves returns the leaves that are partitions of the table already.
func (p *planner) registeredLeaves(ctx context.Context, live *catalog.Table, leaves []*leaf) (map[*leaf]bool, error) {
	if live == nil || len(live.PartitionKeys) == 0 {
		return nil, nil
	}
	names, err := p.Cluster.Metastore.PartitionNames(ctx, live.Name)
	if err != nil {
		return nil, err
	}
	byName, registered := make(map[string]*leaf, len(leaves)), make(map[*leaf]bool, len(leaves))
	for _, l := range leaves {
		byName[catalog.PartitionName(live.PartitionKeys, l.values)] = l
	}
	var others []string
	for _, name := range names {
		if l := byName[name]; l != nil {
			registered[l] = true
		} else {
			others = append(others, name)
		}
	}
	if len(registered) == len(leaves) {
		return registered, nil
	}
	taken, err := providers.PartitionFolders(ctx, p.Cluster.Metastore, live.Name, others)
	for _, l := range leaves {
		registered[l] = registered[l] || taken[catalog.CanonicalLocation(l.Location)]
	}
	return registered, err
}

func (p *planner) listLeaves(ctx context.Context, leaves []*leaf) error {
	var folders []string
	leaves = slices.DeleteFunc(slices.Clone(leaves), func(l *leaf) bool { return l.listed })
	for _, l := range leaves {
		folders = append(folders, l.Location)
	}
	listings, err := listAll(ctx, p.Cluster.Storage, folders)
	for i, l := range leaves {
		l.entries, l.listed = listings[i], true
	}
	return err
}

const isStreamSink = "is a sink of Spark's streaming, whose log says which files count, so its files alone may repeat rows"

// descend returns the folders that hold the data files, and sets the keys. Where
// the table gives those, the last level is not listed.
func (p *planner) descend(ctx context.Context, s *folderScan, root string, live *catalog.Table) ([]*leaf, error) {
	level := []*leaf{{FileInfo: providers.FileInfo{Location: root}}}
	if live != nil {
		s.keys = live.PartitionKeys
	}
	for depth := 0; live == nil || depth < len(s.keys); depth++ {
		if err := p.listLeaves(ctx, level); err != nil {
			return nil, err
		}
		var next []*leaf
		var others []providers.FileInfo
		for _, parent := range level {
			for _, entry := range parent.entries {
				base := catalog.Base(entry.Location)
				key, value, isPair := strings.Cut(base, "=")
				key = catalog.Fold(catalog.UnescapePathName(key))
				switch {
				case catalog.MetadataFolders[base] != "":
					p.fail("%s is a %s table, whose log says which files count: register it with that engine", root, catalog.MetadataFolders[base])
				case base == catalog.StreamLog && live == nil:
					p.fail("%s %s: create the table over it first, with Spark's CREATE TABLE … USING", root, isStreamSink)
				case catalog.IsHidden(base):
				case !entry.IsDir || !isPair || key == "" || value == "" || depth < len(s.keys) && s.keys[depth].Name != key:
					others = append(others, entry)
				default:
					if depth == len(s.keys) {
						// As text, every value stays what its folder says: 007 is not 7.
						s.keys = append(s.keys, catalog.Column{Name: key, Type: string(catalog.String)})
					}
					next = append(next, &leaf{FileInfo: entry, values: append(slices.Clip(parent.values), catalog.UnescapePathName(value))})
				}
			}
		}
		if depth == len(s.keys) {
			break
		}
		if catalog.ColumnIndex(s.keys, s.keys[depth].Name) < depth {
			p.fail("the folders in %s have the key %q twice: rename one level", root, s.keys[depth].Name)
		}
		for _, entry := range others {
			if err := p.refuseData(ctx, entry, "lies where folders named "+s.keys[depth].Name+"=VALUE are expected"); err != nil {
				return nil, err
			}
		}
		level = next
	}
	return level, nil
}

// refuseData reports an entry that has rows which the table would not show.
func (p *planner) refuseData(ctx context.Context, entry providers.FileInfo, why string) (err error) {
	hasData := entry.Size > 0
	if entry.IsDir {
		hasData, err = providers.HasData(ctx, p.Cluster.Storage, entry.Location)
	}
	if hasData {
		p.fail("%s %s, so the table would miss its rows: move it, or start its name with _", entry.Location, why)
	}
	return err
}

// changedLeaves adds the new partitions, and returns the folders whose files may be new.
func (p *planner) changedLeaves(s *folderScan, leaves []*leaf, registered map[*leaf]bool, seen *ledger) []*leaf {
	var old ledger
	folders := make(map[string]string, len(leaves))
	for _, l := range leaves {
		name := catalog.PartitionName(s.keys, l.values)
		if other, taken := folders[name]; taken {
			p.fail("%s and %s are both partition %s: move the files into one of them", other, l.Location, name)
		}
		folders[name] = l.Location
		if s.ledger.add(l.FileInfo); registered[l] {
			old.add(l.FileInfo)
			continue
		}
		l.added = &catalog.Partition{Values: l.values, Storage: catalog.Storage{Location: l.Location}}
		s.partitions = append(s.partitions, plan.WantedPartition{Partition: l.added, AddOnly: true, KeepFiles: true})
	}
	return slices.DeleteFunc(leaves, func(l *leaf) bool { return l.added == nil && old.agrees(seen, l.FileInfo) })
}

func (p *planner) takeFiles(ctx context.Context, s *folderScan, l *leaf) error {
	var files int
	var bytes int64
	for _, entry := range l.entries {
		switch {
		case catalog.IsHidden(catalog.Base(entry.Location)):
		case entry.IsDir:
			if err := p.refuseData(ctx, entry, "is a folder where data files are expected"); err != nil {
				return err
			}
			fallthrough
		case entry.Size == 0:
			// It can fill without a change to the time of its folder.
			if len(s.keys) > 0 {
				s.ledger.doubt(l.FileInfo)
			}
		default:
			s.files, files, bytes = append(s.files, entry), files+1, bytes+entry.Size
		}
	}
	// That spares the metastore a listing of its own.
	if l.added != nil && files > 0 {
		l.added.Properties = catalog.FileCounts(p.Cluster.Server.Generation, files, bytes)
	}
	return nil
}
