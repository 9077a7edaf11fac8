package plan

import (
	"cmp"
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// tiled returns the setup for tiles of rows by columns, of which a workgroup takes perGroup.
func (g gemm) tiled(build string, rows, columns, perGroup int) setup[gemm] {
	tiles := [2]int{space.CeilDiv(g.m().Size, rows), space.CeilDiv(g.n().Size, columns)}
	items := g.batches() * tiles[0] * tiles[1]
	return setup[gemm]{problem: g, build: build, axes: g.batch(), tiles: tiles, items: items, groups: space.CeilDiv(items, perGroup)}
}

func (g gemm) hasBothFactors() bool { return g.dtype(A) != 0 && g.dtype(B) != 0 }

// describeDirect sets what the rows of gemm_direct.comp have in common.
func (g gemm) describeDirect(c launch.Constants, quads int) {
	g.describe(c, quads)
	// Even tiles waste the fewest rows.
	c["TM"] = space.CeilDiv(g.m().Size, space.CeilDiv(g.m().Size, c["TM"]))
	if c["TM"] > 8 {
		c["TM"] = space.RoundUp(c["TM"], 8) // few enough sizes to share pipelines
	}
	c["RANK"], c["ACCESS_B"] = len(g.batch()), access(g.Space, B, g.nAxis(), 4*quads)
	c["A_VECTOR"] = launch.Flag(c["UNROLL"]%4 == 0 && g.Space.Aligned(A, g.kAxis(), 4))
	c["shortest"] = 32
}

func setupDirect(t *launch.Target, g gemm, c launch.Constants) (setup[gemm], bool) {
	quads := cmp.Or(c["QUADS"], min(quadsOf(g.Space.Operands[B]), quadsOf(g.Space.Operands[Out]), ceilPow2(space.CeilDiv(g.n().Size, 4))))
	if g.m().Size <= 4 && g.batches() >= 1024 && t.Force.Constants["TM"] == 0 {
		c["TM"] = 1 // neighbouring threads then store neighbouring rows
	}
	g.describeDirect(c, quads)
	return g.tiled(t.Build("gemm_direct"), c["TM"], 4*quads, c["THREADS"]), true
}

// setupWide streams the larger factor along its own axis, 16 bytes to a thread.
func setupWide(t *launch.Target, g gemm, c launch.Constants) (setup[gemm], bool) {
	g = g.tall().transposed()
	quads := cmp.Or(c["QUADS"], min(quadsOf(g.Space.Operands[B]), ceilPow2(space.CeilDiv(g.n().Size, 4))))
	c["TM"] = min(c["TM"], 16/quads)
	g.describeDirect(c, quads)
	return g.tiled(t.Build("gemm_direct"), c["TM"], 4*quads, c["THREADS"]), true
}

func setupCPU(t *launch.Target, g gemm, c launch.Constants) (setup[gemm], bool) {
	if t.Force.Constants["THREADS"] == 0 {
		c["THREADS"] = t.Subgroup // one vector of the CPU
	}
	rows := c["TM"]
	g.describeDirect(c, c["QUADS"])
	c["SHARED_ROWS"] = 1
	if c["DEAL_ROWS"] != 0 {
		c["SUBGROUP"], c["TM"] = t.Subgroup, rows
		if !t.Extended || !g.hasBothFactors() || c["THREADS"] != t.Subgroup || c["TM"]%t.Subgroup != 0 {
			return setup[gemm]{}, false
		}
	}
	return g.tiled(t.Build("gemm_direct"), c["TM"], 4*c["QUADS"]*c["THREADS"], 1), true
}

func setupDot(t *launch.Target, g gemm, c launch.Constants) (setup[gemm], bool) {
	g = g.tall()
	m, k := g.m().Size, g.k().Size
	if g.dtype(A) == 0 {
		return setup[gemm]{}, false
	}
	quads := min(quadsOf(g.Space.Operands[A]), ceilPow2(space.CeilDiv(k, 4)))
	runs, rows := space.CeilDiv(k, 4*quads), m*g.batches()
	// Enough lanes to read whole cache lines; more if there are too few rows to fill the device.
	lanes := min(floorPow2(runs/2), max(32, floorPow2(t.Cores*1024/rows)), c["THREADS"])
	if t.CPU {
		lanes, c["THREADS"] = 1, min(c["THREADS"], 32)
	}
	c["LANES"] = cmp.Or(c["LANES"], lanes)
	c["COLUMNS"] = min(g.n().Size, 8)
	c["ROWS"] = min(c["ROWS"], floorPow2(m), floorPow2(rows*c["LANES"]/(t.Cores*512)))
	g.describe(c, quads)
	c["ACCESS_OUT"], c["RANK"], c["SUBGROUP"] = strided, len(g.batch()), subgroup(t)
	c["ACCESS_A"], c["ACCESS_B"] = access(g.Space, A, g.kAxis(), 4*quads), access(g.Space, B, g.kAxis(), 4*quads)
	c["shortest"] = 16 * quads * c["LANES"]
	return g.tiled(t.Build("gemm_dot"), c["ROWS"], c["COLUMNS"], c["THREADS"]/c["LANES"]), c["LANES"] <= c["THREADS"]
}

// describeLoads sets the direction of both factors' loads, and whether runs of that length are aligned.
func (g gemm) describeLoads(c launch.Constants, run int) {
	c["A_ALONG_K"], c["A_VECTOR"] = launch.Flag(g.alongK(A)), launch.Flag(g.Space.Aligned(A, g.fastAxis(A), run))
	c["B_ALONG_K"], c["B_VECTOR"] = launch.Flag(g.alongK(B)), launch.Flag(g.Space.Aligned(B, g.fastAxis(B), run))
}

// divides reports whether each pair is a positive divisor and a multiple of it.
func divides(pairs ...[2]int) bool {
	return !slices.ContainsFunc(pairs, func(p [2]int) bool { return p[0] <= 0 || p[1]%p[0] != 0 })
}

func setupTile(t *launch.Target, g gemm, c launch.Constants) (setup[gemm], bool) {
	if !g.hasBothFactors() || !divides([2]int{4, c["TM"]}, [2]int{4, c["TN"]}, [2]int{4, c["BK"]}, [2]int{c["TM"], c["BM"]}, [2]int{c["TN"], c["BN"]}) {
		return setup[gemm]{}, false
	}
	g.describe(c, 1)
	g.describeLoads(c, 4)
	c["THREADS"], c["LANES_N"] = c["BM"]/c["TM"]*(c["BN"]/c["TN"]), min(c["LANES_N"], c["BN"]/c["TN"])
	c["vector"] = 4
	return g.tiled(t.Build("gemm_tile"), c["BM"], c["BN"], 1), divides([2]int{c["LANES_N"], c["BN"] / c["TN"]})
}

// describeMatrices sets the constants of matrix.glsl, if the device's fragments suit the types and the tile.
func (g gemm) describeMatrices(t *launch.Target, c launch.Constants) bool {
	dtype := g.matrixType()
	fragment, ok := t.Fragments[dtype]
	if !ok || c["WM"] > 8*fragment[0] || !divides([2]int{fragment[0], c["WM"]}, [2]int{fragment[1], c["WN"]}, [2]int{c["WM"], c["BM"]}, [2]int{c["WN"], c["BN"]},
		[2]int{16, c["BM"]}, [2]int{16, c["BN"]}) {
		return false
	}
	g.describe(c, min(quadsOf(g.Space.Operands[Out]), 2))
	c["HALF_EXIT"] = launch.Flag(dtype == tensor.F16 && g.dtype(Out) == tensor.F16 && c["ACCESS_OUT"] == aligned &&
		g.operands() == B+1 && !g.Finish.activates())
	c["vector"], c["matrix"] = 16/dtype.Size(), int(dtype)
	c["FM"], c["FN"], c["FK"], c["SUBGROUP"] = fragment[0], fragment[1], fragment[2], t.Subgroup
	c["THREADS"] = c["BM"] / c["WM"] * (c["BN"] / c["WN"]) * t.Subgroup
	return true
}

func setupMatrix(t *launch.Target, g gemm, c launch.Constants) (setup[gemm], bool) {
	if !g.describeMatrices(t, c) {
		return setup[gemm]{}, false
	}
	if g.matrixType() == tensor.I8 {
		c["BK"] *= 2 // the same bytes
	}
	g.describeLoads(c, c["vector"])
	return g.tiled("gemm_matrix."+g.matrixType().String(), c["BM"], c["BN"], 1), divides([2]int{c["FK"], c["BK"]})
}

// longestSweep is the most bytes of a row of A that gemm_matrix_sweep holds in registers.
const longestSweep = 256

func setupSweep(t *launch.Target, g gemm, c launch.Constants) (setup[gemm], bool) {
	dtype := g.matrixType()
	c["WN"] = c["BN"]
	if !g.describeMatrices(t, c) || g.k().Size*dtype.Size() > longestSweep || !divides([2]int{c["WM"], c["BN"]}, [2]int{c["BN"], c["BM"]}) ||
		dtype == tensor.I8 && (g.ZeroA != 0 || g.ZeroB != 0 || max(g.dtype(A), g.dtype(B)) == tensor.U8) {
		return setup[gemm]{}, false
	}
	c["BK"] = space.RoundUp(g.k().Size, 64/dtype.Size())
	g.describeLoads(c, c["vector"])
	// A workgroup takes as many tiles as leaves several groups for each core.
	columns := space.CeilDiv(g.n().Size, c["BN"])
	most := min(c["tiles"], floorPow2(g.batches()*space.CeilDiv(g.m().Size, c["BM"])*columns/(6*t.Cores)))
	if t.Force.Constants["tiles"] > 0 {
		most = c["tiles"]
	}
	c["SPAN"], c["REPEAT"] = min(most, ceilPow2(columns)), 1
	batch, repeated := slices.Clone(g.batch()), space.Axis{Size: 1}
	for i, a := range slices.Backward(batch) {
		if a.Strides[A] == 0 && c["REPEAT"] == 1 {
			c["REPEAT"], repeated.Strides = min(most/c["SPAN"], a.Size&-a.Size), a.Strides
			batch[i].Size /= c["REPEAT"]
			for operand := range a.Strides {
				batch[i].Strides[operand] *= c["REPEAT"]
			}
		}
	}
	s := g.tiled("gemm_matrix_sweep."+dtype.String(), c["BM"], c["SPAN"]*c["BN"], 1)
	s.axes, s.items, s.groups = append(batch, repeated), s.items/c["REPEAT"], s.groups/c["REPEAT"]
	return s, true
}
