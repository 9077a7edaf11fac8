package main

import (
	"io"
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// The reference takes the whole sequence at once, with a causal mask and no cache.
func TestAgreesWithTheReference(t *testing.T) {
	path, tokens := filepath.Join(t.TempDir(), "w.safetensors"), []int32{5, 17, 42, 17, 99, 0, 63}
	require.NoError(t, writeRandomWeights(path))
	got := must(run(io.Discard, "", tokens))

	n, f32 := len(tokens), reference.Output{DType: tensor.F32}
	w := func(name string) *tensor.Array { return must(tensorfile.Load(path, name)) }
	array := func(r *reference.Result, err error) *tensor.Array { return must(r, err).Array() }
	shaped := func(a *tensor.Array, shape ...int) *tensor.Array {
		return must(a.View(must(a.Layout().Reshape(shape...))))
	}
	add := func(a, b *tensor.Array) *tensor.Array {
		return array(reference.Add(reference.Of(a), reference.Of(b), f32))
	}
	project := func(x *tensor.Array, name string, out reference.Output) *tensor.Array {
		return array(reference.Einsum("ti,oi->to", x, w(name), out))
	}
	positions, mask := make([]int32, n), make([]float32, n*n)
	for i := range n {
		positions[i] = int32(i)
		for j := i + 1; j < n; j++ {
			mask[i*n+j] = float32(math.Inf(-1))
		}
	}
	x := add(array(reference.Gather(w("embedding"), must(tensor.FromSlice(tokens, n)), 0)), array(reference.Gather(w("position"), must(tensor.FromSlice(positions, n)), 0)))
	h, f16 := array(reference.RMSNorm(x, w("attention_norm"), 1e-5, f32)), reference.Output{DType: tensor.F16}
	keys, values := shaped(project(h, "key", f16), n, kvHeads, -1), shaped(project(h, "value", f16), n, kvHeads, -1)
	scores := array(reference.Einsum("thgd,phd->hgtp", shaped(project(h, "query", f32), n, kvHeads, groupSize, -1), keys, f32))
	scores = array(reference.Mul(reference.Of(scores), reference.Of(must(tensor.FromSlice([]float32{1}))), 1/math.Sqrt(headWidth), f32))
	attention := array(reference.Softmax(add(scores, must(tensor.FromSlice(mask, n, n))), -1, f32))
	x = add(x, project(shaped(array(reference.Einsum("hgtp,phd->thgd", attention, values, f32)), n, -1), "output", f32))
	h = array(reference.RMSNorm(x, w("mlp_norm"), 1e-5, f32))
	gate := project(h, "gate", reference.Output{DType: tensor.F32, Activation: reference.SiLU()})
	want := add(x, project(array(reference.Mul(reference.Of(gate), reference.Of(project(h, "up", f32)), 1, f32)), "down", f32))

	for i, out := range got {
		// A key or value near a tie may round the other way in the f16 cache.
		reference.Assert(t, must(tensor.FromSlice(out, width)), must(want.View(must(want.Layout().Slice(tensor.Index(i))))), reference.Tolerance{Abs: 1e-3})
	}
}
