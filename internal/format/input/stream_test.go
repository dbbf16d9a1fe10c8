package input

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestStreamsStayWithinTheBudget(t *testing.T) {
	content := make([]byte, 2*readBudget)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	for _, length := range []int64{1000, readBudget - 7} {
		starts := []int64{readBudget, 5}
		streams := []*Stream{{Offset: starts[0], Length: length}, {Offset: starts[1], Length: length}}
		var memory Memory
		memory.Load(Bytes{bytes.NewReader(content), int64(len(content))}, []*Stream{streams[0], streams[1]})
		for i, s := range streams {
			for want := content[starts[i]:][:length]; len(want) > 0; {
				n := min(len(want), 99_991)
				if !bytes.Equal(s.Take(n), want[:n]) {
					t.Fatalf("stream %d is wrong %d bytes before its end", i, len(want))
				}
				want = want[n:]
			}
		}
		if held := len(*memory.buffers[0]) + len(*memory.buffers[1]); held > readBudget {
			t.Errorf("%d bytes are in memory", held)
		}
	}
}
