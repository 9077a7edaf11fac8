package ops

import (
	"fmt"

	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// addends are what AddC and Bias add to a product. A bias by itself takes the place of C.
type addends struct {
	c, bias described
	readsC  bool
	isBias  bool // c is
}

// hasBothAddends reports whether the bias needs a binding of its own, which is that of b's scales.
func (c *call) hasBothAddends() bool { return c.addend != nil && c.bias != nil }

// takeAddends makes them operands, and sets what the epilogue knows of them.
func (c *call) takeAddends(affine *epilogue.AffineCall) (a addends) {
	switch {
	case c.addend == nil && c.bias != nil:
		a.c, a.isBias, affine.Beta = c.take(epilogue.C, c.bias), true, 1
	case c.bias != nil:
		a.bias, affine.Biased = c.take(epilogue.BScale, c.bias), true
		fallthrough
	default:
		a.c, affine.Beta = c.take(epilogue.C, c.addend), c.beta
	}
	a.readsC = affine.Beta != 0
	if a.readsC && a.c.dtype.IsFloat() || a.bias.dtype.IsFloat() {
		affine.RealAddends = true
	}
	return a
}

// checkAddends refuses those that do not broadcast to the result.
func (c *call) checkAddends(shape tensor.Shape) error {
	return addends{c: describe(c.addend), bias: describe(c.bias)}.check(shape)
}

func (a addends) check(shape tensor.Shape) error {
	_, cErr := a.c.layout.Broadcast(shape...)
	_, biasErr := a.bias.layout.Broadcast(shape...)
	if a.isBias {
		cErr, biasErr = nil, cErr
	}
	switch {
	case cErr != nil:
		return fmt.Errorf("c does not fit the result: %w", cErr)
	case biasErr != nil:
		return fmt.Errorf("the bias does not fit the result: %w", biasErr)
	}
	return nil
}

// broadcast makes them operands of s, which has only the result's axes so far.
func (a addends) broadcast(s *space.Space) {
	if a.readsC {
		a.c.broadcast(s, epilogue.C)
	}
	a.bias.broadcast(s, epilogue.BScale)
}
