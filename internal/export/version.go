package export

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"skep/internal/catalog"
)

// versionOf returns a text that changes with a table's rows, and its files if it
// had to list them. Of a table that is yet to change it reads nothing.
func (s *source) versionOf(ctx context.Context, t *catalog.Table, changing bool) (version string, files *listing, err error) {
	properties := maps.Clone(t.Properties)
	maps.DeleteFunc(properties, func(key, _ string) bool { return catalog.IsVolatile(key) })
	definition := digest(t.Name, t.Storage.Columns, t.PartitionKeys, t.Storage.Format, t.Storage.SerdeProperties, properties, t.ViewText, t.ExpandedText)
	pointer, transactional := t.Properties[catalog.IcebergPointerProperty], t.Kind().IsTransactional()
	switch {
	case t.IsView():
		s.follow(cmp.Or(t.ExpandedText, t.ViewText), t.Name.Database)
		return definition, nil, nil
	case changing, pointer != "":
		return digest(definition, pointer), nil, nil
	case !t.HasOwnMetadata() && (t.Properties[catalog.StorageHandlerProperty] != "" || t.Folder() == "" ||
		strings.EqualFold(t.Properties[catalog.SparkProviderProperty], "jdbc")):
		s.unversioned = t.Name.String() + " keeps its rows in another system"
		return definition, nil, nil
	}
	var writes string
	if transactional {
		// Before the listing: a commit between the two then only costs a needless export.
		if writes, err = s.cluster.Metastore.WriteID(ctx, t.Name); err != nil {
			return "", nil, err
		}
	}
	if files, err = list(ctx, s.cluster, t); err != nil {
		return "", nil, err
	}
	switch {
	case transactional && s.cluster.Server.Generation >= 3:
		return digest(definition, t.CreateTime, writes, files.partitions), nil, nil
	case files.obstacle != nil:
		s.unversioned = "skep cannot list the files of " + t.Name.String()
	case transactional:
		writes = ownWrites(writes, files)
	}
	return digest(definition, writes, files.version()), files, nil
}

var (
	number      = regexp.MustCompile(`\d+`)
	writeFolder = regexp.MustCompile(`/(?:base|delta_\d+)_(\d+)[^/]*/[^/]+$`)
)

// ownWrites cuts Hive 2's transactions, which are the whole metastore's, down to
// the last that wrote these files. writes is the highest committed, and then those below it that are not.
func ownWrites(writes string, files *listing) string {
	var last int64
	for location := range files.stamps {
		if match := writeFolder.FindStringSubmatch(location); match != nil {
			id, _ := strconv.ParseInt(match[1], 10, 64)
			last = max(last, id)
		}
	}
	var ids []int64
	for _, text := range number.FindAllString(writes, -1) {
		id, _ := strconv.ParseInt(text, 10, 64)
		ids = append(ids, id)
	}
	if len(ids) == 0 {
		return writes
	}
	return digest(min(ids[0], last), append([]int64{}, slices.DeleteFunc(ids[1:], func(id int64) bool { return id > last })...))
}
