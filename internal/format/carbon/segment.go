package carbon

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"skep/internal/catalog"
)

const deltaSuffix = ".deletedelta"

// load is an entry of the status file.
type load struct {
	LoadName, LoadStatus, MergedLoadName, SegmentFile string
	DataSize, FileFormat, UpdateStatusFileName        string
}

// isRead tells, for each status of a load, whether queries read it.
var isRead = map[string]bool{
	"Success": true, "Partial Success": true, "Marked for Update": true, "Streaming": true, "Streaming Finish": true,
	"Failure": false, "Compacted": false, "Marked for Delete": false, "In Progress": false, "Overwrite In Progress": false,
}

// update is what UPDATE and DELETE have done to one data file.
type update struct {
	SegmentName, BlockName, ActualBlockName, Status, SegmentStatus         string
	DeletedRowsInBlock, DeleteDeltaStartTimestamp, DeleteDeltaEndTimestamp string
	DeltaFileStamps                                                        []string
}

// retires reports whether no query reads the file any more.
func (u update) retires() bool {
	status := cmp.Or(u.SegmentStatus, u.Status)
	return status == "Marked for Delete" || status == "Compacted"
}

// place is a folder in a segment file.
type place struct {
	Files, Partitions     []string
	MergeFileName, Status string
	IsRelative            bool
}

func (r *reader) readJSON(location string, value any) bool {
	return r.read(location, func(file *io.SectionReader) error { return json.NewDecoder(file).Decode(value) })
}

func (r *reader) readLoads(status string) {
	var loads []load
	if !r.readJSON(status, &loads) {
		return
	}
	r.readUpdates(loads)
	seen := map[string]bool{}
	for _, l := range loads {
		read, known := isRead[l.LoadStatus]
		if !known {
			r.fail(status, "gives segment %q the status %q, which skep does not know", l.LoadName, l.LoadStatus)
		}
		if id := cmp.Or(l.MergedLoadName, l.LoadName); read && !seen[id] {
			seen[id] = true
			r.table.Segments = append(r.table.Segments, r.readSegment(id, l))
		}
	}
}

// readUpdates reads the latest update file, whose counts include the earlier ones.
func (r *reader) readUpdates(loads []load) {
	latest := ""
	for _, l := range loads {
		latest = max(latest, l.UpdateStatusFileName)
	}
	var updates []update
	if latest != "" {
		r.readJSON(r.path("Metadata", catalog.Base(latest)), &updates)
	}
	r.updates = map[[2]string]update{}
	for _, u := range updates {
		r.updates[[2]string{u.SegmentName, catalog.Base(u.ActualBlockName)}] = u
	}
}

func (r *reader) readSegment(id string, l load) Segment {
	segment := Segment{ID: id}
	if l.SegmentFile == "" {
		folder := r.path("Fact", "Part0", "Segment_"+id)
		blocks := r.blocksIn(folder)
		streaming := strings.HasPrefix(l.LoadStatus, "Streaming")
		if len(blocks) == 0 && l.DataSize != "0" && l.LoadStatus != "Streaming" {
			r.fail(folder, "has no readable index file, although segment %s is live", id)
		} else if !streaming {
			r.requireIndexed(id, folder, blocks)
		}
		r.count(&segment, folder, blocks, streaming)
		return segment
	}
	var file struct{ LocationMap map[string]place }
	location := r.path("Metadata", "segments", catalog.Base(l.SegmentFile))
	r.readJSON(location, &file)
	for _, name := range slices.Sorted(maps.Keys(file.LocationMap)) {
		p, folder := file.LocationMap[name], catalog.Qualify(name, r.folder)
		if p.IsRelative {
			folder = r.path(name)
		}
		format := strings.ToLower(l.FileFormat)
		switch {
		case p.Status != "Success":
			continue
		case catalog.ParseLocation(folder).Filesystem() != catalog.ParseLocation(r.folder).Filesystem():
			r.fail(location, "places segment %s in %s, which is on another file system than the copy", id, name)
		case format == "parquet" || format == "orc":
			for _, name := range p.Files {
				r.require(catalog.Join(folder, name))
			}
			segment.Files, segment.Rows = segment.Files+len(p.Files), -1
		default:
			r.count(&segment, folder, r.blocksOf(folder, p), false)
		}
		r.addPartition(location, folder, p.Partitions)
	}
	return segment
}

func (r *reader) addPartition(segmentFile, folder string, pairs []string) {
	keys := r.table.PartitionKeys
	if len(keys) == 0 {
		return
	}
	values := make([]string, len(keys))
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		if at := catalog.ColumnIndex(keys, key); at >= 0 {
			values[at] = cmp.Or(value, catalog.DefaultPartitionValue)
		}
	}
	if slices.Contains(values, "") {
		r.fail(segmentFile, "gives %s the partition %q, which lacks a key of the table", folder, pairs)
	} else if name := catalog.PartitionName(keys, values); !r.partitions[name] {
		r.partitions[name] = true
		r.table.Partitions = append(r.table.Partitions, &catalog.Partition{Values: values, Storage: catalog.Storage{Location: folder}})
	}
}

// blocksIn returns the data files that any index in the folder names.
func (r *reader) blocksIn(folder string) map[string]block {
	blocks := map[string]block{}
	for _, name := range r.names(folder) {
		if strings.HasSuffix(name, indexSuffix) || strings.HasSuffix(name, mergeSuffix) {
			r.addIndex(blocks, catalog.Join(folder, name))
		}
	}
	return blocks
}

// requireIndexed finds a lost index by its data files, where nothing lists the indexes.
func (r *reader) requireIndexed(segment, folder string, blocks map[string]block) {
	for _, name := range r.names(folder) {
		if _, indexed := blocks[name]; strings.HasSuffix(name, dataSuffix) && !indexed && !r.updates[[2]string{segment, name}].retires() {
			r.fail(catalog.Join(folder, name), "is in no index file, so CarbonData would skip its rows (if a failed load has left it, move it away)")
		}
	}
}

// blocksOf returns the data files of one segment, in a folder that segments may share.
func (r *reader) blocksOf(folder string, p place) map[string]block {
	blocks := map[string]block{}
	var merged map[string][]block
	if p.MergeFileName != "" {
		merged = r.addIndex(blocks, catalog.Join(folder, p.MergeFileName))
	}
	for _, name := range p.Files {
		// A merge file that is missing has been reported, and may have held this one.
		if merged[name] == nil && (p.MergeFileName == "" || merged != nil) {
			r.addIndex(blocks, catalog.Join(folder, name))
		}
	}
	return blocks
}

// addIndex adds the data files of an index or merge file, and returns them by index.
func (r *reader) addIndex(blocks map[string]block, location string) (indexes map[string][]block) {
	r.read(location, func(file *io.SectionReader) (err error) {
		if strings.HasSuffix(location, mergeSuffix) {
			indexes, err = readMerge(file)
			return err
		}
		index, err := readIndex(file)
		indexes = map[string][]block{catalog.Base(location): index}
		return err
	})
	for _, index := range indexes {
		for _, b := range index {
			blocks[b.name] = b
		}
	}
	return indexes
}

// count checks data files against their index and adds them to the segment.
// Those of a streaming segment have no footer.
func (r *reader) count(segment *Segment, folder string, blocks map[string]block, streaming bool) {
	for _, name := range slices.Sorted(maps.Keys(blocks)) {
		b, u, location := blocks[name], r.updates[[2]string{segment.ID, name}], catalog.Join(folder, name)
		if u.retires() {
			continue
		}
		if streaming {
			// Here the index gives the length that has been committed.
			if size := r.list(folder)[name].Size; r.require(location) && size < b.footer {
				r.fail(location, "has %d bytes, and its index says %d", size, b.footer)
			}
		} else {
			r.read(location, func(file *io.SectionReader) error { return r.checkData(file, b) })
		}
		deleted, _ := strconv.ParseInt(u.DeletedRowsInBlock, 10, 64)
		if deleted > 0 {
			// Without these files the deleted rows would come back.
			stamps := u.DeltaFileStamps
			if len(stamps) == 0 {
				stamps = slices.Compact([]string{u.DeleteDeltaStartTimestamp, u.DeleteDeltaEndTimestamp})
			}
			for _, stamp := range stamps {
				r.readJSON(catalog.Join(folder, catalog.Base(u.BlockName)+"-"+stamp+deltaSuffix), new(json.RawMessage))
			}
		}
		segment.Files++
		segment.Rows += b.rows - deleted
	}
}

func (r *reader) checkData(file *io.SectionReader, b block) error {
	if b.size > 0 && b.size != file.Size() {
		return fmt.Errorf("it has %d bytes, and its index says %d", file.Size(), b.size)
	}
	f, err := readFooter(file, file.Size())
	if err != nil {
		return err
	}
	if f.offset != b.footer || f.rows != b.rows {
		return fmt.Errorf("it has %d rows and its footer at %d, and its index says %d and %d", f.rows, f.offset, b.rows, b.footer)
	}
	if r.table.Transactional {
		return nil
	}
	schema, err := readDataSchema(file, file.Size(), f)
	if err != nil {
		return err
	}
	if r.table.Schema == nil {
		r.table.Schema = schema
	} else if !slices.Equal(schema.Columns, r.table.Columns) {
		return fmt.Errorf("its columns %v differ from the table's, %v", schema.Columns, r.table.Columns)
	}
	return nil
}
