package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/vktensor/vktensor/internal/table"
)

func dtypeEnum() (e enum) {
	for _, t := range table.Types {
		e.members = append(e.members, member{t.Name, glslName(t.Name), glslName(t.Name), t.Doc, t.Number})
	}
	return e
}

func typeEnum() enum {
	absent := member{name: "absent", inGo: "Absent", inGLSL: "ABSENT", doc: "no operand"}
	return enum{name: "Type", doc: "an operand's tensor.DType", members: append([]member{absent}, dtypeEnum().members...)}
}

func blocksEnum() enum {
	e := enum{name: "Blocks", doc: "a tensor.DType that is a block format"}
	for _, t := range table.BlockTypes {
		e.members = append(e.members, member{t.Name, glslName(t.Name), glslName(t.Name), t.Doc, t.Number})
	}
	return e
}

func dtypesInGo() *writer {
	w := generatedFrom("internal/table")
	w.line("package tensor\n")
	dtypeEnum().constants(w, "DType")
	w.line("var dtypes = [...]dtypeFacts{")
	for _, t := range table.Types {
		w.line("%s: {name: %q, size: %d, float: %t, low: %v, high: %v},", glslName(t.Name), t.Name, t.Bytes, t.Float, t.Low, t.High)
	}
	w.line("}\n")
	blocksEnum().constants(w, "DType")
	w.line("var blockTypes = map[DType]blockFacts{")
	for _, t := range table.BlockTypes {
		w.line("%s: {name: %q, length: %d, bytes: %d},", glslName(t.Name), t.Name, t.Length, t.Bytes)
	}
	w.line("}")
	return w
}

// typeMacros are macros, so that they are constant for a type that is a specialization constant.
func typeMacros(w *writer) {
	var floats []string
	var bytes, lowest, highest string
	for _, t := range table.Types {
		is := "(type) == " + glslName(t.Name)
		if t.Float {
			floats = append(floats, is)
		}
		if t.Bytes < wordBytes {
			bytes += fmt.Sprintf("%s ? %d : ", is, t.Bytes)
		}
		if t.Bytes < wordBytes && !t.Float {
			lowest += fmt.Sprintf("%s ? %.0f : ", is, t.Low)
			highest += fmt.Sprintf("%s ? %.0f : ", is, t.High)
		}
	}
	w.line("#define IS_FLOAT(type) (%s)", strings.Join(floats, " || "))
	w.line("#define BYTES(type) (%s%d)", bytes, wordBytes)
	w.line("#define LOWEST_OF(type) (%s%d - 1)", lowest, -math.MaxInt32)
	w.line("#define HIGHEST_OF(type) (%s%d)", highest, math.MaxInt32)

	var blockLengths, blockBytes string
	for _, t := range table.BlockTypes {
		is := "(type) == " + glslName(t.Name)
		blockLengths += fmt.Sprintf("%s ? %d : ", is, t.Length)
		blockBytes += fmt.Sprintf("%s ? %d : ", is, t.Bytes)
	}
	w.line("#define BLOCK_LENGTH(type) (%s0)", blockLengths)
	w.line("#define BLOCK_BYTES(type) (%s0)", blockBytes)
}
