package vk

import (
	"fmt"
	"math"
	"runtime"

	"github.com/vktensor/vktensor/vk/api"
)

// backInPieces gives a sparse buffer as many allocations as it needs, all at once.
func (b *Buffer) backInPieces(needs api.MemoryRequirements) error {
	const longestPiece = 1 << 30 // which a fragmented heap still has room for
	d := b.device
	piece := api.DeviceSize(min(d.MaxAllocation, longestPiece)) / needs.Alignment * needs.Alignment
	var binds []api.SparseMemoryBind
	for offset := api.DeviceSize(0); offset < needs.Size; offset += piece {
		size := min(piece, needs.Size-offset)
		memory, err := d.allocate(int(size), DeviceLocal, needs.MemoryTypeBits)
		if err != nil {
			return err
		}
		b.memory = append(b.memory, memory)
		binds = append(binds, api.SparseMemoryBind{ResourceOffset: offset, Size: size, Memory: memory})
	}
	return b.bind(binds)
}

// bind waits until it is done, since a queue does not order binding with its submissions.
func (b *Buffer) bind(binds []api.SparseMemoryBind) error {
	d := b.device
	if err := d.ask("bind"); err != nil {
		return err
	}
	fence, err := create(d, "vkCreateFence", d.calls.CreateFence, new(api.FenceCreateInfo))
	if err != nil {
		return err
	}
	defer d.calls.DestroyFence(d.handle, fence)

	var pins runtime.Pinner
	defer pins.Unpin()
	buffer := api.SparseBufferMemoryBindInfo{Buffer: b.handle, BindCount: uint32(len(binds)), PBinds: api.PinAll(&pins, binds)}
	d.queueLock.Lock()
	result := d.calls.QueueBindSparse(d.queue, []api.BindSparseInfo{{BufferBindCount: 1, PBufferBinds: api.Pin(&pins, &buffer)}}, fence)
	d.queueLock.Unlock()
	if err := check("vkQueueBindSparse", result); err != nil {
		return err
	}
	if result := d.calls.WaitForFences(d.handle, []api.Fence{fence}, api.True, math.MaxUint64); result != api.Success {
		return fmt.Errorf("waiting for vkQueueBindSparse: %v: %w", result, ErrDeviceLost) // whatever the cause, the queue's state is unknown
	}
	return nil
}
