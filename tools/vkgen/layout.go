package main

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// checkLayout has the C compiler compare the Go package's sizes, offsets and constants with the headers'.
// Pointers and words are laid out alike on all six platforms, so this machine speaks for them.
func (s *selection) checkLayout(folder, compiler, include string) error {
	scope, err := declarationsOf(folder)
	if err != nil {
		return err
	}
	for _, arch := range []string{"amd64", "arm64"} {
		command := exec.Command(compiler, "-fsyntax-only", "-std=c11", "-I", include, "-x", "c", "-")
		command.Stdin = strings.NewReader(s.assertions(scope, types.SizesFor("gc", arch)))
		if said, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("comparing Go on %s with the C headers: %w\n%s", arch, err, said)
		}
	}
	return nil
}

// declarationsOf type-checks the files that declare the package's types and constants.
func declarationsOf(folder string) (*types.Scope, error) {
	positions := token.NewFileSet()
	var files []*ast.File
	for _, name := range []string{typesFile, constantsFile, "pinned.go", "values.go"} {
		file, err := parser.ParseFile(positions, filepath.Join(folder, name), nil, 0)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	config := types.Config{Importer: importer.Default()}
	checked, err := config.Check("api", positions, files, nil)
	return checked.Scope(), err
}

// assertions returns a C file that compiles only if C agrees with Go.
func (s *selection) assertions(scope *types.Scope, sizes types.Sizes) string {
	var text strings.Builder
	text.WriteString("#include <stddef.h>\n#include <vulkan/vulkan_core.h>\n")
	assert := func(inC string, inGo int64) {
		fmt.Fprintf(&text, "_Static_assert(%s == %d, \"%[1]s is %d in Go\");\n", inC, inGo)
	}
	for _, name := range s.constantNames.sorted() {
		value, _ := constant.Int64Val(scope.Lookup(s.constantInGo(name)).(*types.Const).Val())
		assert(name, value)
	}
	for _, name := range s.typeNames.sorted() {
		inGo := scope.Lookup(typeInGo(name)).Type()
		assert("sizeof("+name+")", sizes.Sizeof(inGo))
		assert("_Alignof("+name+")", sizes.Alignof(inGo))
		if !s.isStruct(name) {
			continue
		}
		fields := slices.Collect(inGo.Underlying().(*types.Struct).Fields())
		offsets := sizes.Offsetsof(fields)
		for i, member := range s.types[name].Members {
			at := i + 1 // after structs.HostLayout
			assert(fmt.Sprintf("offsetof(%s, %s)", name, member.Name), offsets[at])
			assert(fmt.Sprintf("sizeof(((%s *)0)->%s)", name, member.Name), sizes.Sizeof(fields[at].Type()))
		}
	}
	return text.String()
}
