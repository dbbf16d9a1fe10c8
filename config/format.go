package config

import "github.com/hashicorp/hcl/v2/hclwrite"

// Format lays out a configuration or variable file in the usual way, and keeps its line ends and BOM.
func Format(name string, original []byte) ([]byte, Diagnostics) {
	var r reporter
	if err := checkText(name, original); err != nil {
		r.errorf(fileStart(name), "Cannot read the file", "%v.", err)
		return nil, r.diagnostics()
	}
	src := cleanText(original)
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
	return savedLike(original, string(append(out, hclwrite.Format(src[done:])...))), nil
}
