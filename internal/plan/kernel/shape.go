package kernel

import "github.com/vktensor/vktensor/tensor"

// Shape is a kind of problem, named as profiles hold it.
type Shape string

// The shapes. A reduction has one of the first four, and a product any but the first.
const (
	Empty        Shape = "empty"         // there are no terms
	TinyEven     Shape = "tiny-even"     // a thread does well on its own
	VectorAlong  Shape = "vector-along"  // the large operand lies along the sum
	VectorAcross Shape = "vector-across" // it lies across the sum
	TinyOdd      Shape = "tiny-odd"
	Shallow      Shape = "shallow" // storing the output is most of the work
	FewRows      Shape = "few-rows"
	FewColumns   Shape = "few-columns"
	Batched      Shape = "batched" // many small matrices
	Medium       Shape = "medium"  // too few tiles to fill the device twice
	Large        Shape = "large"
)

// The shapes of attention, and of products with blocks, by their rows.
const (
	AttendingFew  Shape = "attending-few"
	AttendingMany Shape = "attending-many"
	BlocksVector  Shape = "blocks-vector"
	BlocksFew     Shape = "blocks-few"
	BlocksMany    Shape = "blocks-many"
)

const (
	// TinySide is the longest side, or sum, of a tiny matrix.
	TinySide = 32
	// TinyRow is the same for the rows of a long matrix, each of which then counts as a tiny one.
	TinyRow = 8
)

// Class returns the name of the class of this shape, in a type of arithmetic.
func (s Shape) Class(dtype tensor.DType) string {
	if s == Empty {
		return string(s)
	}
	return string(s) + "/" + dtype.String()
}
