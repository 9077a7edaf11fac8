package tests

import (
	"embed"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/cachefile"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/product"
	"github.com/vktensor/vktensor/internal/plan/reduction"
	"github.com/vktensor/vktensor/internal/profile"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// apidiff lets a constraint change, and a struct gain a field. Both break users' code, and these stop compiling.
type (
	releasedElement interface {
		float32 | tensor.Float16 | tensor.BFloat16 | int32 | int16 | int8 | uint8
	}
	releasedFactor  interface{ *engine.Tensor | ops.Quantized }
	releasedOperand interface {
		releasedFactor | float64 | float32 | int
	}
	released[E releasedElement, F releasedFactor, O releasedOperand] struct{}
	current[E tensor.Element, F ops.Factor, O ops.Operand]           struct{}
)

func _[E tensor.Element, F ops.Factor, O ops.Operand](released[E, F, O])         {}
func _[E releasedElement, F releasedFactor, O releasedOperand](current[E, F, O]) {}

var _ = ops.Quantized(struct {
	Tensor *engine.Tensor
	Scale  float64
	Zero   int
	Scales *engine.Tensor
}{})

//go:embed testdata/releases/*/*.*
var releaseFiles embed.FS

// release is the name of a folder of files that one stored.
type release string

func eachRelease(t *testing.T, test func(*testing.T, release)) {
	folders := must(releaseFiles.ReadDir("testdata/releases"))
	require.GreaterOrEqual(t, len(folders), 2)
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) { test(t, release(folder.Name())) })
	}
}

func (r release) file(name string) []byte {
	return must(releaseFiles.ReadFile("testdata/releases/" + string(r) + "/" + name))
}

func (r release) path(t *testing.T, name string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, r.file(name), 0o600))
	return path
}

// releaseDriver made each release's profile and cache.
var releaseDriver = cachefile.Driver{
	Vendor: 0x10005, Version: 0x6802003, CacheUUID: [16]byte([]byte("26.2.3aaaaaaaaaa")), Name: "llvmpipe Mesa 26.2.3 (LLVM 23.1.1)",
}

func TestReleasedProfile(t *testing.T) { eachRelease(t, testReleasedProfile) }

func testReleasedProfile(t *testing.T, from release) {
	path := from.path(t, "profile.json")
	var stored struct{ Kernels map[string]string }
	require.NoError(t, json.Unmarshal(from.file("profile.json"), &stored))
	kernels := must(profile.Load(path, "llvmpipe (LLVM 23.1.1, 256 bits)", releaseDriver.Name))
	require.Equal(t, stored.Kernels, kernels)
	require.Subset(t, namesOf(slices.Concat(elementwise.Kernels(), product.Kernels(), reduction.Kernels())), slices.Collect(maps.Values(kernels)))

	// Signed for this device, its choices still steer the planner.
	e := open(t)
	require.NoError(t, profile.Save(path, e.Device().Name, e.Device().Driver, kernels))
	require.NoError(t, e.LoadProfile(path))
	r := rigOn(t, e)
	r.mul(r.random(tensor.F32, dense, 5, 16), r.random(tensor.F32, dense, 16))
	require.Equal(t, []string{"each/even", kernels["each/even"]}, []string{r.plan.Class, r.plan.Choice})
}

func TestAProfileMayNameAKernelThatIsGone(t *testing.T) {
	for gone, successor := range map[string]string{"sweep": "matrix-strip", "matrix-128x256": "matrix-160x192", "tile-128x64": "tile-64x128", "small": "thin"} {
		h100 := knownDevice("h100")
		path := filepath.Join(t.TempDir(), "profile.json")
		require.NoError(t, profile.Save(path, "card", "driver", map[string]string{"shallow/f16": gone}))
		h100.Tuned = must(profile.Load(path, "card", "driver"))
		var choice string
		s := planOnly(h100, func(p *launch.Plan) { choice = p.Choice })
		x := must(engine.Zeros(s, tensor.F16, 5000, 32))
		must(ops.MatMul(s, x, x, ops.TransposeB()))
		require.Equal(t, successor, choice)
		require.NoError(t, s.Close())
	}
}

func namesOf(kernels []launch.Candidate) (names []string) {
	for _, k := range kernels {
		names = append(names, k.Info().Name)
	}
	return names
}

func TestReleasedPipelineCache(t *testing.T) { eachRelease(t, testReleasedPipelineCache) }

func testReleasedPipelineCache(t *testing.T, from release) {
	path, whole := from.path(t, "pipelines.cache"), from.file("pipelines.cache")
	const vulkanHeaderBytes = 32 // all that this driver stores
	require.Equal(t, whole[len(whole)-vulkanHeaderBytes:], must(cachefile.Load(path, releaseDriver)))

	e := open(t, engine.PipelineCache(path))
	require.NoError(t, smallJob(e))
	require.NoError(t, e.Close(), "on any driver it counts as a cache")
}

func TestReleasedShaderAndInclude(t *testing.T) { eachRelease(t, testReleasedShaderAndInclude) }

func testReleasedShaderAndInclude(t *testing.T, from release) {
	require.Equal(t, string(from.file("vktensor_v1.glsl")), engine.IncludeV1())
	r, k := newRig(t), must(shared.NewKernel("axpy", from.file("axpy.spv")))
	y := r.random(tensor.F32, form{order: []int{5, 0, 3, 1, 4, 2}, steps: []int{1, -1, 2, 1, 1, -3}, guard: 3}, 2, 3, 2, 4, 3, 5)
	x := r.random(tensor.F32, form{order: []int{2, 1, 0}, guard: 1}, 4, 1, 5)
	require.NoError(t, r.s.Dispatch(axpy(k, -1, y.Layout().Count()), y.Tensor, x.Tensor))
	r.expect(y, must(reference.Sub(y.of(), x.of(), reference.Output{DType: tensor.F32})))
}
