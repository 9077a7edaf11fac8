package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/tensor"
)

var errFull = errors.New("the index is full")

// index keeps f16 embeddings on the device, with room for more.
//
// Searches take no lock. An append writes its rows before it publishes the new
// count, and the engine runs accesses in call order, so no search sees half a row.
type index struct {
	engine          *engine.Engine
	table           *engine.Tensor
	width, capacity int
	count           atomic.Int64
	appending       sync.Mutex
}

type match struct {
	Row   int32   `json:"row"`
	Score float32 `json:"score"`
}

func newIndex(ctx context.Context, e *engine.Engine, rows *tensor.Array, spare int) (*index, error) {
	shape := rows.Shape()
	if len(shape) != 2 || shape[1] == 0 || spare < 0 {
		return nil, fmt.Errorf("the embeddings must be [rows width], not %v, and the spare rows at least 0", shape)
	}
	x := &index{engine: e, width: shape[1], capacity: shape[0] + spare}
	var err error
	if x.table, err = engine.Zeros(e, tensor.F16, x.capacity, x.width); err != nil {
		return nil, err
	}
	if _, err := x.append(ctx, rows); err != nil || shape[0] == 0 {
		return x, err
	}
	return x, x.checkFinite(ctx)
}

// checkFinite refuses a table with a value that f16 cannot hold, which would spoil every search.
func (x *index) checkFinite(ctx context.Context) error {
	s := x.engine.NewStream(ctx)
	defer s.Close()
	g := expr.On(s)
	largest, err := expr.Read[float32](g, g.Of(x.table).Abs().Max())
	if err == nil && !(largest[0] <= largestF16) {
		return fmt.Errorf("the embeddings hold NaN, or a value beyond ±%d", largestF16)
	}
	return err
}

// append adds rows of any type, and returns the number of the first.
func (x *index) append(ctx context.Context, rows *tensor.Array) (int, error) {
	s := x.engine.NewStream(ctx)
	defer s.Close()
	fresh, err := engine.UploadArray(s, rows)
	if err != nil {
		return 0, err
	}
	x.appending.Lock()
	defer x.appending.Unlock()
	first := int(x.count.Load())
	end := first + rows.Shape()[0]
	if end > x.capacity {
		return 0, fmt.Errorf("%w: it holds %d of %d rows", errFull, first, x.capacity)
	}
	place, err := x.table.Slice(tensor.Between(first, end))
	if err != nil {
		return 0, err
	}
	if _, err := ops.Copy(s, fresh, ops.Into(place)); err != nil {
		return 0, err
	}
	x.count.Store(int64(end))
	return first, nil
}

// search returns the k rows with the largest dot products, best first.
func (x *index) search(ctx context.Context, vector []float32, k int) ([]match, error) {
	s := x.engine.NewStream(ctx)
	defer s.Close()
	count := int(x.count.Load())
	rows, err := x.table.Slice(tensor.To(count))
	if err != nil {
		return nil, err
	}
	query, err := engine.Upload(s, vector, x.width)
	if err != nil {
		return nil, err
	}
	scores, err := ops.MatMul(s, rows, query)
	if err != nil {
		return nil, err
	}
	best, places, err := ops.TopK(s, scores, min(k, count))
	if err != nil {
		return nil, err
	}
	values, valuesErr := engine.Read[float32](s, best)
	numbers, numbersErr := engine.Read[int32](s, places)
	if err := errors.Join(valuesErr, numbersErr); err != nil {
		return nil, err
	}
	matches := make([]match, len(values))
	for i := range matches {
		matches[i] = match{numbers[i], values[i]}
	}
	return matches, nil
}
