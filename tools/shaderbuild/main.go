// Command shaderbuild compiles and validates every shader, and generates the Go
// structs for their parameter blocks. With -check it changes nothing, and fails
// if what is committed is stale. Run it from the repository's root, through make.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const glslangVersion = "16.6.0"

// build is one compilation of one source.
type build struct {
	source, output string
	flags          []string
}

var (
	portable = []string{"--target-env", "vulkan1.1"}
	extended = []string{"--target-env", "vulkan1.2", "-DEXTENDED"}
)

// builds lists two builds of each kernel, or one for each type of a cooperative-matrix
// kernel, and one of each shader that examples and tests supply as a user would.
func builds() ([]build, error) {
	kernels, err := filepath.Glob("shaders/*.comp")
	if err != nil || len(kernels) == 0 {
		return nil, errors.New("no shaders/*.comp here: run this from the repository's root")
	}
	var all []build
	for _, source := range kernels {
		base := filepath.Join("shaders/spv", strings.TrimSuffix(filepath.Base(source), ".comp"))
		if !strings.Contains(source, "matrix") {
			all = append(all, build{source, base + ".spv", portable}, build{source, base + ".extended.spv", extended})
			continue
		}
		for _, dtype := range []string{"f16", "bf16", "i8"} {
			all = append(all, build{source, base + "." + dtype + ".spv", append(slices.Clone(extended), "-DMATRIX_"+strings.ToUpper(dtype))})
		}
	}
	users, err := filepath.Glob("*/testdata/*.comp")
	for _, source := range users {
		all = append(all, build{source, strings.TrimSuffix(source, ".comp") + ".spv", append(slices.Clone(portable), "-Iengine/glsl")})
	}
	return all, err
}

func (b build) compile(tools, scratch string) ([]byte, error) {
	out := filepath.Join(scratch, "out.spv")
	for _, command := range [][]string{
		slices.Concat([]string{"glslang", "--quiet", "-o", out, b.source}, b.flags),
		slices.Concat([]string{"spirv-val", out}, b.flags[:2]),
	} {
		if said, err := exec.Command(filepath.Join(tools, command[0]), command[1:]...).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%s: %s: %w\n%s", b.output, command[0], err, said)
		}
	}
	return os.ReadFile(out)
}

// generate returns every generated file, by path.
func generate(tools string) (map[string][]byte, error) {
	version, err := exec.Command(filepath.Join(tools, "glslang"), "--version").Output()
	if err != nil || !bytes.Contains(version, []byte(glslangVersion)) {
		return nil, fmt.Errorf("glslang %s is not in %q; make shaders fetches it", glslangVersion, tools)
	}
	all, err := builds()
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "shaderbuild")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	files, kernels := map[string][]byte{}, map[string][]byte{}
	for _, b := range all {
		if files[b.output], err = b.compile(tools, scratch); err != nil {
			return nil, err
		}
		if strings.HasPrefix(b.output, "shaders") {
			kernels[b.output] = files[b.output]
		}
	}
	files["shaders/blocks_gen.go"], err = blocksSource(kernels)
	return files, err
}

func run(tools string, check bool) error {
	files, err := generate(tools)
	if err != nil {
		return err
	}
	existing, _ := filepath.Glob("shaders/spv/*") // the pattern is valid
	var failures []error
	for _, path := range slices.Concat(slices.Sorted(maps.Keys(files)), existing) {
		want, wanted := files[path]
		switch have, _ := os.ReadFile(path); { // a missing file is stale
		case wanted && bytes.Equal(have, want):
		case check:
			failures = append(failures, fmt.Errorf("%s is stale: run make shaders", path))
		case wanted:
			failures = append(failures, os.WriteFile(path, want, 0o644))
		default:
			failures = append(failures, os.Remove(path))
		}
	}
	return errors.Join(failures...)
}

func main() {
	tools := flag.String("tools", "", "the folder that holds glslang and spirv-val")
	check := flag.Bool("check", false, "fail if a generated file is stale")
	flag.Parse()
	if err := run(*tools, *check); err != nil {
		fmt.Fprintln(os.Stderr, "shaderbuild:", err)
		os.Exit(1)
	}
}
