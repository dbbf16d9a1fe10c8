package embedded

import (
	"testing"

	"skep/providers/localfs"
	"skep/providers/metastoretest"
)

func TestContract(t *testing.T) {
	metastoretest.Run(t, metastoretest.Subject{Metastore: open(t, t.TempDir()), Storage: localfs.New(), Scratch: "file:" + t.TempDir()})
}
