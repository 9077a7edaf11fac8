package ops

import (
	"fmt"
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/function"
	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/place"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// Concat returns the parts end to end along an axis, in their promoted type. Their other sizes must agree.
//
// Options: [Into], [OutType], which convert as [Cast] does.
func Concat(s *engine.Stream, parts []*engine.Tensor, axis int, options ...Option) (*engine.Tensor, error) {
	c := call{stream: s, name: concatName}
	if err := c.apply(options, outputOptions); err != nil {
		return nil, c.fail(err)
	}
	shape, dtype, err := concatenated(parts, axis)
	if err != nil {
		return nil, c.fail(err)
	}
	out, err := c.output(dtype).shaped(shape)
	if err == nil {
		err = c.checkOutput(out.dtype)
	}
	if err != nil {
		return nil, c.fail(err)
	}
	axis, _ = out.layout.Axis(axis) // concatenated checked it
	if len(parts) <= place.MaxParts {
		return c.concat(parts, axis, 0, out)
	}
	return c.concatMany(parts, axis, out)
}

const concatName = "concat"

// concatenated returns the result's shape and type.
func concatenated(parts []*engine.Tensor, axis int) (shape tensor.Shape, dtype tensor.DType, err error) {
	if len(parts) == 0 {
		return nil, 0, fault.New(engine.ErrArgument, "there are no parts")
	}
	for i, part := range parts {
		if !part.DType().Valid() {
			return nil, 0, isOperand(fmt.Sprint("part ", i), part)
		}
	}
	if axis, err = parts[0].Layout().Axis(axis); err != nil {
		return nil, 0, err
	}
	shape, dtype = parts[0].Shape(), parts[0].DType()
	for i, part := range parts[1:] {
		own := part.Shape()
		if len(own) != len(shape) || !slices.Equal(own[:axis], shape[:axis]) || !slices.Equal(own[axis+1:], shape[axis+1:]) {
			return nil, 0, fault.New(tensor.ErrShape, "part %d has shape %v, and part 0 has %v; only axis %d may differ", i+1, own, parts[0].Shape(), axis)
		}
		shape[axis] += own[axis]
		if _, err := shape.Count(); err != nil {
			return nil, 0, err
		}
		dtype = tensor.Promote(dtype, part.DType())
	}
	return shape, dtype, nil
}

// concatMany fills a new tensor from a few parts at a time, since any of them may overlap the output.
func (c *call) concatMany(parts []*engine.Tensor, axis int, out described) (*engine.Tensor, error) {
	whole, err := engine.Zeros(c.stream, out.dtype, out.layout.Shape()...)
	if err != nil {
		return nil, c.fail(err)
	}
	start := 0
	for some := range slices.Chunk(parts, place.MaxParts) {
		own := call{stream: c.stream, name: c.name}
		own.into = whole
		if _, err := own.concat(some, axis, start, describe(whole)); err != nil {
			whole.Release()
			return nil, err
		}
		for _, part := range some {
			start += part.Layout().Size(axis)
		}
	}
	if c.into == nil {
		return whole, nil
	}
	defer whole.Release()
	return Copy(c.stream, whole, Into(c.into))
}

// concat queues the copies of a few parts, from a place along the axis.
func (c *call) concat(parts []*engine.Tensor, axis, start int, out described) (*engine.Tensor, error) {
	k := concatKey{concat: place.Concat{Axis: axis, Start: start}, out: out}
	for i, part := range parts {
		cast := elementwise.Call{Function: function.Copy, Scale: 1, Finish: c.saturating(out.dtype), Out: out.dtype, A: elementwise.Input{DType: part.DType()}}
		k.concat.Parts[i] = place.Part{Size: part.Layout().Size(axis), Cast: cast.Bind(&c.scalars)}
		k.parts[i] = c.take(space.In+i, part)
	}
	return c.run(concatCache.get(k))
}

type concatKey struct {
	concat place.Concat
	parts  [place.MaxParts]described
	out    described
}

var concatCache = newCache[concatKey]()

func (k concatKey) prepare() (*prepared, error) {
	s := space.Over(k.out.layout.Shape()...)
	k.out.broadcast(&s, space.Out)
	for i, part := range k.parts {
		part.broadcast(&s, space.In+i)
	}
	// It counts as replacing all of the output even if later calls copy further parts, so that the output is not cleared first.
	return newPrepared(concatName, k.concat, s, k.out), nil
}
