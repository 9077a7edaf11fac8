package spirv_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/internal/spirv"
	"github.com/vktensor/vktensor/shaders"
)

func TestReflection(t *testing.T) {
	code, err := shaders.Code("topk")
	require.NoError(t, err)
	m, err := spirv.Parse(code)
	require.NoError(t, err)
	require.Equal(t, 4*len(shaders.Words(new(shaders.TopKPush))), m.Push.Size)
	require.Equal(t, spirv.Field{Name: "width", Offset: 4, Size: 4, Scalar: "int32"}, m.Push.Fields[1])
	require.Len(t, m.Bindings, 5)
	require.Equal(t, []bool{true, true, false, true}, []bool{m.Bindings[0].Written, m.Bindings[1].Written, m.Bindings[2].Written, m.Bindings[4].Uniform})
	size, shared := m.Needs([][2]uint32{{0, 96}, {15, 1000}})
	require.Equal(t, [3]int{96, 1, 1}, size)
	require.Equal(t, 8000, shared)
}

func TestFreezeLeavesNothingToSpecialize(t *testing.T) {
	code, err := shaders.Code("topk")
	require.NoError(t, err)
	m, err := spirv.Parse(code)
	require.NoError(t, err)
	code, err = binary.Append(nil, binary.LittleEndian, m.Freeze([][2]uint32{{0, 96}, {15, 1000}}))
	require.NoError(t, err)
	frozen, err := spirv.Parse(code)
	require.NoError(t, err)
	require.Empty(t, frozen.Constants)
	size, shared := frozen.Needs(nil)
	require.Equal(t, []int{96, 8000}, []int{size[0], shared})
}

func TestEmbeddedShadersStaySmall(t *testing.T) {
	paths, err := filepath.Glob("../../shaders/spv/*")
	require.NoError(t, err)
	total := int64(0)
	for _, path := range paths {
		info, err := os.Stat(path)
		require.NoError(t, err)
		total += info.Size()
	}
	require.True(t, total > 0 && total < 2_000_000, total)
}

func FuzzParse(f *testing.F) {
	code, _ := shaders.Code("peak")
	for _, seed := range [][]byte{code, code[:200], []byte("#version 450\nvoid main() {}\n")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, code []byte) {
		if m, err := spirv.Parse(code); err == nil {
			_, shared := m.Needs(nil)
			require.GreaterOrEqual(t, shared, 0)
		}
	})
}
