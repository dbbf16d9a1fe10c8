package config

import (
	"testing"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

func TestTheShortCutConvertsAsCtyDoes(t *testing.T) {
	a, one := cty.StringVal("a"), cty.NumberIntVal(1)
	elements := []cty.Value{a, one, a.Mark(sensitiveMark), cty.NullVal(cty.String), cty.NullVal(cty.DynamicPseudoType), cty.UnknownVal(cty.String),
		cty.DynamicVal, cty.TupleVal([]cty.Value{a}), cty.ObjectVal(map[string]cty.Value{"k": one})}
	values := []cty.Value{cty.EmptyTupleVal, cty.EmptyObjectVal}
	for _, x := range elements {
		for _, y := range elements {
			tuple, object := cty.TupleVal([]cty.Value{x, y}), cty.ObjectVal(map[string]cty.Value{"x": x, "y": y})
			values = append(values, tuple, object, tuple.Mark(sensitiveMark), object.Mark(sensitiveMark))
		}
	}
	for _, element := range []cty.Type{cty.String, cty.Number, cty.DynamicPseudoType, cty.List(cty.String), cty.Object(map[string]cty.Type{"k": cty.String})} {
		for _, want := range []cty.Type{cty.List(element), cty.Set(element), cty.Map(element)} {
			for _, value := range values {
				if collected(value, want).RawEquals(value) {
					continue
				}
				got, err := convertTo(value, want)
				if theirs, theirErr := convert.Convert(value, want); (err == nil) != (theirErr == nil) || err == nil && !got.RawEquals(theirs) {
					t.Errorf("%#v as %#v: %#v, %v; cty gives %#v, %v", value, want, got, err, theirs, theirErr)
				}
			}
		}
	}
}
