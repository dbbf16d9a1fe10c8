package localfs

import (
	"errors"

	"golang.org/x/sys/unix"
)

func renameExclusive(from, to string) error {
	return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
}

// mountOf tells bind mounts of one device apart, as rename does. Kernels
// before 5.8 leave the mount's id at zero.
func mountOf(path string) (mountID, error) {
	var inode unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_MNT_ID, &inode)
	return mountID{unix.Mkdev(inode.Dev_major, inode.Dev_minor), inode.Mnt_id}, err
}

func syncAll() error {
	unix.Sync()
	return nil
}

const (
	aclAttribute     = "system.posix_acl_access"
	largestAttribute = 64 << 10
)

func copyACL(from, to string) error {
	isNone := func(err error) bool { return errors.Is(err, unix.ENODATA) || errors.Is(err, unix.ENOTSUP) }
	acl := make([]byte, largestAttribute)
	size, err := unix.Getxattr(from, aclAttribute, acl)
	if err == nil {
		return unix.Setxattr(to, aclAttribute, acl[:size], 0)
	}
	if isNone(err) {
		err = unix.Removexattr(to, aclAttribute)
	}
	if isNone(err) {
		return nil
	}
	return err
}
