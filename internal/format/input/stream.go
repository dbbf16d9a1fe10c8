package input

import (
	"cmp"
	"io"
	"slices"

	"skep/internal/rows"
)

const (
	// readBudget is how much of a section is in memory at once.
	readBudget  = 24 << 20
	leastWindow = 16 << 10
	// cheapGap is how many unwanted bytes cost less than another call.
	cheapGap = 256 << 10
)

// Memory lends buffers to one cursor after another.
type Memory struct {
	buffers []*[]byte
	lent    int
}

// Buffer lends a buffer, which keeps whatever size its user grows it to.
func (m *Memory) Buffer() *[]byte {
	if m.lent == len(m.buffers) {
		m.buffers = append(m.buffers, new([]byte))
	}
	m.lent++
	return m.buffers[m.lent-1]
}

// Reclaim takes all buffers back. They are dropped once sections of differing
// shapes have grown them to far more than the last one needed.
func (m *Memory) Reclaim() {
	held, used := 0, 0
	for i, buffer := range m.buffers {
		if held += cap(*buffer); i < m.lent {
			used += len(*buffer)
		}
		*buffer = (*buffer)[:0]
	}
	if m.lent = 0; held > 2*used+readBudget {
		m.buffers = nil
	}
}

// Stream reads a range of a file from start to end, in few large calls.
type Stream struct {
	// Offset and Length are the part that is not yet in memory.
	Offset, Length int64

	in     Bytes
	data   []byte
	buffer *[]byte
	window int64
}

// Load readies streams. If they fit the budget it reads them now, neighbours
// in one call; otherwise each gets its share of the budget as a window.
func (m *Memory) Load(in Bytes, streams []*Stream) {
	var total int64
	for _, s := range streams {
		in.Check(s.Offset, s.Length)
		total += s.Length
	}
	if total > readBudget {
		for _, s := range streams {
			s.in, s.buffer = in, m.Buffer()
			s.window = max(leastWindow, int64(float64(s.Length)/float64(total)*readBudget))
		}
		return
	}
	slices.SortFunc(streams, func(a, b *Stream) int { return cmp.Compare(a.Offset, b.Offset) })
	for spare := int64(readBudget); len(streams) > 0; {
		start, end, n := streams[0].Offset, streams[0].Offset, 0
		for ; n < len(streams) && streams[n].Offset-end <= min(cheapGap, spare); n++ {
			spare -= max(0, streams[n].Offset-end)
			end = max(end, streams[n].Offset+streams[n].Length)
		}
		buffer := m.Buffer()
		*buffer = rows.Sized(*buffer, int(end-start))
		in.Fill(*buffer, start)
		for _, s := range streams[:n] {
			s.data, s.Length = (*buffer)[s.Offset-start:][:s.Length], 0
		}
		streams = streams[n:]
	}
}

// Window returns a stream that reads that many bytes at a time.
func (m *Memory) Window(in Bytes, offset, length, window int64) *Stream {
	in.Check(offset, length)
	return &Stream{Offset: offset, Length: length, in: in, buffer: m.Buffer(), window: window}
}

// Over returns a stream of bytes that are in memory.
func Over(data []byte) *Stream { return &Stream{data: data} }

// Left returns how many bytes are still to come.
func (s *Stream) Left() int64 { return int64(len(s.data)) + s.Length }

// Peek returns the next bytes: at least n unless fewer are left. They last until the next call.
func (s *Stream) Peek(n int) []byte {
	if len(s.data) < n && s.Length > 0 {
		kept := len(s.data)
		more := min(s.Length, max(s.window, int64(Limited(int64(n))))-int64(kept))
		*s.buffer = rows.Sized(append((*s.buffer)[:0], s.data...), kept+int(more))
		s.in.Fill((*s.buffer)[kept:], s.Offset)
		s.data, s.Offset, s.Length = *s.buffer, s.Offset+more, s.Length-more
	}
	return s.data
}

// Take consumes exactly n bytes, which last until the next call.
func (s *Stream) Take(n int) []byte {
	if n < 0 || int64(n) > s.Left() {
		Damaged("its data ends too early")
	}
	data := s.Peek(n)
	s.data = data[n:]
	return data[:n]
}

// Read implements io.Reader.
func (s *Stream) Read(dst []byte) (int, error) {
	if s.Left() == 0 {
		return 0, io.EOF
	}
	return copy(dst, s.Take(min(len(dst), len(s.Peek(1))))), nil
}
