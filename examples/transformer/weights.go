package main

import (
	"math"
	"math/rand/v2"

	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

// The block's sizes. Each key-value head serves groupSize query heads.
const (
	vocabulary, width, hidden     = 100, 64, 160
	kvHeads, groupSize, headWidth = 2, 4, 8
	cacheLength                   = 32
)

// shapes gives each weight's shape. Projections are [out in], as PyTorch stores them.
var shapes = map[string]tensor.Shape{
	"embedding": {vocabulary, width}, "position": {cacheLength, width}, "attention_norm": {width}, "mlp_norm": {width},
	"query": {kvHeads * groupSize * headWidth, width}, "key": {kvHeads * headWidth, width}, "value": {kvHeads * headWidth, width},
	"output": {width, kvHeads * groupSize * headWidth}, "gate": {hidden, width}, "up": {hidden, width}, "down": {width, hidden},
}

// writeRandomWeights makes a file of f16 weights, so that the program runs with no download.
func writeRandomWeights(path string) error {
	arrays := map[string]*tensor.Array{}
	for name, shape := range shapes {
		count, err := shape.Count()
		if err != nil {
			return err
		}
		var seed [32]byte
		copy(seed[:], name)
		random, values := rand.New(rand.NewChaCha8(seed)), make([]float64, count)
		for i := range values {
			if values[i] = random.NormFloat64() / math.Sqrt(float64(shape[len(shape)-1])); len(shape) == 1 {
				values[i]++
			}
		}
		if arrays[name], err = tensor.FromFloat64s(tensor.F16, values, shape...); err != nil {
			return err
		}
	}
	return tensorfile.SaveAll(path, arrays)
}
