package main

import (
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

type files map[string]string

func folderWith(t *testing.T, more files) string {
	folder, _ := randomFolder(t, smallConfig(), tensor.F32, "")
	for name, text := range more {
		put(t, folder, name, text)
	}
	return folder
}

// spell returns the pieces of the tokens that the model is given for a line, without the first and the last.
func spell(t *testing.T, more files, line string) string {
	folder := folderWith(t, more)
	c := must(readConfig(folder))
	var spelled []string
	for _, token := range tokenize(io.Discard, must(readVocabulary(folder, c)), []string{line}, c)[0] {
		spelled = append(spelled, pieces[token])
	}
	return strings.Join(spelled[1:len(spelled)-1], " ")
}

func TestWordPiece(t *testing.T) {
	for text, want := range map[string]string{
		"The CAFÉ,plays!":              "the cafe , play ##s !",
		"un\u200bable\u00a0a\x00a\t$—": "un ##able a ##a $ —",
		"playful 世界":                   "[UNK] 世 界",
		"a[MASK]a [mask]":              "a [MASK] a [UNK] [UNK] [UNK]",
		strings.Repeat("a", 101):       "[UNK]",
	} {
		require.Equal(t, want, spell(t, nil, text))
	}
}

// tokenizerWith returns a tokenizer.json with a few of the pieces, and further fields of the file and of its model.
func tokenizerWith(fields, modelFields string) string {
	return `{` + fields + `"model": {` + modelFields + `"type": "WordPiece", "vocab": {"[UNK]": 1, "[CLS]": 2, "[SEP]": 3, "the": 5, "Café": 7, "~s": 10, "##界": 21}}}`
}

func TestSettingsAreHonoured(t *testing.T) {
	const cased = `"normalizer": {"type": "BertNormalizer", "lowercase": false},`
	for _, c := range []struct {
		files
		line, want string
	}{
		{files{"tokenizer_config.json": "\ufeff" + `{"do_lower_case": false, "strip_accents": null, "tokenize_chinese_chars": false}`}, "Café The 世界", "Café [UNK] 世 ##界"},
		{files{"tokenizer_config.json": `{"model_max_length": 4}`}, "the a the a", "the a"},
		{files{"tokenizer_config.json": `{"model_max_length": 1000000000000000019884624838656}`}, "the a the a", "the a the a"},
		{files{"tokenizer_config.json": `{"model_max_length": 3}`, "sentence_bert_config.json": `{"max_seq_length": 5}`}, "the a the a", "the a the"},
		{files{"tokenizer_config.json": `{"do_lower_case": false}`, "sentence_bert_config.json": `{"do_lower_case": true}`}, "THE", "the"},
		{files{"config_sentence_transformers.json": `{"prompts": {"q": "play, ", "d": "un "}, "default_prompt_name": "q"}`}, "a", "play , a"},
		{files{"config_sentence_transformers.json": `{"prompts": {"q": "play, "}, "default_prompt_name": null}`}, "a", "a"},

		{files{"added_tokens.json": `{"Covid-19": 16}`}, "the COVID-19a", "the ! a"},
		{files{"added_tokens.json": `{"<Q>": 16}`, "special_tokens_map.json": `{"additional_special_tokens": ["<Q>"]}`}, "<Q><q>", "! [UNK] [UNK] [UNK]"},
		{files{"tokenizer_config.json": `{"added_tokens_decoder": {"16": {"content": "<Q>"}, "17": {"content": "<Q>>"}}}`}, "<Q>><Q>", "$ !"},
		{files{"tokenizer_config.json": `{"unk_token": {"content": "[MASK]"}}`}, "zzz", "[MASK]"},

		{files{"tokenizer.json": tokenizerWith("", "")}, "THE a", "the [UNK]"},
		{files{"tokenizer.json": tokenizerWith(`"added_tokens": [{"id": 16, "content": "<Q>"}],`, "")}, "the<Q>", "the !"},
		{files{"tokenizer.json": tokenizerWith(cased, "")}, "Café THE", "Café [UNK]"},
		{files{"tokenizer.json": tokenizerWith(`"normalizer": null,`, "")}, "Café THE", "Café [UNK]"},
		{files{"tokenizer.json": tokenizerWith(cased, ""), "tokenizer_config.json": `{"do_lower_case": true}`}, "THE", "the"},
		{files{"tokenizer.json": tokenizerWith(cased, ""), "tokenizer_config.json": `{"do_lower_case": true, "tokenizer_class": "PreTrainedTokenizerFast"}`}, "THE", "[UNK]"},
		{files{"tokenizer.json": tokenizerWith("", `"continuing_subword_prefix": "~", "max_input_chars_per_word": 4,`)}, "thes thess", "the ##s [UNK]"},
		{files{"tokenizer.json": tokenizerWith(`"post_processor": {"type": "TemplateProcessing", "single": [
			{"SpecialToken": {"id": "[CLS]", "type_id": 0}}, {"Sequence": {"id": "A", "type_id": 0}}, {"SpecialToken": {"id": "[SEP]", "type_id": 0}}]},`, "")}, "the", "the"},
	} {
		require.Equal(t, c.want, spell(t, c.files, c.line), "%v", c.files)
	}
}

func TestThePoolingIsWhereTheModulesSay(t *testing.T) {
	folder := folderWith(t, files{"modules.json": `[{"type": "models.Pooling", "path": "pool"}]`, "pool/config.json": `{"pooling_mode_cls_token": true}`})
	require.True(t, must(readConfig(folder)).poolsFirst)
}

func TestAnyLineEndWillDo(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r", "\r\r\n"} {
		for _, last := range []string{end, ""} {
			require.Equal(t, []string{"a", "", "b"}, must(readLines(put(t, t.TempDir(), "lines.txt", "a"+end+end+"b"+last))), "%q", end)
		}
	}
	require.Empty(t, must(readLines(put(t, t.TempDir(), "lines.txt", ""))))
}

func TestATableMayBeRoundedUpALittle(t *testing.T) {
	require.NoError(t, checkNumbers(map[string]int32{"last": 30521}, 30528))
	require.Error(t, checkNumbers(map[string]int32{"last": 30520}, 30522))
	require.Error(t, checkNumbers(map[string]int32{"last": 29000}, 30528))
}

func TestRefusals(t *testing.T) {
	sizes := func(more string) string {
		return `{"vocab_size": 22, "hidden_size": 24, "num_attention_heads": 3, "max_position_embeddings": 12, ` + more + `}`
	}
	const prompts = `{"prompts": {"q": "a "}, "default_prompt_name": "q"}`
	for want, more := range map[string]files{
		`type is "roberta"`:               {"config.json": `{"model_type": "roberta"}`},
		"make no model":                   {"config.json": `{}`},
		`no weight "encoder.layer.2.`:     {"config.json": sizes(`"num_hidden_layers": 3`)},
		`has the weight "encoder.layer.1`: {"config.json": sizes(`"num_hidden_layers": 1`)},
		"is_decoder":                      {"config.json": sizes(`"num_hidden_layers": 2, "is_decoder": true`)},
		`"BertJapaneseTokenizer"`:         {"config.json": sizes(`"num_hidden_layers": 2, "tokenizer_class": "BertJapaneseTokenizer"`)},
		`"XLMRobertaTokenizer"`:           {"tokenizer_config.json": `{"tokenizer_class": "XLMRobertaTokenizer"}`},
		"truncation_side":                 {"tokenizer_config.json": `{"truncation_side": "left"}`},
		"never_split":                     {"tokenizer_config.json": `{"never_split": ["a-b"]}`},
		"single_word":                     {"tokenizer_config.json": `{"added_tokens_decoder": {"16": {"content": "q", "single_word": true}}}`},
		`gives "new" the number 22`:       {"added_tokens.json": `{"new": 22}`},
		`normalizer is "NFKC"`:            {"tokenizer.json": tokenizerWith(`"normalizer": {"type": "NFKC"},`, "")},
		"pre_tokenizer":                   {"tokenizer.json": tokenizerWith(`"pre_tokenizer": {"type": "Whitespace"},`, "")},
		"post_processor":                  {"tokenizer.json": tokenizerWith(`"post_processor": null,`, "")},
		"has no [CLS]":                    {"vocab.txt": "[UNK]\n[SEP]\n"},
		"has only 21 tokens":              {"vocab.txt": strings.Join(pieces[:21], "\n")},
		"it pools by max":                 {"1_Pooling/config.json": `{"pooling_mode_max_tokens": true}`},
		"it pools by nothing":             {"1_Pooling/config.json": `{"pooling_mode_mean_tokens": false}`},
		"include_prompt":                  {"1_Pooling/config.json": `{"include_prompt": false}`, "config_sentence_transformers.json": prompts},
		"default_prompt_name":             {"config_sentence_transformers.json": `{"default_prompt_name": "q"}`},
		"truncate_dim is 0":               {"config_sentence_transformers.json": `{"truncate_dim": 0}`},
		"tokenizer_args":                  {"sentence_bert_config.json": `{"tokenizer_args": {"do_lower_case": false}}`},
		"models.Dense is not":             {"modules.json": `[{"type": "sentence_transformers.models.Dense"}]`},
		"lists no Pooling":                {"modules.json": `[{"type": "sentence_transformers.models.Transformer", "path": ""}]`},
		"1_Pooling":                       {"modules.json": `[{"type": "sentence_transformers.models.Pooling", "path": "1_Pooling"}]`},
		"lines.txt is not in UTF-8":       {"lines.txt": "caf\xe9"},
		"UTF-16 with a byte order mark":   {"lines.txt": "a\x00\n\x00b\x00"},
	} {
		folder := folderWith(t, files{"lines.txt": "a"})
		for name, text := range more {
			put(t, folder, name, text)
		}
		c := settings{model: folder, input: filepath.Join(folder, "lines.txt"), output: filepath.Join(folder, "e.npy")}
		require.ErrorContains(t, run(t.Context(), io.Discard, c), want)
		require.NoFileExists(t, c.output)
	}
}

func TestNoInputIsOverwritten(t *testing.T) {
	folder := folderWith(t, files{"lines": "a"})
	input := filepath.Join(folder, "lines")
	require.NoError(t, os.Symlink(input, filepath.Join(folder, "link.npy")))
	for _, name := range []string{"lines", "link.npy", "model.safetensors", "vocab.txt"} {
		output := filepath.Join(folder, name)
		before := must(os.ReadFile(output))
		require.ErrorContains(t, run(t.Context(), io.Discard, settings{model: folder, input: input, output: output}), "-o: ")
		require.Equal(t, before, must(os.ReadFile(output)))
	}
}

func TestNaNIsNoSuccess(t *testing.T) {
	folder := folderWith(t, files{"lines.txt": "a\nthe\n"})
	path, arrays := filepath.Join(folder, "model.safetensors"), map[string]*tensor.Array{}
	file := must(tensorfile.Open(path))
	for _, entry := range file.Entries() {
		arrays[entry.Name] = must(file.Load(entry.Name))
	}
	require.NoError(t, file.Close())
	words := arrays["embeddings.word_embeddings.weight"]
	values := words.Float64s()
	values[slices.Index(pieces, "the")*smallConfig().Width] = math.NaN()
	arrays["embeddings.word_embeddings.weight"] = must(tensor.FromFloat64s(tensor.F32, values, words.Shape()...))
	require.NoError(t, tensorfile.SaveAll(path, arrays))
	c := settings{model: folder, input: filepath.Join(folder, "lines.txt"), output: filepath.Join(folder, "e.npy")}
	require.ErrorContains(t, run(t.Context(), io.Discard, c), "line 2 holds NaN")
	require.NoFileExists(t, c.output)
}
