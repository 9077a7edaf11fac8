package tensor

import (
	"fmt"
	"math"
)

// DType is an element type. The zero value is not a type.
type DType uint8

// The element types.
const (
	F32  DType = iota + 1 // IEEE 754 binary32
	F16                   // IEEE 754 binary16
	BF16                  // the upper half of a binary32
	I32                   // int32
	I16                   // int16
	I8                    // int8
	U8                    // uint8
)

var dtypes = [...]struct {
	name      string
	size      int
	low, high float64
}{
	F32:  {"f32", 4, -math.MaxFloat32, math.MaxFloat32},
	F16:  {"f16", 2, -65504, 65504},
	BF16: {"bf16", 2, -0x1.fep127, 0x1.fep127},
	I32:  {"i32", 4, math.MinInt32, math.MaxInt32},
	I16:  {"i16", 2, math.MinInt16, math.MaxInt16},
	I8:   {"i8", 1, math.MinInt8, math.MaxInt8},
	U8:   {"u8", 1, 0, math.MaxUint8},
}

// ParseDType returns the type that [DType.String] calls name.
func ParseDType(name string) (DType, error) {
	for t := F32; t <= U8; t++ {
		if dtypes[t].name == name {
			return t, nil
		}
	}
	return 0, fmt.Errorf("%w %q: use f32, f16, bf16, i32, i16, i8 or u8", ErrType, name)
}

// Valid reports whether t is one of the element types.
func (t DType) Valid() bool { return t >= F32 && t <= U8 }

// IsFloat reports whether t is F32, F16 or BF16.
func (t DType) IsFloat() bool { return t >= F32 && t <= BF16 }

// String returns the type's name in lower case, such as "bf16".
func (t DType) String() string {
	if !t.Valid() {
		return fmt.Sprintf("DType(%d)", uint8(t))
	}
	return dtypes[t].name
}

// Size returns the bytes in one element, or 0 if t is not valid.
func (t DType) Size() int {
	if !t.Valid() {
		return 0
	}
	return dtypes[t].size
}

// Limits returns the lowest and highest finite values of t.
func (t DType) Limits() (low, high float64) {
	if !t.Valid() {
		return 0, 0
	}
	return dtypes[t].low, dtypes[t].high
}

// Promote returns the type of a result with operands of types a and b: NumPy's
// choice where that is one of ours, and otherwise F32, except that an 8-bit
// integer with BF16 gives BF16.
func Promote(a, b DType) DType {
	if a > b {
		a, b = b, a
	}
	switch {
	case a == b:
		return a
	case a == I8: // with U8
		return I16
	case !a.IsFloat(), b.Size() == 1:
		return a
	}
	return F32
}

// Element is the Go type of a tensor's elements.
type Element interface {
	float32 | Float16 | BFloat16 | int32 | int16 | int8 | uint8
}

// DTypeOf returns the DType whose elements are Ts.
func DTypeOf[T Element]() DType {
	switch any((*T)(nil)).(type) {
	case *float32:
		return F32
	case *Float16:
		return F16
	case *BFloat16:
		return BF16
	case *int32:
		return I32
	case *int16:
		return I16
	case *int8:
		return I8
	}
	return U8
}
