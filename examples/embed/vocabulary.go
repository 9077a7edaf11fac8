package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// vocabulary is BERT's WordPiece. It uses no module: sugarme/tokenizer 0.3.0 turns "café" into [UNK] and
// panics on some text, and go-huggingface's tokenizer needs Go 1.27.
type vocabulary struct {
	tokens               map[string]int32
	first, last, unknown int32
	folding
}

// folding is what tokenizer_config.json says is done to the text first.
type folding struct {
	Lowers      bool  `json:"do_lower_case"`
	Strips      *bool `json:"strip_accents"` // nil for as Lowers
	SplitsHanzi bool  `json:"tokenize_chinese_chars"`
}

// readVocabulary reads vocab.txt, or else tokenizer.json. The model has embeddings for so many tokens.
func readVocabulary(folder string, embeddings int) (*vocabulary, error) {
	v := &vocabulary{tokens: map[string]int32{}, folding: folding{Lowers: true, SplitsHanzi: true}}
	if err := readJSON(filepath.Join(folder, "tokenizer_config.json"), false, &v.folding); err != nil {
		return nil, err
	}
	pieces, err := readLines(filepath.Join(folder, "vocab.txt"))
	for i, piece := range pieces {
		v.tokens[piece] = int32(i)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = v.readTokenizer(filepath.Join(folder, "tokenizer.json"))
	}
	if err != nil {
		return nil, fmt.Errorf("the vocabulary, in vocab.txt or tokenizer.json: %w", err)
	}
	for piece, token := range v.tokens {
		if token < 0 || int(token) >= embeddings {
			return nil, fmt.Errorf("%s: the vocabulary gives %q the number %d, but the model has %d tokens", folder, piece, token, embeddings)
		}
	}
	for piece, place := range map[string]*int32{"[CLS]": &v.first, "[SEP]": &v.last, "[UNK]": &v.unknown} {
		var known bool
		if *place, known = v.tokens[piece]; !known {
			return nil, fmt.Errorf("%s: the vocabulary has no %s", folder, piece)
		}
	}
	return v, nil
}

func (v *vocabulary) readTokenizer(path string) error {
	var kind struct{ Model struct{ Type string } }
	if err := readJSON(path, true, &kind); err != nil {
		return err
	}
	if kind.Model.Type != "WordPiece" {
		return fmt.Errorf("%s is of the kind %q; only WordPiece is supported", path, kind.Model.Type)
	}
	var file struct {
		Model struct{ Vocab map[string]int32 }
	}
	err := readJSON(path, true, &file)
	v.tokens = file.Model.Vocab
	return err
}

// specials are taken whole, wherever they stand.
var specials = regexp.MustCompile(`\[(PAD|UNK|CLS|SEP|MASK)\]`)

// encode returns a sentence's tokens, between [CLS] and [SEP].
func (v *vocabulary) encode(text string) []int32 {
	tokens, start := []int32{v.first}, 0
	for _, special := range specials.FindAllStringIndex(text, -1) {
		if token, known := v.tokens[text[special[0]:special[1]]]; known {
			tokens, start = append(v.appendPlain(tokens, text[start:special[0]]), token), special[1]
		}
	}
	return append(v.appendPlain(tokens, text[start:]), v.last)
}

func (v *vocabulary) appendPlain(tokens []int32, text string) []int32 {
	for word := range strings.FieldsSeq(v.fold(text)) {
		tokens = v.appendWord(tokens, word)
	}
	return tokens
}

// hanzi are the blocks of Chinese characters that BERT takes as words by themselves.
var hanzi = &unicode.RangeTable{
	R16: []unicode.Range16{{Lo: 0x3400, Hi: 0x4dbf, Stride: 1}, {Lo: 0x4e00, Hi: 0x9fff, Stride: 1}, {Lo: 0xf900, Hi: 0xfaff, Stride: 1}},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2a6df, Stride: 1}, {Lo: 0x2a700, Hi: 0x2b81f, Stride: 1},
		{Lo: 0x2b920, Hi: 0x2ceaf, Stride: 1}, {Lo: 0x2f800, Hi: 0x2fa1f, Stride: 1},
	},
}

// fold returns text with its case and accents as the vocabulary has them, and with spaces between all its words.
func (f folding) fold(text string) string {
	strips := f.Lowers
	if f.Strips != nil {
		strips = *f.Strips
	}
	if strips {
		text = norm.NFD.String(text)
	}
	if f.Lowers {
		text = strings.ToLower(strings.ReplaceAll(text, "İ", "i̇")) // the one capital whose small letter is two characters
	}
	var folded strings.Builder
	for _, r := range text {
		isPunctuation := unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r)
		switch {
		case r == '\t', r == '\n', r == '\r':
			folded.WriteByte(' ')
		case r == utf8.RuneError, unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co), strips && unicode.Is(unicode.Mn, r):
		case isPunctuation, f.SplitsHanzi && unicode.Is(hanzi, r):
			folded.WriteString(" " + string(r) + " ")
		default:
			folded.WriteRune(r)
		}
	}
	return folded.String()
}

// appendWord takes the longest piece each time. A word that pieces cannot make is one [UNK].
func (v *vocabulary) appendWord(tokens []int32, word string) []int32 {
	const longestWord = 100 // characters
	if utf8.RuneCountInString(word) > longestWord {
		return append(tokens, v.unknown)
	}
	before := len(tokens)
	for prefix := ""; word != ""; prefix = "##" {
		end := len(word)
		token, known := v.tokens[prefix+word]
		for !known {
			if end--; end == 0 {
				return append(tokens[:before], v.unknown)
			}
			token, known = v.tokens[prefix+word[:end]]
		}
		tokens, word = append(tokens, token), word[end:]
	}
	return tokens
}
