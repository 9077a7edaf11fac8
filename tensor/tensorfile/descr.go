package tensorfile

import (
	"errors"
	"strconv"
	"strings"
)

// npyAliases gives the kind and size for NumPy's one-letter codes and names of types. Those whose
// width depends on the writer's system count as 64 bits; a file with 32 is then refused as cut short.
var npyAliases = map[string]string{
	"?": "b1", "bool": "b1", "bool_": "b1", "bool8": "b1",
	"b": "i1", "int8": "i1", "byte": "i1",
	"B": "u1", "uint8": "u1", "ubyte": "u1",
	"h": "i2", "int16": "i2", "short": "i2",
	"H": "u2", "uint16": "u2", "ushort": "u2",
	"i": "i4", "int32": "i4", "intc": "i4",
	"I": "u4", "uint32": "u4", "uintc": "u4",
	"q": "i8", "int64": "i8", "longlong": "i8", "l": "i8", "n": "i8", "p": "i8", "int": "i8", "int_": "i8", "long": "i8", "intp": "i8",
	"Q": "u8", "uint64": "u8", "ulonglong": "u8", "L": "u8", "N": "u8", "P": "u8", "uint": "u8", "ulong": "u8", "uintp": "u8",
	"e": "f2", "float16": "f2", "half": "f2",
	"f": "f4", "float32": "f4", "single": "f4",
	"d": "f8", "float64": "f8", "double": "f8", "float": "f8", "float_": "f8",
	"F": "c8", "complex64": "c8", "D": "c16", "complex128": "c16", "complex": "c16",
	"object": "O",
}

// parseDescr reads a .npy header's type. The zero encoding, with no error, is a type that is merely not supported.
func parseDescr(descr string) (encoding, error) {
	code := strings.TrimLeft(descr, "<>|=")
	if alias, ok := npyAliases[code]; ok {
		code = alias
	}
	if code == "" {
		return encoding{}, nil
	}
	size, err := strconv.ParseUint(code[1:], 10, 8)
	switch kind := code[0]; {
	case kind == 'O':
		return encoding{}, errors.New("it holds a pickled object array, which is never loaded")
	case err != nil:
	case kind == 'c':
		return encoding{}, errComplex
	case kind == 'f', kind == 'i', kind == 'u', kind == 'b':
		return encoding{kind, int(size), descr[0] == '>'}, nil
	}
	return encoding{}, nil
}
