package tensorfile

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/vktensor/vktensor/internal/atomicfile"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/tensor"
)

// Save replaces a file with one that holds a. It is [SaveAll] with the name "arr_0".
func Save(path string, a *tensor.Array) error {
	return SaveAll(path, map[string]*tensor.Array{"arr_0": a})
}

// SaveAll replaces a file atomically: if it fails, the earlier file is as it was.
// The format is that of [Write].
func SaveAll(path string, arrays map[string]*tensor.Array) error {
	return atomicfile.Write(path, func(w io.Writer) error { return Write(w, path, arrays) })
}

// Format is a kind of file. The zero value is none.
type Format uint8

// The formats.
const (
	NPY Format = iota + 1
	NPZ
	Safetensors
	gguf // which is only read
)

var extensions = map[Format]string{NPY: ".npy", NPZ: ".npz", Safetensors: ".safetensors"}

// String returns the format's extension.
func (f Format) String() string {
	if extension, ok := extensions[f]; ok {
		return extension
	}
	if f == gguf {
		return ".gguf"
	}
	return fmt.Sprintf("Format(%d)", uint8(f))
}

// FormatOf returns the format that a file name's extension stands for, in any case, or 0.
func FormatOf(fileName string) Format {
	for format, extension := range extensions {
		if strings.EqualFold(filepath.Ext(fileName), extension) {
			return format
		}
	}
	return 0
}

// Write writes arrays in the format that a file name's extension calls for: .npz
// (stored), .safetensors, or for any other, .npy, which takes exactly one array.
func Write(w io.Writer, fileName string, arrays map[string]*tensor.Array) error {
	return WriteWith(w, fileName, arrays, WriteOptions{})
}

// WriteOptions are for [WriteWith]. One that the format cannot honour is an error.
type WriteOptions struct {
	// Compress deflates the arrays of an .npz file.
	Compress bool
	// Metadata becomes a safetensors file's "__metadata__". It is added to Keep's.
	Metadata map[string]string
	// Keep is an archive of the same format. Its members that no array replaces are
	// copied as they are stored, even those that cannot be loaded.
	Keep *File
}

// WriteWith is [Write] with options.
func WriteWith(w io.Writer, fileName string, arrays map[string]*tensor.Array, options WriteOptions) error {
	format := cmp.Or(FormatOf(fileName), NPY)
	switch kept := options.Keep; {
	case options.Compress && format != NPZ:
		return fault.New(ErrFormat, "compressing needs an .npz name")
	case len(options.Metadata) > 0 && format != Safetensors:
		return fault.New(ErrFormat, "metadata needs a .safetensors name")
	case kept != nil && (kept.format != format || format == NPY):
		return fault.New(ErrFormat, "cannot keep the contents of %s, which is in %v format, in a %v file", kept.path, kept.format, format)
	case format == NPZ:
		return writeNPZ(w, arrays, options)
	case format == Safetensors:
		return writeSafetensors(w, arrays, options)
	}
	for _, a := range arrays {
		if len(arrays) == 1 {
			return WriteNPY(w, a)
		}
	}
	return fault.New(ErrFormat, "a .npy file holds one array, not %d: use an .npz or .safetensors name", len(arrays))
}

func checkArray(a *tensor.Array) error {
	if a == nil || !a.DType().Valid() {
		return fmt.Errorf("%w: the array is nil", tensor.ErrType)
	}
	return nil
}
