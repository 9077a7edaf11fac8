package tensorfile

import (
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

// Write writes arrays in the format that a file name's extension calls for: .npz
// (stored), .safetensors, or for any other, .npy, which takes exactly one array.
func Write(w io.Writer, fileName string, arrays map[string]*tensor.Array) error {
	switch strings.ToLower(filepath.Ext(fileName)) {
	case ".npz":
		return WriteNPZ(w, arrays, false)
	case ".safetensors":
		return WriteSafetensors(w, arrays)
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
