// Package fused carries a formula from package expr to package ops, which runs it. Neither exports a way to do so.
package fused

import (
	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/formula"
	"github.com/vktensor/vktensor/tensor"
)

// Reduction is what combines a formula's values.
type Reduction uint8

// The reductions.
const (
	None Reduction = iota
	Sum
	Mean
	Prod
	Max
	Min
	ArgMax
	ArgMin
	Variance
	LogSumExp
)

// Call is a formula over a shape, to which its inputs broadcast, and any reduction of it.
type Call struct {
	Name     string // for errors and timings
	Formula  formula.Formula
	Inputs   [formula.MaxInputs]*engine.Tensor
	Literals [formula.MaxLiterals]float64
	Shape    tensor.Shape

	Reduction Reduction
	Axes      []int // nil for all
	KeepAxes  bool

	Into *engine.Tensor // or nil; without a reduction, it has the formula's type
}

// Queue is set by package ops.
var Queue func(*engine.Stream, *Call) (*engine.Tensor, error)
