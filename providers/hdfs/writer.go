package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	library "github.com/colinmarc/hdfs/v2"
	"google.golang.org/protobuf/proto"

	"skep/providers"
)

// leaseInterval is a third of the time after which another client may take a file over.
const leaseInterval = 20 * time.Second

type writer struct {
	namenodes *namenodes
	transfer  *transfer
	file      *library.FileWriter
	// open sets file. Only its first call creates the file; later ones replace a library writer that has failed.
	open      func() error
	key       *fileKey // nil outside encryption zones
	blockSize int64

	mutex   sync.Mutex
	size    int64
	failure error

	// These belong to the calls that the library makes, one at a time, within ours.
	ctx       context.Context
	created   message
	lastBlock message
	previous  message   // the last finished block
	dead      []message // DataNodes
	renewed   time.Time
}

func (s *Storage) Create(ctx context.Context, location string, options providers.CreateOptions) (providers.Writer, error) {
	path, err := s.pathOf(location)
	if err != nil {
		return nil, err
	}
	reply, err := s.serverDefaults(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	defaults := reply.child("serverDefaults")
	w := &writer{
		namenodes: s.namenodes,
		blockSize: cmp.Or(options.BlockSize, int64(defaults.get("blockSize").Uint())),
		ctx:       ctx,
		renewed:   time.Now(),
	}
	if w.transfer, err = s.newTransfer(ctx, location, w.serve); err != nil {
		return nil, err
	}
	mode := cmp.Or(options.Mode, 0o666&^s.options.Umask).Perm()
	w.open = func() error {
		file, err := w.transfer.client.CreateFile(path, int(defaults.get("replication").Uint()), w.blockSize, mode)
		w.file = cmp.Or(file, w.file)
		return err
	}
	if err := w.open(); err != nil {
		return nil, errors.Join(w.transfer.explain(err), w.transfer.client.Close())
	}
	if w.key, err = s.fileKey(ctx, location, w.created); err != nil {
		return nil, errors.Join(err, w.Close(), s.Remove(ctx, location))
	}
	return w, nil
}

// serve makes the library's calls to the NameNode.
func (w *writer) serve(name string, request message) (message, error) {
	switch name {
	case "create":
		return w.create(request)
	case "renewLease":
		if time.Since(w.renewed) > leaseInterval {
			if _, err := w.namenodes.call(w.ctx, name, request); err == nil {
				w.renewed = time.Now()
			}
		}
		return newReply(name, nil), nil
	case "addBlock":
		return w.addBlock(request)
	case "updateBlockForPipeline":
		// The library asks for this after each block and ignores the answer.
		return newReply(name, fields{"block": w.lastBlock}), nil
	case "complete":
		return w.complete(request)
	}
	return w.namenodes.call(w.ctx, name, request)
}

func (w *writer) create(request message) (message, error) {
	if w.created.Message == nil {
		// Replicated even in an erasure-coded folder, as the library writes no stripes.
		const create, replicate = 0x01, 0x80
		reply, err := w.namenodes.call(w.ctx, "create", request.with(fields{"createFlag": uint32(create | replicate)}))
		if err != nil {
			return reply, err
		}
		w.ctx = context.WithoutCancel(w.ctx) // an open file outlives the call that made it
		w.created = reply.child("fs")
	}
	plain := message{proto.Clone(w.created.Interface()).ProtoReflect()}
	plain.Clear(plain.field("fileEncryptionInfo"))
	return newReply("create", fields{"fs": plain}), nil
}

// complete waits until the DataNodes have told the NameNode of the last block.
func (w *writer) complete(request message) (message, error) {
	for rounds, deadline := 1, time.Now().Add(patience); time.Now().Before(deadline); rounds++ {
		reply, err := w.namenodes.call(w.ctx, "complete", request)
		if err != nil || reply.get("result").Bool() {
			return reply, err
		}
		pause(w.ctx, rounds)
	}
	return message{}, fmt.Errorf("the last block has too few replicas after %s", patience)
}

// do runs a step, unless an earlier one has failed: a file with a hole must never be completed.
func (w *writer) do(step func() error) error {
	if w.failure == nil {
		w.failure = w.transfer.explain(step())
	}
	return w.failure
}

func (w *writer) Write(data []byte) (written int, err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.key != nil {
		data = slices.Clone(data)
		w.key.apply(data, w.size)
	}
	err = w.do(func() error {
		for written < len(data) {
			room := w.blockSize - w.size%w.blockSize
			write := w.file.Write
			if room == w.blockSize {
				write = w.startBlock
			}
			n, err := write(data[written:][:min(room, int64(len(data)-written), maxWrite)])
			written += n
			w.size += int64(n)
			if err == nil && int64(n) == room {
				err = w.file.Sync() // a later Sync reaches only the DataNodes of a later block
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return written, err
}

// maxWrite bounds the copy that the library makes of what it is given.
const maxWrite = 1 << 20

func (w *writer) Sync() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.do(w.file.Sync)
}

func (w *writer) Close() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if errors.Is(w.failure, fs.ErrClosed) {
		return w.failure
	}
	_ = w.do(w.file.Sync)
	err := w.do(w.file.Close)
	w.failure = fs.ErrClosed
	return errors.Join(err, w.transfer.client.Close())
}
