package main

import (
	"fmt"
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
	pieces                        []string
	scores                        []float64
	kinds                         []pieceKind
	tokens                        map[string]int32
	specials                      *regexp.Regexp // the pieces that are taken whole
	begin, end, unknown           int32
	stops                         []int32 // the tokens that end a text or a turn
	addsBegin, addsEnd, addsSpace bool
}

// endsOfTurn are the pieces at which llama.cpp stops, whether or not a file names them.
var endsOfTurn = []string{
	"<|eot_id|>", "<|eom_id|>", "<|im_end|>", "<|end|>", "<|endoftext|>", "<|end_of_text|>", "<end_of_turn>", "<EOT>", space + "<EOT>",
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
	v.stops = []int32{v.end, token("eot", int64(v.end)), token("eom", int64(v.end))}
	v.addsEnd = optional(m, "tokenizer.ggml.add_eos_token", false)
	m.demand("tokenizer.ggml.remove_extra_whitespaces", "false")
	if m.err != nil {
		return nil, m.err
	}
	if len(v.scores) != len(v.pieces) || len(kinds) != len(v.pieces) {
		return nil, fmt.Errorf("its vocabulary has %d tokens, but %d scores and %d types", len(v.pieces), len(v.scores), len(kinds))
	}
	var specials []string
	for i, piece := range v.pieces {
		kind := pieceKind(kinds[i])
		if slices.Contains(endsOfTurn, piece) { // some files call these ordinary pieces
			v.stops, kind = append(v.stops, int32(i)), controlPiece
		}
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
	tokens = v.appendPlain(tokens, text[start:])
	if v.addsEnd {
		tokens = append(tokens, v.end)
	}
	return tokens
}

func (v *vocabulary) appendPlain(tokens []int32, text string) []int32 {
	if text != "" && v.addsSpace {
		text = " " + text
	}
	for _, piece := range v.merge(strings.ReplaceAll(text, " ", space)) {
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
