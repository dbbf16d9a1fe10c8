package config

import (
	"errors"
	"io/fs"
	"maps"
	"os"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// addFileFunctions adds those that read files, relative to the configuration's folder.
func (l *loader) addFileFunctions(functions map[string]function.Function) {
	functions["file"] = textFunc(cty.String, func(path string) (cty.Value, error) {
		src, err := readText(localPath(l.dir, path))
		return ctyString(string(src)), err
	})
	functions["fileexists"] = textFunc(cty.Bool, func(path string) (cty.Value, error) {
		info, err := os.Stat(localPath(l.dir, path))
		if errors.Is(err, fs.ErrNotExist) {
			return cty.False, nil
		}
		return cty.BoolVal(err == nil && !info.IsDir()), err
	})
	functions["fileset"] = define(cty.Set(cty.String), func(args []cty.Value) (cty.Value, error) {
		return fileSet(localPath(l.dir, goString(args[0])), goString(args[1]))
	}, cty.String, cty.String)

	inTemplates := maps.Clone(functions) // without templatefile, which could call itself for ever
	functions["templatefile"] = define(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
		if !args[1].Type().IsMapType() && !args[1].Type().IsObjectType() {
			return cty.NilVal, function.NewArgErrorf(1, "the variables must be a map")
		}
		variables := map[string]cty.Value{}
		maps.Copy(variables, args[1].AsValueMap())
		return l.render(localPath(l.dir, goString(args[0])), &hcl.EvalContext{Variables: variables, Functions: inTemplates})
	}, cty.String, cty.DynamicPseudoType)
}

// fileSet fails for a missing folder: an empty set in for_each would drop every table.
func fileSet(dir, pattern string) (cty.Value, error) {
	if _, err := os.Stat(dir); err != nil {
		return cty.NilVal, err
	}
	paths, err := doublestar.Glob(os.DirFS(dir), pattern, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
	if len(paths) == 0 {
		return cty.SetValEmpty(cty.String), err
	}
	values := make([]cty.Value, len(paths))
	for i, path := range paths {
		values[i] = ctyString(path)
	}
	return cty.SetVal(values), err
}

func (l *loader) render(path string, ctx *hcl.EvalContext) (cty.Value, error) {
	src, err := readText(path)
	if err != nil {
		return cty.NilVal, err
	}
	if _, diagnostics := split(l.relative(path), src, inTemplate); diagnostics != nil {
		return cty.NilVal, diagnostics
	}
	template, diagnostics := hclsyntax.ParseTemplate(shieldSource(src, hclsyntax.LexTemplate), l.relative(path), hcl.InitialPos)
	if diagnostics.HasErrors() {
		return cty.NilVal, diagnostics
	}
	l.meter(template)
	value, diagnostics := template.Value(ctx)
	if diagnostics.HasErrors() {
		return cty.NilVal, diagnostics
	}
	return value, nil
}
