// Command kmeans clusters the rows of a matrix on the device, and saves the centres and each row's label.
//
//	go run ./examples/kmeans [-k 8] [-steps 100] [-seed 1] [-o clusters.npz] [POINTS.npy]
//
// Without a file, it makes up some points.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

type settings struct {
	k, steps      int
	seed          uint64
	input, output string
}

func main() {
	var c settings
	flag.IntVar(&c.k, "k", 8, "the number of clusters")
	flag.IntVar(&c.steps, "steps", 100, "the most steps to take")
	flag.Uint64Var(&c.seed, "seed", 1, "chooses the first centres")
	flag.StringVar(&c.output, "o", "clusters.npz", "the .npz or .safetensors file to write")
	flag.Parse()
	if flag.NArg() > 1 {
		log.Fatalf("give the flags and then one file, not %q", flag.Args())
	}
	c.input = flag.Arg(0)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stderr, c)
	stop()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("wrote", c.output)
}

func run(ctx context.Context, progress io.Writer, c settings) error {
	if c.k < 1 || c.steps < 1 {
		return fmt.Errorf("-k is %d and -steps is %d, but both must be at least 1", c.k, c.steps)
	}
	if format := tensorfile.FormatOf(c.output); format != tensorfile.NPZ && format != tensorfile.Safetensors {
		return fmt.Errorf("%s cannot hold both centres and labels; name an .npz or .safetensors file", c.output)
	}
	input, _ := os.Stat(c.input) // a file that is missing is the same as no other
	output, _ := os.Stat(c.output)
	if os.SameFile(input, output) {
		return fmt.Errorf("-o %s would overwrite the input", c.output)
	}
	random := rand.New(rand.NewPCG(c.seed, 0))
	points, err := load(c.input, random)
	if err != nil {
		return err
	}
	e, err := engine.Open()
	if err != nil {
		return err
	}
	defer e.Close()
	s := e.NewStream(ctx)
	defer s.Close()

	fmt.Fprintf(progress, "finding %d clusters among points of shape %v, on %s\n", c.k, points.Shape(), e.Device().Name)
	m, err := newModel(s, points, c.k, random)
	if err != nil {
		return err
	}
	if err := iterate(ctx, s, m, c.steps, progress); err != nil {
		return err
	}
	centres, centresErr := engine.ReadArray(s, m.centres)
	labels, labelsErr := engine.ReadArray(s, m.labels)
	if err := errors.Join(centresErr, labelsErr); err != nil {
		return err
	}
	return tensorfile.SaveContext(ctx, c.output, map[string]*tensor.Array{"centres": centres, "labels": labels})
}

// iterate records one step, and replays it until no label changes. Only two numbers come back from each.
func iterate(ctx context.Context, s *engine.Stream, m *model, steps int, progress io.Writer) error {
	program, err := s.Engine().Record(ctx, nil, func(s *engine.Stream, _ []*engine.Tensor) error { return m.step(s) })
	if err != nil {
		return err
	}
	defer program.Close()
	start, report := time.Now(), make([]float32, 2)
	for step := 1; step <= steps; step++ {
		if err := program.Run(s); err != nil {
			return err
		}
		if err := engine.ReadInto(s, m.report, report); err != nil {
			return err
		}
		if !(report[0] <= math.MaxFloat32) {
			return errors.New("the squared distances between the points pass f32's range; scale the points down")
		}
		fmt.Fprintf(progress, "step %3d  mean squared distance %-12.6g labels changed %-9.0f %v\n",
			step, report[0], report[1], time.Since(start).Round(time.Millisecond))
		if report[1] == 0 {
			return nil
		}
	}
	fmt.Fprintf(progress, "labels were still changing after %d steps\n", steps)
	return nil
}

// load reads the points, or with no path draws them around a few centres.
func load(path string, random *rand.Rand) (*tensor.Array, error) {
	if path != "" {
		return tensorfile.Load(path, "")
	}
	const count, width, blobs = 50_000, 16, 8
	centres, points := make([]float64, blobs*width), make([]float64, count*width)
	for i := range centres {
		centres[i] = 2 * random.NormFloat64()
	}
	for i := range points {
		points[i] = centres[i%len(centres)] + random.NormFloat64()
	}
	return tensor.FromFloat64s(tensor.F32, points, count, width)
}
