package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// sentenceSettings are those in the files that sentence-transformers adds to a folder. The zero value suits a folder without them.
type sentenceSettings struct {
	mostTokens  int    // in a sentence, or 0
	lowers      bool   // the text, before the tokenizer sees it
	prompt      string // goes before each line
	poolsFirst  bool   // the embedding is the first token's, not the mean
	truncatedTo int    // dimensions, or 0
}

func readSentenceSettings(folder string) (s sentenceSettings, err error) {
	err = cmp.Or(
		s.readTransformer(filepath.Join(folder, "sentence_bert_config.json")),
		s.readPrompt(filepath.Join(folder, "config_sentence_transformers.json")),
		s.readModules(folder),
	)
	return s, err
}

func (s *sentenceSettings) readTransformer(path string) error {
	var file struct {
		Longest int  `json:"max_seq_length"`
		Lowers  bool `json:"do_lower_case"`
	}
	var all map[string]any
	if err := cmp.Or(readJSON(path, false, &file), readJSON(path, false, &all)); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		overrides, _ := all[key].(map[string]any)
		if len(overrides) > 0 && (strings.HasSuffix(key, "_args") || strings.HasSuffix(key, "_kwargs")) {
			return fmt.Errorf("%s: %s is not supported", path, key)
		}
	}
	if file.Longest < 0 {
		return fmt.Errorf("%s: max_seq_length is %d", path, file.Longest)
	}
	s.mostTokens, s.lowers = file.Longest, file.Lowers
	return nil
}

func (s *sentenceSettings) readPrompt(path string) error {
	var file struct {
		Prompts    map[string]string `json:"prompts"`
		Default    string            `json:"default_prompt_name"`
		Dimensions *int              `json:"truncate_dim"`
	}
	if err := readJSON(path, false, &file); err != nil {
		return err
	}
	prompt, known := file.Prompts[file.Default]
	if file.Default != "" && !known {
		return fmt.Errorf("%s: default_prompt_name is %q, which is not among its prompts", path, file.Default)
	}
	s.prompt = prompt
	if file.Dimensions != nil {
		s.truncatedTo = *file.Dimensions
		if s.truncatedTo < 1 {
			return fmt.Errorf("%s: truncate_dim is %d", path, s.truncatedTo)
		}
	}
	return nil
}

// readModules finds the pooling. A folder that lists no modules need have none.
func (s *sentenceSettings) readModules(folder string) error {
	var modules []struct{ Type, Path string }
	path := filepath.Join(folder, "modules.json")
	if err := readJSON(path, false, &modules); err != nil {
		return err
	}
	pooling := ""
	for _, module := range modules {
		switch kind := strings.TrimPrefix(filepath.Ext(module.Type), "."); {
		case kind == "Pooling" && pooling == "" && filepath.IsLocal(module.Path):
			pooling = module.Path
		case kind == "Transformer" && filepath.Clean(module.Path) == ".", kind == "Normalize":
		default:
			return fmt.Errorf("%s: the module %s is not supported, at the path %q", path, module.Type, module.Path)
		}
	}
	if len(modules) > 0 && pooling == "" {
		return fmt.Errorf("%s lists no Pooling module", path)
	}
	var file map[string]json.RawMessage
	path = filepath.Join(folder, cmp.Or(pooling, "1_Pooling"), "config.json")
	if err := readJSON(path, pooling != "", &file); err != nil || file == nil {
		return err
	}
	if err := s.takePooling(file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (s *sentenceSettings) takePooling(file map[string]json.RawMessage) error {
	var modes []string
	for _, key := range slices.Sorted(maps.Keys(file)) {
		if mode, isFlag := strings.CutPrefix(key, "pooling_mode_"); isFlag && string(file[key]) == "true" {
			modes = append(modes, strings.TrimSuffix(strings.TrimSuffix(mode, "_tokens"), "_token"))
		} else if key == "pooling_mode" {
			modes = append(modes, strings.Trim(string(file[key]), `"`))
		}
	}
	if _, saysMean := file["pooling_mode_mean_tokens"]; !saysMean && modes == nil { // which is then true
		modes = []string{"mean"}
	}
	mode := cmp.Or(strings.Join(modes, " and "), "nothing")
	s.poolsFirst = mode == "cls"
	switch {
	case mode != "mean" && mode != "cls":
		return fmt.Errorf("it pools by %s; only mean and cls are supported", mode)
	case s.prompt != "" && string(file["include_prompt"]) == "false":
		return errors.New("include_prompt is false, which is not supported beside a default prompt")
	}
	return nil
}

// prepare returns a line as the tokenizer gets it.
func (s *sentenceSettings) prepare(line string) string {
	if s.lowers {
		return lower(s.prompt + line)
	}
	return s.prompt + line
}
