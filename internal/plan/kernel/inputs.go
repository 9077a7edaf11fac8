package kernel

import (
	"github.com/vktensor/vktensor/internal/formula"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// Inputs are the operands of inputs.glsl, which count from space.In.
type Inputs []int

// InputsUpTo returns so many, or one if there are none, since no array is empty.
func InputsUpTo(count int) Inputs {
	inputs := make(Inputs, max(count, 1))
	for i := range inputs {
		inputs[i] = space.In + i
	}
	return inputs
}

// Digits returns the constant that holds a value below 8 for each input.
func Digits[V ~uint8 | ~int](inputs Inputs, value func(input int) V) (digits int) {
	const digitBits = 3
	for i, input := range inputs {
		digits |= int(value(input)) << (digitBits * i)
	}
	return digits
}

// Flags returns the constant that says for which inputs something holds.
func (inputs Inputs) Flags(holds func(input int) bool) int {
	return Digits(inputs, func(input int) int {
		if holds(input) {
			return 1
		}
		return 0
	})
}

// Constants returns those of inputs.glsl.
func (inputs Inputs) Constants(s space.Space, access func(input int) shaders.Access) shaders.InputsConstants {
	types := Digits(inputs, func(input int) shaders.Type { return TypeOf(s, input) })
	return shaders.InputsConstants{Inputs: len(inputs), Types: types, Accesses: Digits(inputs, access)}
}

// InFlight returns for how many elements at once a thread can evaluate a formula of so many inputs and such a weight: a
// power of two, and at least a quad. More would not fit in its registers, or would be slow to compile.
func InFlight(t *launch.Target, inputs, weight int) int {
	const mostWords, mostInstructions, mostOnCPU = 64, 640, 64
	words, instructions := mostWords, mostInstructions
	if t.Registers == launch.ScarceRegisters {
		words /= 2
	}
	if t.CPU {
		instructions = mostOnCPU
	}
	return max(space.FloorPow2(min(words/max(inputs, 1), instructions/max(weight, 1))), Quad)
}

// FormulaConstants returns those of formula.glsl, for a formula of such a weight.
func FormulaConstants(t *launch.Target, weight int) shaders.FormulaConstants {
	// The time to compile grows with each copy of such a formula, beside which a loop costs little.
	longFormula := 128
	if t.CPU {
		longFormula = 64
	}
	return shaders.FormulaConstants{SlowPrecise: t.SlowPrecise, Rolled: weight > longFormula}
}

// ElementCost weighs one element of a formula against a multiply-add.
func ElementCost(f *formula.Formula) int { return space.ElementCost + f.Weight() }

// SetLiterals gives a dispatch a formula's numbers.
func SetLiterals(d *steps.Dispatch, f *formula.Formula) {
	for i := range f.LiteralCount() {
		steps.Set(d, &d.Spill().Literals[i], scalar.Literal(i))
	}
}
