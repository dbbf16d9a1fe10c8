package render

import (
	"encoding/json"
	"io"
	"slices"
	"time"

	"skep/plan"
)

// FormatVersion is in every JSON document. It rises when a field goes or changes its meaning.
const FormatVersion = 1

// header starts every JSON document.
type header struct {
	FormatVersion int    `json:"format_version"`
	Type          string `json:"type"`
}

func document(kind string) header { return header{FormatVersion, kind} }

// writeJSON writes a document as one line.
func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// each maps a list, and gives [] for an empty one where nil would give null.
func each[T, U any](items []T, convert func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

func list[T any](items []T) []T { return append([]T{}, items...) }

// The types below repeat those of package plan, so that a change there cannot change the format.

type goalJSON struct {
	Command plan.Command `json:"command"`
	To      int          `json:"to,omitempty"`
	Run     int          `json:"run,omitempty"`
	Data    bool         `json:"data,omitempty"`
	Partial bool         `json:"partial,omitempty"`
}

func goalOf(g plan.Goal) goalJSON { return goalJSON{g.Command, g.To, g.Run, g.Data, g.Partial} }

type countsJSON struct {
	Import  int `json:"import"`
	Add     int `json:"add"`
	Change  int `json:"change"`
	Destroy int `json:"destroy"`
	Release int `json:"release"`
}

type objectJSON struct {
	Address string `json:"address"`
	Kind    string `json:"kind"`
	Cluster string `json:"cluster,omitempty"`
	Name    string `json:"name"`
}

func objectOf(a *plan.Action) objectJSON {
	return objectJSON{a.Address, a.Block(), a.Key.Cluster, a.Key.String()}
}

type changeJSON struct {
	Field     string  `json:"field"`
	Name      string  `json:"name,omitempty"`
	Part      string  `json:"part,omitempty"`
	Before    *string `json:"before"`
	After     *string `json:"after"`
	Sensitive bool    `json:"sensitive,omitempty"`
}

func changeOf(c plan.Change) changeJSON {
	out := changeJSON{c.Field, c.Name, c.Part, c.Before, c.After, sealed(c.Before) || sealed(c.After)}
	for _, value := range []**string{&out.Before, &out.After} {
		if out.Sensitive && *value != nil {
			*value = new(Sensitive)
		}
	}
	return out
}

type partitionJSON struct {
	Op       plan.Op      `json:"op"`
	Name     string       `json:"name"`
	Location string       `json:"location"`
	Changes  []changeJSON `json:"changes,omitempty"`
}

func partitionOf(c plan.PartitionChange) partitionJSON {
	out := partitionJSON{Op: partitionOp(c), Name: c.Name}
	if c.After != nil {
		out.Location = c.After.Storage.Location
	} else {
		out.Location = c.Before.Storage.Location
	}
	if out.Op == plan.Update {
		out.Changes = each(partitionChanges(&c), changeOf)
	}
	return out
}

type moveJSON struct {
	From string `json:"from"`
	To   string `json:"to"`
}

type hazardJSON struct {
	Name    string `json:"name"`
	Column  string `json:"column,omitempty"`
	Effect  string `json:"effect"`
	SafeWay string `json:"safe_way,omitempty"`
	Allowed bool   `json:"allowed"`
	Flag    string `json:"flag"`
}

type actionJSON struct {
	objectJSON
	Op            plan.Op         `json:"op"`
	RenamedFrom   string          `json:"renamed_from,omitempty"`
	Adopts        bool            `json:"adopts,omitempty"`
	Restores      bool            `json:"restores,omitempty"`
	ReplaceReason string          `json:"replace_reason,omitempty"`
	Changes       []changeJSON    `json:"changes,omitempty"`
	Partitions    []partitionJSON `json:"partitions,omitempty"`
	Quarantine    []string        `json:"quarantine,omitempty"`
	Moves         []moveJSON      `json:"moves,omitempty"`
	Content       []string        `json:"content,omitempty"`
	Hazards       []hazardJSON    `json:"hazards,omitempty"`
	Notes         []string        `json:"notes,omitempty"`
	BrokenViews   []string        `json:"broken_views,omitempty"`
	Needs         []int           `json:"needs,omitempty"`
}

func actionOf(a *plan.Action) actionJSON {
	out := actionJSON{
		objectJSON: objectOf(a), Op: a.Op, Adopts: a.Adopts, Restores: a.Remains != nil, ReplaceReason: a.Reason,
		Changes:    each(step{Action: a}.changes(), changeOf),
		Partitions: each(a.Partitions, partitionOf),
		Quarantine: slices.Concat(a.Quarantine, a.Displace),
		Moves:      each(movesOf(a), func(m plan.Move) moveJSON { return moveJSON(m) }),
		Hazards: each(a.Hazards, func(h plan.Hazard) hazardJSON {
			return hazardJSON{h.Name, h.Column, h.Effect, h.SafeWay, h.Allowed, finding{h, a}.flag()}
		}),
		Notes: a.Notes, BrokenViews: a.BrokenViews, Needs: a.Needs,
	}
	if isRename(a) {
		out.RenamedFrom = a.From.String()
	}
	if a.Content != nil {
		out.Content = slices.Clone(a.Content.Summary)
	}
	out.Content = append(out.Content, each(a.Switches, switchText)...)
	return out
}

type driftJSON struct {
	objectJSON
	Deleted bool         `json:"deleted,omitempty"`
	Changes []changeJSON `json:"changes,omitempty"`
}

type noticeJSON struct {
	Address string `json:"address"`
	Text    string `json:"text"`
}

// PlanJSON writes a plan for machines.
func PlanJSON(w io.Writer, p *plan.Plan) error {
	return writeJSON(w, struct {
		header
		ID          string       `json:"id"`
		Time        time.Time    `json:"time"`
		Goal        goalJSON     `json:"goal"`
		Summary     string       `json:"summary"`
		Counts      countsJSON   `json:"counts"`
		Empty       bool         `json:"empty"`
		Blocked     bool         `json:"blocked"`
		Drift       []driftJSON  `json:"drift"`
		Interrupted []actionJSON `json:"interrupted"`
		Actions     []actionJSON `json:"actions"`
		Notices     []noticeJSON `json:"notices"`
		Warnings    []string     `json:"warnings"`
	}{
		document("plan"), p.ID, p.Time.UTC(), goalOf(p.Goal), summary(p), countsJSON(p.Counts()), p.Empty(), p.Blocked(),
		each(p.Drift, func(d plan.Drift) driftJSON {
			return driftJSON{objectJSON{d.Address, driftBlock(d), d.Key.Cluster, d.Key.String()}, d.Deleted, each(d.Changes, changeOf)}
		}),
		each(p.Interrupted, actionOf), each(p.Actions, actionOf),
		each(p.Notices, func(n plan.Notice) noticeJSON { return noticeJSON(n) }), list(p.Warnings),
	})
}
