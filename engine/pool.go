package engine

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/vk"
)

const (
	// blockBytes keeps a gigabyte within 32 allocations, even at half size; drivers may allow only 4,096.
	blockBytes    = 64 << 20
	stagingBytes  = 64 << 20
	mostKeptBytes = min(4<<30, math.MaxInt)
)

// block is one buffer from the driver, or from the application.
type block struct {
	buffer  *vk.Buffer
	size    int
	serial  int    // orders blocks by age
	lastUse uint64 // the serial of the last batch that touches it
	accesses
	wrapped *wrapped // nil unless the buffer is the application's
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
	device           *vk.Device
	log              *slog.Logger
	place            vk.Placement
	blockSize, limit int
	limited          bool // by the user, who is promised nine tenths of the limit
	keep             int  // bytes of empty blocks to hold for later

	blocks     map[*block]bool
	made       int // blocks, ever
	holes      holes
	empty      []*block // oldest first
	emptyBytes int

	reserved, used, peak int
}

func newPools(d *vk.Device, limit int, log *slog.Logger) (memory, staging pool) {
	newPool := func(place vk.Placement) pool {
		return pool{device: d, log: log, place: place, blocks: map[*block]bool{}, holes: newHoles()}
	}
	memory, staging = newPool(vk.DeviceLocal), newPool(vk.Staging)
	memory.limit, memory.limited = cmp.Or(limit, math.MaxInt), limit > 0
	// Blocks shrink with the limit, so that one small tensor cannot pin much of it.
	memory.blockSize = max(min(blockBytes, memory.limit/16, d.MaxAllocation)&-launch.BaseAlignment, launch.BaseAlignment)
	memory.keep = min(d.Memory/16, mostKeptBytes)
	staging.blockSize, staging.limit, staging.keep = stagingBytes/4, stagingBytes, stagingBytes
	return memory, staging
}

// alloc returns a region of at least size bytes. completed is the last batch that is done.
func (p *pool) alloc(size int, completed uint64) (region, error) {
	if largest := p.device.MaxBufferBytes & -launch.BaseAlignment; size > largest {
		return region{}, fault.New(ErrOutOfMemory, "out of memory: %d bytes are more than the device's largest allocation, %d bytes", size, largest)
	}
	size = (size + launch.BaseAlignment - 1) & -launch.BaseAlignment
	r, ok := p.holes.take(size)
	if !ok {
		b, err := p.blockFor(size, completed)
		if err != nil {
			return region{}, err
		}
		r = region{b, 0, size}
		if p.shares(b) {
			p.holes.insert(region{b, size, b.size - size})
		}
	}
	p.used += size
	p.peak = max(p.peak, p.used)
	return r, nil
}

// shares reports whether a block takes several regions. One made for a large tensor must not be pinned by a small one.
func (p *pool) shares(b *block) bool { return b.size <= p.blockSize }

// blockFor returns an unused block for a region of size bytes: one that was kept, or a new one.
func (p *pool) blockFor(size int, completed uint64) (*block, error) {
	for i, b := range p.empty {
		fits := size <= b.size && (p.shares(b) || size > p.blockSize && b.size <= size+size/4)
		if fits && p.keepsPromise(b.size, size) {
			p.empty = slices.Delete(p.empty, i, i+1)
			p.emptyBytes -= b.size
			return b, nil
		}
	}
	// A block that such regions would fill badly is cut to a whole number of them.
	wanted := p.blockSize
	if spare := wanted % size; size > wanted || spare > wanted/32 || !p.keepsPromise(wanted, size) {
		wanted = max(wanted-spare, size)
	}
	b, err := p.grow(wanted)
	if errors.Is(err, ErrOutOfMemory) {
		p.trim(0, completed)
		room := (p.limit - p.reserved) / size * size
		wanted = max(min(wanted, room), size)
		b, err = p.grow(wanted)
	}
	if errors.Is(err, ErrOutOfMemory) && wanted > size {
		b, err = p.grow(size)
	}
	if errors.Is(err, ErrOutOfMemory) {
		err = fmt.Errorf("%w; %d bytes are used and %d reserved", err, p.used, p.reserved)
	}
	return b, err
}

// keepsPromise reports whether regions of one size, in blocks of another, would use
// enough of the limit: 95%, which leaves a margin, or as much as they possibly can.
func (p *pool) keepsPromise(blockSize, size int) bool {
	if !p.limited {
		return true
	}
	bytesEach := blockSize / (blockSize / size)
	held := p.limit / bytesEach
	return held == p.limit/size || held*size >= p.limit-p.limit/20
}

func (p *pool) grow(size int) (*block, error) {
	if size > p.limit-p.reserved {
		return nil, fault.New(ErrOutOfMemory, "out of memory: %d more bytes would pass the memory limit of %d", size, p.limit)
	}
	buffer, err := p.device.NewBuffer(size, p.place)
	if err != nil {
		return nil, public(err)
	}
	b := &block{buffer: buffer, size: size, serial: p.made}
	p.blocks[b] = true
	p.made++
	p.reserved += size
	p.log.Debug("block allocated", "bytes", size, "staging", p.place == vk.Staging, "reserved", p.reserved)
	return b, nil
}

func (p *pool) release(r region) {
	b := r.block
	if b == nil || b.buffer == nil {
		return
	}
	p.used -= r.size
	if hole := p.holes.absorb(r); p.shares(b) && hole.size < b.size {
		p.holes.insert(hole)
		return
	}
	p.empty = append(p.empty, b)
	p.emptyBytes += b.size
}

// trim gives the driver back empty blocks that the device is done with, oldest first, down to keep bytes.
func (p *pool) trim(keep int, completed uint64) {
	if p.emptyBytes <= keep {
		return
	}
	p.empty = slices.DeleteFunc(p.empty, func(b *block) bool {
		if p.emptyBytes <= keep || b.lastUse > completed {
			return false
		}
		b.buffer.Destroy()
		delete(p.blocks, b)
		p.emptyBytes -= b.size
		p.reserved -= b.size
		return true
	})
}

// emptyAfter returns the batch after which every empty block can be trimmed.
func (p *pool) emptyAfter() (serial uint64) {
	for _, b := range p.empty {
		serial = max(serial, b.lastUse)
	}
	return serial
}

func (p *pool) destroy() {
	for b := range p.blocks {
		b.buffer.Destroy()
		b.buffer = nil
	}
	p.blocks, p.holes, p.empty = nil, newHoles(), nil
	p.reserved, p.used, p.emptyBytes = 0, 0, 0
}
