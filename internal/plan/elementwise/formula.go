// Package elementwise plans functions that take each element by itself.
package elementwise

import (
	"math"

	"github.com/vktensor/vktensor/internal/formula"
	"github.com/vktensor/vktensor/internal/function"
	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/table"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

// The operands. A fused formula's inputs count from A.
const (
	Out = iota
	A
	B
)

// Formula is Out = Finish(Function(A, B)): the part of a Call on which a plan depends.
type Formula struct {
	function    function.ID
	exact       bool // all of it is in integers
	division    shaders.Division
	dequantizes bool
	finish      epilogue.Finish
	from        sources
	fused       *formula.Formula // if not nil, it takes the place of all that
}

// Fused returns the problem that stores a formula of several steps, in its own type.
func Fused(f *formula.Formula) Formula { return Formula{fused: f} }

// Multiply returns the problem that stores A × B × scale, all of them floats.
func Multiply(scale scalar.Source) Formula {
	return Formula{function: function.Mul, from: sources{scale: scale}}
}

// sources are those of a formula's numbers.
type sources struct{ operand, scale, scaleA, scaleB, zeroA, zeroB scalar.Source }

// Call is a Formula with its numbers.
type Call struct {
	Function   function.ID
	Out        tensor.DType
	A, B       Input
	Scalar     float64 // stands for an input that is not a tensor
	RealScalar bool    // it is a float, even if whole
	Scale      float64 // for a function that takes one, and otherwise 1
	Finish     epilogue.FinishCall
}

// Input is an operand of a Call. The zero value is a scalar, or no operand.
type Input struct {
	DType tensor.DType
	epilogue.Quantization
}

func (in Input) isReal() bool { return in.DType.IsFloat() || in.Present() }

// Bind stores the numbers in v.
func (c *Call) Bind(v *scalar.Values) Formula {
	f := Formula{
		function: c.Function, dequantizes: c.A.Present() || c.B.Present(),
		from: sources{scalar.Operand, scalar.Scale, scalar.ScaleA, scalar.ScaleB, scalar.ZeroA, scalar.ZeroB},
	}
	scaleA, scaleB, scale := c.joinScales()
	v.SetReal(scalar.Scale, scale)
	if c.staysInIntegers() {
		var shift int
		if f.division, shift, f.exact = exactDivision(scale); f.exact {
			v.SetInteger(scalar.Scale, shift)
		}
	}
	v.Set(scalar.Operand, c.Scalar, f.exact)
	if f.dequantizes {
		v.SetReal(scalar.ScaleA, scaleA)
		v.SetReal(scalar.ScaleB, scaleB)
		v.SetInteger(scalar.ZeroA, c.A.Zero)
		v.SetInteger(scalar.ZeroB, c.B.Zero)
	}
	f.finish = c.Finish.Bind(v)
	return f
}

// staysInIntegers reports whether nothing but the scale could call for real numbers.
func (c *Call) staysInIntegers() bool {
	hasReals := c.RealScalar || c.A.isReal() || c.B.isReal() || c.Out.IsFloat()
	return !hasReals && function.Row(c.Function).HasIntegerForm() && c.Finish.KeepsIntegers()
}

// exactDivision says how integers apply a scale, if they can do it exactly.
func exactDivision(scale float64) (kind shaders.Division, shift int, ok bool) {
	const longestShift = 15
	fraction, exponent := math.Frexp(scale)
	isPowerOfTwo, shift := fraction == 0.5, 1-exponent
	switch {
	case scale == 1:
		return shaders.Unscaled, 0, true
	case isPowerOfTwo && shift >= 1 && shift <= longestShift:
		return shaders.ByPowerOfTwo, shift, true
	case float32(scale) == 1.0/255:
		return shaders.By255, 0, true
	}
	return shaders.Unscaled, 0, false
}

// joinScales lets a quantised output absorb what it can of the inputs' scales and the call's, and returns what is left of them.
func (c *Call) joinScales() (scaleA, scaleB, scale float64) {
	a, b := c.A.Factor(), c.B.Factor()
	if !c.Finish.Quantizes {
		return a, b, c.Scale
	}
	var factor float64
	restOfB := 1.0
	switch row := function.Row(c.Function); {
	case row.Scaling == table.Product:
		factor = a * b * math.Abs(c.Scale)
	case row.Scaling == table.Quotient:
		factor = a / b
	case row.Scaling == table.Common && row.Arity == 1:
		factor = a
	case row.Scaling == table.Common && c.A.Present() && c.B.Present() && scalar.FitsF32(b/a):
		factor, restOfB = a, b/a
	}
	if factor == 0 || !c.Finish.Absorb(factor) {
		return a, b, c.Scale
	}
	return 1, restOfB, math.Copysign(1, c.Scale)
}
