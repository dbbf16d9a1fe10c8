package state

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"

	"skep/plan"
	"skep/providers"
)

// Checkpoint is what a run found before it changed anything.
type Checkpoint struct {
	Version int `json:"version"`
	// Planned are the objects that the run set out to change.
	Planned []plan.Key `json:"planned,omitempty"`
	// Entries follow one by one in the file.
	Entries []plan.Entry `json:"-"`
}

// A zstd frame carries its own checksum. The options here are all valid.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil)
		return decoder
	})
)

func (s *Store) checkpointPath(run Run) string {
	return s.path("checkpoints", attemptName(run.Number, run.Attempts[0].Number))
}

func (s *Store) writeCheckpoint(ctx context.Context, path string, c *Checkpoint) error {
	return writeSeries(ctx, s, path, c, c.Entries)
}

// Checkpoint reads the checkpoint of a run.
func (s *Store) Checkpoint(ctx context.Context, run Run) (c *Checkpoint, err error) {
	c = &Checkpoint{}
	if c.Entries, err = readSeries[plan.Entry](ctx, s, run, s.checkpointPath(run), c); err != nil {
		return nil, err
	}
	return c, nil
}

// RemoveCheckpoint deletes the checkpoint of a run.
func (s *Store) RemoveCheckpoint(ctx context.Context, run Run) error {
	return errors.Join(s.storage.RemoveAll(ctx, s.inventoryPath(run)), s.storage.RemoveAll(ctx, s.checkpointPath(run)))
}

// writeSeries writes a compressed file of a head and the items after it.
func writeSeries[T any](ctx context.Context, s *Store, path string, head *Checkpoint, items []T) error {
	head.Version = FormatVersion
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	if err := encoder.Encode(head); err != nil {
		return err
	}
	for _, item := range items {
		if err := encoder.Encode(item); err != nil {
			return err
		}
	}
	return s.publish(ctx, path, compressor().EncodeAll(data.Bytes(), nil))
}

func readSeries[T any](ctx context.Context, s *Store, run Run, path string, head *Checkpoint) (items []T, err error) {
	data, err := providers.ReadFile(ctx, s.storage, path)
	if err != nil {
		return nil, fmt.Errorf("reading checkpoint %d: %w", run.Number, err)
	}
	if data, err = decompressor().DecodeAll(data, nil); err != nil {
		return nil, damaged(path, err)
	}
	first, rest, _ := bytes.Cut(data, []byte("\n"))
	err = json.Unmarshal(first, head)
	if err := checkVersion(path, head.Version, err); err != nil {
		return nil, err
	}
	for line := range bytes.Lines(rest) {
		var item T
		if err := json.Unmarshal(line, &item); err != nil {
			return nil, damaged(path, err)
		}
		items = append(items, item)
	}
	return items, nil
}
