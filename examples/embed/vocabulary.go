package main

import (
	"fmt"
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
	prefix               string  // of a piece that continues a word
	longestWord          int     // in characters
	mostTokens           float64 // in a sentence, or 0
	raw, folded          matcher // the tokens that are taken whole, before the text is folded and after
	folding
}

// folding is what a BertNormalizer does to the text first.
type folding struct {
	Cleans      bool  `json:"clean_text"`
	Lowers      bool  `json:"lowercase"`
	Strips      *bool `json:"strip_accents"` // nil for as Lowers
	SplitsHanzi bool  `json:"handle_chinese_chars"`
}

// matcher finds some tokens in a text: the leftmost, and of those the longest.
type matcher struct {
	tokens  map[string]int32
	pattern *regexp.Regexp
}

func newMatcher(tokens map[string]int32) (matcher, error) {
	choices := []string{`$.`} // which never matches
	for text := range tokens {
		if text != "" {
			choices = append(choices, regexp.QuoteMeta(text))
		}
	}
	pattern, err := regexp.Compile(strings.Join(choices, "|"))
	if err != nil {
		return matcher{}, fmt.Errorf("its added tokens: %w", err)
	}
	pattern.Longest()
	return matcher{tokens, pattern}, nil
}

// appendAll appends the tokens that m finds, and what appendRest makes of the text between them.
func (m matcher) appendAll(tokens []int32, text string, appendRest func([]int32, string) []int32) []int32 {
	start := 0
	for _, found := range m.pattern.FindAllStringIndex(text, -1) {
		tokens = append(appendRest(tokens, text[start:found[0]]), m.tokens[text[found[0]:found[1]]])
		start = found[1]
	}
	return appendRest(tokens, text[start:])
}

// encode returns a sentence's tokens, between [CLS] and [SEP].
func (v *vocabulary) encode(text string) []int32 {
	tokens := v.raw.appendAll([]int32{v.first}, text, func(tokens []int32, text string) []int32 {
		return v.folded.appendAll(tokens, v.fold(text), v.appendWords)
	})
	return append(tokens, v.last)
}

// appendWords splits at spaces, and takes each mark of punctuation as a word.
func (v *vocabulary) appendWords(tokens []int32, text string) []int32 {
	for word := range strings.FieldsSeq(text) {
		start := 0
		for i, r := range word {
			if unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r) {
				tokens = v.appendWord(v.appendWord(tokens, word[start:i]), string(r))
				start = i + utf8.RuneLen(r)
			}
		}
		tokens = v.appendWord(tokens, word[start:])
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

// fold returns text with its case and accents as the vocabulary has them, and with spaces around its Chinese characters.
func (f folding) fold(text string) string {
	strips := f.Lowers
	if f.Strips != nil {
		strips = *f.Strips
	}
	if strips {
		text = norm.NFD.String(text)
	}
	if f.Lowers {
		text = lower(text)
	}
	var folded strings.Builder
	for _, r := range text {
		isControl := r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)
		switch {
		case f.Cleans && (r == '\t' || r == '\n' || r == '\r' || !isControl && unicode.IsSpace(r)):
			folded.WriteByte(' ')
		case f.Cleans && isControl, strips && unicode.Is(unicode.Mn, r):
		case f.SplitsHanzi && unicode.Is(hanzi, r):
			folded.WriteString(" " + string(r) + " ")
		default:
			folded.WriteRune(r)
		}
	}
	return folded.String()
}

// appendWord takes the longest piece each time. A word that pieces cannot make is one [UNK].
func (v *vocabulary) appendWord(tokens []int32, word string) []int32 {
	if utf8.RuneCountInString(word) > v.longestWord {
		return append(tokens, v.unknown)
	}
	before := len(tokens)
	for prefix := ""; word != ""; prefix = v.prefix {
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

// lower is Python's, which gives one capital a small letter of two characters.
func lower(text string) string { return strings.ToLower(strings.ReplaceAll(text, "İ", "i̇")) }
