package register

import (
	"context"
	"maps"
	"slices"
	"strings"

	"skep/config"
	"skep/internal/catalog"
	"skep/providers"
)

// moment is a canonical folder, and when a file in it was last modified.
type moment struct {
	folder string
	millis int64
}

// findFiles looks up the listed files, and what the table's folders hold.
func (l *load) findFiles(ctx context.Context) (err error) {
	s, mode := l.Cluster.Storage, l.Block.Manifest.Mode
	folders, listed := map[string]bool{}, map[string]bool{}
	for _, p := range l.parts {
		folders[p.folder] = true
		for _, f := range p.files {
			location := catalog.CanonicalLocation(f.Location)
			if catalog.ParseLocation(f.Location).Filesystem() != catalog.ParseLocation(p.folder).Filesystem() {
				l.fail("%s is not on the file system of %s: copy the files there, and say where they are with locations = { FROM = TO }", f.Location, p.folder)
			} else if listed[location] {
				l.fail("%s is listed twice, once locations is applied: keep one", f.Location)
			}
			folders[catalog.Parent(f.Location)], listed[location] = true, true
		}
	}
	if l.failed() {
		return nil
	}
	listings, err := listAll(ctx, providers.SeeingOpen(s), slices.Sorted(maps.Keys(folders)))
	if err != nil {
		l.fail("%v", err)
		return ctx.Err()
	}
	l.entries, l.sizes = map[string]providers.FileInfo{}, map[moment][]int64{}
	for _, entry := range slices.Concat(listings...) {
		at := moment{catalog.CanonicalLocation(catalog.Parent(entry.Location)), entry.Modified.UnixMilli()}
		l.entries[catalog.CanonicalLocation(entry.Location)], l.sizes[at] = entry, append(l.sizes[at], entry.Size)
	}
	for _, p := range l.parts {
		bucketed := l.storageOf(p).Bucketing.Count > 0
		for _, f := range p.files {
			f.counts = f.Size > 0 || bucketed
			l.findFile(p, f)
		}
	}
	l.recipe.Folders = l.closedFolders()
	if mode != config.Append {
		l.recipe.Refilled = l.recipe.Folders
	}
	present, err := dataFiles(ctx, s, l.recipe.Folders)
	l.recipe.Listing = listingDigest(present)
	for _, file := range present {
		switch {
		case listed[catalog.CanonicalLocation(file.Location)]:
		case mode == config.Repair:
			l.unlisted = append(l.unlisted, file)
		case mode == config.Force && l.live != nil:
			l.fail("%s is in the table's folder and not in the manifest, and force deletes nothing: list it, move it away, or use mode = \"repair\"", file.Location)
		default:
			l.fail("%s is not in the manifest, and would become part of the table: list it, or move it away", file.Location)
		}
	}
	return err
}

const stillWritten = "a job is still writing %s, so its length is not known: wait for the job or, if it has died, run hdfs debug recoverLease -path on the file"

func (l *load) findFile(p *part, f *listedFile) {
	var found bool
	f.info, found = l.entries[catalog.CanonicalLocation(f.Location)]
	path, within := catalog.Relative(f.Location, p.folder)
	f.inside = within && !slices.ContainsFunc(strings.Split(path, "/"), catalog.IsHidden)
	switch mode := l.Block.Manifest.Mode; {
	case !found && l.Applied[l.key(l.table.Name)] != nil && mode != config.Repair:
		l.fail("%s does not exist: if an earlier run has moved it into the table, take it out of the manifest or copy it again", f.Location)
	case !found:
		l.fail("%s does not exist: copy it there, or take it out of the manifest", f.Location)
	case f.info.IsDir:
		l.fail("%s is a folder: list the files in it", f.Location)
	case f.info.IsOpen && (f.counts || f.inside):
		l.fail(stillWritten, f.Location)
	case f.info.Size < f.Size:
		l.fail("%s has %d bytes, and the manifest records %d: copy it again", f.Location, f.info.Size, f.Size)
	case mode == config.Append && l.live != nil && l.isInTable(f.Location):
		l.fail("%s is already under the table's folder, so append cannot add it: use mode = \"force\"", f.Location)
	case mode == config.Repair && !f.inside:
		l.fail("%s is not under %s, and repair brings no files in: use mode = \"force\"", f.Location, p.folder)
	}
}

func (l *load) isInTable(location string) bool {
	return catalog.Within(location, l.table.Folder()) ||
		slices.ContainsFunc(catalog.Ancestry(location), func(folder string) bool { return l.partitionAt[folder] != "" })
}

// closedFolders are those that must hold nothing but what the manifest lists.
func (l *load) closedFolders() []string {
	var folders []string
	if l.Block.Manifest.Mode == config.Append && l.live != nil {
		for _, p := range l.parts {
			if p.isNew {
				folders = append(folders, p.folder)
			}
		}
		return folders
	}
	for _, partition := range l.partitions {
		if location := partition.Storage.Location; !catalog.Within(location, l.table.Folder()) {
			folders = append(folders, location)
		}
	}
	slices.Sort(folders)
	return append(folders, l.table.Folder())
}

// placeFiles writes the recipe: what makes way, then what comes in.
func (l *load) placeFiles(ctx context.Context) error {
	var touched []string
	for _, f := range l.allFiles() {
		l.checkDigits(f)
		if !f.inside && f.counts || f.inside && (f.isCut() || f.isHAWQ) {
			touched = append(touched, f.Location)
		}
	}
	for _, file := range l.unlisted {
		touched = append(touched, file.Location)
	}
	if l.live == nil {
		touched = append(touched, l.table.Folder())
	}
	owners, err := l.Owners(ctx, l.table.Name, touched)
	if err != nil {
		return err
	}
	if owner, shared := owners[l.table.Folder()]; shared {
		l.fail("table %s lives in %s, and would get the files too: declare %s with a location of its own", owner, l.table.Folder(), l.table.Name)
	}
	displace := func(location string) {
		if owner, shared := owners[location]; shared {
			l.fail("%s would go into quarantine, and table %s reads it too: give the two tables folders of their own", location, owner)
		}
	}
	for _, file := range l.unlisted {
		displace(file.Location)
		l.recipe.Transfers = append(l.recipe.Transfers, newTransfer(file))
	}
	for _, p := range l.parts {
		if err := l.checkZones(ctx, p); err != nil {
			return err
		}
		for _, f := range p.files {
			t := newTransfer(f.info)
			t.Size, t.Rewrite = f.Size, f.isHAWQ
			switch owner, shared := owners[f.Location]; {
			case f.inside && !f.isCut() && !t.Rewrite, !f.inside && !f.counts:
				continue
			case f.inside:
				// Hive fails on an empty Parquet file.
				if displace(f.Location); f.counts {
					t.To = t.From
				}
			case shared:
				l.note("The files of table %s are copied, not moved, so that it keeps its rows.", owner)
				t.Stays = true
				l.refuseSecondCopy(p, f)
				fallthrough
			default:
				t.To = l.freeName(p.folder, f.prefix+catalog.Base(f.Location))
			}
			if t.Rewrite {
				l.recipe.Columns, l.recipe.Zone = l.table.Columns(), l.zone.String()
				l.note("Hive fails on HAWQ's own Parquet, and its dates, timestamps and numerics would be misread, so such files are rewritten with standard types. The originals are kept.")
			}
			l.recipe.Transfers = append(l.recipe.Transfers, t)
		}
	}
	return nil
}

// refuseSecondCopy reports a file that an earlier run has copied. One that it has moved is simply gone.
func (l *load) refuseSecondCopy(p *part, f *listedFile) {
	if l.Replace || l.Applied[l.key(l.table.Name)] == nil || f.Size == 0 {
		return
	}
	for _, size := range l.sizes[moment{catalog.CanonicalLocation(p.folder), f.info.Modified.UnixMilli()}] {
		if size == f.Size || f.isHAWQ {
			l.fail("%s has been copied into the table before: take it out of the manifest or, to have its rows twice, add -replace=%s", f.Location, l.Block.Address)
			return
		}
	}
}

// checkZones refuses files that no rename can bring to the part's folder.
func (l *load) checkZones(ctx context.Context, p *part) error {
	zone := func(folder string) (_ string, err error) {
		if l.zones[folder] == "" {
			l.zones[folder], err = l.Cluster.Storage.Zone(ctx, folder)
		}
		return l.zones[folder], err
	}
	for _, f := range p.files {
		if f.inside || !f.counts {
			continue
		}
		from, err := zone(catalog.Parent(f.Location))
		if err != nil {
			return err
		}
		to, err := zone(p.folder)
		if err != nil {
			return err
		}
		if !catalog.SameLocation(from, to) {
			l.fail("%s cannot be moved to %s, which is in another encryption zone or mount: copy it below %s first", f.Location, p.folder, to)
		}
	}
	return nil
}

// freeName returns a visible name that nothing in the folder has. It keeps the
// start and the end of name, which may tell the bucket and the compression.
func (l *load) freeName(folder, name string) string {
	if catalog.IsHidden(name) {
		name = "part" + name
	}
	location := catalog.Join(folder, name)
	first := catalog.CanonicalLocation(location)
	for {
		canonical := catalog.CanonicalLocation(location)
		if _, taken := l.entries[canonical]; !taken {
			l.entries[canonical] = providers.FileInfo{}
			return location
		}
		l.copies[first]++
		location = catalog.Join(folder, catalog.CopyName(name, l.copies[first]))
	}
}
