// Package sample makes random arrays for tests and benchmarks.
package sample

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"runtime"
	"sync"

	"github.com/vktensor/vktensor/tensor"
)

// Uniform returns a dense array that depends only on its arguments. Floats are
// uniform in [-1, 1], and integers over their whole range.
func Uniform(seed uint64, dtype tensor.DType, shape ...int) (*tensor.Array, error) {
	a, err := tensor.NewArray(dtype, shape...)
	if err != nil {
		return nil, err
	}
	const blockBytes = 1 << 20
	data, workers := a.Buffer(), runtime.GOMAXPROCS(0)
	var group sync.WaitGroup
	for worker := range min(workers, len(data)/blockBytes+1) {
		group.Go(func() {
			for start := worker * blockBytes; start < len(data); start += workers * blockBytes {
				fill(rand.NewPCG(seed, uint64(start)), dtype, data[start:min(start+blockBytes, len(data))])
			}
		})
	}
	group.Wait()
	return a, nil
}

func fill(random *rand.PCG, dtype tensor.DType, data []byte) {
	for size := dtype.Size(); len(data) > 0; data = data[size:] {
		bits := uint32(random.Uint64())
		switch x := float32(int32(bits|1)) / (1 << 31); dtype {
		case tensor.F32:
			bits = math.Float32bits(x)
		case tensor.F16:
			bits = uint32(tensor.NewFloat16(x))
		case tensor.BF16:
			bits = uint32(tensor.NewBFloat16(x))
		}
		switch size {
		case 4:
			binary.LittleEndian.PutUint32(data, bits)
		case 2:
			binary.LittleEndian.PutUint16(data, uint16(bits))
		default:
			data[0] = byte(bits)
		}
	}
}
