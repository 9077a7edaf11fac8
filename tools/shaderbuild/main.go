// Command shaderbuild generates Go and GLSL from internal/table, compiles and validates every
// shader, and generates Go structs for their constants and parameter blocks. With -check it changes
// nothing, and fails if what is committed is stale. Run it from the repository's root, through make.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// files holds contents by path. Nil means that the file should not exist.
type files map[string][]byte

func (f files) add(generated map[string]*writer) (err error) {
	for path, w := range generated {
		if f[path], err = w.contents(path); err != nil {
			return err
		}
	}
	return nil
}

// update makes the tree hold the files, or with check reports those that differ.
func (f files) update(check bool) error {
	var failures []error
	for _, path := range slices.Sorted(maps.Keys(f)) {
		switch have, _ := os.ReadFile(path); { // a missing file is stale
		case bytes.Equal(have, f[path]):
		case check:
			failures = append(failures, fmt.Errorf("%s is stale: run make shaders", path))
		case f[path] == nil:
			failures = append(failures, os.Remove(path))
		default:
			failures = append(failures, os.WriteFile(path, f[path], 0o644))
		}
	}
	return errors.Join(failures...)
}

func run(tools string, check bool) error {
	if _, err := os.Stat("shaders/include"); err != nil {
		return fmt.Errorf("run this from the repository's root: %w", err)
	}
	tables := files{} // first, since the shaders include some of them
	if err := tables.add(fromTables()); err != nil {
		return err
	}
	if err := tables.update(check); err != nil {
		return err
	}
	compiled, err := fromShaders(tools)
	if err != nil {
		return err
	}
	existing, _ := filepath.Glob("shaders/spv/*") // the pattern is valid
	for _, path := range existing {
		if _, wanted := compiled[path]; !wanted {
			compiled[path] = nil
		}
	}
	return compiled.update(check)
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
