package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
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

	longest    int  // sentence, in tokens
	poolsFirst bool // the embedding is the first token's, not the mean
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
	case activations[c.Activation] == nil:
		return c, fmt.Errorf("%s: the activation %q is not supported", path, c.Activation)
	case min(c.Vocabulary, c.Width, c.Layers, c.Heads, c.Positions-1) < 1 || c.Width%c.Heads != 0:
		return c, fmt.Errorf("%s: its sizes make no model: %+v", path, c)
	}
	err := c.readPooling(folder)
	return c, err
}

// readPooling reads the files that sentence-transformers adds, if they are there.
func (c *config) readPooling(folder string) error {
	var (
		sentences struct {
			Longest int `json:"max_seq_length"`
		}
		modules []struct{ Type string }
		pooling map[string]json.RawMessage
	)
	err := cmp.Or(
		readJSON(filepath.Join(folder, "sentence_bert_config.json"), false, &sentences),
		readJSON(filepath.Join(folder, "modules.json"), false, &modules),
		readJSON(filepath.Join(folder, "1_Pooling", "config.json"), false, &pooling),
	)
	if err != nil {
		return err
	}
	const shortest = 2 // [CLS] and [SEP]
	c.longest = max(min(cmp.Or(sentences.Longest, c.Positions), c.Positions), shortest)
	for _, module := range modules {
		if kind := strings.TrimPrefix(filepath.Ext(module.Type), "."); kind != "Transformer" && kind != "Pooling" && kind != "Normalize" {
			return fmt.Errorf("%s: the module %s is not supported", folder, module.Type)
		}
	}
	var modes []string
	for key, value := range pooling {
		if mode, isFlag := strings.CutPrefix(key, "pooling_mode_"); isFlag && string(value) == "true" {
			modes = append(modes, strings.TrimSuffix(strings.TrimSuffix(mode, "_tokens"), "_token"))
		} else if key == "pooling_mode" {
			modes = append(modes, strings.Trim(string(value), `"`))
		}
	}
	mode := cmp.Or(strings.Join(modes, " and "), "mean")
	if c.poolsFirst = mode == "cls"; mode != "mean" && mode != "cls" {
		return fmt.Errorf("%s: it pools by %s; only mean and cls are supported", folder, mode)
	}
	return nil
}
