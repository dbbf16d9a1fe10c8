package config

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// These are the functions that cty lacks, or defines otherwise than Terraform.

var errNoCollection = errors.New("the first argument must be a collection")

// collectionFunc makes a function over the elements of its first argument.
func collectionFunc(call func(elements []cty.Value, args []cty.Value) (cty.Value, error), parameters ...cty.Type) function.Function {
	return define(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
		switch {
		case !cty.TupleVal(args).IsWhollyKnown():
			return cty.DynamicVal, nil
		case !args[0].CanIterateElements():
			return cty.NilVal, errNoCollection
		}
		return call(args[0].AsValueSlice(), args)
	}, parameters...)
}

var sumFunc = collectionFunc(func(elements, _ []cty.Value) (cty.Value, error) {
	sum := cty.Zero
	for _, element := range elements {
		if element.IsNull() {
			return cty.NilVal, errors.New("the list holds null")
		}
		sum = sum.Add(element)
	}
	return sum, nil
}, cty.List(cty.Number))

// truthFunc is alltrue or anytrue: one element that is not as usual decides.
func truthFunc(usual bool) function.Function {
	return collectionFunc(func(elements, _ []cty.Value) (cty.Value, error) {
		decided := slices.ContainsFunc(elements, func(v cty.Value) bool { return v.RawEquals(cty.True) != usual })
		return cty.BoolVal(decided != usual), nil
	}, cty.List(cty.Bool))
}

var indexFunc = collectionFunc(func(elements, args []cty.Value) (cty.Value, error) {
	if i := slices.IndexFunc(elements, func(v cty.Value) bool { return v.Equals(args[1]).True() }); i >= 0 {
		return cty.NumberIntVal(int64(i)), nil
	}
	return cty.NilVal, errors.New("the list does not hold that value")
}, cty.DynamicPseudoType, cty.DynamicPseudoType)

// distinctFunc is cty's without its comparison of every pair.
var distinctFunc = collectionFunc(func(elements, args []cty.Value) (cty.Value, error) {
	if len(elements) == 0 {
		return args[0], nil
	}
	seen := cty.NewValueSet(args[0].Type().ElementType())
	return cty.ListVal(slices.DeleteFunc(elements, func(v cty.Value) bool {
		defer seen.Add(v)
		return seen.Has(v)
	})), nil
}, cty.List(cty.DynamicPseudoType))

var oneFunc = collectionFunc(func(elements, _ []cty.Value) (cty.Value, error) {
	if len(elements) > 1 {
		return cty.NilVal, errors.New("the list has more than one element")
	}
	return append(elements, cty.NullVal(cty.DynamicPseudoType))[0], nil
}, cty.DynamicPseudoType)

var lengthFunc = define(cty.Number, func(args []cty.Value) (cty.Value, error) {
	switch t := args[0].Type(); {
	case t == cty.String:
		return stdlib.Strlen(args[0])
	case t.IsObjectType():
		return cty.NumberIntVal(int64(len(t.AttributeTypes()))), nil
	}
	return stdlib.Length(args[0])
}, cty.DynamicPseudoType)

// variadic makes a function that takes any values, as they are.
func variadic(call func(args []cty.Value) (cty.Value, error)) function.Function {
	spec := specify(cty.DynamicPseudoType, call)
	spec.VarParam = &function.Parameter{Name: "value", Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true, AllowMarked: true}
	return function.New(spec)
}

var coalesceFunc = variadic(func(args []cty.Value) (cty.Value, error) {
	for _, arg := range args {
		if plain, _ := arg.Unmark(); !plain.IsNull() && !plain.RawEquals(cty.StringVal("")) {
			return arg, nil
		}
	}
	return cty.NilVal, errors.New("all arguments are null or empty")
})

var lookupFunc = variadic(func(args []cty.Value) (cty.Value, error) {
	if len(args) < 2 || len(args) > 3 || args[0].IsNull() || args[1].IsNull() ||
		!args[0].Type().IsMapType() && !args[0].Type().IsObjectType() {
		return cty.NilVal, errors.New("it takes a map, a key and perhaps a default")
	}
	value, diagnostics := hcl.Index(args[0], args[1], nil)
	switch {
	case !diagnostics.HasErrors():
		return value.WithSameMarks(args[1]), nil
	case len(args) == 3:
		return args[2].WithSameMarks(args[1]), nil
	}
	return cty.NilVal, errors.New("the map has no such key")
})

var setProductFunc = variadic(func(args []cty.Value) (cty.Value, error) {
	size := 1
	for _, arg := range args {
		if arg, _ = arg.Unmark(); arg.IsNull() || !arg.CanIterateElements() {
			return cty.NilVal, errors.New("each argument must be a list or a set")
		}
		if size *= arg.LengthInt(); size*len(args) > maxElements {
			return cty.NilVal, fmt.Errorf("the result would have more than %d elements", maxElements)
		}
	}
	return stdlib.SetProduct(args...)
})
