package tests

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/product"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// smallThin has boxes and series of which small problems have many.
func smallThin() product.Thin {
	k := smallest[product.Thin](product.Kernels())
	k.Threads, k.Results, k.Columns = kernel.Preferred{Value: 32, Fixed: true}, 12, 3
	k.Loads, k.Series = kernel.Preferred{Value: 6, Fixed: true}, kernel.Preferred{Value: 2, Fixed: true}
	return k
}

// thinWith returns the kernel with the best box whose constants match a pattern.
func thinWith(t *testing.T, pattern string, a, b twin) launch.Force {
	for k := smallThin(); ; k.Box++ {
		device, constants := *target, ""
		device.Force = launch.Force{Kernel: k, Packing: launch.PackIfNeeded}
		s := planOnly(&device, func(p *launch.Plan) {
			require.Equal(t, k.Name, p.Choice, "no box has %s", pattern)
			constants = p.Steps[0].Kernel.String()
		})
		must(ops.MatMul(s, a.Tensor, b.Tensor))
		require.NoError(t, s.Close())
		if regexp.MustCompile(pattern).MatchString(constants) {
			return device.Force
		}
	}
}

// Each way through the shader runs with a last box, series, row and column that are only partly there.
func TestThinBoxesAroundTheirEdges(t *testing.T) {
	for _, c := range []struct {
		name  string
		dtype tensor.DType
		a, b  tensor.Shape
		takes []string
	}{
		{"points", tensor.F32, tensor.Shape{263, 3}, tensor.Shape{3, 3}, []string{"CUTS_ROWS=1", "CUTS_COLUMNS=1", "A_PREFETCHES=[1-9]"}},
		{"outer", tensor.F16, tensor.Shape{11, 1, 3, 2}, tensor.Shape{1, 29, 2, 5}, []string{"ROWS_APART=1", "CUTS_COLUMNS=1"}},
		{"batch", tensor.BF16, tensor.Shape{67, 5, 4}, tensor.Shape{67, 4, 3}, []string{"CUTS_COLUMNS=0 CUTS_ROWS=0", "ACCESS_[AB]=aligned", "B_PREFETCHES=[1-9]"}},
		{"batch-inside", tensor.I8, tensor.Shape{9, 1, 37, 1, 4}, tensor.Shape{1, 2, 37, 4, 3}, []string{"ROWS_APART=1", "ACCESS_A=aligned"}},
		{"one-term", tensor.F16, tensor.Shape{3, 7, 1}, tensor.Shape{3, 1, 131}, []string{" K=1 "}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			operands := newRig(t)
			a, b := operands.wholes(c.dtype, dense, c.a...), operands.wholes(c.dtype, dense, c.b...)
			for _, pattern := range c.takes {
				force := thinWith(t, pattern, a, b)
				r := forced(t, force)
				for _, guard := range []int{64, 67} { // the output starts anywhere in a quad
					r.product(a, b, sumType(c.dtype), form{guard: guard})
					r.requireRan(force.Kernel)
					if guard == dense.guard {
						require.Regexp(t, pattern, r.ran.Steps[0].Kernel.String())
					}
				}
			}
		})
	}
}

func TestThinProductsOfEveryShape(t *testing.T) {
	t.Parallel()
	drawn, taken := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		k := smallThin()
		k.Box = rapid.IntRange(1, 3).Draw(t, "box")
		packing := rapid.SampledFrom([]launch.Packing{launch.PackIfNeeded, launch.PackAlongK}).Draw(t, "packing")
		r := newRig(t, retarget(func(t *launch.Target) { t.Force = launch.Force{Kernel: k, Packing: packing} }))
		shape, terms := drawOddShape(t, 5000), rapid.IntRange(1, 9).Draw(t, "terms")
		last := len(shape) - 1
		aShape, bShape := drawFactorShapes(t, shape[:last-1])
		aShape, bShape = append(aShape, shape[last-1], terms), append(bShape, terms, shape[last])
		dtype := rapid.SampledFrom([]tensor.DType{tensor.F32, tensor.F16, tensor.BF16, tensor.I8}).Draw(t, "type")
		a, b := r.wholes(dtype, drawForm(t, len(shape)), aShape...), r.wholes(dtype, drawForm(t, len(shape)), bShape...)
		outForm := form{pad: rapid.IntRange(0, 1).Draw(t, "pad"), guard: rapid.IntRange(64, 79).Draw(t, "guard")}
		r.product(a, b, sumType(dtype), outForm)
		if drawn++; r.ran.Choice == k.Name {
			taken++
		}
	})
	require.Greater(t, taken, drawn/2)
}

// Spare threads repeat their neighbours' work, which must not see C after it is overwritten.
func TestThinProductAccumulatesInPlace(t *testing.T) {
	t.Parallel()
	k := smallThin()
	r := forced(t, launch.Force{Kernel: k})
	a, b, out := r.wholes(tensor.F32, dense, 7, 1, 5, 3), r.wholes(tensor.F32, dense, 1, 13, 3, 7), r.wholes(tensor.F32, form{guard: 65}, 7, 13, 5, 7)
	want := must(reference.MatMul(reference.Product{A: a.of(), B: b.of(), C: out.host, Alpha: 1, Beta: 1}, intoF32))
	must(ops.MatMul(r.s, a.Tensor, b.Tensor, ops.AddC(out.Tensor, 1), ops.Into(out.Tensor)))
	r.expect(out, want)
	r.requireRan(k)
}

func TestThinProductIntoBytes(t *testing.T) {
	t.Parallel()
	k := smallThin()
	r := forced(t, launch.Force{Kernel: k})
	a, b := r.wholes(tensor.I8, dense, 5, 1, 3, 2), r.wholes(tensor.I8, dense, 1, 31, 2, 3)
	for guard := 64; guard < 96; guard += 9 {
		r.product(a, b, tensor.I8, form{guard: guard})
		r.requireRan(k)
	}
}

func TestThinSumsSpanAxes(t *testing.T) {
	t.Parallel()
	const equation = "mij,jin->mn"
	k := smallThin()
	r := forced(t, launch.Force{Kernel: k, Packing: launch.PackIfNeeded})
	a, b := r.wholes(tensor.F32, dense, 70, 3, 2), r.wholes(tensor.F32, dense, 2, 3, 5)
	r.check(must(reference.Einsum(equation, a.host, b.host, intoF32)), dense, func(into ops.Option) (*engine.Tensor, error) {
		return ops.Einsum(r.s, equation, a.Tensor, b.Tensor, into)
	})
	r.requireRan(k)
	require.Len(t, r.ran.Steps, 1)
}

// On a CPU driver these run as a multiply, or as a multiply and a sum.
func TestProductsOfAFewTerms(t *testing.T) {
	t.Parallel()
	const matrices = 4099
	r := newRig(t)
	for _, c := range []struct {
		m, k, n, stepsOnCPU int
		hasC                bool
	}{{1, 1, 2, 1, false}, {1, 1, 1, 2, true}, {1, 3, 1, 2, false}, {1, 6, 1, 2, true}} {
		a, b := r.random(tensor.F16, form{guard: 1}, matrices, c.m, c.k), r.random(tensor.F32, dense, matrices, c.k, c.n)
		p, addC := reference.Product{A: a.of(), B: b.of(), Alpha: -0.5}, ops.Option{}
		if c.hasC {
			addend := r.random(tensor.F32, dense, matrices, 1, 1)
			p.C, p.Beta, addC = addend.host, 2, ops.AddC(addend.Tensor, 2)
		}
		r.check(must(reference.MatMul(p, intoF32)), dense, func(into ops.Option) (*engine.Tensor, error) {
			return ops.MatMul(r.s, a.Tensor, b.Tensor, ops.Alpha(-0.5), addC, into)
		})
		if target.CPU {
			require.Len(t, r.ran.Steps, c.stepsOnCPU, fmt.Sprint(c))
			require.Contains(t, r.ran.Steps[0].Kernel.Name, "elementwise")
		}
	}
}
