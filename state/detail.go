package state

import (
	"slices"

	"github.com/tidwall/gjson"
)

// Detail is how much of its deeds a journal is read for. Their lists of
// partitions can be most of it, and take far longer to decode than to skip.
type Detail int

// Each leaves out more than the one before.
const (
	// withSteps is what it takes to finish a deed.
	withSteps Detail = iota
	// Whole is all that was planned and put aside.
	Whole
	// Traceable leaves out the partitions of a table that was brought back, which its drop has too.
	Traceable
	// Outline leaves out all partitions.
	Outline
)

// skipped are the paths that each Detail is the first to leave out.
var skipped = [...][]string{
	Whole:     {"intent.steps"},
	Traceable: {"intent.action.remains.partitions", "intent.action.remains.statistics"},
	Outline:   {"intent.action.partitions", "intent.remains.partitions", "intent.remains.statistics"},
}

func (d Detail) trim(body []byte) []byte {
	for _, path := range slices.Concat(skipped[:d+1]...) {
		if found := gjson.GetBytes(body, path); found.IsArray() {
			body = slices.Concat(body[:found.Index], []byte("null"), body[found.Index+len(found.Raw):])
		}
	}
	return body
}
