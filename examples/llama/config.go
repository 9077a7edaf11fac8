package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

// config is a model's sizes and constants.
type config struct {
	layers, width, hidden, context int
	heads, keyHeads, headWidth     int // keyHeads have keys and values, which the rest share
	rotated                        int // of a head's width
	ropeBase, ropeScale, epsilon   float64
	ropeGain                       float64 // multiplies the rotated part of each query and key
	window                         int     // the most keys that a query sees, or 0 for all
	vocabulary                     int
	activations                    tensor.DType
}

// metadata reads a file's keys, and keeps the first error.
type metadata struct {
	file *tensorfile.File
	read []string
	err  error
}

func required[T tensorfile.PropertyValue](m *metadata, key string) T {
	m.read = append(m.read, key)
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
	c.ropeGain = optional(m, "llama.rope.scaling.attn_factor", 1.0)
	c.window = optional(m, "llama.attention.sliding_window", 0)
	m.demand("llama.attention.causal", "true")
	m.demand("llama.attention.value_length", strconv.Itoa(c.headWidth))
	m.demand("llama.expert_count", "0")
	switch scaling := optional(m, "llama.rope.scaling.type", "linear"); {
	case m.err != nil:
		return c, m.err
	case scaling == "none":
		c.ropeScale = 1
	case scaling != "linear":
		return c, fmt.Errorf("its positions are scaled by %q; only linear scaling is supported", scaling)
	}
	isPositive := min(c.layers, c.width, c.hidden, c.context, c.heads, c.keyHeads, c.headWidth) > 0 && min(c.ropeBase, c.ropeScale) > 0
	if !isPositive || c.heads%c.keyHeads != 0 || c.headWidth%2 != 0 || c.rotated > c.headWidth || c.rotated < 0 || c.rotated%2 != 0 {
		return c, fmt.Errorf("its sizes make no model: %+v", c)
	}
	return c, m.refuseUnread()
}

// demand refuses any value of a key but the one that this program implements.
func (m *metadata) demand(key, only string) {
	m.read = append(m.read, key)
	if value, isGiven := m.file.Metadata()[key]; isGiven && value != only {
		m.err = cmp.Or(m.err, fmt.Errorf("its key %s is %.200q; only %s is supported", key, value, only))
	}
}

// inert matches the keys that change nothing, in a model with no experts whose positions are scaled linearly or not at all.
var inert = regexp.MustCompile(`^llama\.(vocab_size|tensor_data_layout|expert_\w+|rope\.scaling\.(finetuned|original_context_length|yarn_\w+))$`)

// refuseUnread names a setting of the model that would otherwise be ignored.
func (m *metadata) refuseUnread() error {
	for _, key := range slices.Sorted(maps.Keys(m.file.Metadata())) {
		if strings.HasPrefix(key, "llama.") && !slices.Contains(m.read, key) && !inert.MatchString(key) {
			return fmt.Errorf("it has the key %.200q, which this program does not know how to use", key)
		}
	}
	return nil
}
