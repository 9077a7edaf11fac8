// Package tensor describes tensors without a device: their [Shape], element
// type ([DType]) and [Layout], and [Array], a tensor in host memory.
//
// A tensor is a buffer, an offset, a shape and strides. A broadcast is a zero
// stride; a transpose, a slice, Fortran order and NHWC are other strides. Shapes
// follow NumPy: the outermost axis comes first, ranks run from 0 to [MaxRank],
// and sizes of 0 are allowed. Wherever a function takes an axis, a negative one
// counts from the end.
//
// [BlockTypes] are GGUF's quantised formats, which only tensors on a device can have.
//
// Package tensorfile, below this one, reads and writes arrays. Packages
// tensorgonum and tensorimage convert them.
package tensor

import "errors"

var (
	// ErrShape is wrapped by errors about ranks, sizes, axes and views.
	ErrShape = errors.New("bad shape")
	// ErrType is wrapped by errors about element types.
	ErrType = errors.New("bad element type")
)
