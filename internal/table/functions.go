package table

import "strings"

// Function is an elementwise function.
type Function struct {
	Name  string // as errors and timings give it
	Arity int
	// Activation makes it follow another function or a product, in the same dispatch.
	Activation bool
	// Conditions is how many operands, from the first, count only as true or false. They arrive as ints.
	Conditions int
	// Decides makes the expressions bools, and the result u8.
	Decides bool
	// Real is a GLSL expression of the floats a and b. It may call what functions.glsl defines, or for an
	// activation finish.glsl. Where it is empty, Integer serves, on the floats' bits.
	Real string
	// Integer is the exact result as an ivec2 of 64 bits, from the ints a, b and c; an activation's a is
	// such a result. Where it is empty, integer operands count as real numbers and give f32.
	Integer  string
	Overflow Overflow
	Scaling  Scaling
	// Scaled makes it take the options Scale and Round, which arithmetic.glsl applies.
	Scaled bool
	// Ordered keeps a driver from regrouping or contracting it with the steps around it in a formula.
	Ordered bool
	// Weight is about how many instructions Real takes, where that is more than a few.
	Weight int
	// IntegerLoops is the most iterations of the loops in Integer.
	IntegerLoops int
}

// Overflow is what becomes of a result beyond an integer output's range.
type Overflow uint8

// The ways to overflow.
const (
	Clamps            Overflow = iota
	WrapsByDefault             // the option Saturate makes it clamp
	WrapsFromIntegers          // a real result clamps
)

// Scaling says how positive factors s and t of the operands pass through a function, which lets
// quantisation scales be joined at more than f32's precision.
type Scaling uint8

// The ways to scale.
const (
	Nonlinear Scaling = iota // they do not
	Common                   // f(sa, sb) = s f(a, b)
	Product                  // f(sa, tb) = st f(a, b)
	Quotient                 // f(sa, tb) = s/t f(a, b)
)

// Identity names the function that the zero value stands for.
const Identity = "copy"

// Functions are the elementwise functions.
var Functions = []Function{
	{Name: Identity, Arity: 1, Real: "a", Integer: "extend(a)", Scaling: Common},
	{Name: "mul", Arity: 2, Real: "a * b", Integer: "exactProduct(a, b)", Overflow: WrapsByDefault, Scaling: Product, Scaled: true, Ordered: true},
	{Name: "add", Arity: 2, Real: "a + b", Integer: "exactSum(a, b)", Overflow: WrapsByDefault, Scaling: Common, Ordered: true},
	{Name: "sub", Arity: 2, Real: "a - b", Integer: "exactDifference(a, b)", Overflow: WrapsByDefault, Scaling: Common, Ordered: true},
	{Name: "div", Arity: 2, Real: "quotient(a, b)", Integer: "truncatedQuotient(a, b)", Overflow: WrapsFromIntegers, Scaling: Quotient, Weight: 10},
	{Name: "min", Arity: 2, Real: "isNaN(a) ? a : isNaN(b) ? b : min(a, b)", Integer: "extend(min(a, b))", Scaling: Common},
	{Name: "max", Arity: 2, Real: "isNaN(a) ? a : isNaN(b) ? b : max(a, b)", Integer: "extend(max(a, b))", Scaling: Common},
	{Name: "pow", Arity: 2, Real: "power(a, b)", Integer: "extend(wrappingPower(a, b))", Overflow: WrapsFromIntegers, Weight: 120, IntegerLoops: 32},

	{Name: "neg", Arity: 1, Real: "withSign(a, ~asBits(a))", Integer: "negate(extend(a))", Overflow: WrapsFromIntegers},
	{Name: "abs", Arity: 1, Real: "abs(a)", Integer: "a < 0 ? negate(extend(a)) : extend(a)", Overflow: WrapsFromIntegers},
	{Name: "sign", Arity: 1, Real: "isNaN(a) ? a : sign(a)", Integer: "extend(sign(a))"},
	{Name: "floor", Arity: 1, Real: "floor(a)", Integer: "extend(a)"},
	{Name: "ceil", Arity: 1, Real: "ceil(a)", Integer: "extend(a)"},
	{Name: "round", Arity: 1, Real: "roundEven(a)", Integer: "extend(a)"},
	{Name: "sqrt", Arity: 1, Real: "squareRoot(a)", Weight: 10},
	{Name: "rsqrt", Arity: 1, Real: "inverseRoot(a)", Weight: 10},
	{Name: "exp", Arity: 1, Real: "exponential(a)", Weight: 10},
	{Name: "log", Arity: 1, Real: "logarithm(a)", Weight: 30},
	{Name: "sin", Arity: 1, Real: "sine(a, 0)", Weight: 70},
	{Name: "cos", Arity: 1, Real: "sine(a, 1)", Weight: 70},
	{Name: "erf", Arity: 1, Real: "errorFunction(a)", Weight: 30},

	{Name: "less", Arity: 2, Decides: true, Real: "a < b", Integer: "a < b"},
	{Name: "less-equal", Arity: 2, Decides: true, Real: "a <= b", Integer: "a <= b"},
	{Name: "greater", Arity: 2, Decides: true, Real: "a > b", Integer: "a > b"},
	{Name: "greater-equal", Arity: 2, Decides: true, Real: "a >= b", Integer: "a >= b"},
	// A driver may take a value to equal itself.
	{Name: "equal", Arity: 2, Decides: true, Real: "a == b && !isNaN(a)", Integer: "a == b"},
	{Name: "not-equal", Arity: 2, Decides: true, Real: "a != b || isNaN(a)", Integer: "a != b"},
	{Name: "logical-and", Arity: 2, Conditions: 2, Decides: true, Integer: "a != 0 && b != 0"},
	{Name: "logical-or", Arity: 2, Conditions: 2, Decides: true, Integer: "a != 0 || b != 0"},
	{Name: "logical-not", Arity: 1, Conditions: 1, Decides: true, Integer: "a == 0"},
	{Name: "where", Arity: 3, Conditions: 1, Integer: "extend(a != 0 ? b : c)"},

	// Parts of an f32, each exact in bf16. Only the first keeps infinities and NaN.
	{Name: "high-part", Arity: 1, Real: "isFinite(a) ? highPart(a) : a"},
	{Name: "finite-high-part", Arity: 1, Real: "isFinite(a) ? highPart(a) : 0"},
	{Name: "low-part", Arity: 1, Real: "isFinite(a) ? a - highPart(a) : 0"},

	{Name: "relu", Arity: 1, Activation: true, Real: "max(a, 0)", Integer: "a.y < 0 ? ivec2(0) : a", Scaling: Common},
	{Name: "sigmoid", Arity: 1, Activation: true, Real: "sigmoid(a)", Weight: 10},
	{Name: "tanh", Arity: 1, Activation: true, Real: "hyperbolicTangent(a)", Weight: 20},
	// Below these bounds the gate is 0, which -Inf must not meet.
	{Name: "silu", Arity: 1, Activation: true, Real: "max(a, -104.0) * sigmoid(a)", Weight: 12},
	{Name: "gelu", Arity: 1, Activation: true, Real: "max(a, -16.0) * normalBelow(a)", Weight: 20},
}

// HasIntegerForm reports whether integer operands give an exact integer result.
func (f *Function) HasIntegerForm() bool { return f.Integer != "" }

// HasRealForm reports whether floats need an expression of their own.
func (f *Function) HasRealForm() bool { return f.Real != "" }

// RealStep names the GLSL function through which a formula takes Real.
func (f *Function) RealStep() string { return "real_" + strings.ReplaceAll(f.Name, "-", "_") }

// IntegerStep is the same for Integer, of which it returns the low word.
func (f *Function) IntegerStep() string { return "integer_" + strings.ReplaceAll(f.Name, "-", "_") }
