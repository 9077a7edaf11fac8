//go:build cgo

package main

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vulkan-go/vulkan"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/engine/vulkango"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/vk/api"
)

// These test package vulkango. They are here to share the renderer.

func bufferFor(r *renderer, size int, usage vulkan.BufferUsageFlagBits) (vulkango.Buffer, []byte) {
	b, memory, err := r.newBuffer(size, usage)
	clear(must(memory, err))
	return b, memory
}

func buffer(r *renderer, size int) (vulkango.Buffer, []byte) {
	return bufferFor(r, size, vulkan.BufferUsageStorageBufferBit|vulkan.BufferUsageTransferSrcBit|vulkan.BufferUsageTransferDstBit)
}

func streamOn(t *testing.T, r *renderer) (*engine.Engine, *engine.Stream) {
	e := must(vulkango.Open(r.device, r.queue))
	t.Cleanup(func() { require.NoError(t, e.Close()) })
	return e, e.NewStream(t.Context())
}

func errorOf[T any](_ T, err error) error { return err }

func TestAWrappedTensorChangesOnlyItsOwnBytes(t *testing.T) {
	onBothKindsOfDevice(t, func(t *testing.T, r *renderer) {
		e, s := streamOn(t, r)
		b, memory := bufferFor(r, 640, vulkan.BufferUsageStorageBufferBit) // it allows no copy commands
		for _, offset := range []int{0, 1, 255, 256, 603} {
			want := bytes.Repeat([]byte{7}, len(memory))
			copy(memory, want)
			x := must(vulkango.Wrap(e, b, offset, tensor.U8, 37))
			must(ops.Mul(s, x, 3, ops.Into(x)))
			require.NoError(t, engine.Write(s, must(x.Slice(tensor.To(2))), []uint8{1, 2}))
			elements := append([]byte{1, 2}, bytes.Repeat([]byte{21}, 35)...)
			require.Equal(t, elements, must(engine.Read[uint8](s, x)))
			copy(want[offset:], elements)
			require.Equal(t, want, memory, "at offset %d", offset)
			x.Release()
		}
		require.Zero(t, e.Stats().Tensors)
		require.Zero(t, e.Stats().UsedBytes)
	})
}

func TestWorkOnAWrappedBufferKeepsItsOrder(t *testing.T) {
	onBothKindsOfDevice(t, func(t *testing.T, r *renderer) {
		const additions = 700 // enough that batches are being recorded when Flush is called
		_, s := streamOn(t, r)
		source, sourceMemory := buffer(r, 64)
		shared, _ := buffer(r, 64)
		result, resultMemory := buffer(r, 64)
		binary.NativeEndian.PutUint32(sourceMemory, 1000)
		require.NoError(t, r.submitCopy(source, shared, 0))
		for range additions { // each through new tensors, which lie in one word of the buffer's bound range
			first, second := must(vulkango.Wrap(s, shared, 0, tensor.I32, 1)), must(vulkango.Wrap(s, shared, 4, tensor.I32, 1))
			must(ops.Add(s, first, 1, ops.Into(first)))
			must(ops.Add(s, second, first, ops.Into(second)))
			first.Release()
			second.Release()
		}
		require.NoError(t, s.Flush())
		require.NoError(t, r.submitCopy(shared, result, 0))
		require.NoError(t, r.wait())
		require.EqualValues(t, 1000+additions, binary.NativeEndian.Uint32(resultMemory))
		require.EqualValues(t, 1000*additions+additions*(additions+1)/2, binary.NativeEndian.Uint32(resultMemory[4:]))
	})
}

// The layer reports two threads that use a queue at once.
func TestTheQueueIsSharedBetweenGoroutines(t *testing.T) {
	const turns = 200
	r := rendererOn(t, must(vulkango.CreateDevice(gpu, oneQueue())))
	e, _ := streamOn(t, r)
	from, _ := buffer(r, 64)
	to, _ := buffer(r, 64*turns)
	var group sync.WaitGroup
	group.Go(func() {
		s := e.NewStream(t.Context())
		x := must(engine.Zeros(s, tensor.I32, 1))
		for range turns {
			must(ops.Add(s, x, 1, ops.Into(x)))
			assert.NoError(t, s.Flush())
		}
		assert.Equal(t, []int32{turns}, must(engine.Read[int32](s, x)))
	})
	for turn := range turns {
		assert.NoError(t, r.submitCopy(from, to, 64*turn))
	}
	group.Wait()
}

func TestOnlyADeviceFromCreateDeviceHasMatrices(t *testing.T) {
	own := must(engine.Devices())[0]
	fast, s := streamOn(t, rendererOn(t, must(vulkango.CreateDevice(gpu, oneQueue()))))
	plain, _ := streamOn(t, rendererOn(t, plainDevice(t)))
	require.Equal(t, own.MatrixTypes, fast.Device().MatrixTypes)
	require.Empty(t, plain.Device().MatrixTypes)
	require.Equal(t, -1, plain.Device().Index)
	ones := must(ops.Cast(s, must(engine.Upload(s, slices.Repeat([]float32{1}, 64*64), 64, 64)), tensor.F16))
	require.Equal(t, slices.Repeat([]float32{64}, 64*64), must(engine.Read[float32](s, must(ops.MatMul(s, ones, ones, ops.OutType(tensor.F32))))))
}

func TestCreateDeviceKeepsWhatTheProgramAsksFor(t *testing.T) {
	require.Equal(t, unsafe.Offsetof(api.PhysicalDeviceFeatures{}.InheritedQueries), unsafe.Offsetof(vulkan.PhysicalDeviceFeatures{}.InheritedQueries))
	info := oneQueue()
	info.PEnabledFeatures = []vulkan.PhysicalDeviceFeatures{{RobustBufferAccess: vulkan.True}}
	info.EnabledExtensionCount, info.PpEnabledExtensionNames = 1, []string{"VK_KHR_maintenance1\x00"}
	rendererOn(t, must(vulkango.CreateDevice(gpu, info)))

	info.PpEnabledExtensionNames[0] = "VK_KHR_none_such\x00"
	require.ErrorContains(t, errorOf(vulkango.CreateDevice(gpu, info)), "VK_ERROR_EXTENSION_NOT_PRESENT")
	takeMessages() // the loader reports it too
}

func TestBadCallsNameTheirCause(t *testing.T) {
	r := rendererOn(t, plainDevice(t))
	e, s := streamOn(t, r)
	own := must(engine.Open())
	defer own.Close()
	b, _ := buffer(r, 200)
	vertices, _ := bufferFor(r, 64, vulkan.BufferUsageVertexBufferBit)
	must(vulkango.Wrap(s, b, 16, tensor.F32, 4))
	old, overlapping, short := r.device, oneQueue(), oneQueue()
	old.APIVersion = vulkan.ApiVersion10
	features, _ := (&vulkan.PhysicalDeviceFeatures2{SType: vulkan.StructureTypePhysicalDeviceFeatures2}).PassRef()
	overlapping.PNext = unsafe.Pointer(features)
	short.PQueueCreateInfos[0].QueueCount = 2

	for cause, err := range map[string]error{
		"lacks BufferUsageStorageBufferBit":    errorOf(vulkango.Wrap(e, vertices, 0, tensor.F32, 1)),
		"the buffer is null":                   errorOf(vulkango.Wrap(e, vulkango.Buffer{Size: 64, Usage: b.Usage}, 0, tensor.F32, 1)),
		"offset -4 is outside":                 errorOf(vulkango.Wrap(e, b, -4, tensor.F32, 1)),
		"offset 2 is not a multiple":           errorOf(vulkango.Wrap(e, b, 2, tensor.F32, 1)),
		"has 200 bytes, and needs 256":         errorOf(vulkango.Wrap(e, b, 192, tensor.F32, 1)),
		"bytes 16 to 32 are already wrapped":   errorOf(vulkango.Wrap(e, b, 31, tensor.U8, 1)),
		"open it with vulkango.Open":           errorOf(vulkango.Wrap(own, b, 0, tensor.F32, 1)),
		"engine or stream is nil":              errorOf(vulkango.Wrap(nil, b, 0, tensor.F32, 1)),
		"instance or the physical device":      errorOf(vulkango.Open(vulkango.Device{}, r.queue)),
		"the device or the queue is null":      errorOf(vulkango.Open(r.device, vulkango.Queue{})),
		"no queue family 99":                   errorOf(vulkango.Open(r.device, vulkango.Queue{Handle: r.queue.Handle, Family: 99})),
		"ApiVersion to 1.1":                    errorOf(vulkango.Open(old, r.queue)),
		"cannot apply to a device of your own": errorOf(vulkango.Open(r.device, r.queue, engine.Device("0"))),
		"DeviceCreateInfo is nil":              errorOf(vulkango.CreateDevice(gpu, nil)),
		"QueueCount is 2":                      errorOf(vulkango.CreateDevice(gpu, short)),
		"overlaps the features":                errorOf(vulkango.CreateDevice(gpu, overlapping)),
	} {
		assert.ErrorIs(t, err, engine.ErrArgument, cause)
		assert.ErrorContains(t, err, cause)
	}
	require.Empty(t, must(engine.Read[float32](s, must(vulkango.Wrap(s, b, 16, tensor.F32, 0, 3)))))
}
