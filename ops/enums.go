package ops

import (
	"fmt"

	"github.com/vktensor/vktensor/internal/function"
	"github.com/vktensor/vktensor/internal/plan/epilogue"
)

// Rounding is a way to take a real value to an integer.
type Rounding uint8

// The roundings.
const (
	HalfEven   Rounding = iota // to the nearest, and ties to even: the default
	HalfUp                     // floor(x + 1/2)
	TowardZero                 // truncate
)

var roundings = map[Rounding]struct {
	name    string
	planned epilogue.Rounding
}{
	HalfEven:   {"HalfEven", epilogue.HalfEven},
	HalfUp:     {"HalfUp", epilogue.HalfUp},
	TowardZero: {"TowardZero", epilogue.TowardZero},
}

// String returns the constant's name.
func (r Rounding) String() string {
	if known, ok := roundings[r]; ok {
		return known.name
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

var activations = map[Activation]struct {
	name    string
	planned function.ID
}{
	ReLU:    {"ReLU", function.Relu},
	ReLU6:   {"ReLU6", function.Copy}, // and a clamp
	Sigmoid: {"Sigmoid", function.Sigmoid},
	Tanh:    {"Tanh", function.Tanh},
	SiLU:    {"SiLU", function.Silu},
	GELU:    {"GELU", function.Gelu},
}

// String returns the constant's name.
func (f Activation) String() string {
	if known, ok := activations[f]; ok {
		return known.name
	}
	return fmt.Sprintf("Activation(%d)", uint8(f))
}
