package examples_test

import (
	"fmt"
	"html"
	"os"
	"strings"
	"testing"

	"skep/internal/skeptest"
)

// TestPictureShowsARealPlan keeps the README's picture true. SKEP_UPDATE=1 draws it anew.
func TestPictureShowsARealPlan(t *testing.T) {
	const path = "../docs/plan.svg"
	source, err := os.ReadFile("quickstart/main.hcl")
	if err != nil {
		t.Fatal(err)
	}
	folder := skeptest.New(t)
	folder.Write("main.hcl", string(source))
	folder.Apply()
	folder.Write(".sandbox/warehouse/sales.db/orders/day=2026-01-01/part-0", "rows")
	folder.Write("main.hcl", strings.NewReplacer(
		"column \"total\" { type = \"decimal(12,2)\" }\n\n",
		"column \"amount\" {\ntype = \"decimal(12,2)\"\nrenamed_from = \"total\"\n}\ncolumn \"currency\" { type = \"char(3)\" }\n",
		"One row per order", "One row per paid order").Replace(string(source)))
	picture := draw("$ skep plan\n" + folder.Must("plan"))
	if os.Getenv("SKEP_UPDATE") != "" {
		err = os.WriteFile(path, []byte(picture), 0o644)
	} else if kept, _ := os.ReadFile(path); string(kept) != picture {
		err = fmt.Errorf("%s is out of date; it should be:\n%s", path, picture)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func draw(terminal string) string {
	colours := map[string]string{"+ ": "#7ee787", "~ ": "#e3b341", "! ": "#ff7b72", "$ ": "#79c0ff"}
	var text strings.Builder
	width, y := 0, 28
	for line := range strings.Lines(terminal) {
		line = strings.TrimRight(line, "\n")
		colour, found := colours[(strings.TrimSpace(line) + "  ")[:2]]
		if !found {
			colour = "#e6edf3"
		}
		fmt.Fprintf(&text, "<text x=\"16\" y=\"%d\" fill=%q xml:space=\"preserve\">%s</text>\n", y, colour, html.EscapeString(line))
		width, y = max(width, len(line)), y+18
	}
	return fmt.Sprintf("<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" font-family=\"monospace\" font-size=\"13\">\n"+
		"<rect width=\"100%%\" height=\"100%%\" rx=\"8\" fill=\"#0d1117\"/>\n%s</svg>\n", width*8+32, y, &text)
}
