package mirror

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"skep/internal/catalog"
	"skep/internal/hiveql"
	"skep/plan"
)

// selfActing are the properties by which a metastore adds and deletes partitions by itself.
var selfActing = []string{"discover.partitions", "partition.retention.period"}

// keptProperties returns those that mean the same on the far side.
func (p *planner) keptProperties(properties map[string]string) map[string]string {
	kept := maps.Clone(properties)
	maps.DeleteFunc(kept, func(key, _ string) bool {
		return catalog.IsVolatile(key) || slices.Contains(selfActing, key) || strings.HasPrefix(key, "repl.") ||
			p.Block.SkipProperties != nil && p.Block.SkipProperties.MatchString(key) && !slices.Contains(catalog.KindProperties, key)
	})
	return kept
}

// translateDatabase gives a database a folder that holds none of the source's
// files, because DROP DATABASE deletes it.
func (p *planner) translateDatabase(source *catalog.Database) *catalog.Database {
	name := p.Block.FarDatabase(source.Name)
	d := &catalog.Database{Name: name, Comment: source.Comment, Owner: source.Owner, Properties: p.keptProperties(source.Properties)}
	for _, d.Location = range []string{p.place(source.Name, source.Location), p.to.Server.DatabaseFolder(name), p.to.Server.DatabaseFolder(name + "_mirror")} {
		if !p.holdsSource(d.Location, source) && !catalog.Within(p.to.Server.Warehouse, d.Location) {
			break
		}
	}
	return d
}

func (p *planner) holdsSource(folder string, source *catalog.Database) bool {
	return folder != "" && (p.sourceFolders.overlaps(folder) || catalog.Within(source.Location, folder))
}

// translate works out the table's definition on the far side, and the files that it needs there.
func (p *planner) translate(t *table) {
	if !p.hasFarSide() {
		return
	}
	spec := p.bare(t.source)
	spec.Name, t.spec = t.key.Table(), spec
	switch acid := t.source.Kind().IsTransactional(); {
	case spec.IsView():
		p.translateView(t)
		return
	case isNonNative(spec):
		spec.Storage.Location = ""
		p.disown(t)
		return
	case acid && !p.Block.Downgrade:
		spec.SetKind(t.source.Kind())
		p.translateStorage(t, &spec.Storage, p.to.Server.TableFolder(t.database.far, spec.Name.Table, spec.Kind()))
	case acid:
		p.translateStorage(t, &spec.Storage, p.placeOf(t, p.plainFolder(t)))
	default:
		p.translateStorage(t, &spec.Storage, p.placeOf(t, t.source.Folder()))
	}
	p.translateSchemaURL(t, spec.Properties)
	p.translateBucketing(t)
	if t.method == bySQL {
		forgetHeaders(spec)
	}
	p.translatePartitions(t)
	p.translateOwnership(t)
	p.findCopies(t)
}

// bare returns a table without what belongs to its own cluster.
func (p *planner) bare(source *catalog.Table) *catalog.Table {
	t := source.Clone()
	t.CreateTime, t.Extra, t.Storage.Extra, t.Properties = 0, nil, nil, p.keptProperties(t.Properties)
	// This is the default, which Hive 4 takes off a table when it first writes to it.
	if t.Storage.SerdeProperties[catalog.SerializationProperty] == "1" {
		delete(t.Storage.SerdeProperties, catalog.SerializationProperty)
	}
	return t
}

var headerProperties = []string{"skip.header.line.count", "skip.footer.line.count"}

// forgetHeaders is for files that Hive writes anew, which have none.
func forgetHeaders(t *catalog.Table) {
	for _, key := range headerProperties {
		delete(t.Properties, key)
		delete(t.Storage.SerdeProperties, key)
	}
}

func (p *planner) translateView(t *table) {
	view, renames := t.spec, p.Block.Rename
	view.ViewText, view.ExpandedText = hiveql.RenameDatabases(view.ViewText, renames), hiveql.RenameDatabases(view.ExpandedText, renames)
	// Spark resolves a view's bare names in the database that these hold.
	for _, key := range []string{"view.default.database", "view.catalogAndNamespace.part.1"} {
		if name, ok := view.Properties[key]; ok {
			view.Properties[key] = p.Block.FarDatabase(name)
		}
	}
	for _, name := range hiveql.Reads(cmp.Or(view.ExpandedText, view.ViewText), view.Name.Database) {
		t.needs = append(t.needs, plan.TableKey(p.to.Name, name))
	}
}

func (p *planner) translateStorage(t *table, s *catalog.Storage, folder string) {
	s.Location, s.Extra = folder, nil
	for key, value := range s.SerdeProperties {
		switch strings.ToLower(key) {
		case catalog.PathProperty, "tablepath":
			if s.SerdeProperties[key] = p.placeOf(t, value); t.method.usesHive() || s == &t.spec.Storage {
				s.SerdeProperties[key] = folder
			}
		case "dbname":
			s.SerdeProperties[key] = p.Block.FarDatabase(value)
		}
	}
	p.translateSchemaURL(t, s.SerdeProperties)
	for i, skewed := range s.Skew.Folders {
		s.Skew.Folders[i].Location = p.placeOf(t, skewed.Location)
	}
	if t.method.usesHive() {
		s.Skew.Folders = nil
	}
	s.Format = formatOn(p.to.Server, s.Format)
}

// formatOn names the serdes that have moved into Hive proper as that server knows them.
func formatOn(server catalog.Server, format catalog.Format) catalog.Format {
	class := strings.TrimPrefix(format.Serde, "org.apache.hadoop.hive.contrib.serde2.")
	if class == "RegexSerDe" && server.Generation >= 3 || class == "MultiDelimitSerDe" && server.Generation >= 4 {
		format.Serde = "org.apache.hadoop.hive.serde2." + class
	} else if format.Serde == catalog.JSONSerde && server.Generation < 3 {
		format.Serde = catalog.HCatalogJSONSerde
	}
	return format
}

// translateSchemaURL lets an Avro schema follow its table.
func (p *planner) translateSchemaURL(t *table, properties map[string]string) {
	url := properties[catalog.AvroURLProperty]
	if !strings.HasPrefix(catalog.ParseLocation(url).Path, "/") {
		return
	}
	from, to := catalog.Qualify(url, p.from.Filesystem), p.placeOf(t, url)
	if catalog.ParseLocation(from).Scheme != catalog.ParseLocation(p.from.Filesystem).Scheme {
		return // on a web server or an object store
	}
	properties[catalog.AvroURLProperty] = to
	if !catalog.SameLocation(from, to) && !slices.ContainsFunc(t.copies, func(u *copyUnit) bool { return u.To == to }) {
		t.copies = append(t.copies, &copyUnit{From: from, To: to, isSchema: true})
	}
}

// translateBucketing says which hash has put rows in their buckets. Hive 2 knows only the first.
func (p *planner) translateBucketing(t *table) {
	spec := t.spec
	rewritten := t.method == bySQL || t.method == noData && t.source.Kind().IsTransactional()
	version := cmp.Or(spec.Properties[catalog.BucketingVersionProperty], "1")
	switch bucketed := spec.Storage.Bucketing.Count > 0; {
	case p.to.Server.Generation < 3:
		delete(spec.Properties, catalog.BucketingVersionProperty)
		if bucketed && !rewritten && version != "1" && !spec.Kind().IsTransactional() {
			spec.Storage.Bucketing = catalog.Bucketing{}
			t.notices = append(t.notices, "is not bucketed on the far side, because Hive 2 would look for rows in the wrong buckets")
		}
	case rewritten:
		spec.SetProperty(catalog.BucketingVersionProperty, "2")
	case bucketed:
		spec.SetProperty(catalog.BucketingVersionProperty, version)
	}
}

// translatePartitions keeps each partition's own place and format, unless Hive writes it anew.
func (p *planner) translatePartitions(t *table) {
	if t.method == noData && t.source.Kind().IsTransactional() {
		return
	}
	for _, source := range t.partitions {
		far := &catalog.Partition{Values: source.Values, Storage: source.Storage.Clone(), Properties: p.keptProperties(source.Properties)}
		folder := p.placeOf(t, source.Storage.Location)
		if t.method.usesHive() {
			folder = catalog.Join(t.spec.Folder(), catalog.PartitionName(t.spec.PartitionKeys, source.Values))
		}
		if t.method == bySQL {
			far.Storage = t.source.Storage.Clone()
		}
		p.translateStorage(t, &far.Storage, folder)
		p.translateSchemaURL(t, far.Properties)
		if t.spec.Storage.Bucketing.Count == 0 {
			far.Storage.Bucketing = catalog.Bucketing{}
		}
		t.wanted = append(t.wanted, far)
	}
}

// translateOwnership decides whether a DROP TABLE on the far side deletes files. It never may the source's.
func (p *planner) translateOwnership(t *table) {
	folders := foldersOf(t.spec, t.wanted)
	shared := slices.IndexFunc(folders, p.sourceFolders.overlaps)
	switch source := t.source; {
	case shared >= 0 && (t.method == byCopy || t.method.usesHive() || t.spec.Kind().IsTransactional() && !p.Block.Downgrade):
		t.leave(held, "is left out, because %s is where the source has files: give it another place with locations", folders[shared])
	case source.Kind().IsTransactional() && !p.Block.Downgrade:
	case shared >= 0 || p.Block.ReadOnly || !source.OwnsFiles() || t.method == noData && source.Kind() == catalog.External:
		p.disown(t)
	case source.Kind() == catalog.External && p.to.Server.Generation < 3:
		p.disown(t) // Hive 2 does not know purge
	default:
		own(t.spec, p.to.Server)
	}
}

// own makes a table that is not transactional, and whose files go with it.
func own(t *catalog.Table, server catalog.Server) {
	delete(t.Properties, catalog.PurgeProperty)
	if t.SetKind(catalog.Managed); server.Generation >= 3 {
		t.SetKind(catalog.External)
		t.SetProperty(catalog.PurgeProperty, "true")
	}
}

func (p *planner) disown(t *table) {
	t.spec.SetKind(catalog.External)
	delete(t.spec.Properties, catalog.PurgeProperty)
	// Only what is declared is changed, so a purge that someone else has set needs a value.
	if t.live != nil && t.live.Properties[catalog.PurgeProperty] != "" {
		t.spec.SetProperty(catalog.PurgeProperty, "false")
	}
}
