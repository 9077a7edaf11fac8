package plan

import (
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
)

// row is one kernel: a shader, values for its tunable constants, and the function
// that says whether it can run a problem, and how. A new kernel is one shader and one row.
//
// Constants in lower case steer the planner, and do not reach the shader:
//
//	resident  workgroups that one core runs at once; a long sum is split until the device holds that many
//	speed     per cent of the best speed on whole tiles, for choosing among tile sizes
//	split     parts of the sum, overriding the planner's choice
//	pack      1 never repacks an operand; 2 always does, along k; 3 always does, across k
//	words     of shared memory for a workgroup's tiny matrices
//	tiles     that one workgroup sweeps over, at the most
//
// A setup function may add others, to tell the planner what its kernel needs.
type row[P any] struct {
	name      string
	constants launch.Constants
	setup     func(t *launch.Target, problem P, constants launch.Constants) (setup[P], bool)
}

// setup is how a kernel would run a problem.
type setup[P any] struct {
	problem P // as the kernel wants it oriented
	build   string
	groups  int
	items   int
	axes    []space.Axis // for the axis table
	tiles   [2]int       // a product's tiles along m and n, or an elementwise kernel's width and height
}

var elementwiseKernels = []row[elementwise]{
	{"each-rows", launch.Constants{"THREADS": 256, "UNROLL": 2}, setupRows},
	{"each-flat", launch.Constants{"THREADS": 256, "UNROLL": 2}, setupFlat},
	{"each-turn", launch.Constants{"THREADS": 256, "TX": 32, "TY": 32}, setupTurn},
}

func tile(bm, bn, bk, tm, tn, resident, speed int) launch.Constants {
	return launch.Constants{"BM": bm, "BN": bn, "BK": bk, "TM": tm, "TN": tn, "LANES_N": 8, "BAND": 8, "resident": resident, "speed": speed}
}

func matrix(bm, bn, bk, wm, wn, resident, speed int) launch.Constants {
	return launch.Constants{"BM": bm, "BN": bn, "BK": bk, "WM": wm, "WN": wn, "BAND": 8, "resident": resident, "speed": speed}
}

var productKernels = []row[gemm]{
	{"direct", launch.Constants{"THREADS": 64, "TM": 4, "UNROLL": 4, "resident": 8}, setupDirect},
	{"direct-wide", launch.Constants{"THREADS": 128, "TM": 8, "UNROLL": 4, "resident": 24}, setupWide},
	{"direct-cpu", launch.Constants{"THREADS": 8, "TM": 16, "QUADS": 1, "UNROLL": 4}, setupCPU},
	{"direct-cpu-dealt", launch.Constants{"THREADS": 8, "TM": 64, "QUADS": 2, "UNROLL": 4, "DEAL_ROWS": 1}, setupCPU},
	{"dot", launch.Constants{"THREADS": 128, "ROWS": 4, "resident": 8}, setupDot},
	{"small", launch.Constants{"THREADS": 128, "TM": 4, "TN": 4, "words": 1200}, setupSmall},

	{"tile-128x128", tile(128, 128, 8, 8, 8, 2, 100), setupTile},
	{"tile-128x64", tile(128, 64, 8, 8, 8, 3, 88), setupTile},
	{"tile-64x64", tile(64, 64, 8, 8, 4, 4, 72), setupTile},
	{"tile-32x32", tile(32, 32, 16, 4, 4, 8, 45), setupTile},
	{"tile-16x128", tile(16, 128, 16, 4, 4, 6, 44), setupTile},
	{"tile-128x16", tile(128, 16, 16, 4, 4, 6, 44), setupTile},

	{"matrix-128x256", matrix(128, 256, 32, 64, 64, 1, 100), setupMatrix},
	{"matrix-128x128", matrix(128, 128, 32, 64, 32, 2, 98), setupMatrix},
	{"matrix-64x64", matrix(64, 64, 32, 32, 32, 4, 60), setupMatrix},
	{"matrix-32x32", matrix(32, 32, 32, 16, 16, 8, 32), setupMatrix},
	{"matrix-16x64", matrix(16, 64, 64, 16, 16, 5, 30), setupMatrix},
	{"matrix-64x16", matrix(64, 16, 64, 16, 16, 5, 30), setupMatrix},

	{"sweep", launch.Constants{"BM": 128, "BN": 32, "WM": 32, "tiles": 16}, setupSweep},
}

func names[P any](rows []row[P]) []string {
	out := make([]string, len(rows))
	for i, r := range rows {
		out[i] = r.name
	}
	return out
}

// ElementwiseKernels names the kernels that launch.Force can choose for an elementwise operation.
func ElementwiseKernels() []string { return names(elementwiseKernels) }

// ProductKernels names those for a product or a sum.
func ProductKernels() []string { return names(productKernels) }

// choice is a row that can run a problem on the target.
type choice[P any] struct {
	setup[P]
	name     string
	kernel   *launch.Kernel
	steering launch.Constants
}

// try sets up the named row. It returns nil if the row cannot run the problem, or does not fit the device.
func try[P any](b *builder, rows []row[P], name string, problem P) (*choice[P], error) {
	at := slices.IndexFunc(rows, func(r row[P]) bool { return r.name == name })
	if at < 0 {
		return nil, nil
	}
	var force launch.Force
	if b.aside == 0 && b.target.Force.Kernel == name {
		force = b.target.Force
	}
	constants := merged(rows[at].constants, force.Constants)
	if threads, ok := constants["THREADS"]; ok && force.Constants["THREADS"] == 0 {
		constants["THREADS"] = min(threads, floorPow2(b.target.Threads))
	}
	s, ok := rows[at].setup(b.target, problem, constants)
	if !ok {
		return nil, nil
	}
	c := &choice[P]{setup: s, name: name, steering: launch.Constants{}}
	for key, value := range constants {
		if key[0] >= 'a' {
			c.steering[key] = value
			delete(constants, key)
		}
	}
	var err error
	if force.Shader != nil {
		c.kernel, err = force.Shader.Specialize(constants)
	} else {
		c.kernel, err = b.kernel(s.build, constants)
	}
	if err != nil || !c.kernel.Fits(b.target) {
		return nil, err
	}
	return c, nil
}

// choose returns the first that can run of the forced kernel, the tuned one, and the defaults.
// The last default must take any problem.
func choose[P any](b *builder, rows []row[P], problem P, class string, defaults ...string) (*choice[P], error) {
	wishes := append([]string{b.target.Tuned[class]}, defaults...)
	if b.aside == 0 {
		wishes = append([]string{b.target.Force.Kernel}, wishes...)
	}
	for _, name := range wishes {
		if c, err := try(b, rows, name, problem); c != nil || err != nil {
			return c, err
		}
	}
	return nil, launch.ErrLimit
}

// split is space.Split for a problem whose load depends on the kernel picked for each piece.
func split[P any](b *builder, s space.Space, pick func(space.Space) (*choice[P], error), load func(space.Space, *choice[P]) space.Load,
	visit func(*choice[P]) error, inner func(space.Space) error,
) error {
	var c *choice[P]
	var err error
	// Split visits a piece right after asking for its load.
	return s.Split(&b.target.Limits, func(piece space.Space) space.Load {
		if c, err = pick(piece); err != nil {
			return space.Load{}
		}
		return load(piece, c)
	}, func(space.Space) error {
		if err != nil {
			return err
		}
		return visit(c)
	}, inner)
}
