package ops

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/tensor"
)

func FuzzParseEquation(f *testing.F) {
	for _, seed := range []string{"ijk,kl->il", "...j,j...", "i...,...->...i", "a.b,c", "ijk,kl->->", "é,", ",,"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, equation string) {
		if inputs, output, err := parseEquation(equation, []tensor.Shape{{2, 2, 2}, {2, 2}}); err == nil {
			require.Len(t, inputs[0], 3)
			require.Len(t, inputs[1], 2)
			require.Subset(t, append(inputs[0], inputs[1]...), output)
		}
	})
}
