package tensor_test

import (
	"fmt"
	"log"

	"github.com/vktensor/vktensor/tensor"
)

// A view is the same buffer with another layout.
func ExampleArray_View() {
	a, err := tensor.FromSlice([]float32{1, 2, 3, 4, 5, 6}, 2, 3)
	if err != nil {
		log.Fatal(err)
	}
	turned, err := a.View(a.Layout().Transpose())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(turned.Layout())
	fmt.Println(turned.Float64s())
	// Output:
	// [3 2] strides [1 3] offset 0
	// [1 4 2 5 3 6]
}

// This is NumPy's x[1:3, ::-2].
func ExampleLayout_Slice() {
	x, err := tensor.Dense(4, 6)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(x.Slice(tensor.Between(1, 3), tensor.All().Step(-2)))
	// Output: [2 3] strides [6 -2] offset 11 <nil>
}

// A broadcast is a stride of 0.
func ExampleLayout_Broadcast() {
	channels, err := tensor.Dense(3, 1, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(channels.Broadcast(8, 3, 32, 32))
	// Output: [8 3 32 32] strides [0 1 0 0] offset 0 <nil>
}

func ExampleBroadcast() {
	fmt.Println(tensor.Broadcast(tensor.Shape{8, 1, 64}, tensor.Shape{5, 1}))
	// Output: [8 5 64] <nil>
}

func ExamplePromote() {
	fmt.Println(tensor.Promote(tensor.F16, tensor.U8), tensor.Promote(tensor.F16, tensor.BF16), tensor.Promote(tensor.I8, tensor.U8))
	// Output: f16 f32 i16
}
