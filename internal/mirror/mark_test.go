package mirror

import (
	"fmt"
	"testing"

	"skep/internal/mirror/tree"
)

func TestCommittedIn(t *testing.T) {
	for _, c := range []struct {
		when, writes string
		folders      []string
		want         string
	}{
		{"others have committed since", "20", []string{"delta_0000003_0000003_0000", "delta_0000007_0000007_0000"}, "[7]"},
		{"compacted", "20", []string{"base_0000007"}, "[7]"},
		{"a later write is open", "7", []string{"base_0000007", "delta_0000008_0000008_0000"}, "[7]"},
		{"and others have passed it", "20 without [8]", []string{"base_0000007", "delta_0000008_0000008_0000"}, "[7]"},
		{"an earlier write is open", "20 without [5 9]", []string{"delta_0000005_0000005_0000", "delta_0000007_0000007_0000"}, "[5 7]"},
		{"truncated", "20", nil, "[0]"},
	} {
		var listing tree.Listing
		for _, folder := range c.folders {
			listing = append(listing, tree.Entry{Path: folder})
		}
		if got := fmt.Sprint(committedIn(listing, numbers(c.writes))); got != c.want {
			t.Errorf("%s: got %s, want %s", c.when, got, c.want)
		}
	}
}
