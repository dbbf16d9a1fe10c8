package mirror

import (
	"context"
	"errors"
	"slices"
	"sync"

	"skep/internal/catalog"
	"skep/providers"
)

// foldersOf lists the folder of a table and those of its partitions.
func foldersOf(t *catalog.Table, partitions []*catalog.Partition) []string {
	folders := []string{t.Folder()}
	for _, p := range partitions {
		folders = append(folders, p.Storage.Location)
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return folder == "" })
}

// folderSet tells whether a location is in, or holds, one of its folders.
type folderSet struct{ folders, above map[string]bool }

func (s *folderSet) add(folder string) {
	if s.folders == nil {
		s.folders, s.above = map[string]bool{}, map[string]bool{}
	}
	ancestry := catalog.Ancestry(folder)
	s.folders[ancestry[0]] = true
	for _, above := range ancestry {
		s.above[above] = true
	}
}

func (s *folderSet) overlaps(location string) bool {
	ancestry := catalog.Ancestry(location)
	return s.above[ancestry[0]] || slices.ContainsFunc(ancestry, func(folder string) bool { return s.folders[folder] })
}

// folderCache answers for many folders with one listing of their parent.
type folderCache struct {
	storage  providers.Storage
	listings sync.Map
}

// stat returns the zero FileInfo where there is nothing.
func (c *folderCache) stat(ctx context.Context, location string) (providers.FileInfo, error) {
	type entries = map[string]providers.FileInfo
	parent := catalog.Parent(location)
	listing, _ := c.listings.LoadOrStore(parent, sync.OnceValues(func() (entries, error) {
		infos, err := c.storage.List(ctx, parent)
		byName := entries{}
		for _, info := range infos {
			byName[catalog.Base(info.Location)] = info
		}
		return byName, err
	}))
	byName, err := listing.(func() (entries, error))()
	info := byName[catalog.Base(location)]
	if errors.Is(err, providers.ErrPermission) || catalog.SameLocation(parent, location) {
		info, err = c.storage.Stat(ctx, location)
	}
	return info, unlessMissing(err)
}

func unlessMissing(err error) error {
	if errors.Is(err, providers.ErrNotFound) {
		return nil
	}
	return err
}
