package render

import (
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strconv"

	"skep/plan"
)

// Records writes what the state holds of objects.
func Records(w io.Writer, records []*plan.Record, s Style) error {
	return s.write(w, slices.Values(each(records, s.recordLines)))
}

func (s Style) recordLines(r *plan.Record) []line {
	st := creation(r)
	changes := st.changes()
	for _, extra := range [][2]string{{"cluster", r.Key.Cluster}, {"origin", r.Origin}, {"version", r.Version}} {
		if extra[1] != "" {
			changes = slices.Insert(changes, 0, plan.Change{Field: extra[0], After: &extra[1]})
		}
	}
	body := append(s.changeLines(changes), fold(s, slices.Sorted(maps.Keys(r.Partitions)), "partition", func(name string) line {
		return line{depth: 2, text: "partition " + strconv.Quote(name)}
	})...)
	if r.PreventDestroy {
		body = append(body, line{depth: 2, text: "lifecycle { prevent_destroy = true }"})
	}
	lines := []line{prose(bold, "# %s", r.Address), {text: blockHead(st.Block(), r.Key) + " {"}}
	for _, l := range body {
		lines = append(lines, line{depth: l.depth - 1, text: l.text})
	}
	return append(lines, line{text: "}"})
}

// Output is an output of the configuration.
type Output struct {
	Description string          `json:"description,omitempty"`
	Sensitive   bool            `json:"sensitive"`
	Value       json.RawMessage `json:"value,omitempty"`
}

// OutputsJSON writes outputs, by name, for machines.
func OutputsJSON(w io.Writer, outputs map[string]Output) error {
	return writeJSON(w, struct {
		header
		Outputs map[string]Output `json:"outputs"`
	}{document("outputs"), outputs})
}

// RecordsJSON writes what the state holds of objects for machines.
func RecordsJSON(w io.Writer, records []*plan.Record) error {
	type recordJSON struct {
		objectJSON
		Origin         string       `json:"origin,omitempty"`
		PreventDestroy bool         `json:"prevent_destroy,omitempty"`
		Definition     []changeJSON `json:"definition"`
		Partitions     []string     `json:"partitions,omitempty"`
	}
	return writeJSON(w, struct {
		header
		Objects []recordJSON `json:"objects"`
	}{document("state"), each(records, func(r *plan.Record) recordJSON {
		st := creation(r)
		return recordJSON{objectOf(st.Action), r.Origin, r.PreventDestroy, each(st.changes(), changeOf), slices.Sorted(maps.Keys(r.Partitions))}
	})})
}

// creation spells a record out as the action that would make it from nothing.
func creation(r *plan.Record) step {
	return step{Action: &plan.Action{Op: plan.Create, Address: r.Address, Key: r.Key, After: r.Spec}}
}
