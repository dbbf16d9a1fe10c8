package render

import (
	"fmt"
	"io"
	"iter"
	"strings"

	"skep/plan"
)

const (
	// commentLimit is the most characters that GitHub takes in a comment. Bytes
	// are counted, of which there are never fewer.
	commentLimit = 65536
	// closingRoom is kept free for headings, closing tags and the note on what was left out.
	closingRoom = 2048
	// sectionLimit keeps any section from crowding out the actions.
	sectionLimit = commentLimit / 6
	// lineLimit is where a line is cut.
	lineLimit = 1000
)

// Markdown writes a plan as a comment for a pull request.
func Markdown(w io.Writer, p *plan.Plan, s Style) error {
	m := &comment{}
	m.WriteString("### skep plan\n\n**" + summary(p) + "**\n")
	for _, text := range closingRemarks(p) {
		m.WriteString("\n" + text + "\n")
	}
	m.list("Hazards", s.hazardItems(p))
	m.list("Views that will break", items(fold(s, brokenViews(p), "view", func(view string) line { return line{text: view} })))
	m.list("Warnings", items(fold(s, warnings(p), "warning", func(text string) line { return line{text: text} })))
	m.details(driftHeading, len(p.Drift), sectionLimit, s.driftBlocks(p.Drift))
	m.details(interruptedHeading, len(p.Interrupted), sectionLimit, s.actionBlocks(p.Interrupted, future))
	m.details("Notices", len(p.Notices), sectionLimit, one(s.noticeLines(p)))
	m.details(actionsHeading(p.Goal), len(p.Actions), commentLimit, s.actionBlocks(p.Actions, future))
	if m.shortened {
		m.WriteString("\n**This comment is shortened.** `skep plan`, or `skep show` on the saved plan, prints all of it.\n")
	}
	_, err := io.WriteString(w, m.String())
	return err
}

type comment struct {
	strings.Builder
	shortened bool
}

// add writes text if the comment then ends before end.
func (m *comment) add(text string, end int) bool {
	fits := m.Len()+len(text) <= min(end, commentLimit-closingRoom)
	if fits {
		m.WriteString(text)
	}
	m.shortened = m.shortened || !fits
	return fits
}

func (m *comment) list(heading string, items []string) {
	if len(items) == 0 {
		return
	}
	m.WriteString("\n#### " + heading + "\n\n")
	end := m.Len() + sectionLimit
	for i, item := range items {
		if !m.add("- "+item+"\n", end) {
			fmt.Fprintf(m, "- ... and %s more\n", number(len(items)-i))
			return
		}
	}
}

func (m *comment) details(heading string, count, limit int, blocks iter.Seq[[]line]) {
	if count == 0 {
		return
	}
	fmt.Fprintf(m, "\n<details><summary>%s (%s)</summary>\n\n```diff\n", heading, number(count))
	defer m.WriteString("```\n\n</details>\n")
	end, gap := m.Len()+limit, ""
	for block := range blocks {
		for _, l := range block {
			m.shortened = m.shortened || len(l.text) > lineLimit
			if !m.add(gap+diffLine(l)+"\n", end) {
				m.WriteString("# ... the rest is left out\n")
				return
			}
			gap = ""
		}
		gap = "\n"
	}
}

// diffLine puts the mark first, where it colours the line. Users' text comes
// after a mark or four spaces, where it cannot close the fence.
func diffLine(l line) string {
	mark := l.mark
	switch mark {
	case changed, replaced:
		mark = "!"
	case "", imported, released:
		mark = " "
	}
	return mark + " " + strings.Repeat(" ", 4*(l.depth-1)) + Escape(cut(l.text))
}

func cut(text string) string {
	if len(text) <= lineLimit {
		return text
	}
	return strings.ToValidUTF8(text[:lineLimit], "") + "..."
}

func (s Style) hazardItems(p *plan.Plan) (items []string) {
	for _, group := range s.hazardGroups(p) {
		for _, f := range group.shown {
			item := fmt.Sprintf("%s in %s**%s**", code(allowName(f.Hazard)), code(f.action.Address)+" ", strings.TrimSpace(verdict(f.Hazard))) +
				"\n  - Effect: " + literal(f.Effect)
			if !f.Allowed && f.SafeWay != "" {
				item += "\n  - Safe way: " + literal(f.SafeWay)
			}
			if !f.Allowed {
				item += "\n  - To accept: " + f.acceptance(p.Goal, code)
			}
			items = append(items, item)
		}
		if group.more > 0 {
			items = append(items, literal(group.rest()))
		}
	}
	return items
}

func items(lines []line) (items []string) {
	for _, l := range lines {
		items = append(items, literal(l.text))
	}
	return items
}

// The comment after @ and # keeps GitHub from making a mention or a link of what follows.
var markup = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", `\<`, ">", `\>`, "&", `\&`, "|", `\|`,
	"~", `\~`, "$", `\$`, "://", `\://`, "www.", `www\.`, "@", "@<!---->", "#", `\#<!---->`)

// literal keeps text from being read as Markdown or HTML.
func literal(text string) string { return markup.Replace(Escape(cut(text))) }

// code makes a code span with more back-ticks than text has in a row.
func code(text string) string {
	text = Escape(cut(text))
	ticks := "`"
	for strings.Contains(text, ticks) {
		ticks += "`"
	}
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}
