package engine_test

import (
	"context"
	"fmt"
	"os"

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

func Example() {
	e := must(engine.Open())
	defer e.Close()
	s := e.NewStream(context.Background())
	defer s.Close()

	x := must(engine.Upload(s, []int32{1, 2, 3, 4, 5, 6}, 2, 3))
	backward := must(x.Slice(tensor.All(), tensor.All().Step(-2)))
	fmt.Println(backward, must(engine.Read[int32](s, backward)))
	// Output: i32[2 2] [3 1 6 4]
}

func ExampleEngine_Record() {
	e := must(engine.Open())
	defer e.Close()
	s := e.NewStream(context.Background())
	defer s.Close()

	like := must(engine.Zeros(s, tensor.F32, 2))
	square := must(e.Record(context.Background(), []*engine.Tensor{like}, func(s *engine.Stream, p []*engine.Tensor) error {
		_, err := ops.Mul(s, p[0], p[0], ops.Into(p[0]))
		return err
	}))
	defer square.Close()

	x := must(engine.Upload(s, []float32{2, 3}, 2))
	fmt.Println(square.Run(s, x), square.Run(s, x), must(engine.Read[float32](s, x)))
	// Output: <nil> <nil> [16 81]
}

func ExampleEngine_NewKernel() {
	e := must(engine.Open())
	defer e.Close()
	s := e.NewStream(context.Background())
	defer s.Close()

	// The shader writes each element's number to the tensor at binding 0.
	kernel := must(e.NewKernel("count", must(os.ReadFile("../tests/testdata/count.spv"))))
	out := must(engine.Zeros(s, tensor.I32, 4))
	fmt.Println(s.Dispatch(kernel.Work([3]int{1, 1, 1}, nil), out), must(engine.Read[int32](s, out)))
	// Output: <nil> [0 1 2 3]
}
