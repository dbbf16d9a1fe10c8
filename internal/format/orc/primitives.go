package orc

import (
	"time"

	"skep/internal/catalog"
	"skep/internal/format/clock"
	"skep/internal/format/input"
	"skep/internal/rows"
)

func (s *stripe) primitives(n *node) values {
	switch n.typ.Kind {
	case catalog.Boolean:
		bits := &flags{bytes: s.bytes(n, dataStream)}
		return func(v *rows.Vector, present int) {
			for i, zero := range bits.zeros(present) {
				var bit int64
				if !zero {
					bit = 1
				}
				v.Ints[i] = bit
			}
		}
	case catalog.TinyInt:
		data := s.bytes(n, dataStream)
		return func(v *rows.Vector, present int) { data.read(v.Ints[:present]) }
	case catalog.SmallInt, catalog.Int, catalog.BigInt, catalog.Date:
		data, hybrid := s.integers(n, dataStream, true), n.typ.Kind == catalog.Date && s.file.hybrid
		return func(v *rows.Vector, present int) {
			if data.read(v.Ints[:present]); hybrid {
				clock.FromHybrid(v.Ints[:present])
			}
		}
	case catalog.Float:
		data := s.stream(n, dataStream)
		return func(v *rows.Vector, present int) { input.Floats(v.Floats[:present], data.take(4*present)) }
	case catalog.Double:
		data := s.stream(n, dataStream)
		return func(v *rows.Vector, present int) { input.Doubles(v.Floats[:present], data.take(8*present)) }
	case catalog.Decimal:
		return s.decimals(n)
	case catalog.Timestamp, catalog.TimestampLocalTZ:
		return s.timestamps(n)
	default:
	}
	if dictionary, _ := s.encoding(n); dictionary {
		return s.dictionary(n)
	}
	data, lengths, buffer := s.stream(n, dataStream), s.integers(n, lengthStream, false), s.memory.Buffer()
	return func(v *rows.Vector, present int) {
		cutStrings(v.Bytes[:present], s.numbers(lengths, present), data, buffer, &n.typ)
	}
}

// cutStrings reads strings of those lengths into buffer.
func cutStrings(dst [][]byte, lengths []int64, data *stream, buffer *[]byte, t *catalog.Type) {
	var total, widest int64
	for _, length := range lengths {
		total, widest = total+length, widest|length
	}
	if uint64(widest) >= 2*input.MaxBytes {
		total = widest
	}
	*buffer = data.appendTo((*buffer)[:0], input.Limited(total))
	rest := *buffer
	for i, length := range lengths {
		dst[i], rest = rest[:length:length], rest[length:]
	}
	if t.Length > 0 {
		for i, text := range dst {
			dst[i] = rows.FitText(text, t)
		}
	}
}

func (s *stripe) dictionary(n *node) values {
	indexes, lengths := s.integers(n, dataStream, false), s.integers(n, lengthStream, false)
	data, buffer, size := s.stream(n, dictionaryStream), s.memory.Buffer(), s.encodings[n.id].count(2)
	var entries [][]byte
	return func(v *rows.Vector, present int) {
		if entries == nil && present > 0 {
			entries = readDictionary(size, lengths, data, buffer, &n.typ)
		}
		dst := v.Bytes[:present]
		for i, index := range s.numbers(indexes, present) {
			if uint64(index) >= uint64(len(entries)) {
				input.Damaged("a dictionary of %d entries has no entry %d", len(entries), index)
			}
			dst[i] = entries[index]
		}
	}
}

func readDictionary(size int64, from *integers, data *stream, buffer *[]byte, t *catalog.Type) [][]byte {
	if size > input.MaxValues {
		input.Fail("a dictionary claims %d entries, and the limit is %d", size, input.MaxValues)
	}
	var lengths []int64
	for done := 0; done < int(size); done = len(lengths) {
		lengths = rows.Sized(lengths, min(int(size), 2*done+longestRun))
		from.read(lengths[done:])
	}
	entries := make([][]byte, size)
	cutStrings(entries, lengths, data, buffer, t)
	return entries
}

func (s *stripe) decimals(n *node) values {
	data, scales := s.stream(n, dataStream), s.integers(n, secondaryStream, true)
	return func(v *rows.Vector, present int) {
		for i, scale := range s.numbers(scales, present) {
			d := data.varint128()
			if scale != int64(v.Type.Scale) {
				var fits bool
				if d, fits = d.Rescale(int(int32(scale)), v.Type.Precision, v.Type.Scale); !fits {
					d = input.Overflow
				}
			}
			v.Decimals[i] = d
		}
	}
}

var nanoFactors = [8]int64{1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

func (s *stripe) timestamps(n *node) values {
	data, fractions := s.integers(n, dataStream, true), s.integers(n, secondaryStream, false)
	rules := clock.Rules{Zone: time.UTC, OldJava: s.file.byJava, Hybrid: s.file.hybrid}
	if n.typ.Kind == catalog.Timestamp {
		rules.Zone = s.zone()
	}
	base := time.Date(2015, time.January, 1, 0, 0, 0, 0, rules.Zone).Unix()
	return func(v *rows.Vector, present int) {
		data.read(v.Ints[:present])
		for i, fraction := range s.numbers(fractions, present) {
			seconds, nanos := v.Ints[i]+base, fraction>>3*nanoFactors[fraction&7]
			switch {
			case nanos <= -1e9 || nanos >= 1e9:
				input.Damaged("a timestamp has %d nanoseconds", nanos)
			case nanos < 0: // as some versions of Arrow write
				seconds, nanos = seconds-1, nanos+1e9
			case seconds < 0 && nanos > 999_999: // the writer rounded milliseconds towards zero
				seconds--
			}
			v.Ints[i], v.Nanos[i] = rules.Wall(seconds), int32(nanos)
		}
	}
}
