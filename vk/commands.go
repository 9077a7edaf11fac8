package vk

// #include "shim.h"
import "C"

// What one list of Commands may hold.
const (
	MaxCommands     = 256  // dispatches, copies, fills and timestamps
	MaxUniformBytes = 1024 // of one dispatch
)

// uniformAlignment is the largest that Vulkan lets a driver demand.
const uniformAlignment = 256

// Commands is a list of commands in Go memory. Adding one makes no call to the
// driver and cannot fail; Batch.Record records them all at once.
type Commands struct {
	list       []C.VktCommand
	ranges     []Range
	push       []uint32
	uniforms   []uint32
	count      int
	timestamps int
	hostReads  bool
}

// Len counts the commands, barriers aside. It must not pass MaxCommands.
func (c *Commands) Len() int { return c.count }

// Reset empties the list and keeps its memory.
func (c *Commands) Reset() {
	*c = Commands{list: c.list[:0], ranges: c.ranges[:0], push: c.push[:0], uniforms: c.uniforms[:0]}
}

func (c *Commands) add(kind C.uint32_t, ranges ...Range) *C.VktCommand {
	c.count++
	c.list = append(c.list, C.VktCommand{kind: kind, firstRange: C.uint32_t(len(c.ranges)), ranges: C.uint32_t(len(ranges))})
	c.ranges = append(c.ranges, ranges...)
	return &c.list[len(c.list)-1]
}

// Dispatch runs a pipeline. With no uniform words, its uniform buffer holds undefined values.
func (c *Commands) Dispatch(p *Pipeline, groups [3]uint32, buffers []Range, push, uniform []uint32) {
	cmd := c.add(C.VKT_DISPATCH, buffers...)
	cmd.pipeline, cmd.groups = p.handles, recast[[3]C.uint32_t](groups)
	cmd.firstPush, cmd.pushWords = C.uint32_t(len(c.push)), C.uint32_t(len(push))
	c.push = append(c.push, push...)
	cmd.uniformBytes = C.uint32_t(p.uniformBytes)
	if len(uniform) > 0 {
		cmd.uniformOffset = C.uint32_t(4 * len(c.uniforms))
		c.uniforms = append(c.uniforms, uniform...)
		c.uniforms = append(c.uniforms, make([]uint32, -len(uniform)&(uniformAlignment/4-1))...)
	}
}

// Copy copies from's bytes to the start of to. toHost says that the host will read them.
func (c *Commands) Copy(from, to Range, toHost bool) {
	c.add(C.VKT_COPY, from, to)
	c.hostReads = c.hostReads || toHost
}

// Zero clears a range whose offset and size are multiples of 4.
func (c *Commands) Zero(r Range) { c.add(C.VKT_FILL, r) }

// Timestamp notes the time at which all earlier commands are done.
func (c *Commands) Timestamp() {
	c.add(C.VKT_TIMESTAMP)
	c.timestamps++
}

// Barrier orders all later commands after all earlier ones, those of earlier batches included.
func (c *Commands) Barrier() { c.list = append(c.list, C.VktCommand{kind: C.VKT_BARRIER}) }
