package language

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"math"
	"strconv"
)

// constants are the names that need no operand.
var constants = map[string]float64{"inf": math.Inf(1), "nan": math.NaN(), "pi": math.Pi}

// Evaluate reads a Go expression of the named operands. Its error is about the text; the value carries any about shapes and types.
func (a Algebra[V]) Evaluate(text string, operands map[string]V) (V, error) {
	tree, err := parser.ParseExpr(text)
	if err != nil {
		var none V
		return none, fmt.Errorf("%q is not an expression: %w", text, err)
	}
	r := reader[V]{Algebra: a, operands: operands, known: a.functions()}
	return r.value(tree), r.err
}

// reader walks an expression, and keeps the first error.
type reader[V Value[V]] struct {
	Algebra[V]
	operands map[string]V
	known    map[string]function[V]
	err      error
}

func (r *reader[V]) refuse(format string, args ...any) (none V) {
	r.err = cmp.Or(r.err, fmt.Errorf(format, args...))
	return none
}

func (r *reader[V]) value(e ast.Expr) V {
	switch e := e.(type) {
	case *ast.ParenExpr:
		return r.value(e.X)
	case *ast.BasicLit:
		return r.number(e, "")
	case *ast.Ident:
		return r.name(e.Name)
	case *ast.UnaryExpr:
		return r.unary(e)
	case *ast.BinaryExpr:
		return r.binary(e)
	case *ast.CallExpr:
		return r.call(e)
	}
	return r.refuse("%s is not a number, a name, an operator or a call", types.ExprString(e))
}

func (r *reader[V]) number(e *ast.BasicLit, sign string) V {
	if whole, err := strconv.ParseInt(sign+e.Value, 0, 32); err == nil {
		return r.Int(int(whole))
	}
	real, err := strconv.ParseFloat(sign+e.Value, 32)
	switch {
	case e.Kind == token.INT:
		return r.refuse("%s%s does not fit in i32; write %[1]s%[2]s.0 for a float", sign, e.Value)
	case e.Kind != token.FLOAT || err != nil:
		return r.refuse("%s%s is not a number within f32's range", sign, e.Value)
	}
	return r.Float(real)
}

func (r *reader[V]) name(name string) V {
	if v, found := r.operands[name]; found {
		return v
	}
	if x, found := constants[name]; found {
		return r.Float(x)
	}
	return r.refuse("the name %q has no operand; those given are: %s", name, cmp.Or(listOf(r.operands), "none"))
}

func (r *reader[V]) unary(e *ast.UnaryExpr) V {
	literal, isLiteral := e.X.(*ast.BasicLit)
	switch {
	case e.Op == token.SUB && isLiteral:
		return r.number(literal, "-")
	case e.Op == token.SUB:
		return r.value(e.X).Neg()
	case e.Op == token.ADD:
		return r.value(e.X)
	case e.Op == token.NOT:
		return r.value(e.X).Not()
	case e.Op == token.ARROW: // Go reads a<-1 so
		return r.refuse("%s: write a space after <", types.ExprString(e))
	}
	return r.refuse("the operator %v, in %s, is not supported", e.Op, types.ExprString(e))
}

func (r *reader[V]) binary(e *ast.BinaryExpr) V {
	apply := map[token.Token]func(V, V) V{
		token.ADD: V.Add, token.SUB: V.Sub, token.MUL: V.Mul, token.QUO: V.Div, token.LAND: V.And, token.LOR: V.Or,
		token.LSS: V.Less, token.LEQ: V.LessEqual, token.GTR: V.Greater, token.GEQ: V.GreaterEqual, token.EQL: V.Equal, token.NEQ: V.NotEqual,
	}[e.Op]
	if _, isDoubleStar := e.Y.(*ast.StarExpr); isDoubleStar || e.Op == token.XOR {
		return r.refuse("%s: for a power, write pow(a, b)", types.ExprString(e))
	}
	if apply == nil {
		return r.refuse("the operator %v, in %s, is not supported", e.Op, types.ExprString(e))
	}
	return apply(r.value(e.X), r.value(e.Y))
}

func (r *reader[V]) call(e *ast.CallExpr) V {
	name := types.ExprString(e.Fun)
	f, found := r.known[name]
	switch {
	case !found:
		return r.refuse("there is no function %q; they are %s", name, listOf(r.known))
	case len(e.Args) != f.arity || e.Ellipsis.IsValid():
		return r.refuse("%s has %d arguments, but %s takes %d", types.ExprString(e), len(e.Args), name, f.arity)
	}
	operands := make([]V, f.arity)
	for i, argument := range e.Args {
		operands[i] = r.value(argument)
	}
	return f.apply(operands)
}
