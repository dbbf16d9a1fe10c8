package config

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// pureFunctions are those of Terraform's usual ones that need only their arguments.
// None depends on the time or on chance, or the plan would never be empty.
var pureFunctions = sync.OnceValue(func() map[string]function.Function {
	functions := map[string]function.Function{
		"abs": stdlib.AbsoluteFunc, "ceil": stdlib.CeilFunc, "floor": stdlib.FloorFunc, "log": stdlib.LogFunc,
		"max": stdlib.MaxFunc, "min": stdlib.MinFunc, "parseint": stdlib.ParseIntFunc, "pow": stdlib.PowFunc,
		"signum": stdlib.SignumFunc, "sum": sumFunc,

		"chomp": stdlib.ChompFunc, "format": stdlib.FormatFunc, "formatlist": stdlib.FormatListFunc,
		"indent": stdlib.IndentFunc, "join": stdlib.JoinFunc, "lower": stdlib.LowerFunc, "regex": stdlib.RegexFunc,
		"regexall": stdlib.RegexAllFunc, "replace": replaceFunc, "split": stdlib.SplitFunc, "strrev": stdlib.ReverseFunc,
		"substr": stdlib.SubstrFunc, "title": stdlib.TitleFunc, "trim": stdlib.TrimFunc, "trimprefix": stdlib.TrimPrefixFunc,
		"trimspace": stdlib.TrimSpaceFunc, "trimsuffix": stdlib.TrimSuffixFunc, "upper": stdlib.UpperFunc,
		"startswith": textTest(strings.HasPrefix), "endswith": textTest(strings.HasSuffix), "strcontains": textTest(strings.Contains),
		"formatdate": stdlib.FormatDateFunc, "timeadd": stdlib.TimeAddFunc,

		"alltrue": truthFunc(true), "anytrue": truthFunc(false), "chunklist": stdlib.ChunklistFunc, "coalesce": coalesceFunc,
		"coalescelist": stdlib.CoalesceListFunc, "compact": stdlib.CompactFunc, "concat": stdlib.ConcatFunc,
		"contains": stdlib.ContainsFunc, "distinct": distinctFunc, "element": stdlib.ElementFunc,
		"flatten": stdlib.FlattenFunc, "index": indexFunc, "keys": stdlib.KeysFunc, "length": lengthFunc,
		"lookup": lookupFunc, "merge": stdlib.MergeFunc, "one": oneFunc, "range": stdlib.RangeFunc,
		"reverse": stdlib.ReverseListFunc, "setintersection": stdlib.SetIntersectionFunc, "setproduct": setProductFunc,
		"setsubtract": stdlib.SetSubtractFunc, "setunion": stdlib.SetUnionFunc, "slice": stdlib.SliceFunc,
		"sort": stdlib.SortFunc, "values": stdlib.ValuesFunc, "zipmap": stdlib.ZipmapFunc,

		"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": stdlib.MakeToFunc(cty.Number), "tostring": stdlib.MakeToFunc(cty.String),
		"tolist": toCollectionFunc(cty.List(cty.DynamicPseudoType)), "toset": toCollectionFunc(cty.Set(cty.DynamicPseudoType)),
		"tomap": toCollectionFunc(cty.Map(cty.DynamicPseudoType)), "try": tryfunc.TryFunc, "can": tryfunc.CanFunc,

		"csvdecode": stdlib.CSVDecodeFunc, "jsondecode": jsonDecodeFunc, "jsonencode": stdlib.JSONEncodeFunc, "yamldecode": yamlDecodeFunc,
		"base64encode": textMapper(func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }),
		"base64decode": textFunc(cty.String, decodeBase64),
		"urlencode":    textMapper(url.QueryEscape), "basename": textMapper(path.Base), "dirname": textMapper(path.Dir),
		"md5":    textMapper(func(s string) string { return fmt.Sprintf("%x", md5.Sum([]byte(s))) }),
		"sha1":   textMapper(func(s string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(s))) }),
		"sha256": textMapper(func(s string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))) }),

		"nonsensitive": markFunc(func(v cty.Value) cty.Value {
			v, _ = v.UnmarkDeep()
			return v
		}),
	}
	limitGrowth(functions)
	for name, f := range functions {
		isCollection := func(p function.Parameter) bool { return p.Type.IsCollectionType() }
		if rest := f.VarParam(); slices.ContainsFunc(f.Params(), isCollection) || rest != nil && isCollection(*rest) {
			functions[name] = converting(f)
		}
	}
	return functions
})

func (l *loader) functions() map[string]function.Function {
	functions := maps.Clone(pureFunctions())
	functions["env"] = l.envFunc()
	functions["sensitive"] = markFunc(func(v cty.Value) cty.Value {
		l.keepSecret(v)
		return v.Mark(sensitiveMark)
	})
	l.addFileFunctions(functions)
	return functions
}

// define makes a function whose arguments are known, not null and unmarked; cty marks its result.
func define(result cty.Type, call func(args []cty.Value) (cty.Value, error), parameters ...cty.Type) function.Function {
	return function.New(specify(result, call, parameters...))
}

func specify(result cty.Type, call func(args []cty.Value) (cty.Value, error), parameters ...cty.Type) *function.Spec {
	spec := &function.Spec{
		Type: function.StaticReturnType(result),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return call(args) },
	}
	for i, t := range parameters {
		spec.Params = append(spec.Params, function.Parameter{Name: fmt.Sprintf("argument %d", i+1), Type: t})
	}
	return spec
}

func textFunc(result cty.Type, call func(string) (cty.Value, error)) function.Function {
	return define(result, func(args []cty.Value) (cty.Value, error) { return call(goString(args[0])) }, cty.String)
}

func textMapper(change func(string) string) function.Function {
	return textFunc(cty.String, func(s string) (cty.Value, error) { return ctyString(change(s)), nil })
}

func textTest(test func(string, string) bool) function.Function {
	return define(cty.Bool, func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(test(goString(args[0]), goString(args[1]))), nil
	}, cty.String, cty.String)
}

func markFunc(change func(cty.Value) cty.Value) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{anyValue("value")},
		Type:   func(args []cty.Value) (cty.Type, error) { return args[0].Type(), nil },
		Impl:   func(args []cty.Value, _ cty.Type) (cty.Value, error) { return change(args[0]), nil },
	})
}

// outsideText brings in text that need not be UTF-8.
func outsideText(text string) (cty.Value, error) {
	if !Writable(text) {
		return cty.NilVal, errors.New("the result is not UTF-8 text")
	}
	return ctyString(text), nil
}

func decodeBase64(text string) (cty.Value, error) {
	decoded, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return cty.NilVal, err
	}
	return outsideText(string(decoded))
}

func isPattern(text string) bool { return len(text) > 1 && text[0] == '/' && text[len(text)-1] == '/' }

// replaceFunc takes a regular expression between slashes.
var replaceFunc = define(cty.String, func(args []cty.Value) (cty.Value, error) {
	if old := args[1].AsString(); isPattern(old) {
		return stdlib.RegexReplace(args[0], cty.StringVal(old[1:len(old)-1]), args[2])
	}
	return stdlib.Replace(args[0], args[1], args[2])
}, cty.String, cty.String, cty.String)

func (l *loader) envFunc() function.Function {
	spec := specify(cty.String, func(args []cty.Value) (cty.Value, error) {
		name := goString(args[0])
		switch text, set := l.env[name]; {
		case len(args) > 2:
			return cty.NilVal, errors.New("it takes a name and perhaps a default")
		case set:
			return outsideText(text)
		case len(args) == 2:
			return args[1], nil
		case l.validate:
			return cty.UnknownVal(cty.String), nil
		}
		return cty.NilVal, fmt.Errorf("the environment variable %s is not set: set it, or write env(%[1]q, DEFAULT)", name)
	}, cty.String)
	spec.VarParam = &function.Parameter{Name: "default", Type: cty.String, AllowNull: true}
	return function.New(spec)
}
