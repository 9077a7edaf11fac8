package main

import (
	"math"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/tensor"
)

// model is an encoder's weights, on the device.
type model struct {
	config
	dtype            tensor.DType
	words, positions *engine.Tensor
	places           *engine.Tensor // 0, 1, 2…
	unitGain         *engine.Tensor // 1/√dimensions, with which an RMS norm gives length 1
	norm             affine
	layers           []layer
}

type layer struct {
	projections           affine // to queries, keys and values, as one product
	output, attentionNorm affine
	up, down, feedNorm    affine
}

type affine struct{ weight, bias *engine.Tensor }

var activations = map[string]func(expr.Value) expr.Value{
	"gelu": expr.Value.GELU, "relu": expr.Value.ReLU, "silu": expr.Value.SiLU, "gelu_new": tanhGELU, "gelu_pytorch_tanh": tanhGELU,
}

func tanhGELU(x expr.Value) expr.Value {
	const cubic = 0.044715
	inner := x.Square().Mul(expr.Float(cubic)).Add(expr.Float(1)).Mul(x)
	return x.Mul(inner.Mul(expr.Float(2 * math.Sqrt(2/math.Pi))).Sigmoid())
}

// embed returns the f32 embeddings of a batch. Each row of input is a sentence's tokens, padded, and then its length.
func (m *model) embed(g *expr.Graph, input *engine.Tensor) expr.Value {
	all, tokens := tensor.All(), g.Of(input).Slice(tensor.All(), tensor.To(-1))
	sentences, length := tokens.Size(0), tokens.Size(1)
	lengths := g.Of(input).Slice(all, tensor.From(-1)).Unsqueeze(-1)
	linear := func(x expr.Value, a affine) expr.Value { return x.MatMul(g.Of(a.weight).T()).Add(g.Of(a.bias)) }
	norm := func(x expr.Value, a affine) expr.Value { return x.LayerNorm(g.Of(a.weight), g.Of(a.bias), m.Epsilon) }

	x := norm(g.Of(m.words).Gather(tokens, 0).Add(g.Of(m.positions).Slice(tensor.To(length))), m.norm)
	for _, l := range m.layers {
		projected := linear(x, l.projections).Reshape(sentences, length, 3, m.Heads, -1)
		byHead := func(i int) expr.Value {
			return projected.Slice(all, all, tensor.Index(i)).Permute(0, 2, 1, 3).Unsqueeze(1)
		}
		// With the queries on a leading axis, along which the keys broadcast, the result has the heads side by side.
		queries := projected.Slice(all, all, tensor.Index(0)).Unsqueeze(-2)
		mixed := queries.Attention(byHead(1), byHead(2), expr.Attending{KeyLengths: lengths}).Reshape(sentences, length, m.Width)
		x = norm(linear(mixed, l.output).Add(x), l.attentionNorm)
		x = norm(linear(activations[m.Activation](linear(x, l.up)), l.down).Add(x), l.feedNorm)
	}

	pooled := x.Slice(all, tensor.Index(0)).Cast(tensor.F32)
	if !m.poolsFirst {
		isToken := g.Of(m.places).Slice(tensor.To(length)).Unsqueeze(-1).Less(lengths)
		pooled = expr.Where(isToken, x.Cast(tensor.F32).Div(lengths), expr.Float(0)).Sum(1).Squeeze(1)
	}
	pooled = pooled.Slice(all, tensor.To(m.dimensions()))
	if !m.normalizes {
		return pooled
	}
	const leastSquare = 1e-24
	return pooled.RMSNorm(g.Of(m.unitGain), leastSquare)
}
