package config

import "github.com/hashicorp/hcl/v2/hclwrite"

// Format lays out a configuration or variable file in the usual way, with LF and without a BOM.
func Format(name string, src []byte) ([]byte, Diagnostics) {
	var r reporter
	src = cleanText(src)
	statements, diagnostics := split(name, src, 0)
	r.report(diagnostics)
	var out []byte
	done := 0
	for _, s := range statements {
		if _, diagnostics := parseStatement(s); !r.report(diagnostics) && r.full() {
			break
		}
		// Arguments are aligned with their neighbours, so only a block ends a stretch.
		if end := s.offset + len(s.src); parseHeader(s) != nil {
			out, done = append(out, hclwrite.Format(src[done:end])...), end
		}
	}
	if len(r.found) > 0 {
		return nil, r.diagnostics()
	}
	return append(out, hclwrite.Format(src[done:])...), nil
}
