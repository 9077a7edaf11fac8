package bench

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// lattice is an evenly spaced sample of the output, and its right values.
type lattice struct {
	ranges []tensor.Range
	want   *reference.Result
}

// lattices samples the output: one from its first element, one from its last, and two at random.
func (o *operands) lattices() ([]lattice, error) {
	shape, random := o.out.Shape(), rand.New(rand.NewPCG(3, 4))
	sampled, terms := len(shape), o.terms()
	if !o.isProduct() && o.Op != "attention" && o.Op != "sum" && !o.isFormula() && terms > 1 {
		sampled-- // rows are checked whole
	}
	budget := float64(min(4096, max(1<<22/terms, 4)))
	all := make([]lattice, 4)
	if o.out.Layout().Count() == 1 {
		all = all[:1]
	}
	for i := range all {
		ranges := make([]tensor.Range, len(shape))
		for axis, left := sampled-1, budget; axis >= 0; axis-- {
			size := shape[axis]
			count := min(size, int(math.Ceil(math.Pow(left, 1/float64(axis+1)))))
			step := max(size/count-1, 0) | 1 // an odd step visits every place in a tile
			ranges[axis] = []tensor.Range{tensor.All().Step(step), tensor.All().Step(-step), tensor.From(random.IntN(step)).Step(step)}[min(i, 2)]
			left = max(left/float64(size/step), 1)
		}
		var parts [maxOperands]*tensor.Array
		var err error
		for operand := range o.shapes() {
			if parts[operand], err = o.part(operand, ranges); err != nil {
				return nil, err
			}
		}
		all[i].ranges = ranges
		if all[i].want, err = o.reference(parts, ranges); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// part returns the part of an operand on which those ranges of the output depend.
func (o *operands) part(operand int, ranges []tensor.Range) (*tensor.Array, error) {
	l := o.host[operand].Layout()
	ranges = slices.Clone(ranges)
	switch o.Op {
	case "eval", "reduce":
		ranges = o.formulaRanges(ranges)
	case "sum":
		ranges = append(ranges, tensor.All())
	case "attention":
		ranges = attentionRanges(operand, ranges)
	case "matmul", "blocks":
		rows, columns := min(o.host[0].Layout().Rank()-1, 1), min(o.host[1].Layout().Rank()-1, 1)
		batch, sides := ranges[:len(ranges)-rows-columns], ranges[len(ranges)-rows-columns:]
		if operand == 0 {
			ranges = slices.Concat(batch, sides[:rows], []tensor.Range{tensor.All()})
		} else {
			ranges = slices.Concat(batch, []tensor.Range{tensor.All()}, sides[rows:])
		}
	}
	l, err := l.Slice(wholeWhereBroadcast(l, ranges[max(len(ranges)-l.Rank(), 0):])...)
	if err != nil {
		return nil, err
	}
	return o.host[operand].View(l)
}

func wholeWhereBroadcast(l tensor.Layout, ranges []tensor.Range) []tensor.Range {
	for axis := range ranges {
		if l.Size(axis) == 1 {
			ranges[axis] = tensor.All()
		}
	}
	return ranges
}

// poison fills the output, so that a kernel cannot pass on an earlier one's results.
func (o *operands) poison(s *engine.Stream) (err error) {
	if o.out.DType().IsFloat() {
		_, err = ops.Copy(s, math.NaN(), ops.Into(o.out))
	} else {
		_, err = ops.Copy(s, 101, ops.Into(o.out))
	}
	return err
}

// verify checks the samples, and returns their relative error in the Frobenius norm.
func (o *operands) verify(s *engine.Stream, samples []lattice) (float64, error) {
	var wrong, size float64
	for _, l := range samples {
		view, err := o.out.Slice(l.ranges...)
		if err != nil {
			return 0, err
		}
		got, err := engine.ReadArray(s, view)
		if err == nil {
			err = l.want.Check(got)
		}
		if err != nil {
			return 0, err
		}
		want := l.want.Float64s()
		for i, x := range got.Float64s() {
			wrong, size = wrong+(x-want[i])*(x-want[i]), size+want[i]*want[i]
		}
	}
	return math.Sqrt(wrong / max(size, math.SmallestNonzeroFloat64)), nil
}
