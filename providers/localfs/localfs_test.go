package localfs_test

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"skep/providers/localfs"
	"skep/providers/storagetest"
)

func TestContract(t *testing.T) { storagetest.Run(t, localfs.New(), "file:"+t.TempDir()+"/root") }

func TestZoneEndsAtAMount(t *testing.T) {
	zone, err := localfs.New().Zone(t.Context(), "file:/dev/none/such")
	if err != nil || zone != "file:/dev" {
		t.Errorf("zone = %q, %v", zone, err)
	}
}

func TestRemoveAllFollowsNoLink(t *testing.T) {
	doomed, outside := t.TempDir(), t.TempDir()
	const files = 40
	err := errors.Join(os.Symlink(outside, doomed+"/link"), os.Mkdir(doomed+"/folder", 0o755))
	for i := range files {
		err = errors.Join(err, os.WriteFile(fmt.Sprint(outside, "/", i), nil, 0o644), os.WriteFile(fmt.Sprint(doomed, "/folder/", i), nil, 0o644))
	}
	if err = errors.Join(err, localfs.New().RemoveAll(t.Context(), "file:"+doomed)); err != nil {
		t.Fatal(err)
	}
	left, _ := os.ReadDir(outside)
	if _, err := os.Stat(doomed); err == nil || len(left) != files {
		t.Errorf("the folder gives %v, and %d files are left outside it", err, len(left))
	}
}
