package reference

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vktensor/vktensor/tensor"
)

// OutOfRange is what [Gather] and [ScatterAdd] make of an index that names nothing.
type OutOfRange uint8

// The choices.
const (
	Refuse OutOfRange = iota // it is ErrIndex
	Skip                     // it gives zeros, or adds nothing
)

// indexed is a tensor, and the entries that some indices name along an axis of it.
type indexed struct {
	table   grid
	entries grid // -1 for an index that is skipped
	axis    int
}

func indexedOf(x, indices *tensor.Array, axis int, policy OutOfRange) (indexed, error) {
	table, axis, err := gridAndAxis(x, axis)
	entries, indicesErr := gridOf(Of(indices))
	if err := cmp.Or(err, indicesErr); err != nil {
		return indexed{}, err
	}
	size := float64(table.shape[axis])
	for i, index := range entries.values {
		switch {
		case index >= 0 && index < size:
		case index < 0 && index >= -size:
			entries.values[i] += size
		case policy == Skip:
			entries.values[i] = -1
		default:
			return indexed{}, fmt.Errorf("%w: %.0f, for an axis of size %.0f", ErrIndex, index, size)
		}
	}
	return indexed{table, entries, axis}, nil
}

// shape returns that of the slices.
func (x indexed) shape() tensor.Shape {
	return slices.Concat(x.table.shape[:x.axis], x.entries.shape, x.table.shape[x.axis+1:])
}

// source returns the place in the table of an element of the slices, or -1.
func (x indexed) source(at []int) int {
	end := x.axis + len(x.entries.shape)
	entry := int(x.entries.at(at[:end]))
	if entry < 0 {
		return -1
	}
	return x.table.index(slices.Concat(at[:x.axis], []int{entry}, at[end:]))
}

// Gather returns the slices of x along an axis that indices name. A negative index counts from the end.
func Gather(x, indices *tensor.Array, axis int, policy OutOfRange) (*Result, error) {
	named, err := indexedOf(x, indices, axis, policy)
	if err != nil {
		return nil, err
	}
	r, err := newResult(named.shape(), Output{DType: x.DType()})
	if err != nil {
		return nil, err
	}
	for i, at := range coordinates(r.shape) {
		if source := named.source(at); source >= 0 {
			r.setReal(i, named.table.values[source], 0)
		}
	}
	return r, nil
}

// ScatterAdd returns x with values added to the slices that [Gather] would take. Integers that do not fit x's type are [ErrOverflow].
func ScatterAdd(x, indices, values *tensor.Array, axis int, policy OutOfRange) (*Result, error) {
	named, err := indexedOf(x, indices, axis, policy)
	if err != nil {
		return nil, err
	}
	added, err := broadcastable(values, named.shape())
	if err != nil {
		return nil, err
	}
	totals := make([]total, len(named.table.values))
	for i, x := range named.table.values {
		totals[i].add(x, 1)
	}
	for _, at := range coordinates(named.shape()) {
		if source := named.source(at); source >= 0 {
			totals[source].add(added.at(at), 1)
		}
	}
	how := summingAlone(named.table)
	how.grain = min(how.grain, added.grain())
	r, err := newResult(named.table.shape, Output{DType: x.DType()})
	for i := 0; err == nil && i < len(totals); i++ {
		err = r.setTotal(i, &totals[i], how, 1, addends{})
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}
