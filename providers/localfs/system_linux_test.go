package localfs

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"skep/providers"
)

func TestADerivedFileHasTheACLOfItsSource(t *testing.T) {
	// The owner and user 4242 may read; the group may not, although the mode is 0640.
	type entry struct {
		Tag, Permissions uint16
		ID               int32
	}
	acl, _ := binary.Append([]byte{2, 0, 0, 0}, binary.LittleEndian, []entry{{1, 6, -1}, {2, 4, 4242}, {4, 0, -1}, {16, 4, -1}, {32, 0, -1}})
	dir := t.TempDir()
	err := errors.Join(os.WriteFile(dir+"/guarded", nil, 0o640), os.WriteFile(dir+"/plain", nil, 0o640), os.Mkdir(dir+"/inheriting", 0o755),
		unix.Setxattr(dir+"/guarded", aclAttribute, acl, 0), unix.Setxattr(dir+"/inheriting", "system.posix_acl_default", acl, 0))
	if errors.Is(err, unix.ENOTSUP) {
		t.Skip("this file system has no ACLs")
	} else if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		from, to string
		want     []byte
	}{{"/guarded", "/copy", acl}, {"/plain", "/inheriting/copy", nil}} {
		if err := providers.DeriveFile(t.Context(), New(), "file:"+dir+test.from, "file:"+dir+test.to, func(io.Writer, io.ReaderAt) error { return nil }); err != nil {
			t.Fatal(err)
		}
		got := make([]byte, largestAttribute)
		size, _ := unix.Getxattr(dir+test.to, aclAttribute, got)
		if got = got[:max(size, 0)]; !slices.Equal(got, test.want) {
			t.Errorf("the copy of %s has the ACL %x, want %x", test.from, got, test.want)
		}
	}
}
