package ops

import (
	"cmp"
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/function"
	"github.com/vktensor/vktensor/internal/plan"
	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/internal/plan/product"
	"github.com/vktensor/vktensor/internal/plan/reduction"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// Einsum evaluates an equation such as "bhqd,bhkd->bhqk", as numpy.einsum does.
// For an equation of one operand, b is nil.
//
// The equation may use an ellipsis, leave out the output, and repeat a letter for
// a diagonal; an axis of size 1 broadcasts. It runs as one strided product, multiply,
// sum or copy. An operand whose summed axes do not merge into one is copied first.
// Types are those of [MatMul] for two operands, and of [Sum] or [Copy] for one.
//
// Options: [Into], [OutType], [FastF32].
func Einsum(s *engine.Stream, equation string, a, b *engine.Tensor, options ...Option) (*engine.Tensor, error) {
	c := call{stream: s, name: einsumName}
	if err := cmp.Or(c.apply(options, outputOptions|optFast), notNil("a", a)); err != nil {
		return nil, c.fail(err)
	}
	p, err := einsumCache.get(einsumKey{
		equation: equation,
		a:        c.take(product.A, a),
		b:        c.take(product.B, b),
		fast:     c.has(optFast),
		out:      c.output(0),
	})
	if err == nil {
		c.scalars = p.scalars
	}
	return c.run(p, err)
}

const einsumName = "einsum"

type einsumKey struct {
	equation string
	a, b     described
	fast     bool
	out      output // with no type if that is left to the equation
}

var einsumCache = newCache[einsumKey]()

func (k einsumKey) inputs() []described {
	if !k.b.present() {
		return []described{k.a}
	}
	return []described{k.a, k.b}
}

func (k einsumKey) prepare() (*prepared, error) {
	s, err := k.labelledSpace()
	if err != nil {
		return nil, err
	}
	var shape tensor.Shape
	for _, a := range s.Free().Axes {
		shape = append(shape, a.Size)
	}
	sums := len(s.Axes) > len(shape)
	k.out.dtype = cmp.Or(k.out.dtype, k.resultType(sums))
	out, err := k.out.shaped(shape)
	if err != nil {
		return nil, err
	}
	if k.b.present() {
		if err := checkFactorTypes(k.a.dtype, k.b.dtype); err != nil {
			return nil, err
		}
	}
	out.place(&s, space.Out)
	for axis := range shape {
		s.Axes[axis].Strides[space.Out] = out.layout.Stride(axis)
	}

	var scalars scalar.Values
	var inPlace []int
	if !sums {
		inPlace = []int{elementwise.A, elementwise.B}
	}
	p := newPrepared(einsumName, k.problem(sums, &scalars), s, out, inPlace...)
	p.scalars = scalars
	return p, nil
}

func (k einsumKey) resultType(sums bool) tensor.DType {
	switch {
	case k.b.present():
		return sumType(tensor.Promote(k.a.dtype, k.b.dtype))
	case sums:
		return sumType(k.a.dtype)
	}
	return k.a.dtype
}

// problem returns a product, a sum, a multiply or a copy, and stores its scalars in v.
func (k einsumKey) problem(sums bool, v *scalar.Values) plan.Problem {
	finish := new(settings).saturating(k.out.dtype)
	if !sums {
		numbers := elementwise.Call{
			Function: function.Copy, Scale: 1, Finish: finish,
			Out: k.out.dtype, A: elementwise.Input{DType: k.a.dtype}, B: elementwise.Input{DType: k.b.dtype},
		}
		if k.b.present() {
			numbers.Function = function.Mul
		}
		return numbers.Bind(v)
	}
	hasFloats := k.a.dtype.IsFloat() || k.b.dtype.IsFloat() || k.out.dtype.IsFloat()
	affine := epilogue.AffineCall{Alpha: 1, Integers: !hasFloats, Finish: finish}
	if !k.b.present() {
		return reduction.Sum(k.a.dtype.IsFloat(), affine.Bind(v))
	}
	numbers := product.Call{A: product.Factor{DType: k.a.dtype}, B: product.Factor{DType: k.b.dtype}, Epilogue: affine, Fast: k.fast}
	return numbers.Bind(v)
}

// labelledSpace returns an axis for each label, the output's first, with the inputs' strides.
func (k einsumKey) labelledSpace() (space.Space, error) {
	var shapes []tensor.Shape
	for _, input := range k.inputs() {
		shapes = append(shapes, input.layout.Shape())
	}
	terms, labels, err := parseEquation(k.equation, shapes)
	if err != nil {
		return space.Space{}, err
	}
	s := space.Over(slices.Repeat([]int{1}, len(labels))...)
	for i, input := range k.inputs() {
		operand, term := space.In+i, terms[i]
		input.place(&s, operand)
		for axis, name := range term {
			if !slices.Contains(labels, name) {
				labels = append(labels, name)
				s.Axes = append(s.Axes, space.Axis{Size: 1, Inner: true})
			}
			a, size := &s.Axes[slices.Index(labels, name)], shapes[i][axis]
			// Size 1 broadcasts between operands, but not along a diagonal.
			earlier := shapes[i][slices.Index(term, name)]
			if earlier == size && a.Size != 1 && size != 1 {
				earlier = a.Size
			}
			if earlier != size {
				return s, fault.New(tensor.ErrShape, "sizes differ for %v in %q (%d != %d), at axis %d of operand %d, %v",
					name, k.equation, earlier, size, axis, i+1, shapes[i])
			}
			a.Strides[operand] += input.step(axis)
			if size != 1 {
				a.Size = size
			}
		}
	}
	return s, nil
}
