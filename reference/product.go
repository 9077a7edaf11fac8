package reference

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vktensor/vktensor/tensor"
)

// Product holds the terms of [MatMul].
type Product struct {
	A, B        Operand
	C           *tensor.Array // not read if nil, or if Beta is 0
	Alpha, Beta float64
	Fast        bool // widens the bounds to those of ops.FastF32
}

// noC stands for an absent C.
var noC = grid{values: []float64{0}, integer: true}

// MatMul returns Alpha × A @ B + Beta × C, as numpy.matmul shapes it. It always saturates, but
// integers that do not fit an i32 output are [ErrOverflow].
func MatMul(p Product, out Output) (*Result, error) { return MatMulWithBias(p, nil, out) }

// MatMulWithBias is [MatMul] with one more addend, which may be nil.
func MatMulWithBias(p Product, bias *tensor.Array, out Output) (*Result, error) {
	a, b, err := gridsOf(p.A, p.B)
	if err != nil {
		return nil, err
	}
	if len(a.shape) == 0 || len(b.shape) == 0 {
		return nil, fmt.Errorf("%w: cannot multiply %v by %v", tensor.ErrShape, a.shape, b.shape)
	}
	var sides tensor.Shape
	if len(a.shape) == 1 {
		a.shape = tensor.Shape{1, a.shape[0]}
	} else {
		sides = append(sides, a.shape[len(a.shape)-2])
	}
	if len(b.shape) == 1 {
		b.shape = tensor.Shape{b.shape[0], 1}
	} else {
		sides = append(sides, b.shape[len(b.shape)-1])
	}
	aBatch, bBatch := grid{shape: a.shape[:len(a.shape)-2]}, grid{shape: b.shape[:len(b.shape)-2]}
	m, k, n := a.shape[len(a.shape)-2], a.shape[len(a.shape)-1], b.shape[len(b.shape)-1]
	batch, err := tensor.Broadcast(aBatch.shape, bBatch.shape)
	if err != nil || b.shape[len(b.shape)-2] != k {
		return nil, fmt.Errorf("%w: cannot multiply %v by %v", tensor.ErrShape, a.shape, b.shape)
	}
	out.Saturate = true
	r, err := newResult(slices.Concat(batch, sides), out)
	c, biases := noC, noC
	if err == nil && bias != nil {
		biases, err = broadcastable(bias, r.shape)
	}
	if err == nil && p.C != nil && p.Beta != 0 {
		c, err = broadcastable(p.C, r.shape)
	}
	if err != nil {
		return nil, err
	}
	// Two integer factors with one scale each are summed as integers, and scaled afterwards.
	integer, alpha := !p.A.Array.DType().IsFloat() && !p.B.Array.DType().IsFloat() && p.A.Scales == nil && p.B.Scales == nil, p.Alpha
	if integer {
		alpha *= cmp.Or(p.A.Scale, 1) * cmp.Or(p.B.Scale, 1)
		x, y, _ := gridsOf(Operand{Array: p.A.Array, Zero: p.A.Zero}, Operand{Array: p.B.Array, Zero: p.B.Zero}) // read once already
		a.values, b.values = x.values, y.values
	}
	how := summingOf(a, b)
	how.integer = integer
	// A device scales a float sum afterwards too, and fast mode leaves out a small part of each term.
	if scaled := p.A.Scale != 0 || p.B.Scale != 0 || p.A.Scales != nil || p.B.Scales != nil; !integer && (scaled || p.Fast) {
		how.grain = 0
	}
	for i, at := range coordinates(r.shape) {
		row := a.values[(aBatch.index(at[:len(batch)])*m+i/n%m)*k:]
		column := bBatch.index(at[:len(batch)])*k*n + i%n
		var t total
		for j := range k {
			t.add(row[j], b.values[column+j*n])
		}
		if p.Fast { // each term is within 2⁻¹⁴, and there are three times as many
			t.size, t.terms = t.size*(1+0x1p-14/(8*ulp)), 3*t.terms
		}
		if err := r.setTotal(i, &t, how, alpha, addends{p.Beta, c.at(at), biases.at(at), !c.integer || !biases.integer}); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Sum returns alpha times the sum of x along the axes, or along all if axes is nil. It always saturates, but
// integers that do not fit an i32 output are [ErrOverflow].
func Sum(x *tensor.Array, axes []int, alpha float64, out Output) (*Result, error) {
	g, err := gridOf(Of(x))
	if err != nil {
		return nil, err
	}
	summed := slices.Repeat([]bool{axes == nil}, len(g.shape))
	for _, axis := range axes {
		if axis, err = x.Layout().Axis(axis); err != nil {
			return nil, err
		}
		summed[axis] = true
	}
	shape, kept := tensor.Shape{}, grid{shape: slices.Clone(g.shape)}
	for axis, size := range g.shape {
		if summed[axis] {
			kept.shape[axis] = 1
		} else {
			shape = append(shape, size)
		}
	}
	return collect(shape, summingAlone(g), alpha, out, func(totals []total) {
		for i, at := range coordinates(g.shape) {
			totals[kept.index(at)].add(g.values[i], 1)
		}
	})
}

// collect returns the result whose elements are the totals that fill adds up.
func collect(shape tensor.Shape, how summing, alpha float64, out Output, fill func([]total)) (*Result, error) {
	out.Saturate = true
	r, err := newResult(shape, out)
	if err != nil {
		return nil, err
	}
	totals := make([]total, len(r.exact))
	fill(totals)
	for i := range totals {
		if err := r.setTotal(i, &totals[i], how, alpha, addends{}); err != nil {
			return nil, err
		}
	}
	return r, nil
}
