package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/vktensor/vktensor/internal/table"
)

// functionInGLSL has a prefix, since a function's name may well be that of a constant.
func functionInGLSL(f table.Function) string { return "FUNCTION_" + glslName(f.Name) }

func functionEnum() enum {
	e := enum{name: "Function", doc: "an elementwise function", elsewhere: true}
	next := 1
	for _, f := range table.Functions {
		m := member{name: f.Name, inGo: goName(f.Name), inGLSL: functionInGLSL(f), doc: cmp.Or(f.Real, f.Integer)}
		if f.Name != table.Identity {
			m.number = next
			next++
		}
		e.members = append(e.members, m)
	}
	return e
}

func functionsInGo() *writer {
	w, e := generatedFrom("internal/table"), functionEnum()
	w.line("package function\n\nimport %q\n", "github.com/vktensor/vktensor/internal/table")
	e.constants(w, "ID")
	w.line("var rows = [...]*table.Function{")
	for i, m := range e.members {
		w.line("%s: &table.Functions[%d],", m.inGo, i)
	}
	w.line("}")
	return w
}

// glslCase is what a function returns when a constant has one value.
type glslCase struct{ value, expression string }

// cases writes a function that has a case for each value of a constant. The driver keeps only one.
func (w *writer) cases(result, signature, constant, otherwise string, cases []glslCase) {
	w.line("%s %s {\n    %[1]s y = %[3]s;", result, signature, otherwise)
	for _, c := range cases {
		if c.expression != "" && c.expression != otherwise {
			w.line("    if (%s == %s) y = %s;", constant, c.value, c.expression)
		}
	}
	w.line("    return y;\n}")
}

func functionCases(activations bool) (onReals, onIntegers []glslCase) {
	for _, f := range table.Functions {
		if isArithmetic := !f.Decides && f.Conditions == 0; isArithmetic && f.Activation == activations {
			onReals = append(onReals, glslCase{functionInGLSL(f), f.Real})
			onIntegers = append(onIntegers, glslCase{functionInGLSL(f), f.Integer})
		}
	}
	return onReals, onIntegers
}

func operationsInGLSL() *writer {
	w := generatedFrom("internal/table")
	onReals, onIntegers := functionCases(false)
	w.cases("float", "applyReal(float a, float b)", "OPERATION", "a", onReals)
	w.cases("ivec2", "applyInteger(int a, int b)", "OPERATION", "extend(a)", onIntegers)
	return w
}

func activationsInGLSL() *writer {
	w := generatedFrom("internal/table")
	onReals, onIntegers := functionCases(true)
	w.cases("float", "activateReal(float a)", "ACTIVATION", "a", onReals)
	w.cases("ivec2", "activateInteger(ivec2 a)", "ACTIVATION", "a", onIntegers)
	return w
}

// stepsInGLSL writes each form of each function as a function of words, which a formula can call.
func stepsInGLSL() *writer {
	w := generatedFrom("internal/table")
	for _, f := range table.Functions {
		onReals, onIntegers, integer := "return asBits("+f.Real+");", "return uint(("+f.Integer+").x);", "int %s = int(%sWord); "
		switch {
		case f.Decides:
			onReals, onIntegers = "return uint("+f.Real+");", "return uint("+f.Integer+");"
		case f.Ordered:
			onReals = "if (SLOW_PRECISE) " + onReals + " precise float y = " + f.Real + "; return asBits(y);"
		case f.Activation: // as in finish.glsl
			onReals, integer = "return isNaN(a) ? aWord : asBits("+f.Real+");", "ivec2 %s = extend(int(%sWord)); "
		}
		if f.HasRealForm() {
			w.step(f.RealStep(), f.Arity, "float %s = asFloat(%sWord); ", onReals)
		}
		if f.HasIntegerForm() {
			w.step(f.IntegerStep(), f.Arity, integer, onIntegers)
		}
	}
	return w
}

func (w *writer) step(name string, arity int, declaration, body string) {
	var parameters []string
	var operands string
	for _, operand := range []string{"a", "b", "c"}[:arity] {
		parameters = append(parameters, "const uint "+operand+"Word")
		operands += fmt.Sprintf(declaration, operand, operand)
	}
	w.line("uint %s(%s) { %s%s }", name, strings.Join(parameters, ", "), operands, body)
}
