package config

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// The limits of a configuration, far above real use.
const (
	maxFileSize    = 256 << 20
	maxBlockSize   = 16 << 20
	maxNesting     = 200
	maxOperators   = 10_000 // in one expression
	maxModuleDepth = 20
	maxInstances   = 500_000    // blocks, once for_each and modules are expanded
	maxRepeats     = 10_000_000 // turns of all dynamic blocks and for expressions
	maxElements    = 2_000_000  // in one value
	maxValueText   = 64 << 20   // in one value
	maxDiagnostics = 1000
	maxSnippet     = 500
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

// meterLoops makes the for expressions below node count their turns.
func (l *loader) meterLoops(node hclsyntax.Node) {
	_ = hclsyntax.VisitAll(node, func(n hclsyntax.Node) hcl.Diagnostics {
		if loop, ok := n.(*hclsyntax.ForExpr); ok {
			inner := &hclsyntax.ParenthesesExpr{Expression: loop.CollExpr, SrcRange: loop.CollExpr.Range()}
			loop.CollExpr = &meteredCollection{inner, l}
		}
		return nil
	})
}

type meteredCollection struct {
	*hclsyntax.ParenthesesExpr
	loader *loader
}

func (m *meteredCollection) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if m.loader.repeats.Load() > maxRepeats {
		return cty.DynamicVal, nil // reported by the loop that went over
	}
	value, diagnostics := m.Expression.Value(ctx)
	if plain, _ := value.Unmark(); plain.IsKnown() && !plain.IsNull() && plain.CanIterateElements() {
		if over := m.loader.repeat(plain.LengthInt(), m.Range()); over != nil {
			m.loader.report(over) // directly, or try() would swallow it
			return cty.DynamicVal, diagnostics
		}
	}
	return value, diagnostics
}

// tooLarge stops a chain of values that each double the one before.
func tooLarge(value cty.Value) bool {
	elements, text := 0, 0
	var over func(cty.Value) bool
	over = func(v cty.Value) bool {
		elements++
		switch v, _ = v.Unmark(); {
		case !v.IsKnown() || v.IsNull():
		case v.Type() == cty.String:
			text += len(v.AsString())
		case v.CanIterateElements():
			for _, element := range v.Elements() {
				if over(element) {
					return true
				}
			}
		}
		return elements > maxElements || text > maxValueText
	}
	return over(value)
}
