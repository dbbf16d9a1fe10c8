package localfs

import "golang.org/x/sys/unix"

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
