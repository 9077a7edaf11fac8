package engine

import (
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/tensor"
)

func errBlocks(t *Tensor) error {
	return fault.New(tensor.ErrType, "%v has blocks, which only ops.MatMul, Gather, Copy and Cast take; expand them with ops.Copy first", t)
}

// keepsBlocks refuses a layout unless one axis runs along whole blocks, and the others step over whole blocks.
func keepsBlocks(dtype tensor.DType, l tensor.Layout) error {
	length, _ := dtype.Block()
	along, isWhole := 0, l.Offset()%length == 0
	for axis := range l.Rank() {
		switch size, stride := l.Size(axis), l.Stride(axis); {
		case size == 1:
		case stride == 1:
			along, isWhole = along+1, isWhole && size%length == 0
		default:
			isWhole = isWhole && stride%length == 0
		}
	}
	if l.Count() > 0 && (along != 1 || !isWhole) {
		return fault.New(tensor.ErrShape, "the view %v would divide the blocks of %v, which hold %d elements each", l, dtype, length)
	}
	return nil
}
