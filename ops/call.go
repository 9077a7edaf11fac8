package ops

import (
	"fmt"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// call is what differs between two calls that share a plan: the tensors' memory, and the scalars.
// Each operation fills one, and builds a key of its own type from the rest.
type call struct {
	stream *engine.Stream
	name   string
	settings
	tensors [epilogue.MaxOperands]*engine.Tensor // by the planner's operand numbers
	scalars scalar.Values
}

// take makes t an operand, and returns what a key holds of it.
func (c *call) take(operand int, t *engine.Tensor) described {
	c.tensors[operand] = t
	return describe(t)
}

func notNil(name string, t *engine.Tensor) error {
	if t.DType() == 0 {
		return fault.New(engine.ErrArgument, "%s is nil", name)
	}
	return nil
}

// isOperand refuses a tensor whose elements cannot be read one by one.
func isOperand(name string, t *engine.Tensor) error {
	if t.DType().IsBlocks() {
		return fault.New(tensor.ErrType, "%s is %v, whose blocks only MatMul, Gather, Copy and Cast take; expand them with Copy first", name, t)
	}
	return notNil(name, t)
}

func (c *call) fail(err error) error { return fmt.Errorf("%s: %w", c.name, err) }

// valid takes what a cache returned, and finishes the checks that need the call's numbers.
func (c *call) valid(p *prepared, err error) error {
	if err == nil {
		err = c.checkOutput(p.out.dtype)
	}
	if err != nil {
		return c.fail(err)
	}
	return nil
}

// run takes what a cache returned, makes the output if none was given, and dispatches.
func (c *call) run(p *prepared, err error) (*engine.Tensor, error) {
	return c.runOn(c.tensors[:], p, err)
}

// runOn is run for tensors other than the call's own.
func (c *call) runOn(tensors []*engine.Tensor, p *prepared, err error) (*engine.Tensor, error) {
	if err := c.valid(p, err); err != nil {
		return nil, err
	}
	out := c.into
	if out == nil {
		if out, err = engine.Zeros(c.stream, p.out.dtype, p.out.layout.Shape()...); err != nil {
			return nil, c.fail(err)
		}
	}
	tensors[space.Out] = out
	work := p.operation.With((*launch.Scalars)(&c.scalars))
	if err := c.stream.Dispatch((*engine.Work)(&work), tensors...); err != nil {
		if c.into == nil {
			out.Release()
		}
		return nil, err
	}
	return out, nil
}
