package main

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/vktensor/vktensor/tensor/tensorfile"
)

// pieceKind is numbered as GGUF has it.
type pieceKind int

const (
	normalPiece pieceKind = iota + 1
	unknownPiece
	controlPiece
	userPiece
	unusedPiece
	bytePiece
)

// space stands for one in a piece.
const space = "▁"

// vocabulary is SentencePiece's: text starts as characters, and the neighbours that make the best piece merge first.
type vocabulary struct {
	pieces               []string
	scores               []float64
	kinds                []pieceKind
	tokens               map[string]int32
	specials             *regexp.Regexp // the pieces that are taken whole
	begin, end, unknown  int32
	addsBegin, addsSpace bool
}

func readVocabulary(file *tensorfile.File) (*vocabulary, error) {
	m := &metadata{file: file}
	if model := required[string](m, "tokenizer.ggml.model"); m.err == nil && model != "llama" {
		return nil, fmt.Errorf("its vocabulary is of the kind %q; only SentencePiece's, \"llama\", is supported", model)
	}
	v := &vocabulary{
		pieces: list[string](m, "tokenizer.ggml.tokens"), scores: list[float64](m, "tokenizer.ggml.scores"), tokens: map[string]int32{},
		addsBegin: optional(m, "tokenizer.ggml.add_bos_token", true), addsSpace: optional(m, "tokenizer.ggml.add_space_prefix", true),
	}
	kinds := list[int](m, "tokenizer.ggml.token_type")
	token := func(name string, usual int64) int32 { // as in llama.cpp, one that is out of range means the usual one
		if given := optional(m, "tokenizer.ggml."+name+"_token_id", usual); given >= 0 && given < int64(len(v.pieces)) {
			return int32(given)
		}
		return int32(usual)
	}
	v.unknown, v.begin, v.end = token("unknown", 0), token("bos", 1), token("eos", 2)
	if m.err != nil {
		return nil, m.err
	}
	if len(v.scores) != len(v.pieces) || len(kinds) != len(v.pieces) {
		return nil, fmt.Errorf("its vocabulary has %d tokens, but %d scores and %d types", len(v.pieces), len(v.scores), len(kinds))
	}
	var specials []string
	for i, piece := range v.pieces {
		kind := pieceKind(kinds[i])
		v.tokens[piece], v.kinds = int32(i), append(v.kinds, kind)
		if piece != "" && (kind == unknownPiece || kind == controlPiece || kind == userPiece) {
			specials = append(specials, regexp.QuoteMeta(piece))
		}
	}
	const never = `$.`
	var err error
	if v.specials, err = regexp.Compile(strings.Join(append(specials, never), "|")); err != nil {
		return nil, fmt.Errorf("its special tokens: %w", err)
	}
	v.specials.Longest()
	return v, nil
}

func (v *vocabulary) encode(text string) (tokens []int32) {
	if v.addsBegin {
		tokens = append(tokens, v.begin)
	}
	start := 0
	for _, special := range v.specials.FindAllStringIndex(text, -1) {
		tokens = append(v.appendPlain(tokens, text[start:special[0]]), v.tokens[text[special[0]:special[1]]])
		start = special[1]
	}
	return v.appendPlain(tokens, text[start:])
}

func (v *vocabulary) appendPlain(tokens []int32, text string) []int32 {
	if text != "" && v.addsSpace {
		text = " " + text
	}
	for _, piece := range v.merge(strings.Split(strings.ReplaceAll(text, " ", space), "")) {
		if token, known := v.tokens[piece]; known {
			tokens = append(tokens, token)
			continue
		}
		for _, b := range []byte(piece) {
			token, known := v.tokens[fmt.Sprintf("<0x%02X>", b)]
			if !known {
				token = v.unknown
			}
			tokens = append(tokens, token)
		}
	}
	return tokens
}

// merge joins neighbours while any make a piece: the best first, and of equals the leftmost.
func (v *vocabulary) merge(pieces []string) []string {
	none := math.Inf(-1)
	scoreAt := func(i int) float64 { // of joining piece i to the next
		if i+1 < len(pieces) {
			if token, known := v.tokens[pieces[i]+pieces[i+1]]; known {
				return v.scores[token]
			}
		}
		return none
	}
	scores := make([]float64, len(pieces))
	for i := range scores {
		scores[i] = scoreAt(i)
	}
	for len(pieces) > 1 {
		top := slices.MaxFunc(scores, cmp.Compare)
		if top == none {
			break
		}
		best := slices.Index(scores, top)
		pieces = slices.Replace(pieces, best, best+2, pieces[best]+pieces[best+1])
		scores = slices.Replace(scores, best, best+2, scoreAt(best))
		if best > 0 {
			scores[best-1] = scoreAt(best - 1)
		}
	}
	return pieces
}

// text returns what a token adds to the text, which may be part of a character.
func (v *vocabulary) text(token int32) string {
	switch piece := v.pieces[token]; v.kinds[token] {
	case normalPiece:
		return strings.ReplaceAll(piece, space, " ")
	case userPiece:
		return piece
	case bytePiece:
		var b byte
		if _, err := fmt.Sscanf(piece, "<0x%X>", &b); err == nil {
			return string([]byte{b})
		}
	}
	return ""
}
