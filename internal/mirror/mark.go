package mirror

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"skep/internal/catalog"
	"skep/internal/mirror/tree"
	"skep/providers"
)

// markOf returns a text that changes with a table's rows. That of a
// transactional table survives a rename and a compaction.
func markOf(ctx context.Context, c *providers.Cluster, t *catalog.Table, partitions []*catalog.Partition) (string, error) {
	acid, writes := t.Kind().IsTransactional(), ""
	if acid {
		var err error
		if writes, err = c.Metastore.WriteID(ctx, t.Name); err != nil {
			return "", err
		}
	}
	if len(t.PartitionKeys) == 0 {
		partitions = []*catalog.Partition{{Storage: catalog.Storage{Location: t.Folder()}}}
	}
	marks := map[string]any{}
	var mutex sync.Mutex
	err := providers.Each(ctx, partitions, func(_ int, p *catalog.Partition) (err error) {
		var mark any = writes
		if !acid {
			mark, err = digestAt(ctx, c, p.Storage.Location)
		} else if c.Server.Generation < 3 {
			var listing tree.Listing
			listing, err = tree.List(ctx, c.Storage, p.Storage.Location)
			mark = committedIn(listing, numbers(writes))
		}
		mutex.Lock()
		defer mutex.Unlock()
		marks[catalog.PartitionName(t.PartitionKeys, p.Values)] = mark
		return err
	})
	return digest(t.CreateTime, marks), err
}

var (
	digits     = regexp.MustCompile(`\d+`)
	acidFolder = regexp.MustCompile(`^(?:base|delta_\d+)_(\d+)(?:_\d+)?$`)
)

func numbers(text string) (all []int64) {
	for _, word := range digits.FindAllString(text, -1) {
		n, _ := strconv.ParseInt(word, 10, 64) // the metastore's ids fit
		all = append(all, n)
	}
	return all
}

// committedIn narrows Hive 2's ids, which count for the whole metastore, to one
// folder: the last that has committed there, and the earlier ones that have not.
func committedIn(listing tree.Listing, ids []int64) []int64 {
	highest, uncommitted := ids[0], ids[1:]
	var last int64
	var open []int64
	for _, e := range listing {
		match := acidFolder.FindStringSubmatch(e.Path)
		if match == nil {
			continue
		}
		if id := numbers(match[1])[0]; slices.Contains(uncommitted, id) {
			open = append(open, id)
		} else if id <= highest {
			last = max(last, id)
		}
	}
	return append(slices.DeleteFunc(open, func(id int64) bool { return id > last }), last)
}

// currentMark reads a table afresh for its mark.
func currentMark(ctx context.Context, c *providers.Cluster, name catalog.Name) (string, error) {
	t, err := providers.Table(ctx, c.Metastore, name)
	if err != nil || t == nil {
		return "", err
	}
	partitions, err := providers.AllPartitions(ctx, c.Metastore, t)
	if err != nil {
		return "", err
	}
	return markOf(ctx, c, t, partitions)
}
