package connect

import (
	"testing"

	"skep/providers/storagetest"
)

func TestStorageContract(t *testing.T) {
	storagetest.Run(t, Storage(""), "file:"+t.TempDir()+"/root")
}
