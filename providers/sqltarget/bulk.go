package sqltarget

import (
	"errors"
	"io"

	"skep/internal/rows"
	"skep/providers"
)

var errStopped = errors.New("the server has stopped reading")

// Stream hands send the bytes that encode appends for each batch. An error of the source comes before send's.
func Stream(source providers.Rows, encode func([]byte, *rows.Batch) ([]byte, error), send func(io.Reader) error) error {
	reader, writer := io.Pipe()
	sent := make(chan error, 1)
	go func() {
		err := send(reader)
		reader.CloseWithError(errStopped)
		sent <- err
	}()
	var buffer []byte
	err := source(func(b *rows.Batch) (err error) {
		if buffer, err = encode(buffer[:0], b); err == nil {
			_, err = writer.Write(buffer)
		}
		return err
	})
	writer.CloseWithError(err)
	if failure := <-sent; failure != nil && (err == nil || errors.Is(err, errStopped)) {
		return failure
	}
	return err
}

// Chunks hands flush the values of about as many rows as fill size bytes, row after row, for drivers that take values.
func Chunks(source providers.Rows, slots []Slot, size int, flush func(values []any) error) error {
	const overhead = 32
	var values []any
	held := 0
	err := source(func(b *rows.Batch) error {
		for row := range b.Len {
			for i, v := range b.Columns {
				values = append(values, slots[i].Value(v, row))
				if held += overhead; v.Layout == rows.Bytes && !v.Nulls[row] {
					held += len(v.Bytes[row])
				}
			}
			if held >= size {
				if err := flush(values); err != nil {
					return err
				}
				values, held = values[:0], 0
			}
		}
		return nil
	})
	if err != nil || len(values) == 0 {
		return err
	}
	return flush(values)
}
