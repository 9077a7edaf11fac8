package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

// config is a model's sizes and constants.
type config struct {
	layers, width, hidden, context int
	heads, keyHeads, headWidth     int // keyHeads have keys and values, which the rest share
	rotated                        int // of a head's width
	ropeBase, ropeScale, epsilon   float64
	vocabulary                     int
	activations                    tensor.DType
}

// metadata reads a file's keys, and keeps the first error.
type metadata struct {
	file *tensorfile.File
	err  error
}

func required[T tensorfile.PropertyValue](m *metadata, key string) T {
	value, err := tensorfile.Property[T](m.file, key)
	m.err = cmp.Or(m.err, err)
	return value
}

func optional[T tensorfile.PropertyValue](m *metadata, key string, usual T) T {
	if _, err := tensorfile.Property[T](m.file, key); errors.Is(err, tensorfile.ErrProperty) {
		return usual
	}
	return required[T](m, key)
}

func list[T tensorfile.PropertyValue](m *metadata, key string) []T {
	values, err := tensorfile.PropertyList[T](m.file, key)
	m.err = cmp.Or(m.err, err)
	return values
}

func readConfig(file *tensorfile.File) (c config, err error) {
	m := &metadata{file: file}
	if architecture := required[string](m, "general.architecture"); m.err == nil && architecture != "llama" {
		return c, fmt.Errorf("its architecture is %q; only llama is supported", architecture)
	}
	c.layers, c.context = required[int](m, "llama.block_count"), required[int](m, "llama.context_length")
	c.width, c.hidden = required[int](m, "llama.embedding_length"), required[int](m, "llama.feed_forward_length")
	c.heads = required[int](m, "llama.attention.head_count")
	c.keyHeads = optional(m, "llama.attention.head_count_kv", c.heads)
	c.headWidth = optional(m, "llama.attention.key_length", c.width/max(c.heads, 1))
	c.rotated = optional(m, "llama.rope.dimension_count", c.headWidth)
	c.epsilon = required[float64](m, "llama.attention.layer_norm_rms_epsilon")
	c.ropeBase = optional(m, "llama.rope.freq_base", 10000.0)
	c.ropeScale = cmp.Or(optional(m, "llama.rope.scaling.factor", optional(m, "llama.rope.scale_linear", 0.0)), 1)
	switch scaling := optional(m, "llama.rope.scaling.type", "linear"); {
	case m.err != nil:
		return c, m.err
	case scaling == "none":
		c.ropeScale = 1
	case scaling != "linear":
		return c, fmt.Errorf("its positions are scaled by %q; only linear scaling is supported", scaling)
	}
	isPositive := min(c.layers, c.width, c.hidden, c.context, c.heads, c.keyHeads, c.headWidth) > 0 && min(c.ropeBase, c.ropeScale) > 0
	if !isPositive || c.heads%c.keyHeads != 0 || c.headWidth%2 != 0 || c.rotated > c.headWidth {
		return c, fmt.Errorf("its sizes make no model: %+v", c)
	}
	return c, nil
}
