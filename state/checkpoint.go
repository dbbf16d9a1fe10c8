package state

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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
	c.Version = FormatVersion
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	if err := encoder.Encode(c); err != nil {
		return err
	}
	for _, entry := range c.Entries {
		if err := encoder.Encode(entry); err != nil {
			return err
		}
	}
	return s.publish(ctx, path, compressor().EncodeAll(data.Bytes(), nil))
}

// Checkpoint reads the checkpoint of a run.
func (s *Store) Checkpoint(ctx context.Context, run Run) (*Checkpoint, error) {
	path := s.checkpointPath(run)
	data, err := providers.ReadFile(ctx, s.storage, path)
	if err != nil {
		return nil, fmt.Errorf("reading checkpoint %d: %w", run.Number, err)
	}
	if data, err = decompressor().DecodeAll(data, nil); err != nil {
		return nil, damaged(path, err)
	}
	var c Checkpoint
	decoder := json.NewDecoder(bytes.NewReader(data))
	err = decoder.Decode(&c)
	if err := checkVersion(path, c.Version, err); err != nil {
		return nil, err
	}
	for {
		var entry plan.Entry
		if err := decoder.Decode(&entry); errors.Is(err, io.EOF) {
			return &c, nil
		} else if err != nil {
			return nil, damaged(path, err)
		}
		c.Entries = append(c.Entries, entry)
	}
}

// RemoveCheckpoint deletes the checkpoint of a run.
func (s *Store) RemoveCheckpoint(ctx context.Context, run Run) error {
	return s.storage.RemoveAll(ctx, s.checkpointPath(run))
}
