package localfs

import "golang.org/x/sys/unix"

func renameExclusive(from, to string) error { return unix.RenamexNp(from, to, unix.RENAME_EXCL) }

func mountOf(path string) (mountID, error) {
	var inode unix.Stat_t
	err := unix.Stat(path, &inode)
	return mountID{device: uint64(inode.Dev)}, err
}

func syncAll() error { return unix.Sync() }

// copyACL does nothing: only the C library reaches the ACLs of macOS, which leave the mode alone.
func copyACL(_, _ string) error { return nil }
