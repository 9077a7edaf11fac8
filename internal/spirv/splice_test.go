package spirv_test

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/internal/spirv"
	"github.com/vktensor/vktensor/shaders"
)

// The conformance suite runs such code, under the validation layer.
func TestPruneKeepsWhatASpliceCalls(t *testing.T) {
	code, err := shaders.Code("reduce_formula")
	require.NoError(t, err)
	m, err := spirv.Parse(code)
	require.NoError(t, err)
	frozen := m.Freeze(nil)
	size := func(function string) int {
		spliced, err := spirv.Splice(frozen, spirv.Body{Function: "formula", Calls: []spirv.Call{
			{Function: "element", Arguments: []spirv.Argument{{Number: 0}}},
			{Function: function, Arguments: []spirv.Argument{{IsResult: true}}},
		}})
		require.NoError(t, err)
		pruned := spirv.Prune(spliced)
		code, err := binary.Append(nil, binary.LittleEndian, pruned)
		require.NoError(t, err)
		_, err = spirv.Parse(code)
		require.NoError(t, err)
		return len(pruned)
	}
	require.Less(t, size("real_neg"), size("real_sin"))
	require.Less(t, size("real_sin"), len(frozen)/2)

	_, err = spirv.Splice(frozen, spirv.Body{Function: "formula", Calls: []spirv.Call{{Function: "real_gamma"}}})
	require.EqualError(t, err, "the shader has no function real_gamma")
}
