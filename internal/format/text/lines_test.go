package text

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"skep/internal/catalog"
	"skep/internal/format/input"
	"skep/internal/rows"
)

func TestRangesGiveEachLineOnce(t *testing.T) {
	field := catalog.Field{Name: "s", Type: catalog.Type{Kind: catalog.String}}
	rapid.Check(t, func(t *rapid.T) {
		content := rapid.StringMatching("[ab\r\n]{1,40}").Draw(t, "content")
		header := rapid.SampledFrom([]string{"0", "1", "2"}).Draw(t, "header")
		want := regexp.MustCompile("\r\n|\r|\n").Split(content, -1)
		if want[len(want)-1] == "" {
			want = want[:len(want)-1]
		}
		want = want[min(len(want), int(header[0]-'0')):]

		table, _ := NewTable("text", []catalog.Field{field}, map[string]string{"skip.header.line.count": header}, time.UTC)
		in := input.Bytes{ReaderAt: strings.NewReader(content), Size: int64(len(content))}
		file := table.open("f", in.Size, rapid.Int64Range(1, 12).Draw(t, "range"))
		var got []string
		for section := range file.Sections() {
			v := rows.NewVector(field.Type)
			for next := file.Read(in, section, []int{0}, &input.Memory{}); next([]*rows.Vector{v}) > 0; v.Reset() {
				for _, line := range v.Bytes {
					got = append(got, string(line))
				}
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
