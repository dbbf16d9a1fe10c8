package config

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// The limits of a configuration, far above real use.
const (
	maxFileSize     = 256 << 20
	maxBlockSize    = 16 << 20
	maxNesting      = 200
	maxOperators    = 10_000 // in one expression
	maxPieces       = 50_000 // line breaks, $ and % in one string
	maxModuleDepth  = 20
	maxInstances    = 500_000    // blocks, once for_each and modules are expanded
	maxRepeats      = 10_000_000 // turns of all dynamic blocks and for expressions
	maxElements     = 2_000_000  // in one value
	maxValueText    = 64 << 20   // in one value
	maxTemplateText = 256 << 20  // from all templates
	maxExponent     = 1024       // of a number, in bits
	maxDiagnostics  = 1000
	maxSnippet      = 500
)

// repeat counts turns of a loop, and fails once there have been too many.
func (l *loader) repeat(turns int, at hcl.Range) hcl.Diagnostics {
	if l.repeats.Add(int64(turns)) <= maxRepeats {
		return nil
	}
	return failure(at, "Too much repetition",
		"Dynamic blocks and for expressions may repeat %d times in all. Split the configuration into several folders.", maxRepeats)
}

func failure(at hcl.Range, summary, detail string, args ...any) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Subject: &at, Summary: summary, Detail: fmt.Sprintf(detail, args...)}}
}

var errTooLarge = fmt.Errorf("a value may hold %d elements and %d MiB of text, and nest %d levels deep; a number must be within 1e±308",
	maxElements, maxValueText>>20, maxNesting)

// tooLarge stops a chain of values that each double the one before.
func tooLarge(value cty.Value) bool {
	elements, text := 0, 0
	var over func(cty.Value, int) bool
	over = func(v cty.Value, depth int) bool {
		elements++
		switch v, _ = v.Unmark(); {
		case depth > maxNesting:
			return true
		case !v.IsKnown() || v.IsNull():
		case v.Type() == cty.String:
			text += len(v.AsString())
		case v.Type() == cty.Number:
			if exponent := v.AsBigFloat().MantExp(nil); max(exponent, -exponent) > maxExponent {
				return true
			}
		case v.CanIterateElements():
			for _, element := range v.Elements() {
				if over(element, depth+1) {
					return true
				}
			}
		}
		return elements > maxElements || text > maxValueText
	}
	return over(value, 0)
}

func valueTooLarge(at hcl.Range) hcl.Diagnostics {
	return failure(at, "Value too large", "It is past a limit: %v.", errTooLarge)
}
