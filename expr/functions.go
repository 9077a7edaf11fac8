package expr

import "github.com/vktensor/vktensor/internal/function"

// Add returns v + w.
func (v Value) Add(w Value) Value { return each("Add", function.Add, v, w) }

// Sub returns v - w.
func (v Value) Sub(w Value) Value { return each("Sub", function.Sub, v, w) }

// Mul returns v × w.
func (v Value) Mul(w Value) Value { return each("Mul", function.Mul, v, w) }

// Div returns v / w. Integers truncate toward zero, and an integer over 0 is 0.
func (v Value) Div(w Value) Value { return each("Div", function.Div, v, w) }

// Pow returns v to the power of w. A negative v needs a whole w, or gives NaN. Integers are exact, and a negative power truncates.
func (v Value) Pow(w Value) Value { return each("Pow", function.Pow, v, w) }

// Minimum returns the smaller of v and w, or NaN if either is.
func (v Value) Minimum(w Value) Value { return each("Minimum", function.Min, v, w) }

// Maximum returns the larger of v and w, or NaN if either is.
func (v Value) Maximum(w Value) Value { return each("Maximum", function.Max, v, w) }

// Clamp returns min(max(v, low), high).
func (v Value) Clamp(low, high Value) Value {
	return each("Clamp", function.Min, each("Clamp", function.Max, v, low), high)
}

// Square returns v × v.
func (v Value) Square() Value { return each("Square", function.Mul, v, v) }

// Neg returns -v.
func (v Value) Neg() Value { return each("Neg", function.Neg, v) }

// Abs returns |v|.
func (v Value) Abs() Value { return each("Abs", function.Abs, v) }

// Sign returns -1, 0 or 1, or NaN for NaN.
func (v Value) Sign() Value { return each("Sign", function.Sign, v) }

// Floor returns the largest whole number at or below v.
func (v Value) Floor() Value { return each("Floor", function.Floor, v) }

// Ceil returns the smallest whole number at or above v.
func (v Value) Ceil() Value { return each("Ceil", function.Ceil, v) }

// Round returns the nearest whole number, and at a tie the even one.
func (v Value) Round() Value { return each("Round", function.Round, v) }

// Sqrt returns √v, or NaN below 0.
func (v Value) Sqrt() Value { return each("Sqrt", function.Sqrt, v) }

// Rsqrt returns 1/√v.
func (v Value) Rsqrt() Value { return each("Rsqrt", function.Rsqrt, v) }

// Exp returns e to the power of v.
func (v Value) Exp() Value { return each("Exp", function.Exp, v) }

// Log returns the natural logarithm: -Inf at 0, and NaN below.
func (v Value) Log() Value { return each("Log", function.Log, v) }

// Sin returns the sine of any finite angle, in radians.
func (v Value) Sin() Value { return each("Sin", function.Sin, v) }

// Cos returns the cosine of any finite angle, in radians.
func (v Value) Cos() Value { return each("Cos", function.Cos, v) }

// Tanh returns the hyperbolic tangent.
func (v Value) Tanh() Value { return each("Tanh", function.Tanh, v) }

// Erf returns the error function.
func (v Value) Erf() Value { return each("Erf", function.Erf, v) }

// Sigmoid returns 1 / (1 + exp(-v)).
func (v Value) Sigmoid() Value { return each("Sigmoid", function.Sigmoid, v) }

// SiLU returns v · sigmoid(v).
func (v Value) SiLU() Value { return each("SiLU", function.Silu, v) }

// GELU returns v · (1 + erf(v/√2)) / 2.
func (v Value) GELU() Value { return each("GELU", function.Gelu, v) }

// ReLU returns max(v, 0).
func (v Value) ReLU() Value { return each("ReLU", function.Relu, v) }

// Less returns v < w, as 0 or 1 in u8. Like every comparison but NotEqual, it is 0 if either is NaN.
func (v Value) Less(w Value) Value { return each("Less", function.Less, v, w) }

// LessEqual returns v ≤ w.
func (v Value) LessEqual(w Value) Value { return each("LessEqual", function.LessEqual, v, w) }

// Greater returns v > w.
func (v Value) Greater(w Value) Value { return each("Greater", function.Greater, v, w) }

// GreaterEqual returns v ≥ w.
func (v Value) GreaterEqual(w Value) Value { return each("GreaterEqual", function.GreaterEqual, v, w) }

// Equal returns v = w.
func (v Value) Equal(w Value) Value { return each("Equal", function.Equal, v, w) }

// NotEqual returns v ≠ w.
func (v Value) NotEqual(w Value) Value { return each("NotEqual", function.NotEqual, v, w) }

// And returns 1 where neither v nor w is 0, and elsewhere 0, in u8.
func (v Value) And(w Value) Value { return each("And", function.LogicalAnd, v, w) }

// Or returns 1 where either v or w is not 0.
func (v Value) Or(w Value) Value { return each("Or", function.LogicalOr, v, w) }

// Not returns 1 where v is 0.
func (v Value) Not() Value { return each("Not", function.LogicalNot, v) }

// Where returns then where the condition is not 0, and elsewhere otherwise. The value that is not chosen has no effect, even if it is NaN.
func Where(condition, then, otherwise Value) Value {
	return each("Where", function.Where, condition, then, otherwise)
}
