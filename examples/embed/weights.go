package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/engine/weights"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/tensor"
)

// family is the names that one kind of model gives to a layer's weights.
type family struct {
	layer                                    string // with a place for its number
	query, key, value, output, attentionNorm string
	up, down, feedNorm                       string
	hasSegments                              bool // embeddings that tell two sentences apart
}

var families = map[string]*family{
	"bert": {
		layer: "encoder.layer.%d.", query: "attention.self.query", key: "attention.self.key", value: "attention.self.value",
		output: "attention.output.dense", attentionNorm: "attention.output.LayerNorm",
		up: "intermediate.dense", down: "output.dense", feedNorm: "output.LayerNorm", hasSegments: true,
	},
	"distilbert": {
		layer: "transformer.layer.%d.", query: "attention.q_lin", key: "attention.k_lin", value: "attention.v_lin",
		output: "attention.out_lin", attentionNorm: "sa_layer_norm",
		up: "ffn.lin1", down: "ffn.lin2", feedNorm: "output_layer_norm",
	},
}

// loader makes a model's tensors from a file's, and keeps the first error.
type loader struct {
	*expr.Graph
	stored *weights.Set
	names  map[string]string // in the file, by their plain forms
	used   map[string]bool   // by their plain forms
	dtype  tensor.DType
	err    error
}

// plainName is the same for a bare model, one inside a classifier, and one with TensorFlow's names.
func plainName(name, family string) string {
	return strings.NewReplacer("Norm.gamma", "Norm.weight", "Norm.beta", "Norm.bias").Replace(strings.TrimPrefix(name, family+"."))
}

func (l *loader) get(name string) expr.Value {
	l.used[name] = true
	return l.From(l.stored.Get(cmp.Or(l.names[name], name)))
}

func (l *loader) keep(v expr.Value) *engine.Tensor {
	t, err := l.Eval(v.Cast(l.dtype))
	l.err = cmp.Or(l.err, err)
	return t
}

// affine joins the weights and the biases of several layers that have one input.
func (l *loader) affine(prefix string, names ...string) affine {
	var factors, biases []expr.Value
	for _, name := range names {
		factors, biases = append(factors, l.get(prefix+name+".weight")), append(biases, l.get(prefix+name+".bias"))
	}
	return affine{l.keep(expr.Concat(0, factors...)), l.keep(expr.Concat(0, biases...))}
}

// loadModel uploads the weights in a type, or for 0 in their own. They belong to the stream.
func loadModel(s *engine.Stream, path string, c config, dtype tensor.DType) (*model, error) {
	stored, err := weights.Load(s, path)
	if err != nil {
		return nil, err
	}
	defer stored.Release()
	l, f := &loader{Graph: expr.On(s), stored: stored, names: map[string]string{}, used: map[string]bool{}}, families[c.Family]
	for _, name := range stored.Names() {
		l.names[plainName(name, c.Family)] = name
	}
	words, positions := l.get("embeddings.word_embeddings.weight"), l.get("embeddings.position_embeddings.weight")
	if err := cmp.Or(words.Err(), positions.Err()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if !slices.Equal(words.Shape(), []int{c.Vocabulary, c.Width}) || !slices.Equal(positions.Shape(), []int{c.Positions, c.Width}) {
		return nil, fmt.Errorf("%s has the embeddings %v and %v, but config.json says %d tokens and %d positions of width %d",
			path, words, positions, c.Vocabulary, c.Positions, c.Width)
	}
	if f.hasSegments { // every token is of the first
		positions = positions.Add(l.get("embeddings.token_type_embeddings.weight").Slice(tensor.Index(0)))
	}
	l.dtype = cmp.Or(dtype, words.DType())
	m := &model{config: c, dtype: l.dtype, words: l.keep(words), positions: l.keep(positions), norm: l.affine("embeddings.", "LayerNorm")}
	var placesErr, gainErr error
	m.places, placesErr = l.Eval(l.Range(c.Positions))
	m.unitGain, gainErr = l.Eval(expr.Float(1 / math.Sqrt(float64(c.dimensions()))))
	l.err = cmp.Or(l.err, placesErr, gainErr)
	for i := 0; i < c.Layers && l.err == nil; i++ {
		prefix := fmt.Sprintf(f.layer, i)
		m.layers = append(m.layers, layer{
			projections: l.affine(prefix, f.query, f.key, f.value), output: l.affine(prefix, f.output), attentionNorm: l.affine(prefix, f.attentionNorm),
			up: l.affine(prefix, f.up), down: l.affine(prefix, f.down), feedNorm: l.affine(prefix, f.feedNorm),
		})
	}
	if err := cmp.Or(l.err, l.refuseUnused()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// encoderWeight matches the weights that decide an embedding, and not those of a head, nor stored position numbers.
var encoderWeight = regexp.MustCompile(`^(embeddings|encoder|transformer)\..*\.(weight|bias)$`)

// refuseUnused names a weight that config.json leaves out, such as one of a further layer.
func (l *loader) refuseUnused() error {
	for _, name := range slices.Sorted(maps.Keys(l.names)) {
		if encoderWeight.MatchString(name) && !l.used[name] {
			return fmt.Errorf("it has the weight %.200q, for which the layers in config.json have no use", l.names[name])
		}
	}
	return nil
}
