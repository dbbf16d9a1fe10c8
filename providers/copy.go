package providers

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
)

// WithFile keeps a file open while use reads it.
func WithFile(ctx context.Context, s Storage, location string, use func(io.ReaderAt) error) error {
	file, err := s.Open(ctx, location)
	if err != nil {
		return err
	}
	defer file.Close()
	return use(file)
}

// DeriveFile makes a file in a staging folder from another, with that one's mode, ACL and owner.
func DeriveFile(ctx context.Context, s Storage, source, target string, write func(to io.Writer, from io.ReaderAt) error) error {
	info, err := s.Stat(ctx, source)
	if err != nil {
		return err
	}
	// A dead run may have left one.
	if err := s.RemoveAll(ctx, target); err != nil {
		return err
	}
	err = WithFile(ctx, s, source, func(from io.ReaderAt) error {
		file, err := s.Create(ctx, target, CreateOptions{Mode: info.Mode})
		if err != nil {
			return err
		}
		to := bufio.NewWriterSize(file, int(min(info.Size, 1<<20)))
		return errors.Join(cmp.Or(write(to, from), to.Flush()), file.Close())
	})
	if err == nil {
		err = s.CopyACL(ctx, source, target)
	}
	if err != nil {
		return err
	}
	// Only the superuser may give a file away. Others may give it to a group of their own.
	for _, owner := range []string{info.Owner, ""} {
		if err := s.Chown(ctx, target, owner, info.Group); !errors.Is(err, ErrPermission) {
			return err
		}
	}
	return nil
}

// CopyFirst writes the first size bytes of a file.
func CopyFirst(to io.Writer, from io.ReaderAt, size int64) error {
	_, err := io.CopyN(to, io.NewSectionReader(from, 0, size), size)
	return err
}
