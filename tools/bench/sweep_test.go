package bench

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/product"
	"github.com/vktensor/vktensor/shaders"
)

func variantsOf(t *testing.T, op string, k Kernels) []variant {
	require.NoError(t, k.Check(Case{Op: op}))
	all, err := k.variants(op)
	require.NoError(t, err)
	return all
}

// Scripts hold the names of the first release's kernels, and of the values that it let them sweep.
func TestReleasedNamesCanBeSwept(t *testing.T) {
	const (
		direct = "THREADS TM QUADS UNROLL resident split pack"
		tiled  = "BM BN BK BAND resident speed split pack "
	)
	for _, c := range []struct{ op, kernels, constants string }{
		{"mul", "each-rows each-flat", "THREADS UNROLL QUADS"},
		{"copy", "each-turn", "THREADS TX TY"},
		{"matmul", "direct direct-wide", direct},
		{"matmul", "direct-cpu direct-cpu-dealt", direct + " DEAL_ROWS"},
		{"matmul", "dot", "THREADS ROWS LANES resident split"},
		{"matmul", "thin", "THREADS TN results loads series box pack lines"},
		{"matmul", "tile-128x128 tile-64x128 tile-64x64 tile-32x32 tile-16x128 tile-128x16", tiled + "TM TN LANES_N"},
		{"matmul", "matrix-160x192 matrix-128x128 matrix-64x64 matrix-32x32 matrix-16x64 matrix-64x16", tiled + "WM WN"},
		{"matmul", "matrix-strip", "BM BN WM tiles pack"},
		{"sum", "dot", "THREADS ROWS LANES resident split"},
		{"sum", "direct direct-wide direct-cpu", "THREADS QUADS UNROLL resident split"},
	} {
		for name := range strings.FieldsSeq(c.kernels) {
			for constant := range strings.FieldsSeq(c.constants) {
				all := variantsOf(t, c.op, Kernels{Names: []string{name}, Sweeps: []string{constant + "=1,2"}})
				require.Len(t, all, 2, "%s of %s", constant, name)
				require.Equal(t, name, all[1].Kernel.Info().Name)
				if constant != "DEAL_ROWS" { // both values are true
					require.NotEqual(t, all[0].Force, all[1].Force, "%s of %s", constant, name)
				}
			}
		}
	}
}

func TestSweepsCross(t *testing.T) {
	all := variantsOf(t, "matmul", Kernels{Names: []string{"default", "tile-64x64", "dot"}, Sweeps: []string{"BN=32,128", "THREADS=64", "split=3"}})
	var labels []string
	for _, v := range all {
		labels = append(labels, v.label)
	}
	require.Equal(t, []string{"", " BN=32 THREADS=auto split=3", " BN=128 THREADS=auto split=3", " THREADS=64 split=3"}, labels)
	require.Equal(t, launch.Sides{M: 64, N: 32}, all[1].Kernel.(product.Tile).Block)
	require.Equal(t, launch.Sides{M: 64, N: 128}, all[2].Kernel.(product.Tile).Block)
	require.Equal(t, kernel.Preferred{Value: 64, Fixed: true}, all[3].Kernel.(product.Dot).Threads)
	require.Equal(t, 3, all[3].Parts)
}

func TestBadSweepsAreRefused(t *testing.T) {
	for flags, says := range map[string]string{
		"--kernel dot --sweep BK=8":       "no constant BK; they have LANES, ROWS, THREADS, lines, pack, resident, split",
		"--kernel all --sweep splitt=2":   "no constant splitt",
		"--kernel each-rows --sweep TX=8": "no constant TX",
		"--kernel dot --sweep ROWS=0":     "ROWS cannot be 0",
		"--kernel dot --sweep ROWS":       "write NAME=1,2,4",
		"--sweep ROWS=1":                  "need --kernel",
	} {
		_, err := Parse("suite", "name matmul --a 8x8 --b 8x8 "+flags)
		require.ErrorContains(t, err, says, flags)
	}
}

func TestAConstantThatOnlyTheAuthorsShaderHas(t *testing.T) {
	code, err := shaders.Code(shaders.GemmDot{}.Shader()) // it has COLUMNS, which the kernel's own lacks
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "own.spv")
	require.NoError(t, os.WriteFile(path, code, 0o600))
	all := variantsOf(t, "matmul", Kernels{Names: []string{"direct"}, Sweeps: []string{"COLUMNS=0,3"}, SPIRV: path})
	require.Equal(t, []shaders.Value{{Name: "COLUMNS", Number: 0}, {Name: "COLUMNS", Number: 3}}, slices.Concat(all[0].Further, all[1].Further))
}
