package kernel

import (
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

const (
	// Unit is the weights of a block that a thread unpacks at once.
	Unit = 32
	// Octet is those of a unit that are always neighbours.
	Octet = 8
)

// Blocks returns the constants of blocks.glsl.
func Blocks(t *launch.Target, format tensor.DType) shaders.BlocksConstants {
	return shaders.BlocksConstants{Blocks: shaders.Blocks(format), OnGpu: !t.CPU, KeepsSubnormals: t.KeepsHalfSubnormals}
}
