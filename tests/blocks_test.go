package tests

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/engine/weights"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/product"
	"github.com/vktensor/vktensor/internal/sample"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// blocks returns random ones, whose host side is their values. They start a row into their buffer, and so at no round address.
func (r *rig) blocks(format tensor.DType, shape ...int) twin {
	r.seed++
	stored := slices.Clone(shape)
	stored[len(shape)-2]++
	data := must(sample.Blocks(r.seed, 1, format, stored...))
	w := twin{host: must(tensor.ExpandBlocks(format, data, stored...)), Tensor: must(engine.UploadFrom(r.s, bytes.NewReader(data), format, stored...))}
	return w.sliced(append(make([]tensor.Range, len(shape)-2), tensor.From(1))...)
}

func (w twin) sliced(ranges ...tensor.Range) twin {
	return twin{host: must(w.host.View(must(w.host.Layout().Slice(ranges...)))), Tensor: must(w.Slice(ranges...))}
}

func (w twin) turned() twin { return twin{host: w.host.T(), Tensor: w.T()} }

func (r *rig) blockProduct(a, b twin, dtype tensor.DType, f form) {
	r.t.Helper()
	want := must(reference.MatMulWithBlocks(reference.Product{A: a.of(), B: b.of(), Alpha: 1}, nil, reference.Output{DType: dtype}))
	r.check(want, f, func(into ops.Option) (*engine.Tensor, error) { return ops.MatMul(r.s, a.Tensor, b.Tensor, into) })
}

// asOnAGPU makes a CPU driver unpack as GPUs do.
func asOnAGPU(force launch.Force) engine.StreamOption {
	return retarget(func(t *launch.Target) { t.Force, t.CPU = force, false })
}

// A GPU runs every kernel in every format. A CPU driver's kernels share the formats out.
func TestEveryBlockKernelAroundItsEdges(t *testing.T) {
	t.Parallel()
	for i, k := range product.BlockKernels() {
		types := slices.DeleteFunc(typesFor(k), func(dtype tensor.DType) bool { return !dtype.IsFloat() })
		for j, format := range tensor.BlockTypes() {
			if _, isDot := k.(product.BlockDot); types == nil || target.CPU && (isDot && j%2 == 0 || !isDot && j != i-1) {
				continue
			}
			t.Run(k.Info().Name+"/"+format.String(), func(t *testing.T) {
				t.Parallel()
				k, dtype := quick(k), types[j%len(types)]
				r := newRig(t, asOnAGPU(launch.Force{Kernel: k, Parts: 1}))
				m, n := tileOf(k)
				length, _ := format.Block()
				for _, c := range []struct{ m, n, blocks int }{{m + 1, n + 1, 1 + 288/length}, {m - 1, n - 1, 1 + 256/length}} {
					r.blockProduct(r.random(dtype, dense, c.m, c.blocks*length), r.blocks(format, c.n, c.blocks*length).turned(), tensor.F32, dense)
					r.requireRan(k)
				}
			})
		}
	}
}

func TestBlocksByOneRow(t *testing.T) {
	t.Parallel()
	for i, format := range tensor.BlockTypes() {
		t.Run(format.String(), func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			for _, terms := range []int{1280, 1536} {
				r.blockProduct(r.random(floats[i%len(floats)], dense, terms), r.blocks(format, 37, terms).turned(), tensor.F32, dense)
			}
		})
	}
}

func TestBlocksBroadcastLikeAnyOperand(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	all := tensor.All()
	w := r.blocks(tensor.Q4_0, 3, 21, 160).sliced(all, all.Step(-2), tensor.Between(32, 128))
	x := r.random(tensor.F16, form{order: []int{3, 0, 1, 2}, guard: 1}, 2, 1, 19, 96)
	r.blockProduct(x, w.turned(), tensor.F16, form{order: []int{1, 0, 3, 2}, steps: []int{1, 2, 1, -1}})
	r.blockProduct(w, x.turned(), tensor.F16, dense)

	c, bias := r.random(tensor.F32, dense, 19, 1), r.random(tensor.F16, dense, 3, 1, 11)
	p := reference.Product{A: x.of(), B: w.turned().of(), C: c.host, Alpha: 0.5, Beta: 2}
	want := must(reference.MatMulWithBlocks(p, bias.host, reference.Output{DType: tensor.F16, Activation: reference.SiLU()}))
	r.agrees(want, must(ops.MatMul(r.s, x.Tensor, w.Tensor, ops.TransposeB(), ops.Alpha(0.5), ops.AddC(c.Tensor, 2), ops.Bias(bias.Tensor), ops.Activate(ops.SiLU))))

	// These blocks lie across the sum.
	r.blockProduct(r.random(tensor.F32, dense, 5, 11), w, tensor.F32, dense)
	r.blockProduct(r.random(tensor.F32, dense, 5, 0), r.blocks(tensor.Q4_0, 3, 0).turned(), tensor.F32, dense)
}

func TestBlocksWithinTinyLimits(t *testing.T) {
	t.Parallel()
	for name, lower := range map[string]func(*launch.Limits){
		"range": func(l *launch.Limits) { l.Range = 2048 },
		"loop":  func(l *launch.Limits) { l.Loop = 16 },
	} {
		r := newRig(t, retarget(func(t *launch.Target) { lower(&t.Limits) }))
		w := r.blocks(tensor.Q6_K, 8, 1024)
		r.blockProduct(r.random(tensor.F32, dense, 1024), w.turned(), tensor.F32, dense)
		require.Greater(t, len(r.ran.Steps), 1, name)
		indices := r.values(tensor.I32, []float64{7, 8, 0}, 3)
		r.agrees(must(reference.Gather(w.host, indices.host, 0, reference.Skip)), must(ops.Gather(r.s, w.Tensor, indices.Tensor, 0, ops.SkipOutOfRange())))
	}
}

func TestBlocksAreNeverCopiedWhole(t *testing.T) {
	t.Parallel()
	const side = 1 << 14
	for _, device := range knownDevices() {
		s := planOnly(device, func(p *launch.Plan) {
			require.LessOrEqual(t, slices.Max(append(p.Scratch, 0)), side*side/8, device.Device)
		})
		x, w := must(engine.Zeros(s, tensor.F32, 16, side)), must(engine.Zeros(s, tensor.Q4_K, side, side))
		must(ops.MatMul(s, x, w.T()))
		must(ops.MatMul(s, x, w))
		require.NoError(t, s.Close())
	}
}

// Blocks that lie across the sum expand in pieces, each of which must find its own bytes.
func TestManyBlocksAcrossTheSum(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const columns, period = 3<<20 + 32, 3 * 32
	pattern := must(sample.Blocks(1, 1, tensor.Q4_0, period))
	data := bytes.Repeat(pattern, 1+3*columns/period)
	w, values := must(engine.UploadFrom(r.s, bytes.NewReader(data), tensor.Q4_0, 3, columns)), must(tensor.ExpandBlocks(tensor.Q4_0, pattern, period)).Float64s()
	got := must(engine.Read[float32](r.s, must(ops.MatMul(r.s, r.values(tensor.F32, []float64{0, 1, 0}, 3).Tensor, w))))
	for i, x := range got {
		if want := values[(columns+i)%period]; float64(x) != want {
			t.Fatalf("element %d is %g, not %g", i, x, want)
		}
	}
}

// Both ways to read a scale must give every finite f16, and ordinary Q6_K weights have only subnormal ones.
func TestSubnormalScales(t *testing.T) {
	t.Parallel()
	var blocks []byte
	for bits := range uint16(0x7c00) {
		blocks = append(append(blocks, byte(bits), byte(bits>>8|bits<<7)), bytes.Repeat([]byte{1}, 32)...) // the odd ones are negative
	}
	want := must(tensor.ExpandBlocks(tensor.Q8_0, blocks, 0x7c00, 32)).Float64s()
	for _, byDriver := range slices.Compact([]bool{false, target.KeepsHalfSubnormals}) {
		r := newRig(t, retarget(func(t *launch.Target) { t.KeepsHalfSubnormals = byDriver }))
		require.Equal(t, want, r.read(must(ops.Copy(r.s, must(engine.UploadFrom(r.s, bytes.NewReader(blocks), tensor.Q8_0, 0x7c00, 32))))))
		for _, format := range []tensor.DType{tensor.Q4_K, tensor.Q6_K} {
			data := must(sample.Blocks(1, 0.01, format, 5, 512))
			w := twin{host: must(tensor.ExpandBlocks(format, data, 5, 512)), Tensor: must(engine.UploadFrom(r.s, bytes.NewReader(data), format, 5, 512))}
			r.blockProduct(r.random(tensor.F32, dense, 512), w.turned(), tensor.F32, dense)
			// A driver that keeps them unasked would hide a pipeline that fails to ask.
			asks := slices.ContainsFunc(r.ran.Steps, func(s launch.Step) bool { return s.Kernel.KeepsSubnormals })
			require.Equal(t, byDriver, asks)
		}
	}
}

func TestBlocksExpandExactly(t *testing.T) {
	t.Parallel()
	for _, format := range tensor.BlockTypes() {
		r := newRig(t)
		w, indices := r.blocks(format, 9, 512), r.values(tensor.I32, []float64{8, -1, 9, 0, 3, 4}, 6)
		r.check(must(reference.Gather(w.host, indices.host, 0, reference.Skip)), dense, func(into ops.Option) (*engine.Tensor, error) {
			return ops.Gather(r.s, w.Tensor, indices.Tensor, 0, ops.SkipOutOfRange(), into)
		})
	}
	r := newRig(t)
	w := r.blocks(tensor.Q5_K, 2, 3, 256).turned()
	for _, f := range []form{dense, {order: []int{0, 2, 1}, guard: 1}} {
		r.check(must(reference.Cast(w.of(), reference.Output{DType: tensor.BF16})), f, func(into ops.Option) (*engine.Tensor, error) {
			return ops.Copy(r.s, w.Tensor, into)
		})
	}
	none := must(w.Slice(tensor.To(0), tensor.To(5)))
	require.Equal(t, make([]float64, 15), r.read(must(ops.Gather(r.s, none, must(engine.Zeros(r.s, tensor.I32)), 0, ops.SkipOutOfRange()))))
	require.Equal(t, make([]float64, 256), r.read(must(ops.Copy(r.s, must(engine.Zeros(r.s, tensor.Q5_K, 256))))))
}

func TestExpressionsTakeBlocks(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	g, w := expr.On(r.s), r.blocks(tensor.Q8_0, 37, 1280)
	table := g.Of(w.Tensor)
	row := table.Gather(expr.Int(5), 0)
	want := must(reference.MatMul(reference.Product{A: w.sliced(tensor.Index(5)).of(), B: w.turned().of(), Alpha: 1}, reference.Output{DType: tensor.F32}))
	r.agrees(want, must(g.Eval(row.MatMul(table.T()))))
	require.Equal(t, w.host.Float64s(), r.read(must(g.Eval(table.Cast(tensor.F32).Add(expr.Float(0))))))

	for _, v := range []expr.Value{table.Add(row), table.Sum(), table.Softmax(0), expr.Concat(0, table, table)} {
		require.ErrorIs(t, v.Err(), tensor.ErrType)
		require.ErrorContains(t, v.Err(), "blocks")
	}
	require.ErrorContains(t, table.T().Reshape(-1).Err(), "it would have to copy q8_0 blocks")
	require.ErrorContains(t, table.Reshape(-1, 16).Err(), "would divide the blocks")
	require.ErrorContains(t, errorOf(g.Eval(table)), "blocks")
}

func TestOtherUsesOfBlocksAreRefused(t *testing.T) {
	r := newRig(t)
	s, all := r.s, tensor.All()
	w, x, indices := must(engine.Zeros(s, tensor.Q4_0, 32, 32)), must(engine.Zeros(s, tensor.F32, 32, 32)), must(engine.Zeros(s, tensor.I32, 32))
	_, _, topK := ops.TopK(s, w, 1)
	for i, err := range []error{
		topK, errorOf(ops.Mul(s, w, x)), errorOf(ops.Add(s, 1, w)), errorOf(ops.Sum(s, w, nil)), errorOf(ops.Softmax(s, w, 0)), errorOf(ops.CumSum(s, w, 0)),
		errorOf(ops.LayerNorm(s, x, w, nil)), errorOf(ops.Einsum(s, "ij,kj", x, w)), errorOf(ops.Contract(s, "ij,jk,kl", []*engine.Tensor{x, x, w})),
		errorOf(ops.Concat(s, []*engine.Tensor{x, w}, 0)), errorOf(ops.ScatterAdd(s, x, indices, w, 0)), errorOf(ops.Attention(s, x, w, x)),
		errorOf(ops.MatMul(s, w, w)), errorOf(ops.MatMul(s, indices, w)), errorOf(ops.MatMul(s, x, x, ops.Bias(w))), errorOf(ops.Copy(s, x, ops.Into(w))),
		errorOf(ops.MatMul(s, x, ops.Quantized{Tensor: w, Scale: 1})), errorOf(ops.Cast(s, w, tensor.I8)), errorOf(ops.Gather(s, x, w, 0)), errorOf(ops.Gather(s, w, indices, 1)),
		errorOf(engine.ReadArray(s, w)), errorOf(engine.Read[float32](s, w)), engine.WriteBytes(s, w, nil), engine.Clear(s, w),
		errorOf(w.Slice(all, tensor.To(16))), errorOf(w.Slice(all, tensor.Index(0))), errorOf(w.Slice(all, all.Step(-1))), errorOf(w.Reshape(-1, 16)),
		errorOf(engine.Zeros(s, tensor.Q4_0, 32, 16)), errorOf(engine.UploadFrom(s, bytes.NewReader(nil), tensor.Q4_0, 32)),
	} {
		require.ErrorContains(t, err, "q4_0", "call %d", i)
	}
}

// This is not parallel, since it counts what the whole process allocates.
func TestWeightsStreamFromGGUF(t *testing.T) {
	const rows, width, bytesInAll = 1 << 13, 1 << 13, 36 << 20
	var file sample.GGUF
	data := must(sample.Blocks(1, 1, tensor.Q4_0, rows, width))
	file.Add("table", sample.GGMLTypes[tensor.Q4_0], data, rows, width)
	path := filepath.Join(t.TempDir(), "model.gguf")
	require.NoError(t, os.WriteFile(path, file.Bytes(), 0o644))

	r := newRig(t)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	table := must(must(weights.Load(r.s, path)).Get("table"))
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(bytesInAll/4))
	require.Equal(t, "q4_0[8192 8192]", table.String())
	want := must(tensor.ExpandBlocks(tensor.Q4_0, data[len(data)-bytesInAll/rows:], width))
	require.Equal(t, want.Float64s(), r.read(must(ops.Copy(r.s, must(table.Slice(tensor.Index(-1)))))))

	e := open(t)
	require.ErrorIs(t, errorOf(engine.UploadFrom(e, bytes.NewReader(data[:5<<20]), tensor.Q4_0, rows, width)), io.ErrUnexpectedEOF)
	require.Zero(t, e.Stats().UsedBytes)
}
