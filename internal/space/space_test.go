package space

import (
	"math/bits"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/tensor"
)

// visits counts how often each combination of the operands' positions is visited.
func visits(s Space, into map[[3]int]int) map[[3]int]int {
	for i := range s.Count() {
		at := [3]int{s.Operands[0].Offset, s.Operands[1].Offset, s.Operands[2].Offset}
		for _, a := range s.Axes {
			for operand := range at {
				at[operand] += i % a.Size * a.Strides[operand]
			}
			i /= a.Size
		}
		into[at]++
	}
	return into
}

func drawSpace(t *rapid.T) Space {
	s := Over(rapid.SliceOfN(rapid.IntRange(1, 4), 0, 5).Draw(t, "shape")...)
	for operand := range 3 {
		s.Operands[operand] = Operand{Slot: launch.Slot(operand), DType: tensor.F16, Offset: rapid.IntRange(0, 127).Draw(t, "offset")}
		for axis, dense := len(s.Axes)-1, 1; axis >= 0; axis, dense = axis-1, dense*s.Axes[axis].Size {
			s.Axes[axis].Strides[operand] = dense * rapid.SampledFrom([]int{1, 1, 1, 0, -1, 50}).Draw(t, "stride")
		}
	}
	return s
}

func TestSimplifyKeepsEveryElement(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSpace(t)
		require.Equal(t, visits(s, map[[3]int]int{}), visits(s.Simplify(), map[[3]int]int{}))
	})
}

func TestSplitCoversOnceWithinTheLimits(t *testing.T) {
	limits := &launch.Limits{Range: 512, Alignment: 256, Groups: [3]int{3, 2, 1}, Index: 40, Loop: 100, Cost: 30}
	rapid.Check(t, func(t *rapid.T) {
		s, seen := drawSpace(t), map[[3]int]int{}
		load := func(s Space) Load { return Load{CeilDiv(s.Count(), 4), s.Count(), s.Count()} }
		require.NoError(t, s.Split(limits, load, func(piece Space) error {
			require.LessOrEqual(t, piece.Count(), 24)
			for operand := range 3 {
				w, first := piece.Window(operand, limits)
				require.True(t, w.Size <= 512 && w.Offset%256 == 0)
				for at := range visits(piece, map[[3]int]int{}) {
					inside := 2 * (at[operand] - piece.Operands[operand].Offset + first)
					require.True(t, inside >= 0 && inside < w.Size)
				}
			}
			visits(piece, seen)
			return nil
		}, nil))
		require.Equal(t, visits(s, map[[3]int]int{}), seen)
	})
}

func TestReciprocalDivides(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, n := rapid.IntRange(1, 1<<31-1).Draw(t, "d"), rapid.IntRange(0, 1<<31-1).Draw(t, "n")
		for _, n := range []int{n, n / d * d, max(n/d*d-1, 0)} {
			high, _ := bits.Mul32(uint32(n), Reciprocal(d))
			require.EqualValues(t, n/d, (high+uint32(n))>>bits.Len(uint(d-1)))
		}
	})
}
