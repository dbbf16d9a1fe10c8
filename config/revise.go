package config

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
)

// Revision brings what has changed on a cluster into one block.
type Revision struct {
	Source string // the block's, as file:line:column
	// Applied is what was last applied, Declared what the block says now, and
	// Live what the cluster has. Only what differs between Applied and Live is written.
	Applied, Declared, Live Draft
	Delete                  bool
}

// File returns the name of the file that holds the block.
func (r Revision) File() string {
	file, _ := r.place()
	return file
}

func (r Revision) place() (file string, line int) {
	parts := strings.Split(r.Source, ":")
	line, _ = strconv.Atoi(parts[len(parts)-2])
	return strings.Join(parts[:len(parts)-2], ":"), line
}

// Needed reports whether the block lacks some change.
func (r Revision) Needed() bool {
	live := r.Live.unformatted()
	return r.Delete || live != r.Applied.unformatted() && live != r.Declared.unformatted()
}

// Outcome is what became of a revision.
type Outcome struct {
	Changed bool
	// Skipped names each change that was not written, with the reason.
	Skipped []string
}

// Revise edits the blocks of one file, and leaves all else in it as it is.
func Revise(src []byte, revisions []Revision) ([]byte, []Outcome, error) {
	clean := cleanText(src)
	statements, _ := split("", clean, 0) // the file has been loaded
	outcomes := make([]Outcome, len(revisions))
	var edits []edit
	for i, r := range revisions {
		_, line := r.place()
		at, found := slices.BinarySearchFunc(statements, line, func(s statement, line int) int { return s.line - line })
		if !found {
			at-- // a comment leads up to the block
		}
		if at < 0 {
			return nil, nil, fmt.Errorf("the block at %s has moved: run this again", r.Source)
		}
		s := statements[at]
		m, block := newMerger(s.src)
		if block == nil {
			return nil, nil, fmt.Errorf("the block at %s has changed: run this again", r.Source)
		}
		text, end := "", s.offset+len(s.src)
		if !r.Delete {
			text = m.apply(0, len(s.src), m.block(block, "", r.Applied, r.Declared, r.Live))
		} else if bytes.HasPrefix(clean[end:], []byte("\n")) {
			end++
		}
		outcomes[i] = Outcome{Changed: text != string(s.src), Skipped: m.skipped}
		if outcomes[i].Changed {
			edits = append(edits, edit{s.offset, end, string(hclwrite.Format([]byte(text)))})
		}
		if len(m.variables) > 0 {
			at := leadingComments(clean, s.offset)
			edits = append(edits, edit{at, at, string(hclwrite.Format([]byte(variableBlocks(m.variables))))})
		}
	}
	if len(edits) == 0 {
		return src, outcomes, nil
	}
	return savedLike(src, (&merger{src: clean}).apply(0, len(clean), edits)), outcomes, nil
}

// AppendBlocks adds blocks to the end of a file.
func AppendBlocks(src []byte, blocks string) []byte {
	if text := strings.TrimRight(string(cleanText(src)), "\n"); text != "" {
		blocks = text + "\n\n" + blocks
	}
	return savedLike(src, blocks)
}
