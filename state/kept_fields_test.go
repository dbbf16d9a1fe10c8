package state

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skep/plan"
)

// TestKeptStatesLoseNoField reads each stored value into today's types, and finds all of it in what those write.
func TestKeptStatesLoseNoField(t *testing.T) {
	paths, err := filepath.Glob("../testdata/states/*/skep.state/*/*")
	if must(t, err); len(paths) == 0 {
		t.Fatal("no state is kept")
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must(t, err)
		switch filepath.Base(filepath.Dir(path)) {
		case "state":
			survives(t, path, data, &stateFile{})
		case "runs":
			for line := range bytes.Lines(data) {
				_, body, _ := bytes.Cut(line, []byte(" "))
				survives(t, path, body, &entry{})
			}
		case "checkpoints":
			data, err = decompressor().DecodeAll(data, nil)
			must(t, err)
			head, items, _ := bytes.Cut(data, []byte("\n"))
			survives(t, path, head, &Checkpoint{})
			for line := range bytes.Lines(items) {
				if strings.HasSuffix(path, ".data") {
					survives(t, path, line, &plan.Inventory{})
				} else {
					survives(t, path, line, &plan.Entry{})
				}
			}
		default:
			t.Errorf("%s is of no known kind", path)
		}
	}
}

func survives(t *testing.T, path string, stored []byte, value any) {
	must(t, json.Unmarshal(stored, value))
	written, err := json.Marshal(value)
	must(t, err)
	today := leaves(t, written)
	for place, want := range leaves(t, stored) {
		if got := today[place]; got != want {
			t.Errorf("%s: %s is stored as %v, and read as %v", path, place, want, got)
		}
	}
}

// leaves returns the plain values of a JSON document by their places.
func leaves(t *testing.T, data []byte) map[string]any {
	found := map[string]any{}
	var walk func(place string, value any)
	walk = func(place string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, item := range value {
				walk(place+"."+key, item)
			}
		case []any:
			for i, item := range value {
				walk(fmt.Sprintf("%s[%d]", place, i), item)
			}
		default:
			found[place] = value
		}
	}
	var document any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	must(t, decoder.Decode(&document))
	walk("", document)
	return found
}
