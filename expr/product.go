package expr

import (
	"math"
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/function"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/tensor"
)

// MatMul is [ops.MatMul].
func (v Value) MatMul(w Value) Value {
	return multiply("MatMul", func(s *engine.Stream, in []*engine.Tensor, options ...ops.Option) (*engine.Tensor, error) {
		return ops.MatMul(s, in[0], in[1], options...)
	}, v, w)
}

// Einsum evaluates an equation of any number of operands, as [ops.Contract] does.
func Einsum(equation string, operands ...Value) Value {
	return multiply("Einsum", func(s *engine.Stream, in []*engine.Tensor, options ...ops.Option) (*engine.Tensor, error) {
		return ops.Contract(s, equation, in, options...)
	}, operands...)
}

func multiply(name string, run call, factors ...Value) Value {
	return apply(name, nil, factors, func(n *node) error {
		err := n.rehearse(run)
		if n.step = (operation{run}); len(factors) == 2 || len(factors) > 2 && n.dtype.IsFloat() {
			n.step = product{run: run, factors: len(factors), isReal: n.dtype.IsFloat(), alpha: 1, low: math.Inf(-1), high: math.Inf(1)}
		}
		return err
	})
}

// product is a call that takes the options of an epilogue. Its operands are its factors, and then any addends.
type product struct {
	run     call
	factors int
	isReal  bool // otherwise it takes no arithmetic, which would have to wrap where the product itself must not

	reached    stage
	alpha      float64
	beta       float64 // of the first addend
	activation ops.Activation
	low, high  float64
}

func (product) isStep() {}

// stage is a part of the epilogue. They run in this order.
type stage uint8

const (
	bare stage = iota
	scaled
	added
	addedTwice
	activated
	raised
	lowered
	rounded
)

var activations = map[function.ID]ops.Activation{
	function.Relu: ops.ReLU, function.Sigmoid: ops.Sigmoid, function.Tanh: ops.Tanh, function.Silu: ops.SiLU, function.Gelu: ops.GELU,
}

// options returns those of the epilogue.
func (p product) options(dtype tensor.DType, addends []*engine.Tensor) []ops.Option {
	options := []ops.Option{ops.OutType(dtype)}
	if p.alpha != 1 {
		options = append(options, ops.Alpha(p.alpha))
	}
	if len(addends) > 0 {
		options = append(options, ops.AddC(addends[0], p.beta))
	}
	if len(addends) > 1 {
		options = append(options, ops.Bias(addends[1]))
	}
	if p.activation != 0 {
		options = append(options, ops.Activate(p.activation))
	}
	if !math.IsInf(p.low, -1) || !math.IsInf(p.high, 1) {
		options = append(options, ops.Clamp(p.low, p.high))
	}
	return options
}

// foldIntoProduct makes an elementwise task the product that is one of its operands, if only it uses that, and the epilogue can do its work.
func (t *task) foldIntoProduct() {
	e, isElementwise := t.step.(elementwise)
	if !isElementwise || len(t.operands) > 2 {
		return
	}
	for i, operand := range t.operands {
		p, isProduct := operand.step.(product)
		isAlike := operand.node.layout == t.node.layout && operand.node.dtype.IsFloat() == t.node.dtype.IsFloat()
		if !isProduct || operand.uses > 1 || !isAlike {
			continue
		}
		other, operands := t.operands[len(t.operands)-1-i], slices.Clone(operand.operands)
		switch l, isLiteral := other.step.(literal); {
		case len(t.operands) == 1 && p.takesFunction(e.function, t.node.dtype):
		case isLiteral && p.takesScalar(e.function, l.value, i == 0):
		case len(t.operands) == 2 && other.isInMemory() && p.takesAddend(e.function, i == 0):
			operands = append(operands, other)
		default:
			continue
		}
		t.step, t.operands, operand.operands = p, operands, nil
		return
	}
}

// isInMemory reports whether a task's result would be stored even if it were no addend.
func (t *task) isInMemory() bool {
	switch base := t.base(); base.step.(type) {
	case literal:
		return false
	case elementwise:
		return base.uses > 1
	}
	return true
}

// advance moves to a stage, and reports whether that is still to come.
func (p *product) advance(to stage) bool {
	if p.reached >= to {
		return false
	}
	p.reached = to
	return true
}

func (p *product) takesFunction(f function.ID, dtype tensor.DType) bool {
	switch activation, isActivation := activations[f]; {
	case f == function.Copy && (dtype == tensor.F32 || dtype == tensor.I32):
		return p.reached < rounded
	case f == function.Copy:
		return p.advance(rounded)
	case isActivation && p.advance(activated):
		p.activation = activation
		return true
	}
	return false
}

func (p *product) takesScalar(f function.ID, x float64, isSecond bool) bool {
	const most = 0x1p100 // within which a factor and its reciprocal are f32 values
	isOrdinary := math.Abs(x) <= most && math.Abs(x) >= 1/most
	switch {
	case f == function.Mul && (isOrdinary || x == 0) && p.isReal && p.advance(scaled):
		p.alpha = float64(float32(x))
	case f == function.Div && isSecond && isOrdinary && p.isReal && p.advance(scaled):
		p.alpha = 1 / float64(float32(x))
	case f == function.Max && !math.IsNaN(x) && p.advance(raised):
		p.low = x
	case f == function.Min && x >= p.low && p.advance(lowered):
		p.high = x
	default:
		return false
	}
	return true
}

func (p *product) takesAddend(f function.ID, isSecond bool) bool {
	switch {
	case !p.isReal:
		return false
	case f == function.Add && p.advance(added):
		p.beta = 1
	case f == function.Sub && isSecond && p.advance(added):
		p.beta = -1
	default:
		return f == function.Add && p.advance(addedTwice)
	}
	return true
}
