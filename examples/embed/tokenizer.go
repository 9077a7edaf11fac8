package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
)

// addedToken is one that is taken whole, wherever it stands. A file gives its text, or an object.
type addedToken struct {
	Content    string `json:"content"`
	ID         int32  `json:"id"`
	Normalized bool   `json:"normalized"` // it is sought after the text is folded
	SingleWord bool   `json:"single_word"`
}

func (t *addedToken) UnmarshalJSON(data []byte) error {
	type fields addedToken
	if json.Unmarshal(data, &t.Content) == nil {
		return nil
	}
	return json.Unmarshal(data, (*fields)(t))
}

// tokenizerConfig is special_tokens_map.json and tokenizer_config.json. A nil pointer is a setting that neither has.
type tokenizerConfig struct {
	Class       string   `json:"tokenizer_class"`
	Lowers      *bool    `json:"do_lower_case"`
	Strips      *bool    `json:"strip_accents"`
	SplitsHanzi *bool    `json:"tokenize_chinese_chars"`
	MostTokens  float64  `json:"model_max_length"` // 1e30 stands for no limit
	IsBasic     bool     `json:"do_basic_tokenize"`
	NeverSplit  []string `json:"never_split"`
	Truncation  string   `json:"truncation_side"`
	Padding     string   `json:"padding_side"`
	SplitsAdded bool     `json:"split_special_tokens"`

	First      addedToken            `json:"cls_token"`
	Last       addedToken            `json:"sep_token"`
	Unknown    addedToken            `json:"unk_token"`
	Pad        addedToken            `json:"pad_token"`
	Mask       addedToken            `json:"mask_token"`
	Additional []addedToken          `json:"additional_special_tokens"`
	Added      map[string]addedToken `json:"added_tokens_decoder"` // by their numbers
}

// The classes that are WordPiece as BERT has it, and those that do just what tokenizer.json says.
var (
	bertClasses    = []string{"", "BertTokenizer", "BertTokenizerFast", "DistilBertTokenizer", "DistilBertTokenizerFast"}
	genericClasses = []string{"PreTrainedTokenizerFast", "TokenizersBackend"}
)

// readTokenizerConfig takes the class that config.json names, if any.
func readTokenizerConfig(folder, class string) (*tokenizerConfig, error) {
	c := &tokenizerConfig{Class: class, IsBasic: true, Truncation: "right", Padding: "right"}
	c.First.Content, c.Last.Content, c.Unknown.Content, c.Pad.Content, c.Mask.Content = "[CLS]", "[SEP]", "[UNK]", "[PAD]", "[MASK]"
	path := filepath.Join(folder, "tokenizer_config.json")
	if err := cmp.Or(readJSON(filepath.Join(folder, "special_tokens_map.json"), false, c), readJSON(path, false, c)); err != nil {
		return nil, err
	}
	var refused string
	switch {
	case !slices.Contains(bertClasses, c.Class) && !slices.Contains(genericClasses, c.Class):
		refused = fmt.Sprintf("the tokenizer_class %q", c.Class)
	case c.MostTokens < 0:
		refused = "a negative model_max_length"
	case !c.IsBasic:
		refused = "do_basic_tokenize: false"
	case len(c.NeverSplit) > 0:
		refused = "never_split"
	case c.Truncation != "right":
		refused = fmt.Sprintf("the truncation_side %q", c.Truncation)
	case c.Padding != "right":
		refused = fmt.Sprintf("the padding_side %q", c.Padding)
	case c.SplitsAdded:
		refused = "split_special_tokens"
	default:
		return c, nil
	}
	return nil, fmt.Errorf("%s: %s is not supported", folder, refused)
}

// override applies the settings that c has, as BERT's classes do to those of tokenizer.json.
func (c *tokenizerConfig) override(f *folding) {
	if slices.Contains(bertClasses, c.Class) {
		f.Lowers, f.Strips, f.SplitsHanzi = *cmp.Or(c.Lowers, &f.Lowers), cmp.Or(c.Strips, f.Strips), *cmp.Or(c.SplitsHanzi, &f.SplitsHanzi)
	}
}

// tokenizerFile is tokenizer.json. Its pointers are nil where that says null.
type tokenizerFile struct {
	Added      []addedToken `json:"added_tokens"`
	Normalizer *struct {
		Type string
		folding
	}
	Splitter *struct{ Type string } `json:"pre_tokenizer"`
	Framer   *framer                `json:"post_processor"`
	Model    struct {
		Type        string
		Vocab       json.RawMessage // whose form depends on the type
		Prefix      string          `json:"continuing_subword_prefix"`
		LongestWord int             `json:"max_input_chars_per_word"`
		Unknown     string          `json:"unk_token"`
	}
}

// framer puts tokens around a sentence.
type framer struct {
	Type   string
	Single []map[string]struct {
		ID      string
		Segment int `json:"type_id"`
	}
}

// isUsual reports whether it adds just those two, and leaves every token in the first segment.
func (f *framer) isUsual(first, last string) bool {
	if f == nil || f.Type != "TemplateProcessing" {
		return f != nil && f.Type == "BertProcessing"
	}
	var parts []string
	for _, part := range f.Single {
		for _, p := range part {
			parts = append(parts, fmt.Sprint(p.ID, ":", p.Segment))
		}
	}
	return slices.Equal(parts, []string{first + ":0", "A:0", last + ":0"})
}

// usualSteps are those of a tokenizer.json that leaves them out.
const usualSteps = `{"normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "lowercase": true},
	"pre_tokenizer": {"type": "BertPreTokenizer"}, "post_processor": {"type": "BertProcessing"}}`

// readTokenizerFile fills v, and returns the file's added tokens.
func (v *vocabulary) readTokenizerFile(path string, c *tokenizerConfig) ([]addedToken, error) {
	var file tokenizerFile
	file.Model.Prefix, file.Model.LongestWord, file.Model.Unknown = v.prefix, v.longestWord, c.Unknown.Content
	if err := cmp.Or(json.Unmarshal([]byte(usualSteps), &file), readJSON(path, true, &file)); err != nil {
		return nil, err
	}
	switch {
	case file.Model.Type != "WordPiece":
		return nil, fmt.Errorf("%s is of the kind %q; only WordPiece is supported", path, file.Model.Type)
	case file.Normalizer != nil && file.Normalizer.Type != "BertNormalizer":
		return nil, fmt.Errorf("%s: its normalizer is %q; only BertNormalizer is supported", path, file.Normalizer.Type)
	case file.Splitter == nil || file.Splitter.Type != "BertPreTokenizer":
		return nil, fmt.Errorf("%s: its pre_tokenizer is not BertPreTokenizer, the only one that is supported", path)
	case !file.Framer.isUsual(c.First.Content, c.Last.Content):
		return nil, fmt.Errorf("%s: its post_processor does not just put %s and %s around a sentence", path, c.First.Content, c.Last.Content)
	}
	v.prefix, v.longestWord, c.Unknown.Content = file.Model.Prefix, file.Model.LongestWord, file.Model.Unknown
	v.folding = folding{}
	if file.Normalizer != nil {
		v.folding = file.Normalizer.folding
	}
	if err := json.Unmarshal(file.Model.Vocab, &v.tokens); err != nil {
		return nil, fmt.Errorf("%s: its vocab: %w", path, err)
	}
	return file.Added, nil
}

// readVocabulary reads tokenizer.json, or else vocab.txt, and the files that add to them.
func readVocabulary(folder string, model config) (*vocabulary, error) {
	const longestWord = 100
	c, err := readTokenizerConfig(folder, model.Tokenizer)
	if err != nil {
		return nil, err
	}
	v := &vocabulary{
		tokens: map[string]int32{}, prefix: "##", longestWord: longestWord, mostTokens: c.MostTokens,
		folding: folding{Cleans: true, Lowers: true, SplitsHanzi: true},
	}
	added, err := v.readTokenizerFile(filepath.Join(folder, "tokenizer.json"), c)
	if errors.Is(err, fs.ErrNotExist) {
		var pieces []string
		pieces, err = readLines(filepath.Join(folder, "vocab.txt"))
		for i, piece := range pieces {
			v.tokens[piece] = int32(i)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the vocabulary, in tokenizer.json or vocab.txt: %w", err)
	}
	c.override(&v.folding)
	whole, err := v.wholeTokens(folder, c, added)
	if err == nil {
		err = v.finish(c, whole, model.Vocabulary)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", folder, err)
	}
	return v, nil
}

// wholeTokens returns the special and the added tokens, by their texts. Of two files that have one, the newer kind holds.
func (v *vocabulary) wholeTokens(folder string, c *tokenizerConfig, fromTokenizer []addedToken) (map[string]addedToken, error) {
	var numbers map[string]int32
	if err := readJSON(filepath.Join(folder, "added_tokens.json"), false, &numbers); err != nil {
		return nil, err
	}
	whole := map[string]addedToken{}
	for text, number := range numbers {
		whole[text] = addedToken{Content: text, ID: number, Normalized: true}
	}
	for _, t := range slices.Concat([]addedToken{c.First, c.Last, c.Unknown, c.Pad, c.Mask}, c.Additional) {
		if number, isAdded := numbers[t.Content]; isAdded {
			whole[t.Content] = addedToken{Content: t.Content, ID: number}
		} else if number, known := v.tokens[t.Content]; known {
			whole[t.Content] = addedToken{Content: t.Content, ID: number}
		}
	}
	for _, t := range fromTokenizer {
		whole[t.Content] = t
	}
	for key, t := range c.Added {
		number, err := strconv.ParseInt(key, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("added_tokens_decoder: %w", err)
		}
		t.ID = int32(number)
		whole[t.Content] = t
	}
	return whole, nil
}

// finish takes the tokens that are not split, and checks all against a model that has so many embeddings.
func (v *vocabulary) finish(c *tokenizerConfig, whole map[string]addedToken, embeddings int) error {
	raw, folded, all := map[string]int32{}, map[string]int32{}, maps.Clone(v.tokens)
	for text, t := range whole {
		switch {
		case t.SingleWord:
			return fmt.Errorf("the added token %q has single_word, which is not supported", text)
		case t.Normalized:
			folded[v.fold(text)] = t.ID
		default:
			raw[text] = t.ID
		}
		all[text] = t.ID
	}
	for _, t := range slices.Concat([]addedToken{c.First, c.Last, c.Unknown}, c.Additional) {
		if _, known := whole[t.Content]; !known {
			return fmt.Errorf("the vocabulary has no %s", t.Content)
		}
	}
	v.first, v.last, v.unknown = all[c.First.Content], all[c.Last.Content], all[c.Unknown.Content]
	var rawErr, foldedErr error
	v.raw, rawErr = newMatcher(raw)
	v.folded, foldedErr = newMatcher(folded)
	return cmp.Or(rawErr, foldedErr, checkNumbers(all, embeddings))
}

func checkNumbers(tokens map[string]int32, embeddings int) error {
	count := 0
	for piece, token := range tokens {
		if token < 0 || int(token) >= embeddings {
			return fmt.Errorf("the vocabulary gives %q the number %d, but the model has %d tokens", piece, token, embeddings)
		}
		count = max(count, int(token)+1)
	}
	// Some models round their table up a little, for speed. Otherwise the file is cut short, or is another model's.
	const grain, mostPadding = 8, 0.01
	isPadded := embeddings%grain == 0 && float64(embeddings-count) < mostPadding*float64(embeddings)
	if count < embeddings && !isPadded {
		return fmt.Errorf("the vocabulary has only %d tokens, but vocab_size is %d", count, embeddings)
	}
	return nil
}
