package sample

import (
	"encoding/binary"
	"math/rand/v2"

	"github.com/vktensor/vktensor/tensor"
)

// blockFactors gives the places of each format's f16 factors, and the size of factor that takes its weights to about 1.
var blockFactors = map[tensor.DType]struct {
	places []int
	size   float32
}{
	tensor.Q8_0: {[]int{0}, 1.0 / 128}, tensor.Q4_0: {[]int{0}, 1.0 / 8}, tensor.Q5_0: {[]int{0}, 1.0 / 16},
	tensor.Q4_K: {[]int{0, 2}, 1.0 / 512}, tensor.Q5_K: {[]int{0, 2}, 1.0 / 1024}, tensor.Q6_K: {[]int{208}, 1.0 / 4096},
}

// Blocks returns those of a dense tensor, which depend only on its arguments. All their bits are random, but that
// the factors keep the weights within about the given size.
func Blocks(seed uint64, size float32, dtype tensor.DType, shape ...int) ([]byte, error) {
	count, err := dtype.Bytes(shape...)
	if err != nil {
		return nil, err
	}
	a, err := Uniform(seed, tensor.U8, count)
	if err != nil {
		return nil, err
	}
	data, factors, random := a.Buffer(), blockFactors[dtype], rand.New(rand.NewPCG(seed, 0))
	_, bytes := dtype.Block()
	for block := 0; block < count; block += bytes {
		for _, place := range factors.places {
			factor := size * factors.size * (0.5 + random.Float32()/2) * float32(1-2*random.IntN(2))
			binary.LittleEndian.PutUint16(data[block+place:], uint16(tensor.NewFloat16(factor)))
		}
	}
	return data, nil
}
