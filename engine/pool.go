package engine

import (
	"cmp"
	"errors"
	"log/slog"
	"math"
	"slices"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/vk"
)

const (
	// blockBytes keeps a gigabyte within 16 allocations; drivers may allow only 4,096.
	blockBytes   = 64 << 20
	stagingBytes = 64 << 20
)

// block is one allocation from the driver.
type block struct {
	buffer     *vk.Buffer
	size, used int
	free       spans
	lastUse    uint64 // the serial of the last batch that touches it
	accesses
}

// region is part of a block. The zero region is empty.
type region struct {
	block        *block
	offset, size int
}

func (r region) cut(offset, size int) region { return region{r.block, r.offset + offset, size} }
func (r region) onDevice() vk.Range          { return r.block.buffer.Range(r.offset, r.size) }
func (r region) mapped() []byte              { return r.block.buffer.Mapped[r.offset:][:r.size] }

// pool hands out regions of large blocks.
//
// A region of device memory may be handed out again as soon as it is freed: the
// host never touches it, and a barrier puts the new owner's first access after
// the old owner's last. Only returning a block to the driver has to wait.
type pool struct {
	device               *vk.Device
	log                  *slog.Logger
	place                vk.Placement
	blockSize, limit     int
	keep                 int // bytes of empty blocks to hold for later
	blocks               []*block
	reserved, used, peak int
	empty                int // bytes in empty blocks
}

func newPools(d *vk.Device, limit int, log *slog.Logger) (memory, staging pool) {
	limit = cmp.Or(limit, math.MaxInt)
	// Blocks shrink with the limit, so that one small tensor cannot pin much of it.
	size := max(min(blockBytes, limit/16, d.MaxAllocation)&-launch.BaseAlignment, launch.BaseAlignment)
	memory = pool{device: d, log: log, place: vk.DeviceLocal, blockSize: size, limit: limit, keep: min(d.Memory/16, 4<<30)}
	staging = pool{device: d, log: log, place: vk.Staging, blockSize: stagingBytes / 4, limit: stagingBytes, keep: stagingBytes}
	return memory, staging
}

// alloc returns a region of at least size bytes. completed is the last batch that is done.
func (p *pool) alloc(size int, completed uint64) (region, error) {
	if size > p.device.MaxAllocation&-launch.BaseAlignment {
		return region{}, fault.New(ErrOutOfMemory, "out of memory: %d bytes are more than the device's largest allocation, %d bytes",
			size, p.device.MaxAllocation&-launch.BaseAlignment)
	}
	size = (size + launch.BaseAlignment - 1) & -launch.BaseAlignment
	for _, b := range p.blocks {
		// A block made for one large tensor is not pinned by a small one.
		if b.size-b.used >= size && b.size <= max(p.blockSize, size+size/4) {
			if r, ok := p.take(b, size); ok {
				return r, nil
			}
		}
	}
	b, err := p.grow(max(size, p.blockSize))
	if errors.Is(err, ErrOutOfMemory) {
		p.trim(0, completed)
		b, err = p.grow(size)
	}
	if err != nil {
		return region{}, err
	}
	r, _ := p.take(b, size)
	return r, nil
}

func (p *pool) take(b *block, size int) (region, bool) {
	offset, ok := b.free.take(size)
	if !ok {
		return region{}, false
	}
	if b.used == 0 {
		p.empty -= b.size
	}
	b.used += size
	p.used += size
	p.peak = max(p.peak, p.used)
	return region{b, offset, size}, true
}

func (p *pool) grow(size int) (*block, error) {
	if size > p.limit-p.reserved {
		return nil, fault.New(ErrOutOfMemory, "out of memory: %d more bytes would pass the memory limit of %d, of which %d are in use", size, p.limit, p.used)
	}
	buffer, err := p.device.NewBuffer(size, p.place)
	if err != nil {
		return nil, public(err)
	}
	b := &block{buffer: buffer, size: size, free: spans{{0, size}}}
	p.blocks = append(p.blocks, b)
	p.reserved += size
	p.empty += size
	p.log.Debug("block allocated", "bytes", size, "staging", p.place == vk.Staging, "reserved", p.reserved)
	return b, nil
}

func (p *pool) release(r region) {
	if r.block == nil || r.block.buffer == nil {
		return
	}
	r.block.free.add(span{r.offset, r.offset + r.size})
	r.block.used -= r.size
	p.used -= r.size
	if r.block.used == 0 {
		p.empty += r.block.size
	}
}

// trim gives the driver back empty blocks that the device is done with, oldest first, down to keep bytes.
func (p *pool) trim(keep int, completed uint64) {
	if p.empty <= keep {
		return
	}
	p.blocks = slices.DeleteFunc(p.blocks, func(b *block) bool {
		if p.empty <= keep || b.used > 0 || b.lastUse > completed {
			return false
		}
		b.buffer.Destroy()
		p.empty -= b.size
		p.reserved -= b.size
		return true
	})
}

// emptyAfter returns the batch after which every empty block can be trimmed.
func (p *pool) emptyAfter() (serial uint64) {
	for _, b := range p.blocks {
		if b.used == 0 {
			serial = max(serial, b.lastUse)
		}
	}
	return serial
}

func (p *pool) destroy() {
	for _, b := range p.blocks {
		b.buffer.Destroy()
		b.buffer = nil
	}
	p.blocks, p.reserved, p.used, p.empty = nil, 0, 0, 0
}
