package launch

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBuiltInBuffersIsTheMostThatAShaderBinds(t *testing.T) {
	builds, err := os.ReadDir("../../shaders/spv")
	require.NoError(t, err)
	most := 0
	for _, build := range builds {
		shader, err := builtInShader(strings.TrimSuffix(build.Name(), ".spv.gz"))
		require.NoError(t, err)
		if _, isPruned := shader.ids["INPUTS"]; !isPruned {
			buffers, _ := shader.Buffers()
			most = max(most, buffers)
		}
	}
	require.Equal(t, BuiltInBuffers, most)
}
