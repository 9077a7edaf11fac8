package vk

// What one list of Commands may hold.
const (
	MaxCommands     = 256  // dispatches, copies, fills and timestamps
	MaxUniformBytes = 1024 // of one dispatch
)

// descriptorAlignment is the largest that Vulkan lets a driver demand.
const descriptorAlignment = 256

// Commands is a list of commands in Go memory. Adding one makes no call to the
// driver and cannot fail; Batch.Record records them all at once.
type Commands struct {
	list       []command
	ranges     []Range
	push       []uint32
	uniforms   []uint32
	count      int
	timestamps int
	reports    []uint32 // the places in ranges that Batch.Record fills with a Report
	hostReads  bool
	shared     bool
}

type commandKind uint8

const (
	dispatchCommand commandKind = iota
	barrierCommand
	copyCommand
	fillCommand
	timestampCommand
	droppedCommand
)

type command struct {
	pipeline      *Pipeline
	kind          commandKind
	groups        [3]uint32
	ranges, push  stretch
	uniformOffset uint32
}

// stretch is part of one of the lists in Commands.
type stretch struct{ from, to uint32 }

// extend appends to a list, and returns where the items lie in it.
func extend[T any](list *[]T, items []T) stretch {
	from := len(*list)
	*list = append(*list, items...)
	return stretch{uint32(from), uint32(len(*list))}
}

// Len counts the commands, barriers aside. It must not pass MaxCommands.
func (c *Commands) Len() int { return c.count }

// Reset empties the list and keeps its memory.
func (c *Commands) Reset() {
	*c = Commands{list: c.list[:0], ranges: c.ranges[:0], push: c.push[:0], uniforms: c.uniforms[:0], reports: c.reports[:0]}
}

func (c *Commands) add(kind commandKind, ranges ...Range) *command {
	c.count++
	c.list = append(c.list, command{kind: kind, ranges: extend(&c.ranges, ranges)})
	return &c.list[len(c.list)-1]
}

// Dispatch runs a pipeline. With no uniform words, its uniform buffer holds undefined values.
func (c *Commands) Dispatch(p *Pipeline, groups [3]uint32, buffers []Range, push, uniform []uint32) {
	cmd := c.add(dispatchCommand, buffers...)
	cmd.pipeline, cmd.groups, cmd.push = p, groups, extend(&c.push, push)
	if len(uniform) > 0 {
		cmd.uniformOffset = wordBytes * extend(&c.uniforms, uniform).from
		c.uniforms = append(c.uniforms, make([]uint32, -len(uniform)&(descriptorAlignment/wordBytes-1))...)
	}
}

// Report makes a binding of the latest dispatch a new [Report], which Batch.Report returns once the batch is done. They count from 0.
func (c *Commands) Report(binding int) {
	c.reports = append(c.reports, c.list[c.Latest()].ranges.from+uint32(binding))
	c.hostReads = true
}

// Latest returns the position of the command that was added last.
func (c *Commands) Latest() int { return len(c.list) - 1 }

// Drop makes the dispatch, copy or fill at a position do nothing.
func (c *Commands) Drop(position int) { c.list[position].kind = droppedCommand }

// Copy copies from's bytes to the start of to. toHost says that the host will read them.
func (c *Commands) Copy(from, to Range, toHost bool) {
	c.add(copyCommand, from, to)
	c.hostReads = c.hostReads || toHost
}

// Zero clears a range whose offset and size are multiples of 4.
func (c *Commands) Zero(r Range) { c.add(fillCommand, r) }

// Timestamp notes the time at which all earlier commands are done.
func (c *Commands) Timestamp() {
	c.add(timestampCommand)
	c.timestamps++
}

// Barrier orders all later commands after all earlier ones, those of earlier batches included.
func (c *Commands) Barrier() { c.list = append(c.list, command{kind: barrierCommand}) }

// Share orders the whole list after the application's earlier work on the queue, and before its later work and the host's reads.
func (c *Commands) Share() { c.shared = true }
