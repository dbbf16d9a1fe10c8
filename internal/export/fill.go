package export

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"skep/internal/format"
	"skep/internal/rows"
	"skep/plan"
	"skep/providers"
)

// mostConnections bounds the default, which is one for each processor.
const mostConnections = 8

// filling brings the rows of one load.
type filling struct {
	*Exporter
	*decision
	job      plan.Job
	expected int64
}

func (f *filling) fill(ctx context.Context, sink providers.Sink) (filled providers.Filled, err error) {
	from := f.source
	if from.whyHive != "" {
		if from, err = f.copyThroughHive(ctx); err != nil {
			return filled, err
		}
	}
	if f.Block.Spark {
		return f.loadWithSpark(ctx, from, sink)
	}
	zone, err := f.zoneFor(ctx, from)
	if err != nil {
		return filled, err
	}
	scan, err := f.scan(from, from.files.parts, sourceNames(f.table), zone)
	if err != nil {
		return filled, err
	}
	start := time.Now()
	filled, err = f.load(ctx, scan, sink)
	if providers.LogCall("target", "load", f.table.Name, start, err); err != nil {
		return filled, err
	}
	return filled, from.files.checkUnchanged(ctx, from.cluster.Storage)
}

// scan reads columns of some of a source's files, leaving out what is known to lie before the watermark.
func (d *decision) scan(from *source, parts []format.Part, columns []string, zone *time.Location) (*format.Scan, error) {
	source := format.Source{
		Table: from.table, Parts: parts, Columns: columns, Zone: zone, Generation: from.cluster.Server.Generation,
		Open: func(ctx context.Context, location string) (format.Handle, error) {
			return from.cluster.Storage.Open(ctx, location)
		},
	}
	if watermark := d.watermark(); watermark != nil {
		source.From = &format.Bound{Column: d.table.Order, Value: *watermark}
	}
	return format.NewScan(source)
}

// load has each connection take one split after another.
func (f *filling) load(ctx context.Context, scan *format.Scan, sink providers.Sink) (providers.Filled, error) {
	splits, err := scan.Splits(ctx)
	if err != nil {
		return providers.Filled{}, err
	}
	total, stated := statedRows(splits)
	if !stated {
		total = f.expected
	}
	// The largest go first, so that the connections end together.
	slices.SortStableFunc(splits, func(a, b format.Split) int { return cmp.Compare(b.Bytes>>20, a.Bytes>>20) })
	var taken, read atomic.Int64
	stop := f.report(&read, total)
	defer stop()

	windows := make([]*window, min(len(splits), cmp.Or(f.Block.Connections, min(runtime.GOMAXPROCS(0), mostConnections))))
	group, ctx := errgroup.WithContext(ctx)
	for i := range windows {
		w, reader := newWindow(scan.Fields(), f.table.Order, f.watermark()), scan.NewReader()
		windows[i] = w
		source := func(emit func(*rows.Batch) error) (err error) {
			for next := taken.Add(1); next <= int64(len(splits)) && err == nil; next = taken.Add(1) {
				err = readSplit(ctx, reader, splits[next-1], func(b *rows.Batch) error {
					read.Add(int64(b.Len))
					return emit(w.pass(b))
				})
			}
			return err
		}
		group.Go(func() error { return sink.Write(ctx, source) })
	}
	if err := group.Wait(); err != nil {
		return providers.Filled{}, err
	}
	return sum(windows, f.watermark()), nil
}

// readSplit holds a split to the count that its file states.
func readSplit(ctx context.Context, reader *format.Reader, split format.Split, use func(*rows.Batch) error) error {
	var found int64
	err := reader.Read(ctx, split, func(b *rows.Batch) error {
		found += int64(b.Len)
		return use(b)
	})
	if err == nil && split.Rows != format.UnknownRows && found != split.Rows {
		return fmt.Errorf("%s states %d rows in a part that has %d: the file is damaged", split.File, split.Rows, found)
	}
	return err
}

// statedRows adds up the splits that state their rows, and reports whether all do.
func statedRows(splits []format.Split) (total int64, all bool) {
	all = true
	for _, split := range splits {
		total, all = total+max(split.Rows, 0), all && split.Rows != format.UnknownRows
	}
	return total, all
}

// report tells the job of the rows read, until it is stopped.
func (f *filling) report(read *atomic.Int64, total int64) (stop func()) {
	done := make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() {
		ticker := time.NewTicker(250 * time.Millisecond)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				f.job.Progress(plan.Progress{Done: read.Load(), Total: total, Unit: "rows"})
			case <-done:
				f.job.Progress(plan.Progress{Done: read.Load(), Total: read.Load(), Unit: "rows"})
				return
			}
		}
	})
	return func() {
		close(done)
		reporter.Wait()
	}
}
