package orc

import (
	"skep/internal/catalog"
	"skep/internal/format/input"
	"skep/internal/rows"
)

// The writer versions from which statistics can be trusted.
const (
	soundStrings    = 1 // HIVE-8732
	soundTimestamps = 6 // ORC-135
	soundDecimals   = 7 // ORC-517
)

// Ceiling implements input.Bounded.
func (f *File) Ceiling(in input.Bytes, section, column int) *rows.Vector {
	if f.metadata == nil {
		f.metadata = f.inflate(in.At(f.metadataStart, f.metadataLength)).list(1)
	}
	if len(f.metadata) != len(f.stripes) || f.version < soundStrings {
		return nil
	}
	n, columns := f.column(column), f.metadata[section].list(1)
	if n.id >= len(columns) || columns[n.id].count(1) != f.sections[section].Rows {
		return nil
	}
	statistics, v := columns[n.id], rows.NewVector(n.typ)
	switch n.typ.Kind {
	case catalog.TinyInt, catalog.SmallInt, catalog.Int, catalog.BigInt:
		if most, ok := statistics.bytes(2).find(2); ok {
			v.AppendInt(most.signed())
		}
	case catalog.String, catalog.Varchar:
		if most, ok := statistics.bytes(4).find(2); ok {
			v.AppendBytes(most.bytes)
		}
	case catalog.Decimal:
		if most, ok := statistics.bytes(6).find(2); ok && f.version >= soundDecimals {
			v.AppendParsed(most.bytes)
		}
	// Raising times to 1970 keeps clear of old calendars and of rounding towards zero.
	case catalog.Date:
		if most, ok := statistics.bytes(7).find(2); ok {
			v.AppendInt(max(most.signed(), 0))
		}
	case catalog.Timestamp, catalog.TimestampLocalTZ:
		// Other writers differ on whether this is the wall clock or the instant.
		if most, ok := statistics.bytes(9).find(4); ok && f.version >= soundTimestamps && f.byJava {
			millis := max(most.signed(), 0)
			v.AppendTime(millis/1000, int32(millis%1000)*1e6+999_999)
		}
	default:
	}
	if v.Len() == 0 || v.Nulls[0] {
		return nil
	}
	return v
}

// weight estimates the memory that a column of the whole file takes once decoded.
func (f *File) weight(n *node) (bytes int64) {
	if n.id < len(f.totals) {
		statistics := f.totals[n.id]
		text, _ := statistics.bytes(4).find(3)
		binary, _ := statistics.bytes(8).find(1)
		bytes = 16*statistics.count(1) + text.signed() + binary.signed()
	}
	for _, child := range n.children {
		bytes += f.weight(child)
	}
	return bytes
}
