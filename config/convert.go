package config

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// To make a collection of a tuple or an object, cty compares the types of all pairs of
// its elements. The common case, in which they are all the same, goes around that here.

func convertTo(value cty.Value, want cty.Type) (cty.Value, error) {
	return convert.Convert(collected(value, want), want)
}

// collected makes a list or a map, if that is wanted, of elements of one type. It returns any other value as it is.
func collected(value cty.Value, want cty.Type) cty.Value {
	plain, marks := value.Unmark()
	switch t := plain.Type(); {
	case !want.IsCollectionType() || !plain.IsKnown() || plain.IsNull() || t.HasDynamicTypes():
	case t.IsTupleType() && !want.IsMapType() && t.Length() > 0 && cty.CanListVal(plain.AsValueSlice()):
		return cty.ListVal(plain.AsValueSlice()).WithMarks(marks)
	case t.IsObjectType() && want.IsMapType() && plain.LengthInt() > 0 && cty.CanMapVal(plain.AsValueMap()):
		return cty.MapVal(plain.AsValueMap()).WithMarks(marks)
	}
	return value
}

// converting is f with its arguments converted by convertTo, and not by HCL.
func converting(f function.Function) function.Function {
	parameters, rest := f.Params(), f.VarParam()
	spec := specify(cty.DynamicPseudoType, func(args []cty.Value) (_ cty.Value, err error) {
		converted := make([]cty.Value, len(args))
		for i, arg := range args {
			parameter := rest
			if i < len(parameters) {
				parameter = &parameters[i]
			}
			if converted[i], err = convertTo(arg, parameter.Type); err != nil {
				return cty.NilVal, function.NewArgError(i, err)
			}
		}
		return f.Call(converted)
	})
	for _, p := range parameters {
		spec.Params = append(spec.Params, anyValue(p.Name))
	}
	if rest != nil {
		spec.VarParam = new(anyValue(rest.Name))
	}
	return function.New(spec)
}

// toCollectionFunc is tolist, toset or tomap.
func toCollectionFunc(want cty.Type) function.Function {
	to := stdlib.MakeToFunc(want)
	spec := specify(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
		return to.Call([]cty.Value{collected(args[0], want)})
	})
	spec.Params = []function.Parameter{anyValue("v")}
	return function.New(spec)
}

func anyValue(name string) function.Parameter {
	return function.Parameter{Name: name, Type: cty.DynamicPseudoType, AllowMarked: true, AllowNull: true, AllowUnknown: true, AllowDynamicType: true}
}
