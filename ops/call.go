package ops

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// described is a tensor without its place in memory. The zero value is no tensor.
type described struct {
	layout tensor.Layout
	dtype  tensor.DType
}

// key is everything that decides an operation's validity and plan, so that both are worked out once.
type key struct {
	name    string
	tensors [space.MaxOperands]described // by the planner's operand numbers; 0 is Into's
	settings
	forms         [2]form
	quantizations [2]plan.Quantization
	scalar        uint64 // bits, so that NaN equals itself
	operation     uint8
	number        int // an axis, a set of axes, or k
	equation      string
}

// call is one call of an operation.
type call struct {
	key
	operands [space.MaxOperands]*engine.Tensor
}

func (c *call) set(slot int, t *engine.Tensor) {
	c.operands[slot], c.tensors[slot] = t, described{t.Layout().WithOffset(0), t.DType()}
}

func (c *call) require(slot int, name string, t *engine.Tensor) error {
	if c.set(slot, t); t.DType() == 0 {
		return fault.New(engine.ErrArgument, "%s is nil", name)
	}
	return nil
}

// prepared is a valid operation, ready to dispatch.
type prepared struct {
	work *engine.Work
	out  described
}

// maxPrepared bounds the cache, which starts again when full.
const maxPrepared = 4096

var cache = struct {
	sync.RWMutex
	entries map[key]*prepared
}{entries: map[key]*prepared{}}

// prepare returns what build makes of the call's key, from the cache if it can.
func (c *call) prepare(build func(key) (*prepared, error)) (*prepared, error) {
	cache.RLock()
	p := cache.entries[c.key]
	cache.RUnlock()
	if p != nil {
		return p, nil
	}
	p, err := build(c.key)
	if err != nil {
		return nil, err
	}
	cache.Lock()
	defer cache.Unlock()
	if len(cache.entries) >= maxPrepared {
		clear(cache.entries)
	}
	cache.entries[c.key] = p
	return p, nil
}

// run validates, makes the output if none was given, and dispatches. invalid is an error found so far, if any.
func (c *call) run(s *engine.Stream, invalid error, build func(key) (*prepared, error)) (*engine.Tensor, error) {
	if invalid != nil {
		return nil, c.fail(invalid)
	}
	p, err := c.prepare(build)
	if err != nil {
		return nil, c.fail(err)
	}
	if !c.has(optInto) {
		if c.operands[plan.Out], err = engine.Zeros(s, p.out.dtype, p.out.layout.Shape()...); err != nil {
			return nil, c.fail(err)
		}
	}
	if err := s.Dispatch(p.work, c.operands[:]...); err != nil {
		if !c.has(optInto) {
			c.operands[plan.Out].Release()
		}
		return nil, err
	}
	return c.operands[plan.Out], nil
}

func (c *call) fail(err error) error { return fmt.Errorf("%s: %w", c.name, err) }

// output settles the output's layout and type, given the result's shape and default type.
func (k *key) output(shape tensor.Shape, dtype tensor.DType) (err error) {
	out := &k.tensors[plan.Out]
	switch {
	case !k.has(optInto):
		if k.has(optQuantize) {
			dtype = cmp.Or(k.tensors[plan.A].dtype, k.tensors[plan.B].dtype)
		}
		out.dtype = cmp.Or(k.outType, dtype)
		if out.layout, err = tensor.Dense(shape...); err != nil {
			return fmt.Errorf("the result: %w", err)
		}
	case !slices.Equal(out.layout.Shape(), shape):
		return fault.New(tensor.ErrShape, "the result has shape %v, but the output is %v", shape, out.layout.Shape())
	case k.has(optOutType) && k.outType != out.dtype:
		return fault.New(tensor.ErrType, "OutType is %v, but the output is %v", k.outType, out.dtype)
	}
	integerOnly := k.given & (optRound | optSaturate)
	switch {
	case k.has(optQuantize) && k.finish.Rounding != plan.HalfEven:
		return fault.New(ErrOption, "the option Round does not apply: a quantised output rounds half to even")
	case k.has(optQuantize):
		k.finish.Saturate = true
		return checkQuantization("the output", out.dtype, k.finish.Quantize)
	case integerOnly != 0 && out.dtype.IsFloat():
		return fault.New(ErrOption, "the option %v does not apply to an output of %v", integerOnly, out.dtype)
	}
	return nil
}

// saturating makes an integer output convert as a cast does.
func (k *key) saturating() { k.finish.Saturate = !k.tensors[plan.Out].dtype.IsFloat() }

// over returns the space of a shape, with those of the slots that have a tensor broadcast against it.
func (k *key) over(shape tensor.Shape, slots ...int) space.Space {
	s := space.Over(shape...)
	for _, slot := range slots {
		if t := k.tensors[slot]; t.dtype != 0 {
			s = s.With(slot, launch.Slot(slot), t.dtype, t.layout)
		}
	}
	return s
}

// finished wraps a problem as work. Inputs in inPlace may be the output itself, if they are laid out alike.
func (k *key) finished(p plan.Problem, s space.Space, written uint16, inPlace ...int) *prepared {
	roles := launch.Roles{Name: k.name, Written: written, Replaced: written, Fixed: true}
	for _, slot := range inPlace {
		differs := func(a space.Axis) bool { return a.Size > 1 && a.Strides[slot] != a.Strides[plan.Out] }
		if s.Operands[slot].DType == s.Operands[plan.Out].DType && !slices.ContainsFunc(s.Axes, differs) {
			roles.InPlace |= 1 << slot
		}
	}
	work := launch.NewWork(roles, func(r launch.Request) (*launch.Plan, error) { return plan.Plan(p, r) })
	return &prepared{(*engine.Work)(work), k.tensors[plan.Out]}
}
