package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
)

// config is what a folder says of its model. The exported fields are BERT's, in config.json.
type config struct {
	Family     string  `json:"model_type"`
	Vocabulary int     `json:"vocab_size"`
	Width      int     `json:"hidden_size"`
	Layers     int     `json:"num_hidden_layers"`
	Heads      int     `json:"num_attention_heads"`
	Activation string  `json:"hidden_act"`
	Epsilon    float64 `json:"layer_norm_eps"`
	Positions  int     `json:"max_position_embeddings"`
	Position   string  `json:"position_embedding_type"`
	IsDecoder  bool    `json:"is_decoder"`
	Tokenizer  string  `json:"tokenizer_class"`

	sentenceSettings
	normalizes bool
}

// distilled is DistilBERT's names for the same things.
type distilled struct {
	Width      int    `json:"dim"`
	Layers     int    `json:"n_layers"`
	Heads      int    `json:"n_heads"`
	Activation string `json:"activation"`
}

// readJSON fills a value from a file. Unless the file is needed, one that is missing leaves the value as it is.
func readJSON[T any](path string, isNeeded bool, value *T) error {
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) && !isNeeded {
		return nil
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(text), value); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func readConfig(folder string) (config, error) {
	var both struct {
		config
		distilled
	}
	both.config = config{Family: "bert", Activation: "gelu", Epsilon: 1e-12, Position: "absolute"}
	path := filepath.Join(folder, "config.json")
	if err := readJSON(path, true, &both); err != nil {
		return config{}, err
	}
	c, d := both.config, both.distilled
	if c.Family == "distilbert" {
		c.Width, c.Layers, c.Heads, c.Activation = d.Width, d.Layers, d.Heads, cmp.Or(d.Activation, c.Activation)
	}
	switch {
	case families[c.Family] == nil:
		return c, fmt.Errorf("%s: the model's type is %q; only bert and distilbert are supported", path, c.Family)
	case c.Position != "absolute":
		return c, fmt.Errorf("%s: its positions are %q; only absolute ones are supported", path, c.Position)
	case c.IsDecoder:
		return c, fmt.Errorf("%s: is_decoder is not supported", path)
	case activations[c.Activation] == nil:
		return c, fmt.Errorf("%s: the activation %q is not supported", path, c.Activation)
	case min(c.Vocabulary, c.Width, c.Layers, c.Heads, c.Positions-1) < 1 || c.Width%c.Heads != 0:
		return c, fmt.Errorf("%s: its sizes make no model: %+v", path, c)
	}
	var err error
	c.sentenceSettings, err = readSentenceSettings(folder)
	return c, err
}

// dimensions returns the length of an embedding.
func (c *config) dimensions() int { return min(cmp.Or(c.truncatedTo, c.Width), c.Width) }

// longest returns the most tokens in a sentence. As in sentence-transformers, its own limit takes the place of the tokenizer's.
func (c *config) longest(words *vocabulary) int {
	const shortest = 2 // [CLS] and [SEP]
	return max(int(min(cmp.Or(float64(c.mostTokens), words.mostTokens, math.Inf(1)), float64(c.Positions))), shortest)
}
