package rewind

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"

	"skep/internal/catalog"
	"skep/internal/format"
	"skep/plan"
	"skep/providers"
)

// tailSize is how much of an HDFS file is summed. Such a file changes only at its end.
const tailSize = 4 << 10

// isLocal tells a file that can be written over anywhere, and whose inode a later file may get.
func isLocal(location string) bool { return catalog.ParseLocation(location).Scheme == "file" }

func hasFooter(t *catalog.Table) bool { return t.FileFormat() == "parquet" || t.FileFormat() == "orc" }

// needsSums spares a checkpoint the opening of every file where a snapshot or a footer can vouch for it.
func needsSums(tree *plan.Tree, t *catalog.Table) bool {
	return tree.Snapshot == "" && (isLocal(tree.Folder) || !hasFooter(t))
}

// sum stands for the first size bytes of a file.
func sum(ctx context.Context, s providers.Storage, location string, size int64) (string, error) {
	hash, start := sha256.New(), max(size-tailSize, 0)
	if isLocal(location) {
		start = 0
	}
	err := providers.WithFile(ctx, s, location, func(file io.ReaderAt) error {
		_, err := io.CopyN(hash, io.NewSectionReader(file, start, size-start), size-start)
		return err
	})
	return fmt.Sprintf("%.8x", hash.Sum(nil)), err
}

// inode names a file wherever it is moved.
type inode struct {
	filesystem string
	id         uint64
}

func inodeOf(location string, id uint64) inode {
	return inode{catalog.ParseLocation(location).Filesystem(), id}
}

// recorded is a file of the checkpoint.
type recorded struct {
	plan.File
	location, snapshot string
}

func (r recorded) inode() inode { return inodeOf(r.location, r.ID) }

// begins reports whether a file of today begins with the recorded one.
func (c *comparison) begins(ctx context.Context, file providers.FileInfo, r recorded) (bool, error) {
	own := inodeOf(file.Location, file.ID)
	untouched := file.Size == r.Size && file.Modified.UnixNano() == r.Modified
	// A rollback gives its copies the time of the original.
	same, copied := own == r.inode(), untouched && !c.inodes[own]
	switch {
	case file.IsDir || file.Size < r.Size:
		return false, nil
	case same && untouched, copied && r.Sum == "":
		return true, nil
	case r.Sum != "" && (same || copied || isLocal(r.location)):
		found, err := sum(ctx, c.storage, file.Location, r.Size)
		return found == r.Sum, err
	case !same || r.snapshot != "":
		return false, nil
	}
	whole := false
	err := providers.WithFile(ctx, c.storage, file.Location, func(reader io.ReaderAt) error {
		_, damage := format.Describe(c.table.FileFormat(), reader, r.Size)
		whole = damage == nil || r.Size == 0
		return nil
	})
	return whole, err
}
