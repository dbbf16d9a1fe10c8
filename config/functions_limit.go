package config

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	"go.yaml.in/yaml/v3"
)

// growth says of the functions whose result can dwarf their arguments in memory
// how much text they may add to that of the arguments.
var growth = map[string]func(args []cty.Value) float64{
	"tonumber": nil, "concat": nil, "flatten": nil, "jsonencode": nil,
	"format":     func(args []cty.Value) float64 { return padding(args[0]) },
	"formatlist": func(args []cty.Value) float64 { return (size(args[0]) + padding(args[0])) * longestList(args[1:]) },
	"join":       func(args []cty.Value) float64 { return size(args[0]) * longestList(args[1:]) },
	"split": func(args []cty.Value) float64 {
		return float64(strings.Count(args[1].AsString(), args[0].AsString())) * maxValueText / maxElements
	},
	"indent": func(args []cty.Value) float64 {
		spaces, _ := args[0].AsBigFloat().Float64()
		return spaces * float64(strings.Count(args[1].AsString(), "\n")+1)
	},
	"replace": func(args []cty.Value) float64 {
		if isPattern(args[1].AsString()) {
			return size(args[2]) * matches(args[1].AsString(), args[0].AsString())
		}
		return size(args[2]) * float64(strings.Count(args[0].AsString(), args[1].AsString()))
	},
}

// limitGrowth makes those functions refuse what would be too large, before they build it.
func limitGrowth(functions map[string]function.Function) {
	for name, added := range growth {
		f := functions[name]
		functions[name] = function.New(&function.Spec{
			Params: f.Params(), VarParam: f.VarParam(), Type: function.StaticReturnType(cty.DynamicPseudoType),
			Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
				all := cty.TupleVal(args)
				if tooLarge(all) {
					return cty.NilVal, errTooLarge
				}
				if plain, _ := all.UnmarkDeep(); added != nil && plain.IsWhollyKnown() && added(plain.AsValueSlice()) > maxValueText {
					return cty.NilVal, errTooLarge
				}
				result, err := f.Call(args)
				if err == nil && result.Type() == cty.Number && tooLarge(result) {
					return cty.NilVal, errTooLarge
				}
				return result, err
			},
		})
	}
}

func size(text cty.Value) float64 { return float64(len(text.AsString())) }

func longestList(values []cty.Value) float64 {
	longest := 1
	for _, v := range values {
		if !v.IsNull() && v.CanIterateElements() {
			longest = max(longest, v.LengthInt())
		}
	}
	return float64(longest)
}

var formatVerb = regexp.MustCompile(`%%|%[-+# 0]*(\d*)\.?(\d*)`)

// padding adds up the widths and precisions in a format.
func padding(format cty.Value) (total float64) {
	for _, verb := range formatVerb.FindAllStringSubmatch(format.AsString(), -1) {
		for _, digits := range verb[1:] {
			width, _ := strconv.ParseFloat(digits, 64) // 0 without any
			total += width
		}
	}
	return total
}

// matches counts those of a pattern between slashes. A faulty one has none.
func matches(pattern, text string) (count float64) {
	if compiled, err := regexp.Compile(pattern[1 : len(pattern)-1]); err == nil {
		compiled.ReplaceAllStringFunc(text, func(string) string { count++; return "" })
	}
	return count
}

// Go's own parsers read a document first, since cty's have no limit on depth.
var (
	jsonDecodeFunc = decoderFunc(func(text string) (cty.Value, error) {
		if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
			return cty.NilVal, err
		}
		return stdlib.JSONDecode(cty.StringVal(shieldEscapes(text)))
	})
	yamlDecodeFunc = decoderFunc(func(text string) (cty.Value, error) {
		if err := yaml.Unmarshal([]byte(text), new(yaml.Node)); err != nil {
			return cty.NilVal, err
		}
		return ctyyaml.Standard.Unmarshal([]byte(text), cty.DynamicPseudoType)
	})
)

func decoderFunc(decode func(string) (cty.Value, error)) function.Function {
	return define(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
		value, err := decode(args[0].AsString())
		if err == nil && tooLarge(value) {
			return cty.NilVal, errTooLarge
		}
		return value, err
	}, cty.String)
}
