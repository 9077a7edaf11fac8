package elementwise

import (
	"math"
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

// stepping is how the threads of elementwise_flat.comp step along one axis.
type stepping struct {
	axis       int
	period     int        // in its coordinates
	step       space.Axis // its size counts the periods in a block
	periodRuns int
	grainRuns  int
	block      int // elements in one pass along the axis
	blocks     int
	batches    int     // into which a block's periods are shared out
	time       float64 // for a run; infinite if there is no way to step
}

func (s stepping) exists() bool    { return !math.IsInf(s.time, 1) }
func (s stepping) steps() int      { return space.CeilDiv(s.step.Size, s.batches) }
func (s stepping) innerItems() int { return s.blocks * s.batches * s.periodRuns }
func (s stepping) items() int      { return s.innerItems() + s.blocks*s.grainRuns }

// tour returns the order in which the inner items go through a piece. A thread's steps are innermost.
func (s stepping) tour(p piece) tour {
	period, steps := p.Axes[s.axis], s.step
	period.Size, steps.Size = s.period, s.steps()
	p.Axes = slices.Concat(p.Axes[:s.axis], []space.Axis{s.step.Pieces(steps.Size), period}, p.Axes[s.axis+1:], []space.Axis{steps})
	return tour{p.Space}
}

func (s stepping) spill(to *shaders.Spill) {
	to.PeriodRuns, to.PeriodReciprocal = uint32(s.periodRuns), space.Reciprocal(s.periodRuns)
	to.Batches, to.BatchesReciprocal = uint32(s.batches), space.Reciprocal(s.batches)
	to.InnerItems, to.Steps = uint32(s.innerItems()), int32(s.steps())
	for i := range to.InputSteps {
		to.InputSteps[i] = int32(s.step.Strides[A+i])
	}
}

// stepping returns the quickest way to step, and whether any beats taking one run to a thread.
func (k Flat) stepping(t *launch.Target, p piece, c shaders.ElementwiseFlat) (best stepping, found bool) {
	if best.time = math.Inf(1); !k.Steps.Fixed {
		best.time = p.timeOfRun(c, 0, 1)
	}
	for axis := range p.Axes {
		if s := k.steppingAlong(t, p, c, axis); s.time < best.time {
			best, found = s, true
		}
	}
	return best, found
}

// steppingAlong returns the quickest way to step along one axis.
func (k Flat) steppingAlong(t *launch.Target, p piece, c shaders.ElementwiseFlat, axis int) stepping {
	const mostMoreItems = 1.1 // a subgroup's stores are a little faster in one aligned piece, but not worth fewer steps to a thread
	run := kernel.Quad * c.Quads
	sector := max(kernel.SectorBytes/p.Operands[Out].DType.Size(), run)
	best := k.steppingInGrains(t, p, c, axis, sector)
	aligned := k.steppingInGrains(t, p, c, axis, max(sector, t.Subgroup*run))
	if !aligned.exists() || float64(aligned.items()) > float64(best.items())*mostMoreItems {
		return best
	}
	aligned.time = best.time // so that the grain has no say in the choice of axis
	return aligned
}

// steppingInGrains returns the quickest way to step along one axis, by whole grains of so many elements.
func (k Flat) steppingInGrains(t *launch.Target, p piece, c shaders.ElementwiseFlat, axis, grain int) stepping {
	const groupsToKeep, fewestSteps = 3, 4 // for each core
	run, elementBytes := kernel.Quad*c.Quads, p.Operands[Out].DType.Size()
	most, fewest := k.Steps.Value, k.Steps.Value
	if !k.Steps.Fixed {
		most, fewest = min(most, p.Count()/(run*c.Threads*groupsToKeep*t.Cores)), fewestSteps
	}
	if p.fused != nil { // a driver may limit the passes of all a thread's loops together
		most = min(most, t.Limits.Loop/(run*(1+p.fused.Loops())))
	}
	best := stepping{time: math.Inf(1)}
	if most < 2 || t.CPU && !k.Steps.Fixed {
		return best
	}
	a := p.Axes[axis]
	stride := a.Strides[Out]
	whole := grain / min(stride&-stride, grain) // coordinates that make whole grains
	period := space.RoundUp(space.CeilDiv(k.Period, stride*elementBytes), whole)
	s := stepping{
		axis: axis, period: period, step: a.Pieces(period),
		grainRuns: grain / run, block: a.Size * stride, blocks: p.Count() / (a.Size * stride),
	}
	s.periodRuns = s.step.Strides[Out] / run
	for steps := fewest; steps <= most && s.step.Size > 1; steps *= 2 {
		s.batches = space.CeilDiv(s.step.Size, steps)
		if s.time = p.timeOfRun(c, axis, float64(p.Count())/float64(run*s.items())); s.time < best.time {
			best = s
		}
	}
	return best
}

// timeOfRun estimates the time for a run, as a number of instructions, where a thread takes so many along an axis.
func (p piece) timeOfRun(c shaders.ElementwiseFlat, axis int, runsEach float64) float64 {
	const (
		perAxis, perGathered, perPiece, perResult = 12, 4, 6, 3
		perByteOfMemory                           = 8
		notHidden                                 = 0.15  // of the lesser of work and memory
		slowerForEachStep                         = 0.005 // since memory sees the stores in a worse order
	)
	run := kernel.Quad * c.Quads
	once, each, bytes := perAxis*len(p.Axes), perResult*run, float64(run*p.Operands[Out].DType.Size())
	if p.Operands[Out].DType == tensor.BF16 { // it is rounded in integers
		each *= 3
	}
	if c.ManyRows {
		once *= run / 2
	}
	if p.hoisted > 0 { // the formula's cost then differs between axes
		once, each = once+p.hoisted*run, each+p.weight*run
	}
	for _, input := range p.inputs {
		if !p.Operands[input].Present() {
			continue
		}
		load := perPiece
		if flatAccess(p.Space, input, run) == shaders.Strided {
			load = perGathered * run
			once += load
		}
		if p.Axes[axis].Strides[input] == 0 {
			once += load
		} else {
			each += load
		}
		bytes += float64(run*p.Operands[input].DType.Size()) * p.shareFromMemory(input, axis, runsEach)
	}
	work, memory := float64(once)/runsEach+float64(each), perByteOfMemory*bytes
	return (max(work, memory) + min(work, memory)*notHidden) * (1 + slowerForEachStep*runsEach)
}

// shareFromMemory returns how many of an input's elements miss the cache for each of the output's, where threads step along an axis.
func (p piece) shareFromMemory(input, axis int, runsEach float64) float64 {
	own := p.Keep(space.Moves(input)).Count()
	share := float64(own) / float64(p.Count())
	for far, a := range p.Axes {
		// Steps along the axis outside a broadcast one keep much more of the input in use at once.
		isSwept := runsEach > 1 && far == axis+1 && a.Strides[input] == 0 && own*p.Operands[input].DType.Size() > cacheBytes
		if p.isFarApart(input, far) || isSwept {
			share *= float64(a.Size)
		}
	}
	if p.isFarApart(input, axis) {
		share /= runsEach
	}
	return share
}

// cacheBytes is what a large GPU keeps of an input while the output streams through.
const cacheBytes = 12 << 20

// isFarApart reports whether an input is broadcast along an axis, and has left the cache before each next pass.
func (p piece) isFarApart(input, axis int) bool {
	inside := space.Space{Axes: p.Axes[axis+1:]}.Keep(space.Moves(input))
	return p.Axes[axis].Strides[input] == 0 && inside.Count()*space.SizeOf(p.Operands[input].DType) > cacheBytes
}

// rereads reports whether it has such an axis.
func (p piece) rereads(input int) bool {
	for axis := range p.Axes {
		if p.isFarApart(input, axis) {
			return true
		}
	}
	return false
}
