package export

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"skep/internal/catalog"
	"skep/internal/format"
	"skep/providers"
)

// listers is how many partitions are listed at once.
const listers = 16

// listing is a table's partitions and files.
type listing struct {
	parts []format.Part
	// partitions is a digest of the parts without their files.
	partitions string
	// stamps are those of the files that count, by location.
	stamps map[string]stamp
	bytes  int64
	// obstacle is why skep could not list them all, where Hive may well be able to.
	obstacle error
}

type stamp struct {
	size, modified int64
	// cut: a writer has the file, so its listed size may end within a row.
	cut bool
}

func list(ctx context.Context, c *providers.Cluster, t *catalog.Table) (*listing, error) {
	partitions, err := providers.AllPartitions(ctx, c.Metastore, t)
	if err != nil {
		return nil, err
	}
	l := &listing{stamps: map[string]stamp{}}
	if len(t.PartitionKeys) == 0 || t.HasOwnMetadata() {
		partitions = []*catalog.Partition{{Storage: t.Storage}}
		partitions[0].Storage.Location = t.Folder()
	}
	slices.SortFunc(partitions, catalog.ComparePartitions)
	hash := sha256.New()
	for _, p := range partitions {
		p.Storage.Extra = nil
		l.parts = append(l.parts, format.Part{Storage: p.Storage, Values: p.Values})
		hash.Write(encode([]any{p.Values, p.Storage}))
	}
	if l.partitions = fmt.Sprintf("%x", hash.Sum(nil)); t.Kind().IsTransactional() && c.Server.Generation >= 3 {
		return l, nil
	}
	err = l.addFiles(ctx, c.Storage, t.HasOwnMetadata())
	if errors.Is(err, providers.ErrUnreachable) || errors.Is(err, providers.ErrPermission) {
		l.obstacle, err = err, nil
	}
	return l, err
}

// addFiles lists each part. Hidden files count only withMetadata.
func (l *listing) addFiles(ctx context.Context, s providers.Storage, withMetadata bool) error {
	var mutex sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(listers)
	for i := range l.parts {
		part := &l.parts[i]
		group.Go(func() error {
			err := providers.Walk(ctx, s, part.Storage.Location, func(entry providers.FileInfo) (bool, error) {
				hidden := catalog.IsHidden(catalog.Base(entry.Location)) && !withMetadata
				switch {
				case hidden && entry.IsDir:
					// Its name may give a table format away.
					part.Files = append(part.Files, format.File{Location: entry.Location + "/_"})
				case !hidden && !entry.IsDir:
					part.Files = append(part.Files, format.File{Location: entry.Location, Size: entry.Size})
					mutex.Lock()
					defer mutex.Unlock()
					l.stamps[entry.Location], l.bytes = stamp{entry.Size, entry.Modified.UnixNano(), entry.IsOpen && entry.Size > 0}, l.bytes+entry.Size
				}
				return !hidden, nil
			})
			slices.SortFunc(part.Files, func(a, b format.File) int { return cmp.Compare(a.Location, b.Location) })
			return err
		})
	}
	return group.Wait()
}

func (l *listing) version() string {
	hash := sha256.New()
	for _, part := range l.parts {
		for _, file := range part.Files {
			if stamp, counts := l.stamps[file.Location]; counts {
				fmt.Fprintln(hash, file.Location, stamp.size, stamp.modified)
			}
		}
	}
	return fmt.Sprintf("%s %x", l.partitions, hash.Sum(nil))
}

// checkUnchanged fails if a file has been rewritten or removed since it was
// listed, for its rows may then be half of one time and half of another.
func (l *listing) checkUnchanged(ctx context.Context, s providers.Storage) error {
	now := &listing{parts: withoutFiles(l.parts), stamps: map[string]stamp{}}
	if err := now.addFiles(ctx, providers.SeeingOpen(s), false); err != nil {
		return err
	}
	for location, stamp := range l.stamps {
		if now.stamps[location].cut {
			return fmt.Errorf("a job is still writing %s, so nothing was published: run again once it has ended, or have the job start that name with _ until then", location)
		} else if now.stamps[location] != stamp {
			return fmt.Errorf("%s has changed while it was read, so nothing was published: run again", location)
		}
	}
	return nil
}

func hasSubfolders(parts []format.Part) bool {
	return slices.ContainsFunc(parts, func(part format.Part) bool {
		return slices.ContainsFunc(part.Files, func(file format.File) bool {
			relative, _ := catalog.Relative(file.Location, part.Storage.Location)
			return file.Size > 0 && strings.Contains(relative, "/")
		})
	})
}
