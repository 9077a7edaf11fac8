package cost

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const cores = 132

// dense returns the demand of an aligned f16 product on tiles of 160 by 192.
func dense(m, n, k int) Demand {
	across := (n + 191) / 192
	factor := func(lines, own int) Factor {
		return Factor{Elements: own * k, Size: 2, Lines: lines, Piece: 2 * k, Copies: Choices{true, true, true}}
	}
	return Demand{
		Kernel: "matrix-160x192", Groups: (m + 159) / 160 * across, Across: across, Resident: 1, Tiles: 1, Area: 160 * 192, Terms: k, Depth: 64, ShortestPart: 256,
		Factors: [2]Factor{factor(160, m), factor(192, n)}, Out: Output{Elements: m * n, Size: 2, Aligned: true, Piece: 2 * n},
	}
}

func TestWholeWavesRunAsTheyAre(t *testing.T) {
	require.Equal(t, Strategy{Parts: 1}, Fitted.Best(dense(160*cores, 192, 4096), 0, cores).Strategy)
}

func TestFewTilesSplitTheirSums(t *testing.T) {
	best := Fitted.Best(dense(160, 192*4, 1<<16), 0, cores)
	require.Equal(t, Strategy{Parts: cores / 4}, best.Strategy)
}

func TestOnlyTheLastWaveIsSplit(t *testing.T) {
	require.Equal(t, Strategy{Head: cores, Parts: 4}, Fitted.Best(dense(160*(cores+cores/4), 192, 1<<14), 0, cores).Strategy)
}

func TestForcedPartsAndCopiesHold(t *testing.T) {
	d := dense(160, 192*4, 1<<16)
	d.Factors[1].Copies = Only(CopyAcross)
	require.Equal(t, Strategy{Parts: 2, Copies: [2]Copy{NoCopy, CopyAcross}}, Fitted.Best(d, 2, cores).Strategy)
}

func TestOnlyAMuchUsedFactorIsAligned(t *testing.T) {
	d := dense(1<<16, 192, 4097)
	d.Factors[0].Lie, d.Factors[1].Lie = ShiftedAlong, ShiftedAlong
	copies := Fitted.Best(d, 0, cores).Copies
	require.Equal(t, NoCopy, copies[0])
	require.NotEqual(t, NoCopy, copies[1])
}
