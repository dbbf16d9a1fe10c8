package parquet

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/parquet-go/parquet-go/format"

	"skep/internal/catalog"
	"skep/internal/format/codec"
	"skep/internal/format/input"
	"skep/internal/rows"
)

var codecs = map[format.CompressionCodec]codec.Block{
	format.Uncompressed: codec.None, format.Snappy: codec.Snappy, format.Gzip: codec.Gzip,
	format.LZO: codec.Framed(codec.LZO), format.Brotli: codec.Brotli, format.Zstd: codec.Zstd, format.Lz4Raw: codec.LZ4,
	// Writers disagreed on whether this one is framed.
	format.Lz4: func(dst, src []byte, limit int) ([]byte, error) {
		if data, err := codec.Framed(codec.LZ4)(dst, src, limit); err == nil {
			return data, nil
		}
		return codec.LZ4(dst, src, limit)
	},
}

// page is the unread part of a data page.
type page struct {
	left int
	// The levels are nil where every value is there, and where none repeats.
	definitions, repetitions []int32
	// Either indexes into the dictionary, or values in the plain encoding.
	indexes []int32
	values  []byte
}

// pages decodes the pages of a column chunk.
type pages struct {
	file    *File
	node    *node
	stream  *input.Stream
	codec   codec.Block
	owed    int64 // entries in the pages to come
	decoder *decoder
	page    page

	dictionary                        *rows.Vector
	buffer, plainBuffer               *[]byte
	definitions, repetitions, indexes *[]byte
}

func newPages(f *File, n *node, chunk *chunk, memory *input.Memory) *pages {
	m := &chunk.Metadata
	if chunk.Encryption != nil || chunk.Path != "" || codecs[m.Codec] == nil {
		input.Fail("a column is encrypted, lies in another file or has an unknown compression: export a view of the table, which Hive reads")
	}
	start := m.DataStart
	if m.DictionaryStart > 0 && m.DictionaryStart < start {
		start = m.DictionaryStart
	}
	return &pages{
		file: f, node: n, stream: &input.Stream{Offset: start, Length: m.StoredSize}, codec: codecs[m.Codec], owed: m.Values,
		buffer: memory.Buffer(), plainBuffer: memory.Buffer(),
		definitions: memory.Buffer(), repetitions: memory.Buffer(), indexes: memory.Buffer(),
	}
}

func (p *pages) startBatch(t catalog.Type) {
	if p.decoder == nil {
		p.decoder, p.dictionary = p.file.newDecoder(p.node, t), rows.NewVector(t)
	}
}

// ready makes page one with entries left, unless the chunk is over.
func (p *pages) ready() bool {
	for p.page.left == 0 && p.owed > 0 {
		header := p.header()
		stored, size := p.stream.Take(int(header.CompressedPageSize)), input.Limited(int64(header.UncompressedPageSize))
		if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(stored) {
			input.Damaged("a page does not match its checksum")
		}
		switch header.Type {
		case format.DictionaryPage:
			data, n := p.codec.Into(p.buffer, stored, size), valueCount(header.DictionaryPageHeader.V.NumValues)
			if n > len(data) || p.dictionary.Len() > 0 {
				input.Damaged("a dictionary is too short, or not the first")
			}
			p.dictionary.Resize(n)
			p.decoder.plain(p.dictionary, 0, n, data)
		case format.DataPage:
			p.readV1(&header.DataPageHeader.V, p.codec.Into(p.buffer, stored, size))
		case format.DataPageV2:
			p.readV2(&header.DataPageHeaderV2.V, stored, size)
		default:
		}
		p.owed -= int64(p.page.left)
	}
	return p.page.left > 0
}

// header tries ever more bytes, since a header does not state its own length.
func (p *pages) header() *format.PageHeader {
	for want := 1024; ; want *= 8 {
		var header format.PageHeader
		data := p.stream.Peek(want)
		size, err := decode(data, &header)
		if err == nil {
			p.stream.Take(size)
			return &header
		}
		if int64(len(data)) == p.stream.Left() {
			input.Damaged("a page's header cannot be decoded: %w", err)
		}
	}
}

func valueCount(n int32) int {
	if n < 0 || n > input.MaxValues {
		input.Fail("a page claims %d values, and the limit is %d", n, input.MaxValues)
	}
	return int(n)
}

func (p *pages) readV1(header *format.DataPageHeader, data []byte) {
	n, rest := valueCount(header.NumValues), input.Over(data)
	cut := func(most int32, encoding format.Encoding) []byte {
		switch {
		case most == 0:
			return nil
		case encoding == format.BitPacked:
			return fromBitPacked(rest, n, levelWidth(most))
		}
		return rest.Take(int(binary.LittleEndian.Uint32(rest.Take(4))))
	}
	repetitions := cut(p.node.slot.repetition, header.RepetitionLevelEncoding)
	definitions := cut(p.node.defined, header.DefinitionLevelEncoding)
	p.readValues(header.Encoding, rest.Peek(0), p.readLevels(repetitions, definitions, n))
}

func (p *pages) readV2(header *format.DataPageHeaderV2, stored []byte, size int) {
	rest := input.Over(stored)
	repetitions := rest.Take(int(header.RepetitionLevelsByteLength))
	definitions := rest.Take(int(header.DefinitionLevelsByteLength))
	block := p.codec
	if header.IsCompressed.Valid && !header.IsCompressed.V || rest.Left() == 0 {
		block = codec.None
	}
	data := block.Into(p.buffer, rest.Peek(0), size)
	p.readValues(header.Encoding, data, p.readLevels(repetitions, definitions, valueCount(header.NumValues)))
}

// readLevels starts a page of n entries, and returns how many have a value.
func (p *pages) readLevels(repetitions, definitions []byte, n int) (present int) {
	p.page = page{left: n}
	if most := p.node.slot.repetition; most > 0 {
		p.page.repetitions = unpackRuns(p.repetitions, repetitions, n, levelWidth(most))
	}
	most := p.node.defined
	if most == 0 || isOneRun(definitions, n, most) {
		return n
	}
	p.page.definitions = unpackRuns(p.definitions, definitions, n, levelWidth(most))
	for _, definition := range p.page.definitions {
		if definition >= most {
			present++
		}
	}
	return present
}

func (p *pages) readValues(encoding format.Encoding, data []byte, n int) {
	switch {
	case n == 0:
	case encoding == format.PlainDictionary, encoding == format.RLEDictionary: //nolint:staticcheck // Hive and Spark still write it
		rest := input.Over(data)
		width := uint(rest.Take(1)[0])
		p.page.indexes = unpackRuns(p.indexes, rest.Peek(0), n, width)
	case p.node.physical == format.Boolean:
		p.dictionary.Ints = append(p.dictionary.Ints[:0], 0, 1)
		p.page.indexes = unpackBooleans(p.indexes, encoding, data, n)
	case encoding == format.Plain:
		p.page.values = data
	default:
		*p.plainBuffer = toPlain((*p.plainBuffer)[:0], p.node, encoding, data, n)
		p.page.values = *p.plainBuffer
	}
}
