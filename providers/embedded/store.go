package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// store is a durable map of buckets of keys, held in memory and kept in step
// with the log, which other processes may extend or replace.
type store struct {
	dir string

	mutex   sync.Mutex
	file    *os.File // stays open, so that no later log can reuse its inode
	info    fs.FileInfo
	header  header
	end     int64 // of the last whole record
	live    int64 // about how many bytes a compacted log would take
	buckets map[string]map[string][]byte

	queueMutex sync.Mutex
	queue      []*write
}

func (s *store) path() string { return filepath.Join(s.dir, logName) }

// view runs read on the newest content. The values that it gets never change.
func (s *store) view(ctx context.Context, read func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	info, err := os.Stat(s.path())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		s.forget()
		err = nil
	case err == nil && (!os.SameFile(info, s.info) || info.Size() != s.end):
		err = s.locked(syscall.LOCK_SH, s.catchUp)
	}
	if err != nil {
		return s.failure(err)
	}
	return read()
}

// failure hides the error's kind: a missing log is not a missing table.
func (s *store) failure(err error) error {
	return errors.New("embedded metastore: " + err.Error())
}

// locked locks the folder itself, which needs no file and so writes nothing.
func (s *store) locked(how int, run func() error) error {
	dir, err := os.Open(s.dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Flock(int(dir.Fd()), how)
	}
	if err != nil {
		return fmt.Errorf("cannot lock %s: %w", s.dir, err)
	}
	return run()
}

func (s *store) forget() {
	if s.file != nil {
		s.file.Close()
	}
	s.file, s.info, s.header, s.end, s.live, s.buckets = nil, nil, header{}, 0, 0, nil
}

// catchUp reads what others have written. The folder must be locked.
func (s *store) catchUp() error {
	info, err := os.Stat(s.path())
	if err != nil {
		return err
	}
	if !os.SameFile(info, s.info) || info.Size() < s.end {
		s.forget()
		if s.file, err = os.Open(s.path()); err != nil {
			return err
		}
		s.info, s.end = info, int64(headerSize)
	} else if info.Size() == s.end {
		return nil
	}
	if err := s.replay(info.Size()); err != nil {
		s.forget()
		return fmt.Errorf("%s %w", s.path(), err)
	}
	return nil
}

func (s *store) replay(size int64) error {
	head, data := make([]byte, headerSize), make([]byte, max(size-s.end, 0))
	n, err := s.file.ReadAt(head, 0)
	if err == nil {
		_, err = s.file.ReadAt(data, s.end)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("cannot be read: %w", err)
	}
	if s.header, err = decodeHeader(head[:n]); err != nil {
		return err
	}
	for {
		changes, size := decodeRecord(data)
		if size == 0 {
			break
		}
		s.apply(changes)
		data, s.end = data[size:], s.end+int64(size)
	}
	if s.end < s.header.committed {
		return damage(s.end)
	}
	return nil
}

func (s *store) apply(changes []change) {
	if s.buckets == nil {
		s.buckets = map[string]map[string][]byte{}
	}
	for _, c := range changes {
		bucket := s.buckets[c.bucket]
		if old, ok := bucket[c.key]; ok {
			s.live -= change{c.bucket, c.key, old}.size()
		}
		if len(c.value) == 0 {
			delete(bucket, c.key)
			continue
		}
		if bucket == nil {
			bucket = map[string][]byte{}
			s.buckets[c.bucket] = bucket
		}
		bucket[c.key] = c.value
		s.live += c.size()
	}
}
