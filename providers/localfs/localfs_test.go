package localfs_test

import (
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
