package reference_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// Check judges a result, such as one read from a device, by the operation's error bound.
func ExampleMatMul() {
	a, errA := tensor.FromSlice([]float32{1, 2, 3, 4}, 2, 2)
	b, errB := tensor.FromSlice([]float32{10, 1}, 2)
	right, errRight := tensor.FromSlice([]float32{12, 34}, 2)
	wrong, errWrong := tensor.FromSlice([]float32{12, 35}, 2)
	if err := errors.Join(errA, errB, errRight, errWrong); err != nil {
		log.Fatal(err)
	}

	want, err := reference.MatMul(reference.Product{A: reference.Of(a), B: reference.Of(b), Alpha: 1}, reference.Output{DType: tensor.F32})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(want.Array().Float64s())
	fmt.Println(want.Check(right))
	fmt.Println(errors.Is(want.Check(wrong), reference.ErrMismatch))
	// Output:
	// [12 34]
	// <nil>
	// true
}

// An Output says how results become elements: here, pixels times a mask, over 255.
func ExampleMul() {
	pixels, errPixels := tensor.FromSlice([]uint8{255, 200, 3}, 3)
	mask, errMask := tensor.FromSlice([]uint8{128}, 1)
	if err := errors.Join(errPixels, errMask); err != nil {
		log.Fatal(err)
	}

	out := reference.Output{DType: tensor.U8, Rounding: reference.HalfUp, Saturate: true}
	want, err := reference.Mul(reference.Of(pixels), reference.Of(mask), 1.0/255, out)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(want.Array().Float64s())
	// Output: [128 100 2]
}
