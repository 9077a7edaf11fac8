// Command demo runs a 6-D broadcast product and multiply, checks them against the
// reference, and prints the device, the error and the speed. It uses only the public API.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

type operation struct {
	name     string
	perValue float64 // floating-point operations for each output
	device   func(s *engine.Stream, a, b *engine.Tensor, options ...ops.Option) (*engine.Tensor, error)
	host     func(a, b reference.Operand, out reference.Output) (*reference.Result, error)
}

const side = 64

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	e, err := engine.Open()
	if err != nil {
		return err
	}
	defer e.Close()
	fmt.Printf("device: %s (%s; %s)\n", e.Device().Name, e.Device().Kind, e.Device().Driver)
	matmul := operation{"matmul", 2 * side, ops.MatMul[*engine.Tensor, *engine.Tensor], func(a, b reference.Operand, out reference.Output) (*reference.Result, error) {
		return reference.MatMul(reference.Product{A: a, B: b, Alpha: 1}, out)
	}}
	mul := operation{"mul", 1, ops.Mul[*engine.Tensor, *engine.Tensor], func(a, b reference.Operand, out reference.Output) (*reference.Result, error) {
		return reference.Mul(a, b, 1, out)
	}}
	return errors.Join(matmul.show(e), mul.show(e))
}

func random(s *engine.Stream, shape ...int) (reference.Operand, *engine.Tensor, error) {
	a, err := tensor.NewArray(tensor.F32, shape...)
	if err != nil {
		return reference.Operand{}, nil, err
	}
	values, err := tensor.Values[float32](a)
	for i := range values {
		values[i] = 2*rand.Float32() - 1
	}
	t, uploadErr := engine.UploadArray(s, a)
	return reference.Of(a), t, errors.Join(err, uploadErr)
}

func (op operation) show(e *engine.Engine) error {
	s := e.NewStream(context.Background(), engine.Timed())
	defer s.Close()
	hostA, a, errA := random(s, 4, 1, 4, 1, side, side)
	hostB, b, errB := random(s, 1, 4, 1, 4, side, side)
	out, err := op.device(s, a, b)
	for i := 0; i < 8 && err == nil; i++ {
		_, err = op.device(s, a, b, ops.Into(out))
	}
	if err := errors.Join(errA, errB, err); err != nil {
		return err
	}
	timings, timeErr := s.Timings()
	got, readErr := engine.ReadArray(s, out)
	want, err := op.host(hostA, hostB, reference.Output{DType: tensor.F32})
	if err := errors.Join(timeErr, readErr, err); err != nil {
		return err
	}
	if err := want.Check(got); err != nil {
		return fmt.Errorf("%s: %w", op.name, err)
	}
	worst, exact := 0.0, want.Float64s()
	for i, x := range got.Float64s() {
		worst = max(worst, math.Abs(x-exact[i]))
	}
	slices.SortFunc(timings, func(x, y engine.Timing) int { return int(x.Duration - y.Duration) })
	median := timings[len(timings)/2].Duration
	fmt.Printf("%-6s %v by %v -> %v: agrees with the reference, largest error %.1e; %v, %.1f GFLOP/s\n",
		op.name, a.Shape(), b.Shape(), out.Shape(), worst, median.Round(time.Microsecond/10), op.perValue*float64(len(exact))/float64(median))
	return nil
}
