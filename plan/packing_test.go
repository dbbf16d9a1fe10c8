package plan

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"skep/internal/catalog"
)

func TestPackedPartitionsComeBackWhole(t *testing.T) {
	partition := func(value, column, serde string) *catalog.Partition {
		return &catalog.Partition{Values: []string{value}, Properties: map[string]string{"numRows": value}, Storage: catalog.Storage{
			Location: "file:/" + value, Columns: []catalog.Column{{Name: column, Type: "int"}}, SerdeProperties: map[string]string{"k": serde},
		}}
	}
	list := Partitions{{Values: []string{"bare"}}, partition("1", "usual", "x"), partition("2", "usual", "x"), partition("3", "usual", "y"),
		partition("4", "odd", "y"), {Values: []string{"bare"}}}
	want := Action{Remains: &Remains{Partitions: list}}
	for i, p := range list {
		want.Partitions = append(want.Partitions, PartitionChange{Name: p.Values[0], Before: p, KeepFiles: true}, PartitionChange{After: list[len(list)-1-i]})
	}
	data, err := json.Marshal(want)
	if err != nil {
		t.Fatal(err)
	}
	var got Action
	if err := json.Unmarshal(data, &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if count := strings.Count(string(data), "usual"); count != 6 {
		t.Errorf("the usual columns are written %d times, want twice in each of three lists", count)
	}
}
