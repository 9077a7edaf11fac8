package tensor

import "fmt"

// Order names an arrangement of an image's last three axes. At rank 3 the two
// orders mean CHW and HWC; above rank 4 all leading axes are batch. An Order is
// only the name of a permutation: no tensor carries one.
type Order uint8

// The orders.
const (
	NCHW Order = iota + 1 // channels first
	NHWC                  // channels last
)

// String returns "nchw" or "nhwc".
func (o Order) String() string {
	switch o {
	case NCHW:
		return "nchw"
	case NHWC:
		return "nhwc"
	}
	return fmt.Sprintf("Order(%d)", uint8(o))
}

// Reorder takes l's axes to be in the order from, and returns the view with its
// axes in the order to.
func (l Layout) Reorder(from, to Order) (Layout, error) {
	if from != NCHW && from != NHWC || to != NCHW && to != NHWC {
		return Layout{}, shapeErrorf("cannot reorder from %v to %v: each must be nchw or nhwc", from, to)
	}
	if l.rank < 3 {
		return Layout{}, shapeErrorf("layout %v needs at least 3 axes, but the shape is %v", from, l.Shape())
	}
	batch := []int{0, 1, 2}[:l.rank-3]
	switch {
	case from == to:
		return l, nil
	case to == NHWC:
		return l.Permute(append(batch, -2, -1, -3)...)
	}
	return l.Permute(append(batch, -1, -3, -2)...)
}
