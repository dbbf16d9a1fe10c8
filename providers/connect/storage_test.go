package connect

import (
	"testing"

	"skep/providers/storagetest"
)

func TestStorageContract(t *testing.T) {
	storagetest.Run(t, StorageOf(Settings{}), "file:"+t.TempDir()+"/root")
}
