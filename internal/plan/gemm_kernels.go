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
	g.describeDirect(c, c["QUADS"])
	c["SHARED_ROWS"] = 1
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

// compact reports whether an operand's matrices, of rows by columns, follow one
// another along items without gaps, and whether they are stored transposed.
func compact(operand int, items, rows, columns space.Axis) (dense, transposed bool) {
	flat := func(axes ...space.Axis) bool { return space.Space{Axes: axes}.Flat(operand) }
	if flat(items, rows, columns) {
		return true, false
	}
	return flat(items, columns, rows), true
}

func setupSmall(t *launch.Target, g gemm, c launch.Constants) (setup[gemm], bool) {
	const largest = 32
	if g.n().Size > largest {
		g = g.transposed()
	}
	if g.m().Size > largest || len(g.batch()) == 0 { // each row of A is a matrix of its own
		g.Space.Axes = slices.Insert(slices.Clone(g.Space.Axes), g.nAxis(), space.Axis{Size: 1})
	}
	m, n, k, items := g.m(), g.n(), g.k(), g.batch()[len(g.batch())-1]
	outDense, outTransposed := compact(Out, items, m, n)
	aDense, aTransposed := compact(A, items, m, k)
	bDense, bTransposed := compact(B, items, k, n)
	if !g.hasBothFactors() || max(n.Size, k.Size) > largest || items.Size < 2 || !outDense || outTransposed ||
		!aDense && items.Strides[A] != 0 || !bDense && items.Strides[B] != 0 {
		return setup[gemm]{}, false
	}
	words := m.Size*n.Size + launch.Flag(aDense)*m.Size*k.Size + launch.Flag(bDense)*k.Size*n.Size
	count := max(min(c["words"], t.Shared/5-2*largest*largest*launch.Flag(!aDense || !bDense))/words, 1)
	c["ITEMS"] = min(floorPow2(count), ceilPow2(items.Size))
	// Smaller tiles give more threads work, where matrices are few to a workgroup.
	c["TM"], c["TN"] = min(c["TM"], m.Size), min(c["TN"], n.Size)
	for c["TM"] > 1 && c["ITEMS"]*space.CeilDiv(m.Size, c["TM"])*space.CeilDiv(n.Size, c["TN"]) < c["THREADS"] {
		c["TM"] = space.CeilDiv(c["TM"], 2)
	}
	g.describe(c, 1)
	c["M"], c["N"], c["K"], c["RANK"], c["ACCESS_OUT"], c["matrices"] = m.Size, n.Size, k.Size, len(g.batch()), strided, items.Size
	c["A_DENSE"], c["A_TRANSPOSED"] = launch.Flag(aDense), launch.Flag(aDense && aTransposed)
	c["B_DENSE"], c["B_TRANSPOSED"] = launch.Flag(bDense), launch.Flag(bDense && bTransposed)
	blocks := space.Space{Axes: g.batch()}.Cut(len(g.batch())-1, 0, space.CeilDiv(items.Size, c["ITEMS"]))
	return setup[gemm]{problem: g, build: t.Build("gemm_small"), axes: blocks.Axes, tiles: [2]int{1, 1}, items: blocks.Count(), groups: blocks.Count()}, true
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
	if !ok || !divides([2]int{fragment[0], c["WM"]}, [2]int{fragment[1], c["WN"]}, [2]int{c["WM"], c["BM"]}, [2]int{c["WN"], c["BN"]}) {
		return false
	}
	g.describe(c, min(quadsOf(g.Space.Operands[Out]), 2))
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
