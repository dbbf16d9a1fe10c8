package embedded

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// The log is rewritten once it is twice its content and this much more.
const compactionSlack = 1 << 20

// transaction collects changes, which take effect together or not at all. Its
// reads do not see them.
type transaction struct{ changes []change }

func (t *transaction) put(bucket, key string, value []byte) {
	t.changes = append(t.changes, change{bucket, key, value})
}

func (t *transaction) remove(bucket, key string) { t.put(bucket, key, nil) }

type write struct {
	edit func(*transaction) error
	err  error
	done chan struct{}
}

// update runs edit on the newest content and makes its changes durable. The
// first to queue commits for all who queue behind it, so they share one sync.
func (s *store) update(ctx context.Context, edit func(*transaction) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w := &write{edit: edit, done: make(chan struct{})}
	s.queueMutex.Lock()
	s.queue = append(s.queue, w)
	first := len(s.queue) == 1
	s.queueMutex.Unlock()
	if first {
		s.commitQueue()
	}
	<-w.done
	return w.err
}

func (s *store) commitQueue() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.queueMutex.Lock()
	writes := s.queue
	s.queue = nil
	s.queueMutex.Unlock()

	var err error
	if s.file == nil {
		err = makeDurableFolder(s.dir)
	}
	if err == nil {
		err = s.locked(syscall.LOCK_EX, func() error { return s.commit(writes) })
	}
	if err != nil {
		s.forget()
	}
	for _, w := range writes {
		if err != nil {
			w.err = s.failure(err)
		}
		close(w.done)
	}
}

func (s *store) commit(writes []*write) error {
	err := s.catchUp()
	if errors.Is(err, fs.ErrNotExist) {
		s.forget()
		rand.Read(s.header.uuid[:])
		err = s.rewrite()
	} else if err == nil && s.end > 2*s.live+compactionSlack {
		err = s.rewrite()
	}
	if err != nil {
		return err
	}
	var changes []change
	for _, w := range writes {
		var t transaction
		if w.err = w.edit(&t); w.err == nil {
			s.apply(t.changes)
			changes = append(changes, t.changes...)
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return s.append(changes)
}

func (s *store) append(changes []change) error {
	record, err := encodeRecord(changes)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(s.path(), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	// What lies past the end is the rest of a write that a crash cut short.
	if err := file.Truncate(s.end); err != nil {
		return err
	}
	if _, err := file.WriteAt(record, s.end); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	s.end += int64(len(record))
	s.header.committed = s.end
	_, err = file.WriteAt(s.header.encode(), 0)
	return err
}

// rewrite replaces the log with one that holds only the present content.
func (s *store) rewrite() error {
	data := make([]byte, headerSize, int64(headerSize)+s.live)
	for name, bucket := range s.buckets {
		changes := make([]change, 0, len(bucket))
		for key, value := range bucket {
			changes = append(changes, change{name, key, value})
		}
		record, err := encodeRecord(changes)
		if err != nil {
			return err
		}
		data = append(data, record...)
	}
	copy(data, header{s.header.uuid, int64(len(data))}.encode())
	fresh := s.path() + ".new"
	if err := os.WriteFile(fresh, data, 0o666); err != nil {
		return err
	}
	if err := syncPath(fresh); err != nil {
		return err
	}
	if err := os.Rename(fresh, s.path()); err != nil {
		return err
	}
	if err := syncPath(s.dir); err != nil {
		return err
	}
	return s.catchUp()
}

func makeDurableFolder(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeDurableFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return syncPath(filepath.Dir(dir))
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
