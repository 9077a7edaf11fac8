package main

import (
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

func settingsFor(t *testing.T, k int, points []float64, shape ...int) settings {
	c := settings{k: k, steps: 200, seed: 1, input: filepath.Join(t.TempDir(), "points.npy"), output: filepath.Join(t.TempDir(), "out.npz")}
	a, err := tensor.FromFloat64s(tensor.F32, points, shape...)
	require.NoError(t, err)
	require.NoError(t, tensorfile.Save(c.input, a))
	return c
}

func member(t *testing.T, path, name string) []float64 {
	a, err := tensorfile.Load(path, name)
	require.NoError(t, err)
	return a.Float64s()
}

// At the end each point has its nearest centre's label, and each centre is the mean of its points.
func TestEndsAtAFixedPoint(t *testing.T) {
	const count, width, k = 900, 5, 7
	random, points := rand.New(rand.NewPCG(1, 2)), make([]float64, count*width)
	for i := range points {
		points[i] = float64(float32(100 + 3*float64(i/width%4) + random.NormFloat64()))
	}
	var progress strings.Builder
	c := settingsFor(t, k, points, count, width)
	require.NoError(t, run(t.Context(), &progress, c))
	require.Regexp(t, `(?s)step   1 .* changed 900 .*step   2 .* changed 0 `, progress.String())

	centres, labels := member(t, c.output, "centres"), member(t, c.output, "labels")
	sums, counts := make([]float64, k*width), make([]float64, k)
	for i, label := range labels {
		distances := make([]float64, k)
		for j, centre := range centres {
			difference := points[i*width+j%width] - centre
			distances[j/width] += difference * difference
		}
		require.InDelta(t, slices.Min(distances), distances[int(label)], 1e-3, "point %d", i)
		for j := range width {
			sums[int(label)*width+j] += points[i*width+j]
		}
		counts[int(label)]++
	}
	for j, centre := range centres {
		require.InDelta(t, sums[j]/counts[j/width], centre, 1e-4)
	}
}

func TestMoreClustersThanPlaces(t *testing.T) {
	c := settingsFor(t, 3, []float64{1, 1, 5, 5, 1, 1, 5, 5}, 4, 2)
	require.NoError(t, run(t.Context(), io.Discard, c))
	require.Subset(t, []float64{1, 5}, member(t, c.output, "centres"))
	labels := member(t, c.output, "labels")
	require.Equal(t, labels[:2], labels[2:])
	require.NotEqual(t, labels[0], labels[1])
}

func TestBadInputNamesItsCause(t *testing.T) {
	oneTensor := settingsFor(t, 1, []float64{1}, 1, 1)
	oneTensor.output = "out.npy"
	inPlace := settingsFor(t, 1, []float64{1}, 1, 1)
	require.NoError(t, os.Link(inPlace.input, inPlace.output))
	for says, c := range map[string]settings{
		"overwrite the input":   inPlace,
		"pass f32's range":      settingsFor(t, 1, []float64{-1e30, 1e30}, 2, 1),
		"NaN":                   settingsFor(t, 1, []float64{1, math.NaN()}, 2, 1),
		"at least as many rows": settingsFor(t, 3, []float64{1, 2}, 2, 1),
		"the points are [2],":   settingsFor(t, 1, []float64{1, 2}, 2),
		"-k is 0":               settingsFor(t, 0, []float64{1}, 1, 1),
		"cannot hold both":      oneTensor,
	} {
		require.ErrorContains(t, run(t.Context(), io.Discard, c), says)
	}
}
