package table

// Function is an elementwise function.
type Function struct {
	Name  string // as errors and timings give it
	Arity int
	// Activation makes it follow another function or a product, in the same dispatch.
	Activation bool
	// Real is a GLSL expression of the floats a and b. It may call what functions.glsl
	// defines, or for an activation finish.glsl.
	Real string
	// Integer is the exact result as an ivec2 of 64 bits, from the ints a and b; an activation's a is
	// such a result. Where it is empty, integer operands count as real numbers and give f32.
	Integer  string
	Overflow Overflow
	Scaling  Scaling
	// Scaled makes it take the options Scale and Round, which its GLSL must apply.
	Scaled bool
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
	{Name: "mul", Arity: 2, Real: "scaledProduct(a, b)", Integer: "exactProduct(a, b)", Overflow: WrapsByDefault, Scaling: Product, Scaled: true},
	{Name: "add", Arity: 2, Real: "a + b", Integer: "exactSum(a, b)", Overflow: WrapsByDefault, Scaling: Common},
	{Name: "sub", Arity: 2, Real: "a - b", Integer: "exactDifference(a, b)", Overflow: WrapsByDefault, Scaling: Common},
	{Name: "div", Arity: 2, Real: "quotient(a, b)", Integer: "truncatedQuotient(a, b)", Overflow: WrapsFromIntegers, Scaling: Quotient},
	{Name: "min", Arity: 2, Real: "isNaN(a) ? a : isNaN(b) ? b : min(a, b)", Integer: "extend(min(a, b))", Scaling: Common},
	{Name: "max", Arity: 2, Real: "isNaN(a) ? a : isNaN(b) ? b : max(a, b)", Integer: "extend(max(a, b))", Scaling: Common},

	// Parts of an f32, each exact in bf16. Only the first keeps infinities and NaN.
	{Name: "high-part", Arity: 1, Real: "isFinite(a) ? highPart(a) : a"},
	{Name: "finite-high-part", Arity: 1, Real: "isFinite(a) ? highPart(a) : 0"},
	{Name: "low-part", Arity: 1, Real: "isFinite(a) ? a - highPart(a) : 0"},

	{Name: "relu", Arity: 1, Activation: true, Real: "max(a, 0)", Integer: "a.y < 0 ? ivec2(0) : a", Scaling: Common},
	{Name: "sigmoid", Arity: 1, Activation: true, Real: "sigmoid(a)"},
	{Name: "tanh", Arity: 1, Activation: true, Real: "hyperbolicTangent(a)"},
	// Below these bounds the gate is 0, which -Inf must not meet.
	{Name: "silu", Arity: 1, Activation: true, Real: "max(a, -104.0) * sigmoid(a)"},
	{Name: "gelu", Arity: 1, Activation: true, Real: "max(a, -16.0) * normalBelow(a)"},
}

// HasIntegerForm reports whether integer operands give an exact integer result.
func (f *Function) HasIntegerForm() bool { return f.Integer != "" }
