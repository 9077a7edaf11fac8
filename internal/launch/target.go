package launch

import (
	"errors"

	"github.com/vktensor/vktensor/tensor"
)

// ErrLimit is wrapped by errors about work that no splitting can fit on the device.
var ErrLimit = errors.New("beyond the device's limits")

// Target is everything about a device that planning depends on. It is not changed once in use.
type Target struct {
	Device    string // its name and driver
	CPU       bool
	SlowLoads bool // a CPU driver that loads one lane at a time, even where all lanes want the same
	// SlowPrecise means that what GLSL marks as precise is slow, and loses the sign of zero.
	SlowPrecise bool
	// BrokenMatrixAttention rules out attention on cooperative matrices that cannot reduce.
	BrokenMatrixAttention bool
	Extended              bool // runs the EXTENDED builds of the shaders, which store narrow types directly
	Shuffles              bool // those can also count on full subgroups of Subgroup threads
	// KeepsHalfSubnormals means that a pipeline may demand that of the driver.
	KeepsHalfSubnormals bool
	Registers           Registers
	Cores               int // workgroups that run side by side, at one to a multiprocessor
	Subgroup            int
	Threads             int // in a workgroup
	Shared              int // bytes
	Buffers             int // that one dispatch may bind
	// Fragments has an entry for each type that runs on cooperative matrices.
	Fragments map[tensor.DType]Fragment
	Limits    Limits
	Tuned     map[string]string // the kernel for each class of problem, from a profile
	Force     Force
}

// Registers says how much a thread can hold before the driver's compiler spills. Kernels that would spill make no bid.
type Registers uint8

// The amounts.
const (
	AmpleRegisters  Registers = iota // as on the card that the tiles were chosen on
	ModestRegisters                  // too few for the largest tiles
	ScarceRegisters                  // enough for 16 sums, or two fragments of them
)

// Fragment is the shape of a product of cooperative matrices.
type Fragment struct {
	M, N, K  int
	HalfSums bool // its sums can be converted to a fragment of f16
	Reduces  bool // they can be reduced along rows, and converted to a left factor, through VK_NV_cooperative_matrix2
}

// Limits are the bounds that the splitter keeps every dispatch within.
type Limits struct {
	Range     int // bytes in one descriptor
	Alignment int // of a descriptor's offset
	Groups    [3]int
	Index     int // elements in one dispatch
	Loop      int // terms of a sum in one dispatch
	Cost      int // of one submission
}
