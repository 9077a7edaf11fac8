package kernel

import (
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

// Unit is the weights of a block that a thread unpacks at once, in runs of an Octet.
const Unit, Octet = 32, 8

// Blocks returns the constants of blocks.glsl.
func Blocks(t *launch.Target, format tensor.DType) shaders.BlocksConstants {
	return shaders.BlocksConstants{Blocks: shaders.Blocks(format), OnGpu: !t.CPU}
}
