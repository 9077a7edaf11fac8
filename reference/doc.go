// Package reference computes what package ops should, with obvious loops in
// float64 or exact integers, and compares arrays. It needs no device, and shares
// no index arithmetic with the planner, so that one mistake cannot hide in both.
//
// Each operation returns a [Result], which knows the range of values that a
// correct device may give for each element:
//
//	want, err := reference.Mul(reference.Of(a), reference.Of(b), 1, reference.Output{DType: tensor.F32})
//	err = want.Check(got)
//
// A [Term] does the same for a whole expression, step by step.
//
// [Compare] and [Assert] compare any two arrays, by logical coordinate, with tolerances of your choosing.
package reference
