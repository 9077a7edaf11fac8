package main

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/shlex"
	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/internal/sample"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
	"github.com/vktensor/vktensor/tools/bench"
)

// TestMain lets a test run the program in a process of its own.
func TestMain(m *testing.M) {
	if os.Getenv("VKT_TEST_MAIN") != "" {
		main()
	}
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func vkt(t *testing.T, status int, line string) (stdout, stderr string) {
	t.Helper()
	var out, said bytes.Buffer
	require.Equal(t, status, run(t.Context(), must(shlex.Split(line)), &out, &said), "%s: %s", line, &said)
	return out.String(), said.String()
}

func inScratchFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	arrays := map[string]*tensor.Array{"x": must(sample.Uniform(1, tensor.F32, 2, 4, 4)), "u:8": must(sample.Uniform(2, tensor.U8, 4, 4))}
	require.NoError(t, tensorfile.SaveAll("m.safetensors", arrays))
	require.NoError(t, tensorfile.Save("x.npy", arrays["x"]))
	require.NoError(t, tensorfile.Save("u.npy", arrays["u:8"]))
	require.NoError(t, tensorfile.Save("negative.npy", must(tensor.FromSlice([]int32{-1, -3}, 2))))
	var model sample.GGUF
	sample.SetKey(&model, "general.name", "tiny")
	model.Add("w", sample.GGMLTypes[tensor.Q5_0], must(sample.Blocks(3, 1, tensor.Q5_0, 3, 32)), 3, 32)
	model.Add("x", sample.GGMLTypes[tensor.F32], must(sample.Uniform(4, tensor.F32, 32)).Bytes(), 32)
	require.NoError(t, os.WriteFile("w.gguf", model.Bytes(), 0o644))
	require.NoError(t, tensorfile.Save("i:j.npy", must(tensor.FromSlice([]int32{1, 9}, 2))))
}

func TestInfoListsAGGUFFile(t *testing.T) {
	inScratchFolder(t)
	tensors, _ := vkt(t, 0, "info w.gguf")
	require.Regexp(t, `"w" +\[3 32\] +"Q5_0" +C +f32`, tensors)
	metadata, _ := vkt(t, 0, "info w.gguf --metadata")
	require.Regexp(t, `"general.name" +"tiny"`, metadata)
}

func TestEveryOperationVerifies(t *testing.T) {
	inScratchFolder(t)
	for _, line := range []string{
		"matmul x.npy m.safetensors:x --transpose-b --c x.npy --b-perm 0,2,1 --a-slice ::-1 --beta 2 --act gelu",
		"matmul u.npy m.safetensors:u:8 --a-quant 0.1,128 --b-quant 0.1,100 --out-quant 2,9",
		"mul u.npy u.npy --scale 1/255 --round half-up --overflow saturate", "add x.npy u.npy", "sub u.npy u.npy --b-perm 1,0",
		"div x.npy x.npy", "min x.npy u.npy --b-quant 0.01,128", "max x.npy x.npy --out-dtype i8", "einsum bij,jk x.npy u.npy",
		"sum x.npy --axis 0,2", "softmax x.npy --axis 1", "layernorm x.npy --bias x.npy", "rmsnorm x.npy --gain x.npy",
		"topk x.npy --k 2 --indices i.npy", "gather x.npy i:j.npy --axis 1 --skip-out-of-range", "gather x.npy negative.npy --axis 1",
		"eval 'where(x > 0, silu(x)*u, -inf)' x=x.npy u=m.safetensors:u:8", "eval u+1 u=u.npy --out-dtype f16", "reduce var x.npy --axis 0,2 --keep",
		"reduce argmin u.npy", "cumsum u.npy --axis 0", "concat x.npy x.npy x.npy --axis -1", "pad u.npy --widths 0:1,5:2 --mode reflect",
		"pad negative.npy --widths 1:1 --value 7", "scatter-add x.npy negative.npy u.npy --axis 0 --skip-out-of-range", "windows x.npy --axis 1,2 --size 2 --step 2",
		"range --count 5 --start 2 --step 0.5", "full --shape 2,3 --value 1.5 --out-dtype f16", "topk x.npy --k 3 --axis 1 --smallest",
		"matmul x.npy x.npy --bias u.npy --c x.npy", "einsum bij,bjk,kl x.npy x.npy u.npy",
		"attention x.npy x.npy x.npy --causal --mask x.npy --scale 1/3 --key-lengths i:j.npy", "matmul w.gguf:x w.gguf:w --transpose-b",
		"gather w.gguf:w i:j.npy --skip-out-of-range", "reduce prod u.npy --out-dtype f32 --axis 0", "cumsum u.npy --axis 0 --out-dtype f32", "convert w.gguf:w --out-dtype f16",
		"mul x.npy x.npy --act gelu --clamp -inf,0.25", "convert x.npy --from nchw --to nhwc --out-dtype f16 --compress",
	} {
		_, said := vkt(t, 0, line+" --verify -o out.npz")
		require.Contains(t, said, "agrees")
	}
	vkt(t, 0, "compare out.npz x.npy --got-layout nhwc --want-layout nchw --rtol 1e-3")
	vkt(t, 1, "compare out.npz x.npy --got-layout nhwc --want-layout nchw")
	vkt(t, 1, "compare out.npz x.npy")
	vkt(t, 2, "compare out.npz gone.npy")
	listing, _ := vkt(t, 0, "info m.safetensors")
	require.Regexp(t, `"u:8" +\[4 4\] +"U8"`, listing)
}

func TestFailuresKeepTheOutput(t *testing.T) {
	inScratchFolder(t)
	require.NoError(t, os.WriteFile("out.npy", []byte("earlier"), 0o600))
	for line, says := range map[string]string{
		"gather x.npy i:j.npy --axis 1": "index 9 is out of range for an axis of size 4", "reduce prod u.npy": "overflow",
		"mul x.npy gone.npy": "gone.npy", "mul x.npy m.safetensors": `"x", "u:8"`, "mul x.npy i:j.npy": "(4 != 2)", "mul x.npy": "usage",
		"mul x.npy x.npy --a-perm 0,0,1": "--a-perm", "mul x.npy x.npy --b-slice ::0": "step is 0", "mul x.npy x.npy --scale 1/0": "fraction",
		"convert x.npy --out-dtype bf16": ".safetensors", "topk x.npy --k 1 --indices no/such/i.npy": "no/such/i.npy",
		`add "" x.npy --a-slice 1:`: "operand is empty", `matmul x.npy "" --transpose-b`: "operand is empty", `convert "" --from nchw --to nhwc`: "operand is empty",
		"eval a+b a=x.npy b=i:j.npy": "Add(f32[2 4 4], i32[2])", "eval a+b a=x.npy": `"b" has no operand`, "eval a x.npy": "NAME=FILE", "reduce median x.npy": "median",
		"concat x.npy u.npy --axis 0": "only axis 0 may differ", "pad u.npy --widths 1:1": "1 widths", "windows u.npy --axis 0 --size 5": "window",
		`gather x.npy ""`: "operand is empty", "topk x.npy --k 1 --indices ./out.npy": "different files", "mul x.npy x.npy --clamp 2,1": "bounds 2 and 1",
	} {
		_, said := vkt(t, 1, line+" -o out.npy")
		require.Contains(t, said, says)
		require.Equal(t, "earlier", string(must(os.ReadFile("out.npy"))))
	}
}

func TestCacheTroubleIsReported(t *testing.T) {
	inScratchFolder(t)
	before := must(os.ReadFile("u.npy"))
	for cache, says := range map[string]string{
		"u.npy": "u.npy is not a pipeline cache", "out.npy": "out.npy is not a pipeline cache", "u.npy/cache": "saving the pipeline cache",
	} {
		_, said := vkt(t, 0, "convert x.npy -o out.npy --cache "+cache)
		require.Contains(t, said, says)
		require.Equal(t, before, must(os.ReadFile("u.npy")))
		vkt(t, 0, "compare out.npy x.npy")
		require.NoError(t, os.Remove("out.npy"))
	}
}

func TestReleasedFlagsRemainUnlessTheChangelogNamesThem(t *testing.T) {
	changelog := string(must(os.ReadFile("../../CHANGELOG.md")))
	lists := must(filepath.Glob("../../tests/testdata/releases/*/flags.txt"))
	require.Len(t, lists, 1, "only the latest release has one")
	for line := range strings.Lines(string(must(os.ReadFile(lists[0])))) {
		words := strings.Fields(line)
		help, _ := vkt(t, 0, words[0]+" --help")
		for _, flag := range words[1:] {
			if !strings.Contains(changelog, "`vkt "+words[0]+" "+flag+"`") {
				require.Regexp(t, `(?m)^ +(-\w, )?`+flag+`[ ,]`, help, words[0])
			}
		}
	}
}

func TestNoDriverGivesTheRemedy(t *testing.T) {
	command := process("devices")
	command.Env = append(command.Env, "VK_DRIVER_FILES=/none.json", "VK_ICD_FILENAMES=/none.json")
	said, err := command.CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(said), "no Vulkan device")
	require.Contains(t, string(said), "mesa-vulkan-drivers")
}

func TestBenchAndTune(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"suite.txt": "# two cases\n'mul/a b' mul --a 9x7 --b 7\r\nbatch/m matmul --a 3x5x40 --b 40\n", "bad.txt": "\nx mul --a 9y --b 1\n",
		"peer.json": `[{"name": "mul/a b", "plain_seconds": 1e-3, "expert_seconds": 1e-9}]`, "own.spv": string(must(shaders.Code("gemm_direct"))),
		"tune.txt": "m matmul --a 3x5x40 --b 40 --kernel dot,direct",
	} {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
	out, _ := vkt(t, 0, "bench suite.txt --json --plan --peer peer.json --chart chart.svg")
	var results []bench.Result
	require.NoError(t, json.Unmarshal([]byte(out), &results))
	require.Len(t, results, 2)
	require.True(t, results[1].Verified && results[1].Seconds > 0 && results[1].Share > 0)
	require.Contains(t, results[1].Plan[0], "m=15 n=1 k=40")
	require.NoError(t, xml.Unmarshal(must(os.ReadFile("chart.svg")), new(struct{})))

	out, _ = vkt(t, 0, "bench suite.txt --filter batch --kernel direct --sweep UNROLL=1,2 --spv own.spv --format go")
	require.Equal(t, 2, strings.Count(out, "BenchmarkSuite/batch/m/kernel=direct/UNROLL="))
	_, said := vkt(t, 1, "bench bad.txt")
	require.Contains(t, said, `bad.txt, line 2: bad shape "9y"`)

	vkt(t, 0, "tune tune.txt -o profile.json")
	withProfile := "bench suite.txt --filter mul --profile "
	_, said = vkt(t, 0, withProfile+"profile.json")
	require.NotContains(t, said, "profile")
	_, said = vkt(t, 0, withProfile+"peer.json")
	require.Contains(t, said, "going on without it")
}

func FuzzParseSuite(f *testing.F) {
	for _, name := range []string{"drawn", "wild", "gpu", "cpu", "odd"} {
		text, _ := bench.BuiltIn(name)
		must(bench.Parse(name, text))
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if cases, err := bench.Parse("fuzz", strings.ReplaceAll(text, "spv", "")); err == nil {
			require.NotEmpty(t, cases[0].A)
		}
	})
}
