package tensorfile

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/vktensor/vktensor/internal/fault"
)

// ErrProperty means that a file's metadata lacks a key.
var ErrProperty = errors.New("no such key")

// property is a value of a GGUF file's metadata: strings, or numbers of 64 bits.
type property struct {
	encoding encoding // as stored; the kind S is strings
	isArray  bool
	words    []uint64
	texts    []string
}

type properties map[string]property

// PropertyValue is what a key of a GGUF file can hold.
type PropertyValue interface {
	string | bool | int | int64 | float64
}

// Property returns a value of a GGUF file's metadata. An integer of any width may be read
// as int, int64 or float64. A key that is missing gives [ErrProperty], and another type [ErrFormat].
func Property[T PropertyValue](f *File, key string) (T, error) {
	values, err := propertyValues[T](f, key, false)
	if err != nil {
		return *new(T), err
	}
	return values[0], nil
}

// PropertyList is [Property] for a key that holds an array.
func PropertyList[T PropertyValue](f *File, key string) ([]T, error) {
	return propertyValues[T](f, key, true)
}

func propertyValues[T PropertyValue](f *File, key string, isArray bool) (values []T, err error) {
	if f == nil {
		return nil, fault.New(ErrFormat, "the file is nil")
	}
	p, found := f.properties[key]
	if !found {
		return nil, fault.New(ErrProperty, "%s: its metadata has no key %q", f.path, key)
	}
	fits := false
	switch to := any(&values).(type) {
	case *[]string:
		*to, fits = slices.Clone(p.texts), p.encoding.kind == 'S'
	case *[]bool:
		*to, fits = convertAll(p.words, func(word uint64) (bool, bool) { return word != 0, p.encoding.kind == 'b' })
	case *[]int:
		*to, fits = convertAll(p.words, func(word uint64) (int, bool) {
			return int(word), p.holdsInteger(word) && int64(int(word)) == int64(word)
		})
	case *[]int64:
		*to, fits = convertAll(p.words, func(word uint64) (int64, bool) { return int64(word), p.holdsInteger(word) })
	case *[]float64:
		*to, fits = convertAll(p.words, p.real)
	}
	if !fits || p.isArray != isArray || len(values) != p.count() {
		wanted := map[bool]string{false: "one", true: "a list of"}[isArray]
		return nil, fault.New(ErrFormat, "%s: its key %q holds %.200q, not %s %T", f.path, key, p.String(), wanted, *new(T))
	}
	return values, nil
}

func convertAll[T PropertyValue](words []uint64, convert func(uint64) (T, bool)) (values []T, fits bool) {
	values = make([]T, len(words))
	for i, word := range words {
		if values[i], fits = convert(word); !fits {
			return nil, false
		}
	}
	return values, true
}

func (p property) count() int { return len(p.words) + len(p.texts) }

func (p property) holdsInteger(word uint64) bool {
	return p.encoding.kind == 'i' || p.encoding.kind == 'u' && word <= math.MaxInt64
}

func (p property) real(word uint64) (float64, bool) {
	x, err := p.encoding.widen(word)
	return x, err == nil && p.encoding.kind != 'b'
}

// String gives a single value as text, and of an array only its length.
func (p property) String() string {
	switch kind := p.encoding.kind; {
	case p.isArray:
		return "[" + strconv.Itoa(p.count()) + " values]"
	case kind == 'S':
		return p.texts[0]
	case kind == 'b':
		return strconv.FormatBool(p.words[0] != 0)
	case kind == 'f':
		return strconv.FormatFloat(math.Float64frombits(p.words[0]), 'g', -1, 8*p.encoding.size)
	case kind == 'i':
		return strconv.FormatInt(int64(p.words[0]), 10)
	}
	return strconv.FormatUint(p.words[0], 10)
}

func (all properties) texts() map[string]string {
	if len(all) == 0 {
		return nil
	}
	texts := map[string]string{}
	for key, p := range all {
		texts[key] = p.String()
	}
	return texts
}
