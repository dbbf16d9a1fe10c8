package text

import (
	"bytes"
	"errors"
	"io"

	"skep/internal/format/codec"
	"skep/internal/format/input"
	"skep/internal/rows"
)

const readBytes = 2 << 20

// lines cuts a file at LF, CR and CRLF.
type lines struct {
	from   io.Reader
	buffer *[]byte
	size   int // of a read
	footer int
	// rest starts at position. Lines that start before end are wanted.
	rest          []byte
	position, end int64
	atEnd         bool

	batch [][]byte
	ends  []int
}

func (l *lines) start(in input.Bytes, decompress codec.Stream, memory *input.Memory) {
	left := in.Size - l.position
	l.from, l.size = &exact{in, l.position}, int(min(left+1, readBytes))
	if decompress != nil {
		var err error
		if l.from, err = decompress(memory.Window(in, 0, in.Size, readBytes)); err != nil {
			input.Fail("decompressing: %w", err)
		}
		l.size = readBytes
	}
	if l.fill(); l.position == 0 {
		l.consume(len(l.rest) - len(bytes.TrimPrefix(l.rest, []byte("\ufeff"))))
	}
}

func (l *lines) consume(n int) { l.rest, l.position = l.rest[n:], l.position+int64(n) }

// next returns up to most lines, which last until the next call; none at the end.
func (l *lines) next(most int) [][]byte {
	for {
		at := l.cut(most + l.footer)
		if n := len(l.batch) - l.footer; n > 0 {
			l.consume(l.ends[n-1])
			return l.batch[:n]
		}
		if l.atEnd || l.position+int64(at) >= l.end {
			return nil
		}
		l.fill()
	}
}

// cut finds up to most whole lines in rest, and returns where they end.
func (l *lines) cut(most int) (at int) {
	l.batch, l.ends = l.batch[:0], l.ends[:0]
	for feed := -1; len(l.batch) < most && at < len(l.rest) && l.position+int64(at) < l.end; {
		if feed < at {
			feed = at + indexOrLength(l.rest[at:], '\n')
		}
		end := at + indexOrLength(l.rest[at:feed], '\r')
		if feed == len(l.rest) && end+1 >= feed && !l.atEnd {
			break
		}
		l.batch = append(l.batch, l.rest[at:end:end])
		if end+1 == feed {
			end++
		}
		at = min(end+1, len(l.rest))
		l.ends = append(l.ends, at)
	}
	return at
}

func indexOrLength(data []byte, c byte) int {
	if i := bytes.IndexByte(data, c); i >= 0 {
		return i
	}
	return len(data)
}

func (l *lines) fill() {
	n := len(l.rest)
	if n >= input.MaxBytes/2 {
		input.Fail("a line is longer than the limit of %d MiB: the file may not be text", input.MaxBytes/2>>20)
	}
	*l.buffer = rows.Sized(append((*l.buffer)[:0], l.rest...), max(l.size, 2*n))
	for n < len(*l.buffer) && !l.atEnd {
		read, err := l.from.Read((*l.buffer)[n:])
		if n, l.atEnd = n+read, errors.Is(err, io.EOF); err != nil && !l.atEnd {
			input.Fail("decompressing: %w", err)
		}
	}
	l.rest = (*l.buffer)[:n]
}

// exact reads up to the listed size, and fails if the file ends before.
type exact struct {
	in     input.Bytes
	offset int64
}

func (e *exact) Read(dst []byte) (int, error) {
	dst = dst[:min(int64(len(dst)), e.in.Size-e.offset)]
	e.in.Fill(dst, e.offset)
	if e.offset += int64(len(dst)); e.offset == e.in.Size {
		return len(dst), io.EOF
	}
	return len(dst), nil
}
