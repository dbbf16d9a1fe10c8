package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// DefaultPartitionValue stands for a NULL or empty partition value.
const DefaultPartitionValue = "__HIVE_DEFAULT_PARTITION__"

// Partition is one partition of a table. Values follow the table's partition keys.
type Partition struct {
	Values     []string          `json:"values"`
	CreateTime int64             `json:"create_time,omitempty"`
	Storage    Storage           `json:"storage,omitzero"`
	Properties map[string]string `json:"properties,omitempty"`
	Extra      Extra             `json:"extra,omitempty"`
}

// Clone returns a copy that shares only the columns and the serde's properties. A table's
// partitions mostly have those in common, so they are replaced and never changed in place.
func (p *Partition) Clone() *Partition {
	c := *p
	c.Storage = p.Storage.At(p.Storage.Location)
	c.Properties = maps.Clone(p.Properties)
	return &c
}

// PartitionName returns the metastore's name for a partition, which is also its
// usual folder: key=value/key=value.
func PartitionName(keys []Column, values []string) string {
	var name strings.Builder
	for i, key := range keys[:min(len(keys), len(values))] {
		if i > 0 {
			name.WriteByte('/')
		}
		name.WriteString(EscapePathName(Fold(key.Name)))
		name.WriteByte('=')
		name.WriteString(EscapePathName(values[i]))
	}
	return name.String()
}

// ComparePartitions orders partitions by their values.
func ComparePartitions(a, b *Partition) int { return slices.Compare(a.Values, b.Values) }

// PartitionsByName is never nil.
func PartitionsByName(keys []Column, partitions []*Partition) map[string]*Partition {
	byName := make(map[string]*Partition, len(partitions))
	for _, p := range partitions {
		byName[PartitionName(keys, p.Values)] = p
	}
	return byName
}

// PartitionValues is the reverse of PartitionName.
func PartitionValues(name string) []string {
	values := strings.Split(name, "/")
	for i, part := range values {
		_, value, _ := strings.Cut(part, "=")
		values[i] = UnescapePathName(value)
	}
	return values
}

// EscapePathName escapes as Hive does in partition names, which no URL encoder matches.
func EscapePathName(text string) string {
	if text == "" {
		return DefaultPartitionValue
	}
	var out strings.Builder
	for _, b := range []byte(text) {
		if b < ' ' || strings.IndexByte("\x7f\"#%'*/:=?\\{[]^", b) >= 0 {
			fmt.Fprintf(&out, "%%%02X", b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}

// UnescapePathName undoes EscapePathName. A % that starts no escape stays, as in Hive.
func UnescapePathName(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '%' && i+2 < len(text) {
			if code, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				out.WriteRune(rune(code))
				i += 2
				continue
			}
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// IsHidden reports whether Hive skips a file or folder of that name.
func IsHidden(name string) bool { return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") }
