package engine

import (
	_ "embed" // for the GLSL include
	"fmt"
	"slices"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/spirv"
	"github.com/vktensor/vktensor/vk"
)

//go:embed glsl/vktensor_v1.glsl
var includeV1 string

// IncludeV1 returns the text of vktensor_v1.glsl, which gives a shader stride and broadcast indexing.
func IncludeV1() string { return includeV1 }

// Kernel is a user's compute shader. Make it once: its pipeline lives as long as the engine.
type Kernel struct {
	device  *vk.Physical
	kernel  *launch.Kernel
	written uint16
	indexed bool // it includes vktensor_v1.glsl
}

// Constant sets a 32-bit specialization constant. For a float, use math.Float32bits.
type Constant struct{ ID, Bits uint32 }

// NewKernel checks SPIR-V against the device, and returns it as a kernel. The
// entry point is "main". Its tensors are storage buffers at bindings 0, 1, 2 and
// so on of set 0, at most 12; those not declared readonly count as written.
//
// The module's interface is checked, but its code is trusted as any native code
// is: run spirv-val on it, and keep its accesses inside its tensors.
func (e *Engine) NewKernel(name string, code []byte, constants ...Constant) (*Kernel, error) {
	if !e.valid() {
		return nil, errNoEngine
	}
	k, err := e.newKernel("kernel "+name, code, constants)
	if err != nil {
		return nil, fault.New(ErrKernel, "kernel %s: %v", name, err)
	}
	return k, nil
}

func (e *Engine) newKernel(name string, code []byte, constants []Constant) (*Kernel, error) {
	shader, err := launch.NewShader(name, code)
	if err != nil {
		return nil, err
	}
	var pairs [][2]uint32
	for _, c := range constants {
		if !slices.ContainsFunc(shader.Module.Constants, func(have spirv.Constant) bool { return have.ID == c.ID && have.Bits == 32 }) {
			return nil, fmt.Errorf("it has no 32-bit specialization constant with id %d", c.ID)
		}
		if slices.ContainsFunc(pairs, func(pair [2]uint32) bool { return pair[0] == c.ID }) {
			return nil, fmt.Errorf("constant %d is given twice", c.ID)
		}
		pairs = append(pairs, [2]uint32{c.ID, c.Bits})
	}
	k := &Kernel{device: e.device.Physical, kernel: shader.WithConstants(pairs)}
	if err := k.readBindings(); err != nil {
		return nil, err
	}
	return k, k.fits(k.device)
}

func (k *Kernel) readBindings() error {
	for i, b := range k.kernel.Module.Bindings {
		switch {
		case b.Uniform && (b.Number != vk.UniformBinding || b.Block.Size != 4*launch.MaxTensors*wordsPerTensor):
			return fmt.Errorf("binding %d is a uniform buffer; only that of vktensor_v1.glsl is bound, so use push constants", b.Number)
		case b.Uniform:
			k.indexed = true
		case b.Number != i:
			return fmt.Errorf("it has binding %d but not %d; bindings must count up from 0", b.Number, i)
		case i >= launch.MaxTensors:
			return fmt.Errorf("it has more than %d storage buffers", launch.MaxTensors)
		case b.Written:
			k.written |= 1 << i
		}
	}
	if k.written == 0 {
		return fmt.Errorf("it writes no storage buffer")
	}
	return nil
}

// fits checks the kernel against a device's limits and enabled features.
func (k *Kernel) fits(d *vk.Physical) error {
	m, size := k.kernel.Module, k.kernel.Size
	buffers, _ := k.kernel.Buffers()
	newest := 3
	if d.Vulkan13 {
		newest = 6
	}
	for _, limit := range []struct {
		what       string
		need, have int
	}{
		{"the SPIR-V minor version", m.Version, newest},
		{"the push-constant size", m.Push.Size, d.PushBytes},
		{"the number of storage buffers", buffers, d.MaxBuffers},
		{"the shared memory size", k.kernel.SharedBytes, d.SharedBytes},
		{"local_size_x", size[0], d.MaxGroupSize[0]},
		{"local_size_y", size[1], d.MaxGroupSize[1]},
		{"local_size_z", size[2], d.MaxGroupSize[2]},
		{"the workgroup size", size[0] * size[1] * size[2], d.MaxThreads},
	} {
		if limit.need > limit.have {
			return fmt.Errorf("%s is %d, and %s allows %d", limit.what, limit.need, d.Name, limit.have)
		}
	}
	if slices.Contains(size[:], 0) {
		return fmt.Errorf("its workgroup size is %v", size)
	}
	for _, c := range m.Capabilities {
		if name, ok := d.Capability(c); !ok {
			return fmt.Errorf("it needs the SPIR-V capability %s, which is not enabled on %s", name, d.Name)
		}
	}
	return nil
}

// GroupSize returns the workgroup size that the shader declares.
func (k *Kernel) GroupSize() [3]int {
	if k == nil || k.kernel == nil {
		return [3]int{}
	}
	return k.kernel.Size
}
