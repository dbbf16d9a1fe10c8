package plan

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// disk maps the locations of files to their contents. Folders exist where they hold files.
type disk map[string]string

func (d disk) holds(location string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(d)), func(file string) bool { return strings.HasPrefix(file+"/", location+"/") })
}

// move is Storage.Move: it never overwrites.
func (d disk) move(m Move) bool {
	if !d.holds(m.From) || d.holds(m.To) || strings.HasPrefix(m.To+"/", m.From+"/") ||
		slices.ContainsFunc(slices.Collect(maps.Keys(d)), func(file string) bool { return strings.HasPrefix(m.To, file+"/") }) {
		return false
	}
	for file, content := range maps.Clone(d) {
		if strings.HasPrefix(file+"/", m.From+"/") {
			delete(d, file)
			d[m.To+file[len(m.From):]] = content
		}
	}
	return true
}

func TestNetMovesEndWhereTheMovesDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	location := func() string {
		return "file:/" + strings.Join([]string{"abc"[random.IntN(3):][:1], "xy"[random.IntN(2):][:1]}[:1+random.IntN(2)], "/")
	}
	saved := 0
	for range 5000 {
		start := disk{"file:/a/x": "1", "file:/a/y": "2", "file:/b/x": "3"}
		want := maps.Clone(start)
		var moves []Move
		for range 20 {
			if move := (Move{location(), location()}); want.move(move) {
				moves = append(moves, move)
			}
		}
		net, got := NetMoves(moves), maps.Clone(start)
		for _, move := range net {
			if !got.move(move) {
				t.Fatalf("%v is netted to %v, in which %v fails", moves, net, move)
			}
		}
		if !maps.Equal(got, want) {
			t.Fatalf("%v is netted to %v, which gives %v, want %v", moves, net, got, want)
		}
		saved += len(moves) - len(net)
	}
	if saved == 0 {
		t.Error("no move was netted")
	}
}

func TestNetMovesDropRoundTrips(t *testing.T) {
	got := NetMoves([]Move{{"file:/a", "file:/b"}, {"file:/x", "file:/y"}, {"file:/b", "file:/a"}, {"file:/y", "file:/z"}})
	if want := []Move{{"file:/x", "file:/z"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
