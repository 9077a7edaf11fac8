package main

import (
	"fmt"
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/engine/weights"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

// model is the weights, on the device in their stored types.
type model struct {
	config
	embedding, norm, output *engine.Tensor
	blocks                  []block
}

type block struct {
	attentionNorm, query, key, value, output *engine.Tensor
	feedNorm, gate, up, down                 *engine.Tensor
}

// part is a weight that the file must have, and its place in the model.
type part struct {
	name  string
	shape tensor.Shape
	place **engine.Tensor
}

func (m *model) parts(isTied bool) []part {
	queries, keys := m.heads*m.headWidth, m.keyHeads*m.headWidth
	output := part{"output.weight", tensor.Shape{m.vocabulary, m.width}, &m.output}
	embedding := part{"token_embd.weight", output.shape, &m.embedding}
	if isTied {
		output.name = embedding.name
	}
	parts := []part{embedding, output, {"output_norm.weight", tensor.Shape{m.width}, &m.norm}}
	for i := range m.blocks {
		add := func(name string, place **engine.Tensor, shape ...int) {
			parts = append(parts, part{fmt.Sprintf("blk.%d.%s.weight", i, name), shape, place})
		}
		b := &m.blocks[i]
		add("attn_norm", &b.attentionNorm, m.width)
		add("attn_q", &b.query, queries, m.width)
		add("attn_k", &b.key, keys, m.width)
		add("attn_v", &b.value, keys, m.width)
		add("attn_output", &b.output, m.width, queries)
		add("ffn_norm", &b.feedNorm, m.width)
		add("ffn_gate", &b.gate, m.hidden, m.width)
		add("ffn_up", &b.up, m.hidden, m.width)
		add("ffn_down", &b.down, m.width, m.hidden)
	}
	return parts
}

// loadModel checks the file's tensors, and then uploads them. They belong to the stream.
func loadModel(s *engine.Stream, file *tensorfile.File, c config) (*model, error) {
	entries := file.Entries()
	if c.layers > len(entries) {
		return nil, fmt.Errorf("it claims %d layers, but has %d tensors", c.layers, len(entries))
	}
	m := &model{config: c, blocks: make([]block, c.layers)}
	_, err := file.Find("output.weight")
	parts := m.parts(err != nil)
	for _, entry := range entries {
		// A bias or an expert that was left out would give wrong text, and no error.
		i := slices.IndexFunc(parts, func(p part) bool { return p.name == entry.Name })
		if i < 0 {
			return nil, fmt.Errorf("it has the tensor %q, which this program does not know how to use", entry.Name)
		}
		if !slices.Equal(entry.Shape, parts[i].shape) {
			return nil, fmt.Errorf("its tensor %q has the shape %v, but its metadata calls for %v", entry.Name, entry.Shape, parts[i].shape)
		}
	}
	all, err := weights.Upload(s, file)
	for i := 0; i < len(parts) && err == nil; i++ {
		*parts[i].place, err = all.Get(parts[i].name)
	}
	return m, err
}

// pass is what the model needs to take some tokens, all on the device.
type pass struct {
	tokens expr.Value     // [tokens]
	length expr.Value     // of the sequence, with those
	turns  *engine.Tensor // [tokens, cosine or sine, headWidth/2, 2]: those positions' rows of the rotary table
	cache  *engine.Tensor // [layers, key or value, keyHeads, positions, headWidth]
	slots  *engine.Tensor // those positions of the cache
}

// forward queues the work that fills the slots, and returns the last token's logits.
func (m *model) forward(g *expr.Graph, p pass) (expr.Value, error) {
	x, err := g.Eval(g.Of(m.embedding).Gather(p.tokens, 0).Cast(tensor.F32))
	for layer := 0; layer < m.layers && err == nil; layer++ {
		err = m.addBlock(g, p, layer, x)
	}
	last := g.From(x, err).Slice(tensor.Index(-1))
	return project(g, m.normalize(g, last, m.norm), m.output), err
}

func project(g *expr.Graph, x expr.Value, weight *engine.Tensor) expr.Value {
	return x.MatMul(g.Of(weight).T())
}

func (m *model) normalize(g *expr.Graph, x expr.Value, gain *engine.Tensor) expr.Value {
	return m.narrow(x.RMSNorm(g.Of(gain), m.epsilon))
}

func (m *model) narrow(x expr.Value) expr.Value {
	if x.DType() == m.activations {
		return x
	}
	return x.Cast(m.activations)
}

// addBlock adds a layer's attention, and then its feed-forward network, to x.
func (m *model) addBlock(g *expr.Graph, p pass, layer int, x *engine.Tensor) error {
	b, tokens, all := m.blocks[layer], x.Layout().Size(0), tensor.All()
	h, err := g.Eval(m.normalize(g, g.Of(x), b.attentionNorm))
	if err != nil {
		return err
	}
	defer h.Release()
	// Each neighbouring pair turns by its position's angle.
	rotated := func(weight *engine.Tensor) expr.Value {
		pairs := project(g, g.Of(h), weight).Reshape(tokens, -1, m.headWidth/2, 2)
		cosines, sines := g.Of(p.turns).Slice(all, tensor.To(1)), g.Of(p.turns).Slice(all, tensor.From(1))
		return pairs.Mul(cosines).Add(pairs.Slice(all, all, all, all.Step(-1)).Mul(sines))
	}
	for i, fresh := range []expr.Value{rotated(b.key), project(g, g.Of(h), b.value)} {
		slots, err := p.slots.Slice(tensor.Index(layer), tensor.Index(i))
		if err == nil {
			slots, err = slots.Permute(1, 0, 2)
		}
		if err == nil {
			err = g.Store(slots, fresh.Reshape(tokens, m.keyHeads, m.headWidth))
		}
		if err != nil {
			return err
		}
	}

	// The heads that share their keys get an axis of their own, along which the cache broadcasts.
	queries := m.narrow(rotated(b.query)).Reshape(tokens, m.keyHeads, -1, m.headWidth).Permute(1, 2, 0, 3)
	cache := g.Of(p.cache).Slice(tensor.Index(layer)).Unsqueeze(2)
	mixed := queries.Attention(cache.Slice(tensor.Index(0)), cache.Slice(tensor.Index(1)), expr.Attending{Causal: true, KeyLengths: p.length})
	attended := project(g, mixed.Permute(2, 0, 1, 3).Reshape(tokens, -1), b.output).Add(g.Of(x))

	normalized := m.normalize(g, attended, b.feedNorm)
	gated := project(g, normalized, b.gate).SiLU().Mul(project(g, normalized, b.up))
	return g.Store(x, project(g, m.narrow(gated), b.down).Add(attended))
}
