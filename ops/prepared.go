package ops

import (
	"slices"

	"github.com/tidwall/tinylru"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/space"
)

// key is one operation's own type. It holds all that decides a call's shapes and its plan, so
// that both are worked out once. It holds no scalar.
type key interface {
	comparable
	prepare() (*prepared, error)
}

// prepared is a valid operation, ready to dispatch.
type prepared struct {
	operation launch.Operation
	out       described
	scalars   *scalar.Values // of an operation that takes none from its caller, or nil
}

// maxPrepared bounds each operation's cache, which drops the key that has gone unused for longest.
const maxPrepared = 4096

type cache[K key] struct{ entries tinylru.LRUG[K, *prepared] }

func newCache[K key]() *cache[K] {
	c := new(cache[K])
	c.entries.Resize(maxPrepared)
	return c
}

func (c *cache[K]) get(k K) (*prepared, error) {
	if p, ok := c.entries.Get(k); ok {
		return p, nil
	}
	p, err := k.prepare()
	if err == nil {
		c.entries.Set(k, p)
	}
	return p, err
}

// newPrepared wraps a problem. Inputs in inPlace may be the output itself, if they are laid out alike.
func newPrepared(name string, problem plan.Problem, s space.Space, out described, inPlace ...int) *prepared {
	p := &prepared{out: out}
	p.operation.Roles = launch.Roles{Name: name, Fixed: true}
	p.operation.Plan = func(r launch.Request) (*launch.Plan, error) { return plan.Plan(problem, s, r) }
	p.replaces(space.Out)
	for i, o := range s.Operands {
		if o.DType.IsBlocks() {
			p.operation.Blocks |= 1 << i
		}
	}
	for _, input := range inPlace {
		differs := func(a space.Axis) bool { return a.Size > 1 && a.Strides[input] != a.Strides[space.Out] }
		if s.Operands[input].DType == out.dtype && !slices.ContainsFunc(s.Axes, differs) {
			p.operation.InPlace |= 1 << input
		}
	}
	return p
}

// replaces notes that the operation writes all of an operand.
func (p *prepared) replaces(operand int) {
	p.operation.Written |= 1 << operand
	p.operation.Replaced |= 1 << operand
}
