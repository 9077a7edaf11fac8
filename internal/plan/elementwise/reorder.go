package elementwise

import (
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
)

// reorderSmallInputs copies into the output's order each input that lies in another, and is small beside the output.
// It is then transposed once, and not each time that its broadcast repeats it.
func (f Formula) reorderSmallInputs(b *steps.Builder, s space.Space) (space.Space, error) {
	const worthADispatch = 128 << 10 // elements for each core
	for b.Force().Kernel == nil && s.Count() >= worthADispatch*b.Target.Cores {
		p := newPiece(b.Target, f, s)
		input, _ := p.turnedInput()
		if p.class != turned && p.class != boxed || !p.isSmall(input) {
			break
		}
		ordered := b.Scratch(s, input, s.Operands[input].DType, space.Moves(input))
		if err := Copy(b, ordered, input, s, input); err != nil {
			return s, err
		}
		s = ordered.Simplify()
	}
	return s, nil
}

// isSmall reports whether a pass over an input costs less than transposing it for every element of the output.
// The transposing kernels are bound by instructions, so they are furthest from the speed of memory with bytes.
func (p piece) isSmall(input int) bool {
	leastRepeats := 6
	if p.Operands[Out].DType.Size() == 1 {
		leastRepeats = 3
	}
	return space.Times(p.Keep(space.Moves(input)).Count(), leastRepeats) <= p.Count()
}
