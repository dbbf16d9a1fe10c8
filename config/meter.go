package config

import (
	"bytes"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// mayRepeat reports whether source may hold a loop or a template. Most blocks need no meter.
func mayRepeat(src []byte) bool {
	return bytes.Count(src, []byte("for")) > bytes.Count(src, []byte("format")) || bytes.Contains(src, []byte("${"))
}

// meter makes the loops below node count their turns, and the templates their text.
func (l *loader) meter(node hclsyntax.Node) {
	wrap := func(expr *hclsyntax.Expression, count func(cty.Value, hcl.Range) hcl.Diagnostics) {
		*expr = &metered{&hclsyntax.ParenthesesExpr{Expression: *expr, SrcRange: (*expr).Range()}, l, count}
	}
	_ = hclsyntax.VisitAll(node, func(n hclsyntax.Node) hcl.Diagnostics {
		switch n := n.(type) {
		case *hclsyntax.ForExpr:
			wrap(&n.CollExpr, l.countTurns)
		case *hclsyntax.TemplateJoinExpr:
			if loop, ok := n.Tuple.(*hclsyntax.ForExpr); ok {
				wrap(&loop.ValExpr, l.countText)
			}
		case *hclsyntax.TemplateExpr:
			for i := 0; i < len(n.Parts) && len(n.Parts) > 1; i++ {
				wrap(&n.Parts[i], l.countText)
			}
		}
		return nil
	})
}

// metered is an expression whose value counts against a limit.
type metered struct {
	*hclsyntax.ParenthesesExpr
	loader *loader
	count  func(cty.Value, hcl.Range) hcl.Diagnostics
}

func (m *metered) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if m.loader.repeats.Load() > maxRepeats || m.loader.templateText.Load() > maxTemplateText {
		return cty.DynamicVal, nil // reported by the one that went over
	}
	value, diagnostics := m.Expression.Value(ctx)
	// Reported directly, or try() would swallow it.
	if plain, _ := value.Unmark(); plain.IsKnown() && !plain.IsNull() && !m.loader.report(m.count(plain, m.Range())) {
		return cty.DynamicVal, diagnostics
	}
	return value, diagnostics
}

func (l *loader) countTurns(collection cty.Value, at hcl.Range) hcl.Diagnostics {
	if !collection.CanIterateElements() {
		return nil
	}
	return l.repeat(collection.LengthInt(), at)
}

func (l *loader) countText(part cty.Value, at hcl.Range) hcl.Diagnostics {
	switch {
	case part.Type() == cty.Number && tooLarge(part):
		return valueTooLarge(at)
	case part.Type() == cty.String && l.templateText.Add(int64(len(part.AsString()))) > maxTemplateText:
		return failure(at, "Too much text", "Templates may make %d MiB of text in all. Split the configuration into several folders.", maxTemplateText>>20)
	}
	return nil
}
