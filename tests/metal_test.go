//go:build compilers

package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/spirv"
	"github.com/vktensor/vktensor/vk/api"
)

// MoltenVK translates with SPIRV-Cross, which leaves a macro or a function constant for whatever is not frozen.
func TestDefaultKernelsTranslateToMetal(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kernel.spv")
	for name, extended := range map[string]bool{"portable": false, "extended": true} {
		apple := &launch.Target{
			Device: name, SlowPrecise: true, Extended: extended, Cores: 12, Subgroup: 32, Threads: 1024, Shared: 32 << 10, Buffers: 15,
			Limits: knownDevice("minimum-limits").Limits,
		}
		for _, k := range samplePipelines(t, apple) {
			code := spirv.WithFloatModes(spirv.Rolled(must(k.Code(true))), spirv.FloatModes{KeepSpecials: []uint32{16, 32}})
			require.NoError(t, os.WriteFile(path, api.Bytes(code), 0o600))
			metal, err := exec.Command("spirv-cross", "--msl", "--msl-version", "20400", path).CombinedOutput()
			require.NoError(t, err, "%v: %s", k, metal)
			require.Contains(t, string(metal), "kernel void main0", k)
			require.NotRegexp(t, "SPIRV_CROSS_CONSTANT_ID|function_constant", string(metal), k)
		}
	}
}
