package ops_test

import (
	"context"
	"fmt"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/tensor"
)

// must keeps the examples short; a real program returns the error.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func ExampleMatMul() {
	e := must(engine.Open())
	defer e.Close()
	s := e.NewStream(context.Background())
	defer s.Close()

	x := must(engine.Upload(s, []float32{1, 2, 3, 4}, 2, 1, 2)) // a batch of two rows
	w := must(engine.Upload(s, []float32{1, 0, 0, -1, 1, 1}, 3, 2))
	bias := must(engine.Upload(s, []float32{10, 0, 0}, 3))
	y := must(ops.MatMul(s, x, w, ops.TransposeB(), ops.AddC(bias, 1), ops.Activate(ops.ReLU)))
	fmt.Println(y, must(engine.Read[float32](s, y)))
	// Output: f32[2 1 3] [11 0 3 13 0 7]
}

func ExampleMul() {
	e := must(engine.Open())
	defer e.Close()
	s := e.NewStream(context.Background())
	defer s.Close()

	pixels := must(engine.Upload(s, []uint8{255, 128, 0, 10, 20, 30}, 2, 3))
	alpha := must(engine.Upload(s, []uint8{128, 255}, 2, 1))
	must(ops.Mul(s, pixels, alpha, ops.Scale(1.0/255), ops.Round(ops.HalfUp), ops.Into(pixels)))
	fmt.Printf("%d\n", must(engine.Read[uint8](s, pixels)))
	// Output: [128 64 0 10 20 30]
}

func ExampleQuantized() {
	e := must(engine.Open())
	defer e.Close()
	s := e.NewStream(context.Background())
	defer s.Close()

	weights := ops.Quantized{
		Tensor: must(engine.Upload(s, []int8{10, 20, 30, 40}, 2, 2)),
		Scales: must(engine.Upload(s, []float32{0.5, 0.25}, 2)), // one for each column
	}
	fmt.Println(must(engine.Read[float32](s, must(ops.MatMul(s, must(engine.Upload(s, []float32{1, 1}, 2)), weights)))))
	// Output: [20 15]
}

func ExampleEinsum() {
	e := must(engine.Open())
	defer e.Close()
	s := e.NewStream(context.Background())
	defer s.Close()

	x := must(engine.Upload(s, []float32{1, 2, 3, 4}, 2, 2))
	fmt.Println(must(engine.Read[float32](s, must(ops.Einsum(s, "ij,kj->ik", x, x)))))
	fmt.Println(must(engine.Read[float32](s, must(ops.Einsum(s, "ii", x, nil)))))
	// Output:
	// [5 11 11 25]
	// [5]
}

func ExampleTopK() {
	e := must(engine.Open())
	defer e.Close()
	s := e.NewStream(context.Background())
	defer s.Close()

	scores := must(ops.Cast(s, must(engine.Upload(s, []float32{3, 9, 1, 9}, 4)), tensor.F16))
	_, indices, err := ops.TopK(s, scores, 3)
	fmt.Println(must(engine.Read[int32](s, indices)), err)
	// Output: [1 3 0] <nil>
}
