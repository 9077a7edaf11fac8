package tensor

import (
	"encoding/binary"
	"fmt"
	"math"
	"unsafe"

	"github.com/vktensor/vktensor/internal/fault"
)

// Array is a tensor in host memory: a buffer, an element type and a [Layout].
// Views of an array share its buffer.
type Array struct {
	dtype  DType
	layout Layout
	buffer []byte
}

// maxHostBytes refuses absurd arrays: Go ends the process when an allocation fails.
const maxHostBytes = min(1<<40, math.MaxInt)

// NewArray returns a dense array of zeros.
func NewArray(dtype DType, shape ...int) (*Array, error) {
	count, err := Shape(shape).Count()
	if err != nil {
		return nil, err
	}
	if count*dtype.Size() > maxHostBytes {
		return nil, shapeErrorf("a %v array of shape %v is too large for host memory", dtype, shape)
	}
	return FromBytes(dtype, alignedBytes(count*dtype.Size()), shape...)
}

// FromSlice returns a dense array that shares data's memory. An empty shape is a scalar.
func FromSlice[T Element](data []T, shape ...int) (*Array, error) {
	return FromBytes(DTypeOf[T](), bytesOf(data), shape...)
}

// FromBytes returns a dense array that shares data, which holds little-endian elements.
func FromBytes(dtype DType, data []byte, shape ...int) (*Array, error) {
	if !dtype.Valid() {
		return nil, fmt.Errorf("%w %v", ErrType, dtype)
	}
	layout, err := Dense(shape...)
	if err != nil {
		return nil, err
	}
	if need := layout.Count() * dtype.Size(); len(data) != need {
		return nil, shapeErrorf("shape %v needs %d %v elements (%d bytes), but the data has %d (%d bytes)",
			layout.Shape(), layout.Count(), dtype, need, len(data)/dtype.Size(), len(data))
	}
	return &Array{dtype, layout, data}, nil
}

// DType returns the element type.
func (a *Array) DType() DType { return a.dtype }

// Layout returns where the elements lie in [Array.Buffer].
func (a *Array) Layout() Layout { return a.layout }

// Shape returns a copy of the sizes.
func (a *Array) Shape() Shape { return a.layout.Shape() }

// Buffer returns the whole buffer that the layout addresses, without copying.
func (a *Array) Buffer() []byte { return a.buffer }

// View returns an array over the same buffer with another layout, usually one
// derived from [Array.Layout]. It fails if the layout leaves the buffer.
func (a *Array) View(l Layout) (*Array, error) {
	count := len(a.buffer) / max(a.dtype.Size(), 1)
	if low, high := l.Span(); l.Count() > 0 && (l.offset < 0 || l.offset >= count || low < 0 || high > count) {
		return nil, shapeErrorf("view %v leaves a buffer of %d elements", l, count)
	}
	return &Array{a.dtype, l, a.buffer}, nil
}

// Reorder returns the view that [Layout.Reorder] describes.
func (a *Array) Reorder(from, to Order) (*Array, error) {
	l, err := a.layout.Reorder(from, to)
	if err != nil {
		return nil, err
	}
	return a.View(l)
}

// T returns the view with the last two axes exchanged. Below rank 2 it changes nothing.
func (a *Array) T() *Array { return &Array{a.dtype, a.layout.Transpose(), a.buffer} }

// Bytes returns the elements in row-major order. It shares the buffer if the
// array is dense, and copies otherwise.
func (a *Array) Bytes() []byte {
	size, count := a.dtype.Size(), a.layout.Count()
	if count == 0 || size == 0 {
		return nil
	}
	if a.layout.IsDense() {
		return a.buffer[a.layout.offset*size:][:count*size]
	}
	return a.gather(alignedBytes(count * size)[:0], 0, a.layout.offset)
}

func (a *Array) gather(out []byte, axis, at int) []byte {
	size, n, stride := a.dtype.Size(), a.layout.sizes[axis], a.layout.strides[axis]
	last := axis == a.layout.rank-1
	if last && stride == 1 {
		return append(out, a.buffer[at*size:(at+n)*size]...)
	}
	for range n {
		if last {
			out = append(out, a.buffer[at*size:(at+1)*size]...)
		} else {
			out = a.gather(out, axis+1, at)
		}
		at += stride
	}
	return out
}

// Values returns a's elements in row-major order. T must match its type. The
// result shares the buffer if the array is dense and aligned for T.
func Values[T Element](a *Array) ([]T, error) {
	if a == nil {
		return nil, fmt.Errorf("%w: the array is nil", ErrType)
	}
	if want := DTypeOf[T](); a.dtype != want {
		return nil, fmt.Errorf("%w: the array holds %v, not %v", ErrType, a.dtype, want)
	}
	data := a.Bytes()
	if uintptr(unsafe.Pointer(unsafe.SliceData(data)))%uintptr(a.dtype.Size()) != 0 {
		data = append(alignedBytes(len(data))[:0], data...)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), a.layout.Count()), nil
}

// Float64s returns a copy of the elements, of any type, exactly and in row-major order.
func (a *Array) Float64s() []float64 {
	data, size := a.Bytes(), a.dtype.Size()
	out := make([]float64, len(data)/max(size, 1))
	for i := range out {
		switch element := data[i*size:]; a.dtype {
		case F32:
			out[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(element)))
		case F16:
			out[i] = float64(Float16(binary.LittleEndian.Uint16(element)).Float32())
		case BF16:
			out[i] = float64(BFloat16(binary.LittleEndian.Uint16(element)).Float32())
		case I32:
			out[i] = float64(int32(binary.LittleEndian.Uint32(element)))
		case I16:
			out[i] = float64(int16(binary.LittleEndian.Uint16(element)))
		case I8:
			out[i] = float64(int8(element[0]))
		case U8:
			out[i] = float64(element[0])
		}
	}
	return out
}

// FromFloat64s returns a dense array of the values, each rounded to the nearest element, ties to even.
// A value that the type cannot hold is [ErrType]: a finite one beyond its range or, for integers, NaN or an infinity.
func FromFloat64s(dtype DType, values []float64, shape ...int) (*Array, error) {
	data := alignedBytes(len(values) * dtype.Size())[:0]
	for i, x := range values {
		bits, fits := nearestElement(dtype, x)
		if !fits && dtype.Valid() {
			return nil, fault.New(ErrType, "element %d: %v does not fit in %v", i, x, dtype)
		}
		for i := range dtype.Size() {
			data = append(data, byte(bits>>(8*i)))
		}
	}
	return FromBytes(dtype, data, shape...)
}

func nearestElement(dtype DType, x float64) (bits uint32, fits bool) {
	var rounded float32
	switch dtype {
	case F32:
		rounded = float32(x)
		bits = math.Float32bits(rounded)
	case F16:
		half := NewFloat16(roundToOdd(x))
		rounded, bits = half.Float32(), uint32(half)
	case BF16:
		half := NewBFloat16(roundToOdd(x))
		rounded, bits = half.Float32(), uint32(half)
	default:
		low, high := dtype.Limits()
		whole := math.RoundToEven(x)
		return uint32(int32(whole)), whole >= low && whole <= high
	}
	return bits, math.IsInf(x, 0) || !math.IsInf(float64(rounded), 0)
}

func bytesOf[T Element](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*DTypeOf[T]().Size())
}

// alignedBytes returns n zero bytes that any element type can overlay.
func alignedBytes(n int) []byte { return bytesOf(make([]int32, (n+3)/4))[:n] }
