package formula

import (
	"slices"

	"github.com/vktensor/vktensor/internal/function"
	"github.com/vktensor/vktensor/internal/spirv"
	"github.com/vktensor/vktensor/internal/table"
	"github.com/vktensor/vktensor/tensor"
)

// Ending says what becomes of a formula's value.
type Ending uint8

// The endings.
const (
	Stored    Ending = iota // in its own type, which rounds it
	Taken                   // further, as f32 or i32
	TakenReal               // further, as f32
)

// Bodies returns what to splice into formula.glsl.
func (f *Formula) Bodies(ending Ending) []spirv.Body { return (&Hoisting{Formula: f}).Bodies(ending) }

// lowering is the calls so far. Floats stay in f32 between steps, and integers in i32, within their own type's range.
type lowering struct {
	*Formula
	calls   []spirv.Call
	results [MaxSteps]spirv.Argument
}

func number[N uint8 | int32 | tensor.DType](n N) spirv.Argument {
	return spirv.Argument{Number: uint32(n)}
}

// call returns the result of a call, which it adds unless an earlier one is the same.
func (l *lowering) call(name string, arguments ...spirv.Argument) spirv.Argument {
	at := slices.IndexFunc(l.calls, func(c spirv.Call) bool { return c.Function == name && slices.Equal(c.Arguments, arguments) })
	if at < 0 {
		at, l.calls = len(l.calls), append(l.calls, spirv.Call{Function: name, Arguments: arguments})
	}
	return spirv.Argument{IsResult: true, Number: uint32(at)}
}

func (l *lowering) term(t Term, asReal bool) (word spirv.Argument) {
	switch t.Kind {
	case Input:
		word = l.call("element", number(t.Index))
	case Literal:
		word = l.call("literal", number(t.Index))
	case Result:
		word = l.results[t.Index]
	}
	if asReal && !l.TypeOf(t).IsFloat() {
		return l.call("integerToReal", word)
	}
	return word
}

func (l *lowering) step(s *Step, storeRounds bool) spirv.Argument {
	if s.Function == function.Copy {
		return l.cast(s.Arguments[0], s.DType, storeRounds)
	}
	row, isReal := function.Row(s.Function), l.isReal(s)
	var words []spirv.Argument
	for i, t := range s.Terms() {
		word := l.term(t, isReal && i >= row.Conditions)
		if i < row.Conditions && l.TypeOf(t).IsFloat() {
			word = l.call("truthOfReal", word)
		}
		words = append(words, word)
	}
	if isReal && row.HasRealForm() {
		return l.call(row.RealStep(), words...)
	}
	result := l.call(row.IntegerStep(), words...)
	switch {
	case isReal, row.Decides, s.DType == tensor.I32:
		return result
	case row.Overflow == table.Clamps:
		return l.clamp(result, s.DType)
	}
	return l.call("wrapTo", result, number(s.DType))
}

func (l *lowering) cast(t Term, to tensor.DType, storeRounds bool) spirv.Argument {
	word := l.term(t, to.IsFloat())
	switch {
	case to == tensor.F32, to.IsFloat() && storeRounds:
		return word
	case to == tensor.F16:
		return l.call("roundToF16", word)
	case to == tensor.BF16:
		return l.call("roundToBF16", word)
	case l.TypeOf(t).IsFloat():
		word = l.call("realToInteger", word)
	}
	return l.clamp(word, to)
}

func (l *lowering) clamp(word spirv.Argument, to tensor.DType) spirv.Argument {
	if to == tensor.I32 {
		return word
	}
	low, high := to.Limits()
	return l.call("clampTo", word, number(int32(low)), number(int32(high)))
}
