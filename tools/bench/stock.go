package bench

import (
	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/sample"
	"github.com/vktensor/vktensor/tensor"
)

// stock is the memory that all of a survey's cases of one type share.
type stock struct {
	host   [maxOperands]*tensor.Array
	device [maxOperands]*engine.Tensor
}

type stocks map[tensor.DType]*stock

func newStocks(s *engine.Stream, cases []Case) (stocks, error) {
	counts := map[tensor.DType][maxOperands]int{}
	for _, c := range cases {
		for i, shape := range c.shapes() {
			count, _ := shape.Count() // parseShape checked it
			most := counts[c.typeOf(i)]
			most[i] = max(most[i], count)
			counts[c.typeOf(i)] = most
		}
	}
	all := stocks{}
	for dtype, most := range counts {
		st := &stock{}
		for i, count := range most {
			var err error
			if st.host[i], err = sample.Uniform(uint64(i+1), dtype, count); err == nil {
				st.device[i], err = engine.UploadArray(s, st.host[i])
			}
			if err != nil {
				return nil, err
			}
		}
		all[dtype] = st
	}
	return all, nil
}

// lend returns a case's inputs, as views.
func (all stocks) lend(c Case) (o *operands, err error) {
	o = &operands{Case: c}
	for i, shape := range c.shapes() {
		st := all[c.typeOf(i)]
		if o.host[i], err = viewOf(c, i, st.host[i]); err != nil {
			return nil, err
		}
		if o.device[i], err = startOf(st.device[i], shape); err != nil {
			return nil, err
		}
		if o.device[i], err = o.device[i].Permute(c.view(i)...); err != nil {
			return nil, err
		}
	}
	return o, nil
}

// startOf returns the first elements of a vector, in a shape.
func startOf(vector *engine.Tensor, shape tensor.Shape) (*engine.Tensor, error) {
	count, err := shape.Count()
	if err == nil {
		vector, err = vector.Slice(tensor.To(count))
	}
	if err != nil {
		return nil, err
	}
	return vector.Reshape(shape...)
}
