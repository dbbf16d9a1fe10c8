package mirror

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"skep/internal/catalog"
	"skep/plan"
)

// memo is what the state keeps of a mirrored table, to tell the mirror's work from that of others.
type memo struct {
	Partitions []string `json:"partitions,omitempty"`
	// Places holds the placeMark of each that has one. It is nil where they are unknown.
	Places map[string]string `json:"places,omitzero"`
	// Files holds the digests of what was brought, by fileKey.
	Files map[string]string `json:"files,omitempty"`
	// Writes is the mark of a transactional table as it was brought.
	Writes string     `json:"writes,omitempty"`
	Once   *migration `json:"once,omitempty"`
	// Replaced is the mark of the transactional table that this one has replaced on the source.
	Replaced string `json:"replaced,omitempty"`
	// Swapping: the old table has gone to quarantine, and the new one is not there yet.
	Swapping bool `json:"swapping,omitempty"`
}

// fileKey is short for what lies in the table's folder.
func fileKey(table *catalog.Table, location string) string {
	if path, ok := catalog.Relative(location, table.Folder()); ok {
		return "./" + path
	}
	return location
}

func locationOf(table *catalog.Table, key string) string {
	if path, ok := strings.CutPrefix(key, "./"); ok {
		return catalog.Join(table.Folder(), path)
	}
	return key
}

// placeMark stands for a partition's folder and format. It is "" for the usual folder and the table's format.
func placeMark(table *catalog.Table, name string, partition *catalog.Partition) string {
	s := partition.Storage
	if s.Format == table.Storage.Format && catalog.SameLocation(s.Location, catalog.Join(table.Folder(), name)) {
		return ""
	}
	return digest(fileKey(table, catalog.CanonicalLocation(s.Location)), s.Format)
}

func (m *memo) addPartition(name, place string) {
	if m.Places == nil {
		m.Places = map[string]string{}
	}
	if m.Partitions = append(m.Partitions, name); place != "" {
		m.Places[name] = place
	}
}

// made reports whether a partition on the far side is the mirror's, and still where and what that made it.
func (m *memo) made(table *catalog.Table, partition *catalog.Partition) bool {
	name := catalog.PartitionName(table.PartitionKeys, partition.Values)
	_, listed := slices.BinarySearch(m.Partitions, name)
	return listed && (m.Places == nil || table.Kind().IsTransactional() || m.Places[name] == placeMark(table, name, partition))
}

func (m *memo) setFiles(key, digest string) {
	if m.Files == nil {
		m.Files = map[string]string{}
	}
	if m.Files[key] = digest; digest == "" {
		delete(m.Files, key)
	}
}

// recordOf returns nil unless a mirror has made the object. One whose block has been renamed counts.
func (p *planner) recordOf(key plan.Key) (*plan.Record, memo) {
	record := p.Applied[key]
	if record == nil || !strings.HasPrefix(record.Origin, "mirror.") && !strings.Contains(record.Origin, ".mirror.") {
		return nil, memo{}
	}
	return record, memoOf(record)
}

// memoOf takes a memo that it cannot read for none, which only makes the mirror more careful.
func memoOf(record *plan.Record) (m memo) {
	_ = json.Unmarshal(record.Memo, &m)
	return m
}

// encode is for this package's own types, which always have a JSON form.
func encode(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}

func digest(values ...any) string { return fmt.Sprintf("%.8x", sha256.Sum256(encode(values))) }
