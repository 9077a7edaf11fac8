package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vktensor/vktensor/internal/spirv"
)

// shader is a kernel's source, and the specialization constants of its SPIR-V.
type shader struct {
	*source
	constants map[string]spirv.Constant // by name
}

func newShader(s *source, m *spirv.Module) shader {
	constants := map[string]spirv.Constant{}
	for _, c := range m.Constants {
		if c.Name != "" { // the workgroup's size has no name, and shares the id of THREADS
			constants[c.Name] = c
		}
	}
	return shader{s, constants}
}

// field is a constant in a Go struct.
type field struct {
	declaration
	goType string
}

// fieldOf gives a constant the type of the enum to which its initial value belongs, if there is one.
func (s shader) fieldOf(d declaration) field {
	if s.constants[d.name].Bool {
		return field{d, "bool"}
	}
	if enum := enumOf(d.initial); enum != "" {
		return field{d, enum}
	}
	return field{d, "int"}
}

func (s shader) has(d declaration) bool {
	_, ok := s.constants[d.name]
	return ok
}

// structs holds the fields of each file's struct. An include's are the constants that every shader
// gets from it, so that one Go function can fill them for all. The rest are the shaders' own.
type structs map[*source][]field

func structsOf(all []shader) structs {
	optional := map[declaration]bool{}
	for _, s := range all {
		for _, file := range s.tree() {
			for _, d := range file.declarations {
				optional[d] = optional[d] || !s.has(d)
			}
		}
	}
	fields := structs{}
	for _, s := range all {
		for _, file := range s.tree() {
			for _, d := range file.declarations {
				owner := file
				if optional[d] {
					owner = s.source
				}
				if s.has(d) && !slices.Contains(fields[owner], s.fieldOf(d)) {
					fields[owner] = append(fields[owner], s.fieldOf(d))
				}
			}
		}
	}
	return fields
}

// within returns the fields of a file's struct, and of those that it embeds.
func (all structs) within(s *source) (fields []field) {
	for _, file := range s.tree() {
		fields = append(fields, all[file]...)
	}
	return fields
}

func includeType(s *source) string { return goName(s.name()) + "Constants" }

func (all structs) declare(w *writer, name string, s *source) {
	w.line("// %s holds the constants of %s.\ntype %[1]s struct {", name, strings.TrimPrefix(s.path, "shaders/"))
	for _, included := range s.includes {
		if len(all.within(included)) > 0 {
			w.line("%s", includeType(included))
		}
	}
	for _, f := range all[s] {
		comment := ""
		if f.comment != "" {
			comment = "// " + f.comment
		}
		w.line("%s %s %s", goName(f.name), f.goType, comment)
	}
	w.line("}\n")
}

func (all structs) implement(w *writer, s shader) error {
	fields, name := all.within(s.source), goName(s.name())
	if len(fields) != len(s.constants) {
		return fmt.Errorf("%s has the constants %v; declare each on a line of its own", s.path, slices.Sorted(maps.Keys(s.constants)))
	}
	all.declare(w, name, s.source)
	w.line("// Shader implements Constants.\nfunc (%s) Shader() string { return %q }\n", name, s.name())
	w.line("// Values implements Constants.\nfunc (c %s) Values() []Value {\nreturn []Value{", name)
	slices.SortFunc(fields, func(a, b field) int { return strings.Compare(a.name, b.name) })
	for _, f := range fields {
		maker := "enumValue"
		if f.goType == "int" || f.goType == "bool" {
			maker = f.goType + "Value"
		}
		w.line("%s(%q, c.%s),", maker, f.name, goName(f.name))
	}
	w.line("}\n}\n")
	return nil
}

// constantsInGo writes a struct for each shader, which embeds one for each include that has constants.
func constantsInGo(shaders []shader) (*writer, error) {
	w, all := generatedFrom("the SPIR-V"), structsOf(shaders)
	w.line("package shaders\n")
	declared := map[*source]bool{}
	for _, s := range shaders {
		for _, included := range s.tree()[1:] {
			if !declared[included] && len(all.within(included)) > 0 {
				all.declare(w, includeType(included), included)
				declared[included] = true
			}
		}
		if err := all.implement(w, s); err != nil {
			return nil, err
		}
	}
	return w, nil
}
