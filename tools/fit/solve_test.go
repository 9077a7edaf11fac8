package main

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/internal/cost"
)

func TestTheFittedModelIsAsWritten(t *testing.T) {
	var source bytes.Buffer
	require.NoError(t, write(&source, &cost.Fitted))
	committed, err := os.ReadFile("../../internal/cost/fitted_gen.go")
	require.NoError(t, err)
	require.Equal(t, string(committed), source.String())
}

func TestFitFindsAChangedCoefficient(t *testing.T) {
	const name = "tile-64x64"
	with := func(costs cost.KernelCosts) *cost.Model {
		m := cost.Fitted
		m.Kernels = map[string]*cost.KernelCosts{name: &costs}
		return &m
	}
	slower := *cost.Fitted.Kernels[name]
	slower.Term *= 2
	model, truth := with(*cost.Fitted.Kernels[name]), with(slower)
	var cases [][]timing
	for groups := 1; groups < 5000; groups *= 3 {
		for terms := 8; terms < 5000; terms *= 4 {
			factor := cost.Factor{Elements: groups * 64 * terms, Size: 4, Lines: 64, Piece: 4 * terms}
			c := timing{Cores: 100, Estimate: cost.Estimate{Strategy: cost.Strategy{Parts: 1}, Demand: cost.Demand{
				Kernel: name, Family: cost.Tile, Groups: groups, Resident: 4, Tiles: 1, Area: 64 * 64, Terms: terms, Depth: 8,
				Factors: [2]cost.Factor{factor, factor}, Out: cost.Output{Elements: groups * 64 * 64, Size: 4, Aligned: true, Piece: 256},
			}}}
			c.Microseconds = c.by(truth)
			cases = append(cases, []timing{c})
		}
	}
	fit(model, cases)
	for _, c := range cases {
		require.InEpsilon(t, c[0].Microseconds, c[0].by(model), 0.1)
	}
}
