package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vktensor/vktensor/internal/spirv"
)

const glslangVersion = "16.6.0"

// build is one way to compile a source.
type build struct {
	suffix string // of the output's name
	vulkan string
	flags  []string
}

var (
	portable = build{vulkan: "vulkan1.1"}
	extended = build{suffix: ".extended", vulkan: "vulkan1.2", flags: []string{"-DEXTENDED"}}
	// asUser builds what tests supply as a user would.
	asUser = build{vulkan: "vulkan1.1", flags: []string{"-Iengine/glsl"}}
)

func (b build) with(flag string) build {
	b.flags = append(slices.Clip(b.flags), flag)
	return b
}

// buildsOf returns a kernel's two builds, or one for each type if it uses cooperative matrices.
// One that can convert its sums to f16, or reduce them, has further builds that do.
func buildsOf(s *source) []build {
	if s.uses("formula") { // whose steps are called only once one is spliced in
		return []build{portable.with("--keep-uncalled"), extended.with("--keep-uncalled")}
	}
	if !s.requires("GL_KHR_cooperative_matrix") {
		return []build{portable, extended}
	}
	dtypes := []string{"f16", "bf16"}
	if !strings.Contains(s.text, "#pragma floats_only") {
		dtypes = append(dtypes, "i8")
	}
	var all []build
	add := func(suffix string, flags ...string) {
		all = append(all, build{suffix, extended.vulkan, slices.Concat(extended.flags, flags)})
	}
	if strings.Contains(s.text, "#pragma half_sums") {
		add(".f16-sums", "-DMATRIX_F16", "-DHALF_SUMS")
	}
	for _, dtype := range dtypes {
		add("."+dtype, "-DMATRIX_"+glslName(dtype))
		if strings.Contains(s.text, "#pragma reductions") {
			add("."+dtype+"-reductions", "-DMATRIX_"+glslName(dtype), "-DMATRIX_REDUCTIONS")
			all[len(all)-1].vulkan = "vulkan1.3" // which the extension needs
		}
	}
	return all
}

type compiler struct{ tools, scratch string }

func (c compiler) compile(path string, b build) ([]byte, error) {
	out := filepath.Join(c.scratch, "out.spv")
	for _, command := range [][]string{
		slices.Concat([]string{"glslang", "--quiet", "--target-env", b.vulkan, "-o", out, path}, b.flags),
		{"spirv-val", "--target-env", b.vulkan, out},
	} {
		if said, err := exec.Command(filepath.Join(c.tools, command[0]), command[1:]...).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%s %v: %s: %w\n%s", path, b.flags, command[0], err, said)
		}
	}
	return os.ReadFile(out)
}

// kernels adds each kernel's SPIR-V to out, and the Go that is generated from it.
func (c compiler) kernels(out files) error {
	paths, _ := filepath.Glob("shaders/*.comp") // the pattern is valid
	read, modules := sources{}, map[string]*spirv.Module{}
	var shaders []shader
	for _, path := range paths {
		s, err := read.read(path)
		if err != nil {
			return err
		}
		var m *spirv.Module
		for _, b := range buildsOf(s) {
			output := "shaders/spv/" + s.name() + b.suffix + ".spv.gz"
			code, err := c.compile(path, b)
			if err != nil {
				return err
			}
			if m, err = spirv.Parse(code); err != nil {
				return fmt.Errorf("%s: %w", output, err)
			}
			out[output] = packed(output, m.Code)
			modules[output] = m
		}
		shaders = append(shaders, newShader(s, m))
	}
	blocks, blocksErr := blocksInGo(modules)
	constants, constantsErr := constantsInGo(shaders)
	if err := errors.Join(blocksErr, constantsErr); err != nil {
		return err
	}
	return out.add(map[string]*writer{"shaders/blocks_gen.go": blocks, "shaders/constants_gen.go": constants})
}

// fromShaders returns every file that comes from GLSL.
func fromShaders(tools string) (files, error) {
	version, err := exec.Command(filepath.Join(tools, "glslang"), "--version").Output()
	if err != nil || !bytes.Contains(version, []byte(glslangVersion)) {
		return nil, fmt.Errorf("glslang %s is not in %q; make shaders fetches it", glslangVersion, tools)
	}
	scratch, err := os.MkdirTemp("", "shaderbuild")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	c, out := compiler{tools, scratch}, files{}
	users, _ := filepath.Glob("*/testdata/*.comp") // the pattern is valid
	for _, path := range users {
		if out[strings.TrimSuffix(path, ".comp")+".spv"], err = c.compile(path, asUser); err != nil {
			return nil, err
		}
	}
	return out, c.kernels(out)
}
