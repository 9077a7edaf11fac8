package ops

import (
	"cmp"

	"github.com/vktensor/vktensor/engine"
)

// temporaries are those of an operation that is made of others, and the first error among those.
// A step that fails gives nil, which every later step refuses.
type temporaries struct {
	tensors []*engine.Tensor
	err     error
}

func (h *temporaries) take(t *engine.Tensor, err error) *engine.Tensor {
	h.tensors, h.err = append(h.tensors, t), cmp.Or(h.err, err)
	return t
}

// reshaped returns a view of t, or of a copy if no strides can express the shape.
func (h *temporaries) reshaped(s *engine.Stream, t *engine.Tensor, shape ...int) *engine.Tensor {
	if view, err := t.Reshape(shape...); err == nil {
		return view
	}
	return h.take(h.take(Copy(s, t)).Reshape(shape...))
}

func (h *temporaries) release() {
	for _, t := range h.tensors {
		t.Release()
	}
}
