// Package bench parses benchmark suites, and verifies, times and reports their cases. It serves "vkt bench" and "vkt tune".
package bench

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/google/shlex"
	"github.com/spf13/pflag"

	"github.com/vktensor/vktensor/tensor"
)

//go:embed suites/*.txt
var suites embed.FS

// BuiltIn returns the text of an embedded suite: "drawn", "wild", "gpu", "cpu" or "odd".
func BuiltIn(name string) (string, bool) {
	text, err := suites.ReadFile("suites/" + name + ".txt")
	return string(text), err == nil
}

// Case is one operation on random operands.
type Case struct {
	Name, Op               string
	A, B, C                tensor.Shape // as stored; B and C are nil if there is none
	APerm, BPerm           []int
	DType                  tensor.DType
	BType, CType           tensor.DType // 0 for DType
	Formula                Formula
	TransposeA, TransposeB bool
	Fast, Causal           bool
	Kernels                Kernels
}

// Parse reads a suite: a name, an operation and its flags on each line. source names it in errors.
func Parse(source, text string) ([]Case, error) {
	var cases []Case
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		words, err := shlex.Split(line)
		if err == nil && len(words) == 0 {
			continue
		}
		var c Case
		if err == nil {
			c, err = parseCase(words)
		}
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", source, i+1, err)
		}
		cases = append(cases, c)
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s has no cases", source)
	}
	return cases, nil
}

func parseCase(words []string) (c Case, err error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	a, b, dtype := flags.String("a", "", ""), flags.String("b", "", ""), flags.String("dtype", "f32", "")
	third, bType, cType := flags.String("c", "", ""), flags.String("b-dtype", "", ""), flags.String("c-dtype", "", "")
	c.Formula.addFlags(flags)
	flags.IntSliceVar(&c.APerm, "a-perm", nil, "")
	flags.IntSliceVar(&c.BPerm, "b-perm", nil, "")
	flags.BoolVar(&c.TransposeA, "transpose-a", false, "")
	flags.BoolVar(&c.TransposeB, "transpose-b", false, "")
	flags.BoolVar(&c.Fast, "fast", false, "")
	flags.BoolVar(&c.Causal, "causal", false, "")
	c.Kernels.AddFlags(flags)
	if err := flags.Parse(words); err != nil {
		return c, err
	}
	if flags.NArg() != 2 {
		return c, fmt.Errorf("a case is a name, an operation and flags, but this has the words %q", flags.Args())
	}
	c.Name, c.Op = flags.Arg(0), flags.Arg(1)
	switch {
	case !slices.Contains(operations, c.Op):
		return c, fmt.Errorf("unknown operation %q: use one of %s", c.Op, strings.Join(operations, ", "))
	case *a == "", *b == "" && (c.Op == "mul" || c.isProduct() || c.Op == "attention" || *third != ""):
		return c, fmt.Errorf("%s needs the shape of each operand, such as --a 64x64", c.Op)
	case c.Op != "matmul" && (c.TransposeA || c.TransposeB || c.Fast):
		return c, errors.New("--transpose-a, --transpose-b and --fast are for matmul")
	}
	var errs [6]error
	c.DType, errs[0] = tensor.ParseDType(*dtype)
	c.BType, errs[1] = tensor.ParseDType(cmp.Or(*bType, *dtype))
	if c.Op == "blocks" {
		c.TransposeB = true
		c.BType, errs[1] = parseBlockType(*bType)
	}
	c.CType, errs[2] = tensor.ParseDType(cmp.Or(*cType, *dtype))
	c.A, errs[3] = parseShape(*a, c.APerm)
	c.B, errs[4] = parseShape(*b, c.BPerm)
	c.C, errs[5] = parseShape(*third, nil)
	if err = cmp.Or(errs[:]...); err == nil {
		err = cmp.Or(c.checkFormula(), c.checkAttention(), c.Kernels.Check(c))
	}
	return c, err
}

func (c Case) isProduct() bool { return c.Op == "matmul" || c.Op == "blocks" }

// parseShape returns nil for no text.
func parseShape(text string, perm []int) (shape tensor.Shape, err error) {
	if text == "" {
		return nil, nil
	}
	for part := range strings.SplitSeq(text, "x") {
		size, err := strconv.Atoi(part)
		if err != nil || size < 1 {
			return nil, fmt.Errorf("bad shape %q: write positive sizes joined by x, such as 8x64x64", text)
		}
		shape = append(shape, size)
	}
	l, err := tensor.Dense(shape...)
	if err == nil && perm != nil {
		_, err = l.Permute(perm...)
	}
	return shape, err
}
