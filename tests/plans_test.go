package tests

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/attention"
	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/product"
	"github.com/vktensor/vktensor/internal/plan/reduction"
	"github.com/vktensor/vktensor/tools/bench"
)

var (
	//go:embed testdata/plans.txt
	recordedPlans string
	plansFolder   = flag.String("plans", "", "write every plan to this folder, and record their digests in testdata/plans.txt")
)

// problemSet is calls of one kind.
type problemSet struct {
	name   string
	count  int
	queue  func(call int, d drawer) error
	forced launch.Candidate
}

func problemSets() (sets []problemSet) {
	const forcedCalls = 60
	for _, kind := range []struct {
		name    string
		count   int
		draw    func(drawer) error
		kernels []launch.Candidate
	}{
		{"elementwise", 700, drawer.elementwise, elementwise.Kernels()},
		{"product", 1200, drawer.product, product.Kernels()},
		{"einsum", 200, drawer.einsum, nil},
		{"sum", 300, drawer.sum, reduction.Kernels()},
		{"rows", 300, drawer.rows, nil},
		{"topk", 100, drawer.topK, nil},
		{"gather", 100, drawer.gather, nil},
		{"expression", 200, drawer.expression, nil},
		{"statistic", 300, drawer.statistic, nil},
		{"movement", 150, drawer.movement, nil},
		{"attention", 300, drawer.attention, attention.Kernels()},
		{"blocks", 300, drawer.blocks, product.BlockKernels()},
	} {
		queue := func(_ int, d drawer) error { return kind.draw(d) }
		sets = append(sets, problemSet{kind.name, kind.count, queue, nil})
		for _, k := range kind.kernels {
			sets = append(sets, problemSet{kind.name + "-on-" + k.Info().Name, forcedCalls, queue, k})
		}
	}
	for _, suite := range []string{"drawn", "wild", "gpu", "odd", "cpu"} {
		text, _ := bench.BuiltIn(suite)
		cases := must(bench.Parse(suite, text))
		sets = append(sets, problemSet{"suite-" + suite, len(cases), func(i int, d drawer) error { return d.benchmark(cases[i]) }, nil})
	}
	return sets
}

// write plans the set for a device, and writes all that a device would see of each plan.
func (set problemSet) write(t *testing.T, device *launch.Target, out io.Writer) {
	device.Force.Kernel = set.forced
	for i := range set.count {
		s := planOnly(device, func(p *launch.Plan) {
			requireFits(t, p, device)
			writePlan(out, p)
		})
		fmt.Fprintln(out, "call", i)
		if err := set.queue(i, drawer{rand.New(rand.NewPCG(1, uint64(i))), s}); err != nil {
			fmt.Fprintln(out, "refused:", err)
		}
		require.NoError(t, s.Close())
	}
}

func writePlan(out io.Writer, p *launch.Plan) {
	fmt.Fprintf(out, "plan %s %s, scratch %v\n", p.Class, p.Choice, p.Scratch)
	for _, step := range p.Steps {
		fmt.Fprintf(out, "  %v, full subgroups %t, groups %v, cost %d, bindings %v, push %x, uniform %x\n",
			step.Kernel, step.Kernel.FixedSubgroups, step.Groups, step.Cost, step.Bindings, step.Push, step.Uniform)
	}
}

func requireFits(t *testing.T, p *launch.Plan, device *launch.Target) {
	limits := &device.Limits
	for _, step := range p.Steps {
		buffers, _ := step.Kernel.Buffers()
		fits := step.Kernel.Fits(device) && len(step.Bindings) == buffers && step.Cost <= limits.Cost &&
			int(step.Groups[0]) <= limits.Groups[0] && int(step.Groups[1]) <= limits.Groups[1]
		for _, b := range step.Bindings {
			fits = fits && b.Size <= limits.Range && b.Offset%limits.Alignment == 0
		}
		if !fits {
			t.Fatalf("a step does not fit %s, or its shader: %+v", device.Device, step)
		}
	}
}

// A change to the planner that should change no plan is checked here. After one that should, run
// "make plans" before and after it, and read the difference between the two folders.
func TestPlansFitAndAreAsRecorded(t *testing.T) {
	t.Parallel()
	var digests []string
	for _, set := range problemSets() {
		digest := sha256.New()
		for _, device := range knownDevices() {
			var text bytes.Buffer
			set.write(t, device, io.MultiWriter(&text, digest))
			if *plansFolder != "" {
				require.NoError(t, os.WriteFile(filepath.Join(*plansFolder, set.name+"."+device.Device), text.Bytes(), 0o644))
			}
		}
		digests = append(digests, fmt.Sprintf("%s %.8x\n", set.name, digest.Sum(nil)))
	}
	if *plansFolder != "" {
		require.NoError(t, os.WriteFile("testdata/plans.txt", []byte(strings.Join(digests, "")), 0o644))
		return
	}
	require.NotEmpty(t, recordedPlans)
	for line := range strings.Lines(recordedPlans) { // a new kernel has none yet
		assert.True(t, slices.Contains(digests, line), "these plans have changed: %s", line)
	}
}
