package tensor_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/tensor"
)

// Each block is zeros but for a few bytes, worked out from the format. The f16 values 0x4000 and 0x3800 are 2 and 0.5.
func TestExpandBlocks(t *testing.T) {
	type bytes = map[int]byte
	type weights = map[int]float64
	for format, c := range map[tensor.DType]struct {
		bytes   bytes
		weights weights
	}{
		tensor.Q8_0: {bytes{1: 0x40, 2: 0x80, 33: 5}, weights{0: -256, 1: 0, 31: 10}},
		tensor.Q4_0: {bytes{1: 0x40, 3: 0xf9}, weights{0: -16, 1: 2, 17: 14}},
		tensor.Q5_0: {bytes{1: 0x40, 4: 0x02, 7: 0xf9}, weights{0: -32, 1: -14, 17: 30}},
		// Sub-block 1 has the scale 3 and the minimum 4; sub-block 5 has 0x21 and 0x12.
		tensor.Q4_K: {bytes{1: 0x40, 3: 0x38, 5: 0x83, 9: 0x44, 13: 0x21, 18: 0x70, 81: 0x20}, weights{2: 0, 33: -2, 34: 40, 160: -9, 161: 123}},
		tensor.Q5_K: {bytes{1: 0x40, 3: 0x38, 5: 0x83, 9: 0x44, 13: 0x21, 17: 0x20, 50: 0x70, 113: 0x20}, weights{33: -2, 34: 40, 161: 1179}},
		// Weight 241 is place 17 of the last quarter of the second half, and has the last scale.
		tensor.Q6_K: {bytes{209: 0x40, 192: 1, 207: 0xfd, 0: 0x03, 113: 0x50, 177: 0xc0}, weights{0: -58, 1: -64, 16: 0, 240: 192, 241: -126}},
	} {
		length, size := format.Block()
		block := make([]byte, size)
		for place, b := range c.bytes {
			block[place] = b
		}
		a, err := tensor.ExpandBlocks(format, block, length)
		require.NoError(t, err)
		for i, want := range c.weights {
			require.Equal(t, want, a.Float64s()[i], "weight %d of %v", i, format)
		}
		require.True(t, format.IsBlocks() && !format.Valid())

		_, err = tensor.ExpandBlocks(format, block[1:], length)
		require.ErrorIs(t, err, tensor.ErrShape)
		_, err = tensor.ExpandBlocks(format, block, 2, length/2)
		require.ErrorContains(t, err, "do not fill the last axis")
	}
}
