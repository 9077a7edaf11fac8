package main

import (
	"slices"
	"strings"

	"github.com/vktensor/vktensor/internal/table"
)

// enum is a type in package shaders, and constants in GLSL.
type enum struct {
	name, doc string
	members   []member
	elsewhere bool // another package declares its Go constants
}

type member struct {
	name, inGo, inGLSL, doc string
	number                  int
}

func plainEnum(row table.Enum) enum {
	e := enum{name: row.Name, doc: row.Doc}
	for number, v := range slices.Concat([]table.Value{row.Zero}, row.Others) {
		e.members = append(e.members, member{v.Name, goName(v.Name), glslName(v.Name), v.Doc, number})
	}
	return e
}

func allEnums() []enum {
	all := []enum{typeEnum(), blocksEnum(), functionEnum(), operatorEnum()}
	for _, row := range table.Enums {
		all = append(all, plainEnum(row))
	}
	return all
}

// enumOf returns the name of the enum that has a GLSL constant, or "".
func enumOf(inGLSL string) string {
	for _, e := range allEnums() {
		if slices.ContainsFunc(e.members, func(m member) bool { return m.inGLSL == inGLSL }) {
			return e.name
		}
	}
	return ""
}

// constants declares the members in Go, as the given type.
func (e enum) constants(w *writer, goType string) {
	w.line("// The values of %s.\nconst (", goType)
	for _, m := range e.members {
		w.line("%s %s = %d // %s", m.inGo, goType, m.number, m.doc)
	}
	w.line(")\n")
}

func enumsInGo() *writer {
	w := generatedFrom("internal/table")
	w.line("package shaders\n")
	for _, e := range allEnums() {
		w.line("// %s is %s.\ntype %[1]s uint8\n", e.name, e.doc)
		if !e.elsewhere {
			e.constants(w, e.name)
		}
		names := strings.ToLower(e.name[:1]) + e.name[1:] + "Names"
		w.line("var %s = map[%s]string{", names, e.name)
		for _, m := range e.members {
			w.line("%d: %q,", m.number, m.name)
		}
		w.line("}\n\nfunc (v %s) String() string { return %s[v] }\n", e.name, names)
	}
	stateWordsInGo(w)
	return w
}

func enumsInGLSL() *writer {
	w := generatedFrom("internal/table")
	for _, e := range allEnums() {
		w.line("// %s is %s.", e.name, e.doc)
		for _, m := range e.members {
			w.line("const int %s = %d; // %s", m.inGLSL, m.number, m.doc)
		}
		w.line("")
	}
	typeMacros(w)
	return w
}

// fromTables returns every file that comes from internal/table, by its path.
func fromTables() map[string]*writer {
	return map[string]*writer{
		"shaders/enums_gen.go":                 enumsInGo(),
		"shaders/include/enums_gen.glsl":       enumsInGLSL(),
		"tensor/dtype_gen.go":                  dtypesInGo(),
		"internal/function/function_gen.go":    functionsInGo(),
		"shaders/include/operators_gen.glsl":   operatorsInGLSL(),
		"shaders/include/operations_gen.glsl":  operationsInGLSL(),
		"shaders/include/activations_gen.glsl": activationsInGLSL(),
		"shaders/include/steps_gen.glsl":       stepsInGLSL(),
	}
}
