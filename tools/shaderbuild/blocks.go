package main

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/vktensor/vktensor/internal/spirv"
)

const (
	// pushLimit is all that Vulkan guarantees.
	pushLimit = 128
	wordBytes = 4
)

// blocksInGo writes a struct for each push-constant and uniform block in the modules, which are given by path.
func blocksInGo(modules map[string]*spirv.Module) (*writer, error) {
	blocks := map[string]spirv.Block{}
	for path, m := range modules {
		if m.Push.Size > pushLimit {
			return nil, fmt.Errorf("%s has %d bytes of push constants; the limit is %d", path, m.Push.Size, pushLimit)
		}
		found := []spirv.Block{m.Push}
		for _, b := range m.Bindings {
			if b.Uniform {
				found = append(found, b.Block)
			}
		}
		for _, b := range found {
			if earlier, ok := blocks[b.Name]; ok && !reflect.DeepEqual(earlier, b) {
				return nil, fmt.Errorf("%s: block %s differs from another of that name", path, b.Name)
			}
			blocks[b.Name] = b
		}
	}

	w, names := generatedFrom("the SPIR-V"), slices.Sorted(maps.Keys(blocks))
	w.line("package shaders\n\n// Block is any parameter block.\ntype Block interface{%s}", strings.Join(names, "|"))
	for _, name := range names {
		if err := w.block(blocks[name]); err != nil {
			return nil, err
		}
	}
	return w, nil
}

func (w *writer) block(b spirv.Block) error {
	w.line("\n// %s is the GLSL block of that name.\ntype %[1]s struct {", b.Name)
	end := 0
	for _, f := range b.Fields {
		if f.Offset != end || f.Scalar == "" {
			return fmt.Errorf("block %s: %s must be made of 32-bit words, with no gap before it", b.Name, f.Name)
		}
		goType := f.Scalar
		if f.Size > wordBytes {
			goType = fmt.Sprintf("[%d]%s", f.Size/wordBytes, f.Scalar)
		}
		w.line("%s%s %s", strings.ToUpper(f.Name[:1]), f.Name[1:], goType)
		end += f.Size
	}
	w.line("}")
	return nil
}
