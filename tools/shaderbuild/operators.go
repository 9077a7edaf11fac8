package main

import (
	"fmt"

	"github.com/vktensor/vktensor/internal/table"
)

func operatorEnum() enum {
	e := enum{name: "Operator", doc: "a way to reduce elements"}
	for number, o := range table.Operators {
		e.members = append(e.members, member{o.Name, goName(o.Name), glslName(o.Name), o.Doc, number})
	}
	return e
}

// stateWordsInGo tells the planner how much room a state takes.
func stateWordsInGo(w *writer) {
	w.line("// Words returns how many a state has.\nfunc (v Operator) Words() int {\nreturn [...]int{")
	for _, o := range table.Operators {
		w.line("%s: %d,", goName(o.Name), len(o.Identity))
	}
	w.line("}[v]\n}")
}

func operatorsInGLSL() *writer {
	w := generatedFrom("internal/table")
	function := func(result, signature, otherwise string, expression func(table.Operator) string) {
		var cases []glslCase
		for _, o := range table.Operators {
			cases = append(cases, glslCase{glslName(o.Name), expression(o)})
		}
		w.cases(result, signature, "OPERATOR", otherwise, cases)
	}
	constant := func(name string, value func(table.Operator) int) {
		var choices string
		for _, o := range table.Operators {
			choices += fmt.Sprintf("OPERATOR == %s ? %d : ", glslName(o.Name), value(o))
		}
		w.line("const int %s = %s1;", name, choices)
	}
	output := func(i int) func(table.Operator) string {
		return func(o table.Operator) string {
			if i >= len(o.Outputs) {
				return ""
			}
			return o.Outputs[i]
		}
	}
	constant("WORDS", func(o table.Operator) int { return len(o.Identity) })
	constant("OUTPUTS", func(o table.Operator) int { return len(o.Outputs) })
	// Word by word, since lavapipe 22 miscomputes a choice between constant vectors by a specialization constant.
	function("uint", "identity(int word)", "0", func(o table.Operator) (choices string) {
		for word, bits := range o.Identity {
			if bits != 0 {
				choices += fmt.Sprintf("word == %d ? %#xu : ", word, bits)
			}
		}
		return choices + "0"
	})
	function("uvec4", "lift(uint x)", "uvec4(x)", func(o table.Operator) string { return o.Lift })
	function("uvec4", "place(uvec4 s, uint position)", "s", func(o table.Operator) string { return o.Place })
	function("uvec4", "combine(uvec4 s, uvec4 t)", "s", func(o table.Operator) string { return o.Combine })
	function("uint", "firstOutput(uvec4 s)", "0", output(0))
	function("uint", "secondOutput(uvec4 s)", "0", output(1))
	return w
}
