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

var errComplex = errors.New("it holds complex numbers, which are not supported")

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
	if m.blocks != 0 {
		return m.expandBlocks()
	}
	a, err := tensor.NewArray(m.DType, m.storedShape()...)
	if err != nil {
		return nil, err
	}
	if size := m.DType.Size(); m.encoding.converts() {
		err = m.eachWord(func(i int, word uint64) error { return m.encoding.narrow(word, a.Buffer()[i*size:]) })
	} else {
		err = m.read(func(in io.Reader) error { return m.encoding.fill(in, a.Buffer()) })
	}
	if err != nil {
		return nil, err
	}
	if !m.Fortran {
		return a, nil
	}
	return a.View(reversed(a.Layout()))
}

func (m *member) loadFloat64s() ([]float64, error) {
	if !m.Narrows {
		a, err := m.load()
		if err != nil {
			return nil, err
		}
		return a.Float64s(), nil
	}
	// stored walks the result in the order of the file.
	stored, _ := tensor.Dense(m.Shape...) // describe checked the shape
	if m.Fortran {
		stored = reversed(stored)
	}
	values := make([]float64, stored.Count())
	err := m.eachWord(func(i int, word uint64) (err error) {
		values[position(stored, i)], err = m.encoding.widen(word)
		return err
	})
	if err != nil {
		return nil, err
	}
	return values, nil
}

// storedShape returns the shape whose row-major order is that of the file.
func (m *member) storedShape() tensor.Shape {
	shape := slices.Clone(m.Shape)
	if m.Fortran {
		slices.Reverse(shape)
	}
	return shape
}

// reversed returns l with its axes in the opposite order, which turns C order into Fortran's and back.
func reversed(l tensor.Layout) tensor.Layout {
	l, _ = l.Permute([]int{5, 4, 3, 2, 1, 0}[tensor.MaxRank-l.Rank():]...) // always a permutation
	return l
}

// position returns where l's i-th element, in row-major order, lies.
func position(l tensor.Layout, i int) (at int) {
	for axis := l.Rank() - 1; axis >= 0; axis-- {
		at += i % l.Size(axis) * l.Stride(axis)
		i /= l.Size(axis)
	}
	return at
}

// read opens the member's data for a function that takes all of it.
func (m *member) read(take func(io.Reader) error) error {
	in, err := m.open()
	if err != nil {
		return err
	}
	defer in.Close()
	if err := take(in); err != nil {
		return err
	}
	// An archive checks a member's checksum when a read reaches its end.
	if _, err := io.CopyN(io.Discard, in, 1<<20); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// fill reads whole elements, and makes them little-endian.
func (e encoding) fill(in io.Reader, elements []byte) error {
	if _, err := io.ReadFull(in, elements); err != nil {
		return fmt.Errorf("its data is cut short or damaged: %w", err)
	}
	for i := 0; e.bigEndian && i < len(elements); i += e.size {
		slices.Reverse(elements[i:][:e.size])
	}
	return nil
}

// eachWord passes on each element's number and bits. It reads a few at a time, so that conversion needs no second copy of them all.
func (m *member) eachWord(use func(i int, word uint64) error) error {
	const batch = 1 << 14
	count, _ := m.Shape.Count() // describe checked the shape
	size := m.encoding.size
	staging := make([]byte, min(batch, count)*size)
	return m.read(func(in io.Reader) error {
		for i := range count {
			if i%batch == 0 {
				if err := m.encoding.fill(in, staging[:min(batch, count-i)*size]); err != nil {
					return err
				}
			}
			var word [8]byte
			copy(word[:], staging[i%batch*size:][:size])
			if err := use(i, binary.LittleEndian.Uint64(word[:])); err != nil {
				return fmt.Errorf("stored element %d: %w", i, err)
			}
		}
		return nil
	})
}

// narrow writes an element as the type that it loads as.
func (e encoding) narrow(word uint64, to []byte) error {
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

// widen returns the value of an element of a type that narrows.
func (e encoding) widen(word uint64) (float64, error) {
	const float64Digits = 53
	if e.kind == 'f' {
		return math.Float64frombits(word), nil
	}
	size, sign := word, ""
	if e.kind == 'i' && int64(word) < 0 {
		size, sign = -word, "-"
	}
	if bits.Len64(size)-bits.TrailingZeros64(size) > float64Digits {
		return 0, fmt.Errorf("%s%d does not fit in float64 exactly", sign, size)
	}
	if sign != "" {
		return -float64(size), nil
	}
	return float64(size), nil
}
