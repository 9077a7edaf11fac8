package expr_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/tensor"
)

func open() *engine.Engine {
	e, err := engine.Open()
	if err != nil {
		log.Fatal(err)
	}
	return e
}

// The nearest of three centres to each of four points. No array of differences is ever stored.
func Example() {
	e := open()
	defer e.Close()
	s := e.NewStream(context.Background())
	defer s.Close()

	g := expr.On(s)
	points := g.From(engine.Upload(s, []float32{0, 1, 9, 9, 4, 6, 8, 9}, 4, 2))
	centres := g.From(engine.Upload(s, []float32{0, 0, 5, 5, 9, 9}, 3, 2))
	distances := points.Unsqueeze(1).Sub(centres).Square().Sum(-1)
	fmt.Println(expr.Read[int32](g, distances.ArgMin(1)))
	// Output: [0 2 1 2] <nil>
}

func ExampleValue_Windows() {
	e := open()
	defer e.Close()
	s := e.NewStream(context.Background())
	defer s.Close()

	g := expr.On(s)
	x := g.Range(16).Cast(tensor.F32).Reshape(1, 1, 4, 4) // NCHW
	pooled := x.Windows(2, 2, 2).Windows(3, 2, 2).Max(4, 5).Squeeze(4, 5)
	fmt.Println(expr.Read[float32](g, pooled))

	filters := g.Full(tensor.F32, expr.Int(1), 1, 1, 3, 3)
	one := ops.Width{Before: 1, After: 1}
	padded := x.Pad(ops.Constant(0), ops.Width{}, ops.Width{}, one, one)
	convolved := expr.Einsum("nchwij,ocij->nohw", padded.Windows(2, 3, 2).Windows(3, 3, 2), filters)
	fmt.Println(expr.Read[float32](g, convolved))
	// Output:
	// [5 7 13 15] <nil>
	// [10 24 51 90] <nil>
}

func ExampleError() {
	e := open()
	defer e.Close()
	s := e.NewStream(context.Background())
	defer s.Close()

	g := expr.On(s)
	_, err := g.Eval(g.Range(13).Add(g.Range(17)).Exp().Sum())
	var failed *expr.Error
	if errors.As(err, &failed) {
		fmt.Println(failed.Step, errors.Is(err, tensor.ErrShape))
	}
	// Output: Add(i32[13], i32[17]) true
}
