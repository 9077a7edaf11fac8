package tests

import (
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

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/internal/launch"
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

// problemSet is calls of one kind. The first argument is the number of the call.
type problemSet struct {
	name   string
	count  int
	queue  func(int, drawer) error
	forced []launch.Candidate // kernels, of which each call forces the next
}

func byName(kernels []launch.Candidate) []launch.Candidate {
	slices.SortFunc(kernels, func(a, b launch.Candidate) int { return strings.Compare(a.Info().Name, b.Info().Name) })
	return kernels
}

func problemSets() []problemSet {
	drawn := func(queue func(drawer) error) func(int, drawer) error {
		return func(_ int, d drawer) error { return queue(d) }
	}
	sets := []problemSet{
		{"elementwise", 700, drawn(drawer.elementwise), nil},
		{"elementwise-forced", 100, drawn(drawer.elementwise), byName(elementwise.Kernels())},
		{"product", 1200, drawn(drawer.product), nil},
		{"product-forced", 400, drawn(drawer.product), byName(product.Kernels())},
		{"einsum", 200, drawn(drawer.einsum), nil},
		{"sum", 300, drawn(drawer.sum), nil},
		{"sum-forced", 100, drawn(drawer.sum), byName(reduction.Kernels())},
		{"rows", 300, drawn(drawer.rows), nil},
		{"topk", 100, drawn(drawer.topK), nil},
		{"gather", 100, drawn(drawer.gather), nil},
	}
	for _, suite := range []string{"gpu", "odd", "cpu"} {
		text, _ := bench.BuiltIn(suite)
		cases := must(bench.Parse(suite, text))
		sets = append(sets, problemSet{"suite-" + suite, len(cases), func(i int, d drawer) error { return d.benchmark(cases[i]) }, nil})
	}
	return sets
}

// write plans the set for a device, and writes all that a device would see of each plan.
func (set problemSet) write(t *testing.T, device *launch.Target, out io.Writer) {
	for i := range set.count {
		own := *device
		if set.forced != nil {
			own.Force.Kernel = set.forced[i%len(set.forced)]
		}
		s := planOnly(&own, func(p *launch.Plan) {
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
	var digests strings.Builder
	for _, set := range problemSets() {
		for _, device := range knownDevices() {
			var text strings.Builder
			set.write(t, device, &text)
			name := set.name + "." + device.Device
			fmt.Fprintf(&digests, "%s %.8x\n", name, sha256.Sum256([]byte(text.String())))
			if *plansFolder != "" {
				require.NoError(t, os.WriteFile(filepath.Join(*plansFolder, name), []byte(text.String()), 0o644))
			}
		}
	}
	if *plansFolder != "" {
		require.NoError(t, os.WriteFile("testdata/plans.txt", []byte(digests.String()), 0o644))
		return
	}
	require.Equal(t, recordedPlans, digests.String())
}
