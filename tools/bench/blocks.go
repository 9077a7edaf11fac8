package bench

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/sample"
	"github.com/vktensor/vktensor/tensor"
)

// The operation blocks is a @ bᵀ, for a b of a block format.

func parseBlockType(name string) (tensor.DType, error) {
	for _, dtype := range tensor.BlockTypes() {
		if strings.EqualFold(name, dtype.String()) {
			return dtype, nil
		}
	}
	return 0, fmt.Errorf("blocks needs --b-dtype, with one of %v", tensor.BlockTypes())
}

// uploadBlocks makes b. The host gets its values.
func (o *operands) uploadBlocks(s *engine.Stream) error {
	data, err := sample.Blocks(2, 1, o.BType, o.B...)
	if err != nil {
		return err
	}
	if o.host[1], err = tensor.ExpandBlocks(o.BType, data, o.B...); err != nil {
		return err
	}
	if o.host[1], err = viewOf(o.Case, 1, o.host[1]); err != nil {
		return err
	}
	if o.device[1], err = engine.UploadFrom(s, bytes.NewReader(data), o.BType, o.B...); err != nil {
		return err
	}
	o.device[1], err = o.device[1].Permute(o.view(1)...)
	return err
}
