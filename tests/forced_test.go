package tests

import (
	"cmp"
	"flag"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/attention"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/product"
	"github.com/vktensor/vktensor/tensor"
)

var shippedMatrices = flag.Bool("shipped", false, "run the matrix kernels with their real tiles on a CPU driver too, which takes minutes")

// forced returns a rig whose main kernel is the given one, wherever that can run.
func forced(t *testing.T, force launch.Force) *rig {
	return newRig(t, retarget(func(t *launch.Target) { t.Force = force }))
}

// requireRan checks that the operation last checked ran on a kernel.
func (r *rig) requireRan(k launch.Candidate) {
	r.t.Helper()
	require.Equal(r.t, k.Info().Name, r.ran.Choice)
}

// smallest returns a family's kernel with the smallest tile, which is the quickest to compile. Of equals, it is the narrowest.
func smallest[K launch.Candidate](kernels []launch.Candidate) K {
	area := func(k launch.Candidate) int { return k.Info().Tile.M * k.Info().Tile.N }
	family := slices.DeleteFunc(kernels, func(k launch.Candidate) bool { _, ok := k.(K); return !ok })
	return slices.MinFunc(family, func(a, b launch.Candidate) int { return cmp.Or(area(a)-area(b), a.Info().Tile.N-b.Info().Tile.N) }).(K)
}

// quick shrinks the kernels that a CPU driver is slow to compile or has no room for, for tests that need many
// pipelines of each. TestShrunkKernelsAsShipped runs them with their real tiles.
func quick(k launch.Candidate) launch.Candidate {
	if !target.CPU {
		return k
	}
	switch k := k.(type) {
	case product.Matrix:
		// One small tile for each way through the shader, of which one has a side that is no power of two.
		k.Block, k.Subgroup, k.Depth = launch.Sides{M: 32, N: 16}, launch.Sides{M: 8, N: 16}, 16
		if k.Defer {
			k.Block = launch.Sides{M: 16, N: 48}
		}
		return k
	case product.Tile:
		if (k.Block.M+k.Block.N)*k.Depth*2*4 >= target.Shared { // two slabs of words, and their padding
			k.Depth /= 2
		}
		return k
	case product.Strip:
		k.Block, k.Tiles = launch.Sides{M: 64, N: 32}, kernel.Prefer(2)
		return k
	case product.BlockMatrix:
		k.Block, k.Subgroup, k.Depth = launch.Sides{M: 16, N: 16}, launch.Sides{M: 8, N: 8}, kernel.Unit
		return k
	case product.BlockTile:
		k.Block, k.Thread = launch.Sides{M: 16, N: 32}, launch.Sides{M: 4, N: 4}
		return k
	case attention.Matrix:
		k.Rows, k.Keys, k.SubgroupRows = 16, 8, 8
		return k
	case product.DirectCPU:
		if k.DealRows {
			k.Rows, k.Unroll = kernel.Prefer(2*target.Subgroup), 2
		}
		return k
	}
	return k
}

func onLavapipe() bool { return strings.HasPrefix(shared.Device().Driver, "llvmpipe") }

// hasTurn reports whether a kernel takes a given turn at a test. lavapipe takes seconds to compile each pipeline of a
// register tile, so there the sizes of tile share out the turns. On other drivers, each takes them all.
func hasTurn(k launch.Candidate, turn, turns int) bool {
	if _, isTile := k.(product.Tile); !isTile || !onLavapipe() {
		return true
	}
	place := slices.IndexFunc(product.Kernels(), func(other launch.Candidate) bool { return other.Info().Name == k.Info().Name })
	return place%turns == turn
}

// typesFor returns the factors' types in which to test a kernel. It is empty if the device cannot run it.
func typesFor(k launch.Candidate) []tensor.DType {
	_, isStrip := k.(product.Strip)
	switch needs := k.Info().Needs; {
	case !target.Has(needs):
		return nil
	case isStrip:
		return slices.DeleteFunc(slices.Sorted(maps.Keys(target.Fragments)), func(dtype tensor.DType) bool { return !dtype.IsFloat() })
	case needs == launch.Matrices:
		return slices.Sorted(maps.Keys(target.Fragments))
	}
	return []tensor.DType{tensor.F32}
}

// TestKernelCoverage says which kernels this device leaves untested, and checks that the planner
// passes over them. tools/on-driver.sh says what each driver must have, so that none can lose its tests unseen.
func TestKernelCoverage(t *testing.T) {
	matrixTypes := strings.Join(shared.Device().MatrixTypes, ",")
	if want, stated := os.LookupEnv("VKT_MATRIX_TYPES"); stated {
		require.Equal(t, want, matrixTypes, "the types on cooperative matrices")
	}
	if want, stated := os.LookupEnv("VKT_SUBGROUP"); stated {
		require.Equal(t, want, strconv.Itoa(target.Subgroup), "the size of a subgroup")
	}
	lacking := map[launch.Feature][]string{}
	for _, k := range product.Kernels() {
		if info := k.Info(); typesFor(k) == nil {
			lacking[info.Needs] = append(lacking[info.Needs], info.Name)
			r := forced(t, launch.Force{Kernel: k})
			r.product(r.wholes(tensor.F16, dense, 33, 32), r.wholes(tensor.F16, dense, 32, 32), tensor.F16, dense)
			require.NotEqual(t, info.Name, r.ran.Choice)
		}
	}
	for _, k := range slices.Concat(attention.Kernels(), product.BlockKernels()) {
		if info := k.Info(); !target.Has(info.Needs) {
			lacking[info.Needs] = append(lacking[info.Needs], info.Name)
		}
	}
	if target.CPU && target.Has(launch.Matrices) {
		t.Log("NOT TESTED here: the matrix kernels for attention and blocks with their real tiles, which only a GPU runs")
	}
	for feature, names := range lacking {
		t.Logf("NOT TESTED here, for want of %v: %s", feature, strings.Join(names, ", "))
	}
	if onLavapipe() {
		t.Log("NOT TESTED here: each layout on every size of register tile, which SwiftShader runs")
	}
	if target.CPU && target.Has(launch.Matrices) && !*shippedMatrices {
		t.Log("NOT TESTED here: the matrix kernels with their real tiles, which make test-shipped runs")
	}
	for _, dtype := range []tensor.DType{tensor.F16, tensor.BF16, tensor.I8} {
		if _, ok := target.Fragments[dtype]; !ok && target.Has(launch.Matrices) {
			t.Logf("NOT TESTED here: cooperative matrices in %v", dtype)
		}
	}
}
