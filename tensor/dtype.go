package tensor

import "fmt"

// DType is an element type, or one of [BlockTypes]. The zero value is not a type.
type DType uint8

// dtypeFacts is an entry of dtypes, which has one for each valid type.
type dtypeFacts struct {
	name      string
	size      int
	float     bool
	low, high float64
}

// facts returns the zero value if t is not valid.
func (t DType) facts() dtypeFacts {
	if int(t) >= len(dtypes) {
		return dtypeFacts{}
	}
	return dtypes[t]
}

// ParseDType returns the type that [DType.String] calls name.
func ParseDType(name string) (DType, error) {
	for i := range dtypes {
		if t := DType(i); t.Valid() && t.String() == name {
			return t, nil
		}
	}
	return 0, fmt.Errorf("%w %q: use f32, f16, bf16, i32, i16, i8 or u8", ErrType, name)
}

// Valid reports whether t is one of the element types.
func (t DType) Valid() bool { return t.facts().size > 0 }

// IsFloat reports whether t is F32, F16 or BF16.
func (t DType) IsFloat() bool { return t.facts().float }

// String returns the type's name, such as "bf16" or "q4_K".
func (t DType) String() string {
	if t.IsBlocks() {
		return blockTypes[t].name
	}
	if !t.Valid() {
		return fmt.Sprintf("DType(%d)", uint8(t))
	}
	return dtypes[t].name
}

// Size returns the bytes in one element, or 0 if t is not valid.
func (t DType) Size() int { return t.facts().size }

// Limits returns the lowest and highest finite values of t.
func (t DType) Limits() (low, high float64) { return t.facts().low, t.facts().high }

// Promote returns the type of a result with operands of types a and b: NumPy's
// choice where that is one of ours, and otherwise F32, except that an 8-bit
// integer with BF16 gives BF16.
func Promote(a, b DType) DType {
	wider := a
	if b.Size() > a.Size() {
		wider = b
	}
	switch hasByte := min(a.Size(), b.Size()) == 1; {
	case a == b:
		return a
	case !a.Valid(), !b.Valid():
		return 0
	case wider.Size() == 1: // one is signed, and the other is not
		return I16
	case hasByte, !a.IsFloat() && !b.IsFloat(): // the wider holds every value of the other
		return wider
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
