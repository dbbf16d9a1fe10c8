//go:build cluster

package tree

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"skep/internal/testcluster"
	"skep/providers"
	"skep/providers/connect"
)

// Were the two to differ, every copy would be read a second time.
func TestChecksumIsThatOfHDFS(t *testing.T) {
	c := testcluster.Get(t, "hive4")
	s, folder := connect.StorageOf(connect.Settings{ConfDir: c.ConfDir}), c.Filesystem+"/tmp/"+testcluster.UniqueName("checksum")
	defer s.Close()
	defer func() { _ = s.RemoveAll(context.Background(), folder) }()
	if err := s.MkdirAll(t.Context(), folder, 0o700); err != nil {
		t.Fatal(err)
	}
	const blockSize = 2048
	for _, size := range []int{1, 512, 513, blockSize, 2*blockSize + 1, 5 * blockSize} {
		data, location, sum := make([]byte, size), fmt.Sprint(folder, "/", size), newChecksum(blockSize)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data)
		_, _ = sum.Write(data)
		if err := providers.WriteFile(t.Context(), s, location, data, providers.CreateOptions{BlockSize: blockSize}); err != nil {
			t.Fatal(err)
		}
		if want, err := s.Checksum(t.Context(), location); err != nil || !bytes.Equal(sum.finish(), want) {
			t.Errorf("%d bytes have another checksum than HDFS's %x (%v)", size, want, err)
		}
	}
}
