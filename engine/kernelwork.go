package engine

import (
	"encoding/binary"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/tensor"
)

// wordsPerTensor is the size of VktTensor_ in vktensor_v1.glsl.
const wordsPerTensor = 16

// Work returns a call of the kernel for [Stream.Dispatch], which takes a tensor
// for each binding. push must be exactly as long as the shader's push-constant
// block; binary.Append makes it from a struct.
//
// A shader that includes vktensor_v1.glsl takes any view. One that does not takes
// dense tensors whose offset is a multiple of 256 bytes. A written tensor may be
// exactly another of the call's, but must not otherwise overlap one.
//
// The engine cannot split a user's call, so Dispatch fails with [ErrLimit] if the
// grid or a tensor is too large for the device, and with [ErrKernel] on a mismatch.
func (k *Kernel) Work(groups [3]int, push []byte) *Work {
	if k == nil || k.kernel == nil {
		return nil
	}
	pushBytes, words := len(push), make([]uint32, (len(push)+3)/4)
	_, _ = binary.Decode(append(push[:pushBytes:pushBytes], 0, 0, 0), binary.LittleEndian, words) // it is long enough
	roles := launch.Roles{Name: k.kernel.Name, Written: k.written, InPlace: 1<<launch.MaxTensors - 1}
	return (*Work)(launch.NewWork(roles, func(r launch.Request) (*launch.Plan, error) {
		if want := k.kernel.Module.Push.Size; pushBytes != want {
			return nil, fault.New(ErrKernel, "its push constants take %d bytes, but %d were given", want, pushBytes)
		}
		return k.plan(r, groups, words)
	}))
}

func (k *Kernel) plan(r launch.Request, groups [3]int, push []uint32) (*launch.Plan, error) {
	buffers, _ := k.kernel.Buffers()
	switch {
	case r.Target.Device != k.device.Name+k.device.Driver:
		return nil, fault.New(ErrArgument, "it was made for another device, %s", k.device.Name)
	case len(r.Operands) != buffers:
		return nil, fault.New(ErrKernel, "it has %d bindings, but %d tensors were given", buffers, len(r.Operands))
	case r.Aliased:
		return nil, fault.New(ErrKernel, "a written tensor overlaps another without being the same view")
	}
	step := launch.Step{Kernel: k.kernel, Push: push}
	for axis, n := range groups {
		if limit := r.Target.Limits.Groups[axis]; n < 0 || n > limit {
			return nil, fault.New(ErrLimit, "the grid %v needs %d workgroups on axis %d, and the device allows 0 to %d", groups, n, axis, limit)
		}
		step.Groups[axis] = uint32(n)
	}
	if k.indexed {
		step.Uniform = make([]uint32, launch.MaxTensors*wordsPerTensor)
	}
	for i, o := range r.Operands {
		if err := k.bind(&step, i, o, &r.Target.Limits); err != nil {
			return nil, err
		}
	}
	return &launch.Plan{Steps: []launch.Step{step}, Choice: k.kernel.Name}, nil
}

func (k *Kernel) bind(step *launch.Step, i int, o launch.Operand, limits *launch.Limits) error {
	l, size := o.Layout, o.DType.Size()
	low, high := l.Span()
	start := low * size & -launch.BaseAlignment
	b := launch.Binding{Slot: launch.Slot(i), Offset: start, Size: (high*size+3)&^3 - start, Written: k.written>>i&1 != 0}
	switch {
	case o.DType == 0:
		return fault.New(ErrArgument, "tensor %d is nil", i)
	case l.Count() == 0:
		return fault.New(ErrKernel, "tensor %d is empty, and Vulkan cannot bind 0 bytes", i)
	case b.Size > limits.Range:
		return fault.New(ErrLimit, "tensor %d spans %d bytes, and one binding can cover %d; dispatch slices of it", i, b.Size, limits.Range)
	case l.Count() > limits.Index:
		return fault.New(ErrLimit, "tensor %d has %d elements, and one call can index %d; dispatch slices of it", i, l.Count(), limits.Index)
	case !k.indexed && (!l.IsDense() || l.Offset() != 0):
		return fault.New(ErrKernel, "tensor %d is the view %v; include vktensor_v1.glsl to index it, or copy it first", i, l)
	}
	step.Bindings = append(step.Bindings, b)
	step.Cost += b.Size * costPerByte
	if k.indexed {
		words := step.Uniform[i*wordsPerTensor:]
		words[0], words[1], words[2] = uint32(l.Offset()-start/size), uint32(l.Rank()), uint32(l.Count())
		for back := range tensor.MaxRank {
			if words[4+2*back] = uint32(l.Size(^back)); l.Size(^back) > 1 {
				words[5+2*back] = uint32(l.Stride(^back))
			}
		}
	}
	return nil
}
