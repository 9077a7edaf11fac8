// Package language reads the expressions of "vkt eval" and "vkt bench", as lazy values or as their references.
package language

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// Value is what expr.Value and reference.Term share.
type Value[V any] interface {
	Add(V) V
	Sub(V) V
	Mul(V) V
	Div(V) V
	Pow(V) V
	Minimum(V) V
	Maximum(V) V
	Less(V) V
	LessEqual(V) V
	Greater(V) V
	GreaterEqual(V) V
	Equal(V) V
	NotEqual(V) V
	And(V) V
	Or(V) V

	Neg() V
	Not() V
	Abs() V
	Sign() V
	Floor() V
	Ceil() V
	Round() V
	Sqrt() V
	Rsqrt() V
	Exp() V
	Log() V
	Sin() V
	Cos() V
	Tanh() V
	Erf() V
	Sigmoid() V
	SiLU() V
	GELU() V
	ReLU() V
	Square() V
	Clamp(low, high V) V
	Cast(tensor.DType) V

	Sum(axes ...int) V
	Mean(axes ...int) V
	Prod(axes ...int) V
	Max(axes ...int) V
	Min(axes ...int) V
	ArgMax(axes ...int) V
	ArgMin(axes ...int) V
	Variance(axes ...int) V
	LogSumExp(axes ...int) V
}

// Algebra is the rest: what makes a V, other than its methods.
type Algebra[V Value[V]] struct {
	Float func(float64) V
	Int   func(int) V
	Where func(condition, then, otherwise V) V
}

// The algebras.
var (
	Device = Algebra[expr.Value]{expr.Float, expr.Int, expr.Where}
	Host   = Algebra[reference.Term]{reference.Float, reference.Int, reference.Where}
)

// function is one that an expression can call.
type function[V any] struct {
	arity int
	apply func(operands []V) V
}

func one[V any](f func(V) V) function[V] {
	return function[V]{1, func(x []V) V { return f(x[0]) }}
}

func two[V any](f func(V, V) V) function[V] {
	return function[V]{2, func(x []V) V { return f(x[0], x[1]) }}
}

func three[V any](f func(V, V, V) V) function[V] {
	return function[V]{3, func(x []V) V { return f(x[0], x[1], x[2]) }}
}

func (a Algebra[V]) functions() map[string]function[V] {
	all := map[string]function[V]{
		"abs": one(V.Abs), "sign": one(V.Sign), "floor": one(V.Floor), "ceil": one(V.Ceil), "round": one(V.Round),
		"sqrt": one(V.Sqrt), "rsqrt": one(V.Rsqrt), "exp": one(V.Exp), "log": one(V.Log), "sin": one(V.Sin), "cos": one(V.Cos),
		"tanh": one(V.Tanh), "erf": one(V.Erf), "sigmoid": one(V.Sigmoid), "silu": one(V.SiLU), "gelu": one(V.GELU), "relu": one(V.ReLU),
		"square": one(V.Square), "pow": two(V.Pow), "min": two(V.Minimum), "max": two(V.Maximum), "clamp": three(V.Clamp), "where": three(a.Where),
	}
	for _, dtype := range []tensor.DType{tensor.F32, tensor.F16, tensor.BF16, tensor.I32, tensor.I16, tensor.I8, tensor.U8} {
		all[dtype.String()] = one(func(v V) V { return v.Cast(dtype) })
	}
	return all
}

// Reduction returns the one of that name.
func (Algebra[V]) Reduction(name string) (func(v V, axes ...int) V, error) {
	all := map[string]func(V, ...int) V{
		"sum": V.Sum, "mean": V.Mean, "prod": V.Prod, "max": V.Max, "min": V.Min,
		"argmax": V.ArgMax, "argmin": V.ArgMin, "var": V.Variance, "logsumexp": V.LogSumExp,
	}
	if all[name] == nil {
		return nil, fmt.Errorf("unknown reduction %q: use one of %s", name, listOf(all))
	}
	return all[name], nil
}

func listOf[T any](byName map[string]T) string {
	return strings.Join(slices.Sorted(maps.Keys(byName)), ", ")
}
