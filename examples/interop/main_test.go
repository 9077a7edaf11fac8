//go:build cgo

package main

import (
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"sync"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"github.com/vulkan-go/vulkan"

	"github.com/vktensor/vktensor/engine/vulkango"
	"github.com/vktensor/vktensor/internal/synccheck"
)

var (
	gpu      vulkango.GPU
	messages struct {
		sync.Mutex
		list []string
	}
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(-1) // vulkan-go's finalizers free what the driver is still reading
	if err := openValidated(); err != nil {
		fmt.Fprintln(os.Stderr, "these tests need a Vulkan device and the validation layer; make test sets both up:", err)
		os.Exit(1)
	}
	m.Run()
}

func openValidated() (err error) {
	if err := synccheck.Enable(synccheck.BetweenSubmissions); err != nil {
		return err
	}
	if gpu, err = openGPU([]string{"VK_LAYER_KHRONOS_validation\x00"}, []string{"VK_EXT_debug_report\x00"}); err != nil {
		return err
	}
	info := vulkan.DebugReportCallbackCreateInfo{
		SType: vulkan.StructureTypeDebugReportCallbackCreateInfo,
		Flags: vulkan.DebugReportFlags(vulkan.DebugReportErrorBit | vulkan.DebugReportWarningBit),
		PfnCallback: func(_ vulkan.DebugReportFlags, _ vulkan.DebugReportObjectType, _ uint64, _ uint, _ int32, _, message string, _ unsafe.Pointer) vulkan.Bool32 {
			messages.Lock()
			defer messages.Unlock()
			messages.list = append(messages.list, fmt.Sprint(message)) // a copy: the text is the layer's
			return vulkan.False
		},
	}
	return vulkan.Error(vulkan.CreateDebugReportCallback(gpu.Instance, &info, nil, new(vulkan.DebugReportCallback)))
}

func takeMessages() []string {
	messages.Lock()
	defer messages.Unlock()
	taken := messages.list
	messages.list = nil
	return taken
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// rendererOn checks in the end that the layer has said nothing, which it would of any object left on the device.
func rendererOn(t *testing.T, device vulkango.Device) *renderer {
	r := must(newRenderer(device))
	t.Cleanup(func() {
		r.close()
		require.Empty(t, takeMessages())
	})
	return r
}

func plainDevice(t *testing.T) vulkango.Device {
	var handle vulkan.Device
	require.NoError(t, vulkan.Error(vulkan.CreateDevice(gpu.Physical, oneQueue(), nil, &handle)))
	return vulkango.Device{GPU: gpu, Handle: handle}
}

// onBothKindsOfDevice runs a test with the engine's features, and without.
func onBothKindsOfDevice(t *testing.T, test func(t *testing.T, r *renderer)) {
	t.Run("from CreateDevice", func(t *testing.T) { test(t, rendererOn(t, must(vulkango.CreateDevice(gpu, oneQueue())))) })
	t.Run("plain", func(t *testing.T) { test(t, rendererOn(t, plainDevice(t))) })
}

func TestEachFrameDrawsItsOwnTurn(t *testing.T) {
	onBothKindsOfDevice(t, func(t *testing.T, r *renderer) {
		const count = 12
		frames := must(spin(r, count))
		require.Len(t, frames, count)
		for i, frame := range frames {
			for corner, v := range frame {
				sin, cos := math.Sincos(2 * math.Pi * (float64(i+1)/count + float64(corner)/4))
				require.InDelta(t, cos, v.X, 1e-5)
				require.InDelta(t, sin, v.Y, 1e-5)
				require.Equal(t, [2]float32{square[corner].U, square[corner].V}, [2]float32{v.U, v.V})
			}
		}
	})
}

// The other tests show that the engine's barriers suffice only if the layer would miss them.
func TestValidationSeesAHazardBetweenSubmissions(t *testing.T) {
	r := rendererOn(t, plainDevice(t))
	a, _ := buffer(r, 64)
	b, _ := buffer(r, 64)
	require.NoError(t, r.submitCopy(a, b, 0))
	_ = r.submitCopy(b, a, 0) // the layer may refuse it
	require.Regexp(t, "(?i)hazard", fmt.Sprint(takeMessages()))
}
