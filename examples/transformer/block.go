package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

// block is one transformer block and the state of one sequence. Its stream owns all its tensors.
type block struct {
	stream  *engine.Stream
	program *engine.Program
	weights map[string]*engine.Tensor
	// cache is [position, key or value, head, headWidth]. mask is -Inf at each position not yet filled.
	cache, mask *engine.Tensor
	token, out  *engine.Tensor
	length      int
}

// firstError lets a sequence of calls be checked once, at its end. An operation given a nil tensor fails harmlessly.
type firstError struct{ err error }

func (f *firstError) keep(t *engine.Tensor, err error) *engine.Tensor {
	f.err = cmp.Or(f.err, err)
	return t
}

func newBlock(ctx context.Context, e *engine.Engine, path string) (*block, error) {
	b := &block{stream: e.NewStream(ctx), weights: map[string]*engine.Tensor{}}
	if err := b.prepare(ctx, e, path); err != nil {
		return nil, errors.Join(err, b.close())
	}
	return b, nil
}

func (b *block) prepare(ctx context.Context, e *engine.Engine, path string) error {
	file, err := tensorfile.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var f firstError
	for name, shape := range shapes {
		a, err := file.Load(name)
		if err != nil {
			return err
		}
		if !slices.Equal(a.Shape(), shape) {
			return fmt.Errorf("%s: %s has shape %v, not %v", path, name, a.Shape(), shape)
		}
		b.weights[name] = f.keep(engine.UploadArray(b.stream, a))
	}
	b.cache = f.keep(engine.Zeros(b.stream, tensor.F16, cacheLength, 2, kvHeads, headWidth))
	b.mask = f.keep(engine.Upload(b.stream, slices.Repeat([]float32{float32(math.Inf(-1))}, cacheLength), cacheLength))
	b.token, b.out = f.keep(engine.Zeros(b.stream, tensor.I32)), f.keep(engine.Zeros(b.stream, tensor.F32, width))
	parameters, err := b.parameters()
	if err = cmp.Or(f.err, err); err == nil {
		b.program, err = e.Record(ctx, parameters, b.forward)
	}
	return err
}

// parameters returns the views that move with each token: its position's embedding, and its slots in the cache and the mask.
func (b *block) parameters() ([]*engine.Tensor, error) {
	var f firstError
	here := tensor.Index(b.length)
	return []*engine.Tensor{f.keep(b.weights["position"].Slice(here)), f.keep(b.cache.Slice(here)), f.keep(b.mask.Slice(here))}, f.err
}

// forward is recorded once. It reads b.token, and writes b.out.
func (b *block) forward(s *engine.Stream, p []*engine.Tensor) error {
	var f firstError
	t, w, position, slot, unmask := f.keep, b.weights, p[0], p[1], p[2]
	x := t(ops.Add(s, t(ops.Gather(s, w["embedding"], b.token, 0)), position, ops.OutType(tensor.F32)))

	h := t(ops.RMSNorm(s, x, w["attention_norm"]))
	for i, name := range []string{"key", "value"} {
		t(ops.MatMul(s, w[name], h, ops.Into(t(t(slot.Slice(tensor.Index(i))).Reshape(-1)))))
	}
	t(ops.Copy(s, 0, ops.Into(unmask)))
	queries := t(t(ops.MatMul(s, w["query"], h)).Reshape(kvHeads, groupSize, headWidth))
	keys, values := t(b.cache.Slice(tensor.All(), tensor.Index(0))), t(b.cache.Slice(tensor.All(), tensor.Index(1)))
	scores := t(ops.MatMul(s, queries, t(keys.Permute(1, 2, 0)), ops.Alpha(1/math.Sqrt(headWidth)), ops.AddC(b.mask, 1)))
	mixed := t(ops.Einsum(s, "hgp,phd->hgd", t(ops.Softmax(s, scores, -1)), values))
	x = t(ops.MatMul(s, w["output"], t(mixed.Reshape(-1)), ops.AddC(x, 1)))

	h = t(ops.RMSNorm(s, x, w["mlp_norm"]))
	gated := t(ops.Mul(s, t(ops.MatMul(s, w["gate"], h, ops.Activate(ops.SiLU))), t(ops.MatMul(s, w["up"], h))))
	t(ops.MatMul(s, w["down"], gated, ops.AddC(x, 1), ops.Into(b.out)))
	return f.err
}

// step feeds the next token through the block.
func (b *block) step(token int32) ([]float32, error) {
	if b.length == cacheLength {
		return nil, fmt.Errorf("the cache is full at %d tokens", cacheLength)
	}
	parameters, err := b.parameters()
	if err := cmp.Or(err, engine.Write(b.stream, b.token, []int32{token})); err != nil {
		return nil, err
	}
	if err := b.program.Run(b.stream, parameters...); err != nil {
		return nil, err
	}
	b.length++
	return engine.Read[float32](b.stream, b.out)
}

func (b *block) close() error {
	b.program.Close()
	return b.stream.Close()
}
