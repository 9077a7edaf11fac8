// Package expr builds lazy values from tensors, and evaluates them in few dispatches.
//
//	g := expr.On(s)
//	h := g.Of(x).MatMul(g.Of(w).T()).Add(g.Of(bias)).GELU() // one dispatch
//	p := h.Sub(h.Max(-1)).Exp().Mul(g.Of(mask))             // a reduction, then one fused pass
//	out, err := g.Eval(p)
//
// Methods return values, not errors. A value's shape and type are known at once. If a step is
// wrong, every value made from it carries its [Error], and evaluating one queues nothing.
//
// # What fuses
//
// A run of elementwise steps and views is one dispatch, and so is a run with the reduction that follows it.
// A run that is too long is cut. A scale, up to two addends, an activation, a clamp and a cast,
// in that order, fold into the product before them. A [Float] or an [Int] is bound when the work runs, so
// a new value neither plans nor compiles. An intermediate's memory is used again after its last use, inside
// [engine.Engine.Record] too.
//
// # Types
//
// Types follow package ops. A scalar takes its partner's type, except that a [Float] with integers gives f32.
// Integer steps are exact, and wrap in their own type. Floats are computed in f32, and rounded to their
// own type only by [Value.Cast] and where they are stored. docs/expressions.md has the error bounds.
//
// # Evaluation
//
// Values never change, hold no device memory, and are safe for concurrent use. Each evaluation reads
// the tensors as they then are, and computes all that it needs. To share work, use [Graph.EvalAll].
package expr
