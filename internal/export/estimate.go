package export

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"

	"skep/internal/format"
	"skep/internal/rows"
	"skep/providers"
)

const (
	// sampleFiles is how many footers the plan of a full load reads.
	sampleFiles = 64
	// sampleBytes is how much it reads of files that state no count.
	sampleBytes = 4 << 20
)

// estimate is how much a load will read.
type estimate struct {
	known, exact bool
	rows, files  int64
	// atMost: a filter may leave some out.
	atMost bool
}

func (e estimate) String() string {
	text := count(e.rows, "row")
	if !e.exact {
		text = "about " + text
	}
	if e.atMost {
		text = "up to " + text
	}
	if e.files > 0 {
		text += " in " + count(e.files, "file")
	}
	return text
}

func (d *decision) estimate(ctx context.Context) (estimate, error) {
	s := d.source
	result := estimate{atMost: d.watermark() != nil || d.Block.Where != ""}
	if s.pending {
		return result, nil
	}
	if !s.isListed() || format.WhyNotPlain(s.table, s.files.parts) != "" {
		counted, _ := strconv.ParseInt(s.table.Properties["numRows"], 10, 64) // none is 0
		result.rows, result.known = counted, counted > 0
		return result, nil
	}
	// Only the footers tell which files an increment needs.
	parts, bytes := s.files.parts, s.files.bytes
	if d.watermark() == nil {
		parts, bytes = sample(s.files)
	}
	var read atomic.Int64
	metered := *s
	metered.cluster = new(*s.cluster)
	metered.cluster.Storage = meteredStorage{s.cluster.Storage, &read}
	scan, err := d.scan(&metered, parts, sourceNames(d.table)[:1], nil)
	if err != nil {
		return result, err
	}
	splits, err := scan.Splits(ctx)
	if err != nil {
		return result, err
	}
	result.rows, _ = statedRows(splits)
	result.files = int64(len(slices.CompactFunc(slices.Clone(splits), func(a, b format.Split) bool { return a.File == b.File })))
	read.Store(0)
	counted, whole, err := countRows(ctx, scan, slices.DeleteFunc(splits, func(s format.Split) bool { return s.Rows != format.UnknownRows }), &read)
	result.rows, result.known, result.exact = result.rows+counted, true, whole && bytes == s.files.bytes
	if bytes < s.files.bytes {
		result.rows, result.files = scale(result.rows, s.files.bytes, bytes), int64(len(s.files.stamps))
	}
	return result, err
}

func scale(n, whole, part int64) int64 {
	return int64(float64(n) * float64(whole) / float64(max(part, 1)))
}

// sample picks files evenly, and returns their size.
func sample(l *listing) (parts []format.Part, bytes int64) {
	step, seen := len(l.stamps)/sampleFiles+1, 0
	for _, part := range l.parts {
		var files []format.File
		for _, file := range part.Files {
			if file.Size == 0 {
				continue
			}
			if seen%step == 0 {
				files, bytes = append(files, file), bytes+file.Size
			}
			seen++
		}
		if part.Files = files; files != nil {
			parts = append(parts, part)
		}
	}
	return parts, bytes
}

// countRows reads the first of the splits' bytes, and tells how many rows all would have. whole: it has read all.
func countRows(ctx context.Context, scan *format.Scan, splits []format.Split, read *atomic.Int64) (counted int64, whole bool, err error) {
	var bytes int64
	for _, split := range splits {
		bytes += split.Bytes
	}
	enough, reader := errors.New("enough"), scan.NewReader()
	for i, split := range splits {
		// Reads run ahead of the rows, so the count is taken just as the next one has been made.
		before := read.Load()
		err := reader.Read(ctx, split, func(b *rows.Batch) error {
			now := read.Load()
			if now > before && before >= sampleBytes {
				return enough
			}
			counted, before = counted+int64(b.Len), now
			return nil
		})
		if errors.Is(err, enough) || err == nil && i == sampleFiles && i < len(splits)-1 {
			return scale(counted, bytes, before), false, nil
		} else if err != nil {
			return 0, false, err
		}
	}
	return counted, true, nil
}

// meteredStorage counts the bytes that are read from it.
type meteredStorage struct {
	providers.Storage
	read *atomic.Int64
}

func (s meteredStorage) Open(ctx context.Context, location string) (providers.Reader, error) {
	file, err := s.Storage.Open(ctx, location)
	return meteredFile{file, s.read}, err
}

type meteredFile struct {
	providers.Reader
	read *atomic.Int64
}

func (f meteredFile) ReadAt(dst []byte, offset int64) (int, error) {
	n, err := f.Reader.ReadAt(dst, offset)
	f.read.Add(int64(n))
	return n, err
}

func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(grouped(n), " ", noun)
}

func grouped(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}
