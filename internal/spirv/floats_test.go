package spirv

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/shaders"
)

func TestFloatModes(t *testing.T) {
	modes := FloatModes{KeepSpecials: []uint32{16, 32}, RoundWithHalf: []uint32{32, 64}, KeepHalfSubnormals: true}
	kept := [][2]uint32{{keepSpecialsMode, 16}, {keepSpecialsMode, 32}, {keepSubnormalsMode, 16}}
	for build, want := range map[string]struct {
		modes      [][2]uint32
		extensions int
	}{
		"elementwise":          {kept, 1}, // SPIR-V 1.3, and it does not round to f16 natively
		"elementwise.extended": {append(kept, [][2]uint32{{roundToEvenMode, 16}, {roundToEvenMode, 32}, {roundToEvenMode, 64}}...), 0},
	} {
		data, err := shaders.Code(build)
		require.NoError(t, err)
		m, err := Parse(data)
		require.NoError(t, err)
		require.Equal(t, m.Code, WithFloatModes(m.Code, FloatModes{}))

		code := WithFloatModes(m.Code, modes)
		require.Equal(t, code, WithFloatModes(code, modes), "nothing is declared twice")
		var got [][2]uint32
		extensions := 0
		for _, in := range instructions(code) {
			if in.op == opExecutionMode && in.arg(1) >= keepSubnormalsMode {
				got = append(got, [2]uint32{in.arg(1), in.arg(2)})
			}
			if in.text(0) == "SPV_KHR_float_controls" {
				extensions++
			}
		}
		require.ElementsMatch(t, want.modes, got, build)
		require.Equal(t, want.extensions, extensions, build)
	}
}
