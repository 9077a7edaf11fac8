package ops

import "fmt"

// Rounding is a way to take a real value to an integer.
type Rounding uint8

// The roundings.
const (
	HalfEven   Rounding = iota // to the nearest, and ties to even: the default
	HalfUp                     // floor(x + 1/2)
	TowardZero                 // truncate
)

var roundingNames = map[Rounding]string{HalfEven: "HalfEven", HalfUp: "HalfUp", TowardZero: "TowardZero"}

// String returns the constant's name.
func (r Rounding) String() string {
	if name, ok := roundingNames[r]; ok {
		return name
	}
	return fmt.Sprintf("Rounding(%d)", uint8(r))
}

// Activation is a function applied to each result, in the same dispatch, before clamping, rounding and quantising.
type Activation uint8

// The activations. Each is finite for finite input, and keeps NaN.
const (
	ReLU    Activation = iota + 1 // max(x, 0)
	ReLU6                         // min(max(x, 0), 6)
	Sigmoid                       // 1 / (1 + exp(-x))
	Tanh                          // the hyperbolic tangent
	SiLU                          // x · sigmoid(x)
	GELU                          // x · (1 + erf(x/√2)) / 2
)

var activationNames = map[Activation]string{ReLU: "ReLU", ReLU6: "ReLU6", Sigmoid: "Sigmoid", Tanh: "Tanh", SiLU: "SiLU", GELU: "GELU"}

// String returns the constant's name.
func (f Activation) String() string {
	if name, ok := activationNames[f]; ok {
		return name
	}
	return fmt.Sprintf("Activation(%d)", uint8(f))
}
