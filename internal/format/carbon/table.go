package carbon

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"skep/internal/catalog"
)

// Store is the file system that holds tables. A missing folder is fs.ErrNotExist.
type Store interface {
	List(folder string) (map[string]Entry, error)
	Open(location string) (File, error)
}

// Entry is a file or folder.
type Entry struct {
	Size  int64
	IsDir bool
}

// File is an open file.
type File interface {
	io.ReaderAt
	io.Closer
}

// Table is a table's folder, read and checked.
type Table struct {
	*Schema
	// Transactional is false for what CarbonData's SDK wrote, where every data file counts.
	Transactional bool
	// StatusVersion is the number of a versioned status file.
	StatusVersion string
	// Segments are those that queries read.
	Segments   []Segment
	Partitions []*catalog.Partition
}

// Segment is one load.
type Segment struct {
	ID    string
	Files int
	// Rows leaves out deleted ones. It is -1 for a segment of Parquet or ORC files.
	Rows int64
}

// ErrNoTable is returned for a folder that holds nothing of CarbonData's.
var ErrNoTable = errors.New("no schema file and no data files of CarbonData")

// reader reads one table, and gathers all that is wrong with it.
type reader struct {
	store    Store
	folder   string
	listings map[string]map[string]Entry
	table    *Table
	// updates are the records of UPDATE and DELETE, by segment and data file.
	updates    map[[2]string]update
	partitions map[string]bool
	faults     []error
}

// Read reads the table in folder. Its error joins every fault of the copy.
func Read(store Store, folder string) (*Table, error) {
	r := &reader{store: store, folder: folder, listings: map[string]map[string]Entry{}, table: &Table{}, partitions: map[string]bool{}}
	metadata := r.path("Metadata")
	schema := catalog.Join(metadata, "schema")
	if r.has(schema) && !r.read(schema, func(file *io.SectionReader) (err error) {
		r.table.Schema, err = ReadSchema(file)
		return err
	}) {
		return nil, errors.Join(r.faults...)
	}
	switch status := r.statusFile(); {
	case status == "":
		r.readWithoutStatus()
	case r.table.Schema == nil:
		r.fail(schema, "is missing, although the table has loads")
	default:
		r.table.Transactional = true
		r.readLoads(catalog.Join(metadata, status))
	}
	if len(r.faults) == 0 && r.table.Schema == nil {
		return nil, ErrNoTable
	}
	r.checkDictionaries()
	return r.table, errors.Join(r.faults...)
}

func (r *reader) path(elements ...string) string { return catalog.Join(r.folder, elements...) }

func (r *reader) fail(location, format string, args ...any) {
	r.faults = append(r.faults, fmt.Errorf("%s %s", location, fmt.Sprintf(format, args...)))
}

func (r *reader) list(folder string) map[string]Entry {
	entries, known := r.listings[folder]
	if !known {
		var err error
		if entries, err = r.store.List(folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
			r.fail(folder, "cannot be listed: %v", err)
		}
		r.listings[folder] = entries
	}
	return entries
}

func (r *reader) names(folder string) []string { return slices.Sorted(maps.Keys(r.list(folder))) }

func (r *reader) has(location string) bool {
	entry, ok := r.list(catalog.Parent(location))[catalog.Base(location)]
	return ok && !entry.IsDir
}

func (r *reader) require(location string) bool {
	if !r.has(location) {
		r.fail(location, "is missing")
		return false
	}
	return true
}

// read hands a file to use, and reports whether all went well.
func (r *reader) read(location string, use func(*io.SectionReader) error) bool {
	if !r.require(location) {
		return false
	}
	file, err := r.store.Open(location)
	if err == nil {
		defer file.Close()
		err = use(io.NewSectionReader(file, 0, r.list(catalog.Parent(location))[catalog.Base(location)].Size))
	}
	if err != nil {
		r.fail(location, "cannot be read: %v", err)
	}
	return err == nil
}

// statusFile returns the name of the file that lists the loads, if there is one.
func (r *reader) statusFile() string {
	if r.has(r.path("Metadata", "tablestatus")) {
		return "tablestatus"
	}
	var latest uint64
	for name := range r.list(r.path("Metadata")) {
		if version, ok := strings.CutPrefix(name, "tablestatus_"); ok {
			number, _ := strconv.ParseUint(version, 10, 64)
			latest = max(latest, number)
		}
	}
	if latest == 0 {
		return ""
	}
	r.table.StatusVersion = strconv.FormatUint(latest, 10)
	return "tablestatus_" + r.table.StatusVersion
}

// readWithoutStatus reads a table that was never loaded, or has only data files.
func (r *reader) readWithoutStatus() {
	status := r.path("Metadata", "tablestatus")
	folders := r.dataFolders(r.folder)
	loaded := len(r.list(r.path("Metadata", "segments"))) > 0
	for _, folder := range folders {
		id, isSegment := strings.CutPrefix(catalog.Base(folder), "Segment_")
		// Only the status tells which rows a compaction or a DELETE has replaced.
		loaded = loaded || isSegment && id != "null" && (r.table.Schema != nil || strings.Contains(id, ".")) ||
			slices.ContainsFunc(r.names(folder), func(name string) bool { return strings.HasSuffix(name, deltaSuffix) })
	}
	if loaded {
		r.fail(status, "is missing, although the table has loads")
		return
	}
	r.table.Transactional = len(folders) == 0
	for _, folder := range folders {
		id, _ := catalog.Relative(folder, r.folder)
		segment, blocks := Segment{ID: "./" + id}, r.blocksIn(folder)
		r.requireIndexed(segment.ID, folder, blocks)
		r.count(&segment, folder, blocks, false)
		r.table.Segments = append(r.table.Segments, segment)
	}
}

// dataFolders returns the folders at or below folder that hold data or index files.
func (r *reader) dataFolders(folder string) (folders []string) {
	holdsData := false
	for _, name := range r.names(folder) {
		if r.list(folder)[name].IsDir && !catalog.IsHidden(name) {
			folders = append(folders, r.dataFolders(catalog.Join(folder, name))...)
		}
		holdsData = holdsData || strings.HasSuffix(name, dataSuffix) || strings.HasSuffix(name, indexSuffix) || strings.HasSuffix(name, mergeSuffix)
	}
	if holdsData {
		folders = append(folders, folder)
	}
	return folders
}

func (r *reader) checkDictionaries() {
	if r.table.Schema == nil || !slices.ContainsFunc(r.table.Segments, func(s Segment) bool { return s.Files > 0 }) {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(r.table.dictionaries)) {
		for _, suffix := range []string{".dict", ".dictmeta"} {
			// An aggregate table uses its parent's.
			if location := r.path("Metadata", id+suffix); !r.has(location) && r.table.Parent == "" {
				r.fail(location, "is missing: it is the dictionary of column %q", r.table.dictionaries[id])
			}
		}
	}
}
