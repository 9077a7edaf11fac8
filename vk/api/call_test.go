package api

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

// The call goes out to C and back in, and meanwhile the collector runs and the stack moves.
func TestAMessengerReadsWhatIsPinned(t *testing.T) {
	var got []string
	var grow func(depth int) int
	grow = func(depth int) int {
		if depth == 0 {
			runtime.GC()
			return 0
		}
		return grow(depth-1) + 1
	}
	messenger := NewMessenger(func(m *DebugUtilsMessengerCallbackDataEXT) {
		grow(10_000)
		require.Equal(t, StructureTypeDebugUtilsMessengerCallbackDataEXT, m.sType)
		got = append(got, TextAt(m.PMessageIdName), TextAt(m.PMessage))
	})
	var pins runtime.Pinner
	defer pins.Unpin()
	f := newFrame()
	require.Equal(t, Success, f.call(uintptr(messenger), 0, 0, passOne(f, &DebugUtilsMessengerCallbackDataEXT{PMessage: PinText(&pins, "text")}), 0))
	require.Equal(t, []string{"", "text"}, got)
}

func TestEveryStructIsStamped(t *testing.T) {
	var pins runtime.Pinner
	defer pins.Unpin()
	var size PipelineShaderStageRequiredSubgroupSizeCreateInfo
	pipelines := make([]ComputePipelineCreateInfo, 3)
	pipelines[2].Stage.PNext = Chain(&pins, &size, EndOfChain)
	last := PinAll(&pins, pipelines).Plus(2).Target()
	require.Equal(t, StructureTypeComputePipelineCreateInfo, last.sType)
	require.Equal(t, StructureTypePipelineShaderStageCreateInfo, last.Stage.sType)
	require.Equal(t, StructureTypePipelineShaderStageRequiredSubgroupSizeCreateInfo, last.Stage.PNext.Target().Type())
}

func TestAMissingFunctionIsAnError(t *testing.T) {
	require.Equal(t, ErrorExtensionNotPresent, new(InstanceCalls).GetPhysicalDeviceCooperativeMatrixPropertiesKHR(0, new(uint32), nil))
	_, err := Loader(0).Global()
	require.ErrorContains(t, err, "lacks vkCreateInstance")
}
