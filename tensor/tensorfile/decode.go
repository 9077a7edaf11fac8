package tensorfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
	"slices"

	"github.com/vktensor/vktensor/tensor"
)

// encoding is a stored element type.
type encoding struct {
	kind      byte // NumPy's f, i, u or b; or B for bf16
	size      int
	bigEndian bool
}

// dtype returns what the encoding loads as, or 0.
func (e encoding) dtype() tensor.DType {
	return map[encoding]tensor.DType{
		{'f', 2, false}: tensor.F16, {'f', 4, false}: tensor.F32, {'f', 8, false}: tensor.F32, {'B', 2, false}: tensor.BF16,
		{'i', 1, false}: tensor.I8, {'i', 2, false}: tensor.I16, {'i', 4, false}: tensor.I32, {'i', 8, false}: tensor.I32,
		{'u', 1, false}: tensor.U8, {'u', 2, false}: tensor.I32, {'u', 4, false}: tensor.I32, {'u', 8, false}: tensor.I32,
		{'b', 1, false}: tensor.U8,
	}[encoding{e.kind, e.size, false}]
}

// converts reports whether elements need more than their bytes put in order.
func (e encoding) converts() bool { return e.size == 8 || e.kind == 'b' || e.kind == 'u' && e.size > 1 }

// describe completes a member's Entry, and returns the bytes that its shape claims, or MaxUint64 if more.
func (m *member) describe() uint64 {
	if m.DType = m.encoding.dtype(); m.Err == nil && m.DType == 0 {
		m.Err = fmt.Errorf("its type %.40q is not supported", m.Stored)
	}
	if _, err := m.Shape.Count(); m.Err == nil {
		m.Err = err
	}
	if m.Err != nil {
		m.DType = 0
	}
	m.Narrows = m.DType != 0 && m.encoding.converts() && m.encoding.kind != 'b'
	claimed := uint64(m.encoding.size)
	for _, size := range m.Shape {
		high, low := bits.Mul64(claimed, uint64(size))
		if claimed = low; high != 0 {
			claimed = math.MaxUint64
		}
	}
	return claimed
}

func (m *member) load() (*tensor.Array, error) {
	if m.Err != nil {
		return nil, m.Err
	}
	shape := slices.Clone(m.Shape)
	if m.Fortran {
		slices.Reverse(shape)
	}
	in, err := m.open()
	if err != nil {
		return nil, err
	}
	defer in.Close()
	a, err := tensor.NewArray(m.DType, shape...)
	if err != nil {
		return nil, err
	}
	if err := m.encoding.decode(in, a); err != nil {
		return nil, err
	}
	// An archive checks a member's checksum when a read reaches its end.
	if _, err := io.CopyN(io.Discard, in, 1<<20); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if !m.Fortran {
		return a, nil
	}
	return a.View(reversed(a.Layout()))
}

// reversed returns l with its axes in the opposite order, which turns C order into Fortran's and back.
func reversed(l tensor.Layout) tensor.Layout {
	l, _ = l.Permute([]int{5, 4, 3, 2, 1, 0}[tensor.MaxRank-l.Rank():]...) // always a permutation
	return l
}

// decode fills a dense array, a little at a time, so that conversion needs no second copy.
func (e encoding) decode(in io.Reader, a *tensor.Array) error {
	const batch = 1 << 14
	size, count := a.DType().Size(), a.Layout().Count()
	var staging []byte
	if e.converts() {
		staging = make([]byte, min(batch, count)*e.size)
	}
	for first := 0; first < count; first += batch {
		n := min(batch, count-first)
		to := a.Buffer()[first*size:][:n*size]
		from := to
		if e.converts() {
			from = staging[:n*e.size]
		}
		if _, err := io.ReadFull(in, from); err != nil {
			return fmt.Errorf("its data is cut short or damaged: %w", err)
		}
		for i := 0; e.bigEndian && i < n; i++ {
			slices.Reverse(from[i*e.size:][:e.size])
		}
		for i := 0; e.converts() && i < n; i++ {
			if err := e.convert(from[i*e.size:][:e.size], to[i*size:]); err != nil {
				return fmt.Errorf("stored element %d: %w", first+i, err)
			}
		}
	}
	return nil
}

func (e encoding) convert(from, to []byte) error {
	var wide [8]byte
	copy(wide[:], from)
	word := binary.LittleEndian.Uint64(wide[:])
	switch x := math.Float64frombits(word); {
	case e.kind == 'b':
		to[0] = byte(min(word, 1))
		return nil
	case e.kind == 'f' && math.IsInf(float64(float32(x)), 0) && !math.IsInf(x, 0):
		return fmt.Errorf("%g does not fit in f32", x)
	case e.kind == 'f':
		word = uint64(math.Float32bits(float32(x)))
	case e.kind == 'i' && int64(word) != int64(int32(word)):
		return fmt.Errorf("%d does not fit in i32", int64(word))
	case e.kind == 'u' && word > math.MaxInt32:
		return fmt.Errorf("%d does not fit in i32", word)
	}
	binary.LittleEndian.PutUint32(to, uint32(word))
	return nil
}
