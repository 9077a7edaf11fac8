package tensorfile

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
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
	return SaveContext(context.Background(), path, arrays)
}

// SaveContext is [SaveAll] that gives up, and leaves the earlier file, if the context ends before the new one is written.
func SaveContext(ctx context.Context, path string, arrays map[string]*tensor.Array) error {
	if ctx == nil {
		ctx = context.Background()
	}
	return atomicfile.Write(ctx, path, func(w io.Writer) error { return Write(w, path, arrays) })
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

// foreignExtensions are those of formats that cannot be written: of models, arrays, tables, pictures, sound and archives.
var foreignExtensions = strings.Fields(`
	.gguf .ggml .onnx .ort .pt .pth .ckpt .bin .pkl .pickle .joblib .pb .tflite .keras .mlmodel .msgpack
	.h5 .hdf5 .hdf .nc .mat .fits .nii .raw .arrow .feather .parquet
	.csv .tsv .txt .json .jsonl .xml .yaml .yml .xls .xlsx .html .md .pdf
	.png .jpg .jpeg .gif .bmp .tif .tiff .webp .exr .ppm .pgm .svg .wav .flac .mp3 .mp4
	.zip .tar .gz .tgz .bz2 .xz .zst`)

// OutputFormat returns the format in which [Write] writes a file of that name. That is NPY
// for an extension that means nothing. One of another format, such as .gguf or .csv, is [ErrFormat].
func OutputFormat(fileName string) (Format, error) {
	if format := FormatOf(fileName); format != 0 {
		return format, nil
	}
	if extension := strings.ToLower(filepath.Ext(fileName)); slices.Contains(foreignExtensions, extension) {
		return 0, fault.New(ErrFormat, "cannot write %s files; use a name that ends in .npy, .npz or .safetensors", extension)
	}
	return NPY, nil
}

// Write writes arrays in the [OutputFormat] of a file name: .npz (stored), .safetensors, or .npy, which takes exactly one array.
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
	format, err := OutputFormat(fileName)
	switch kept := options.Keep; {
	case err != nil:
		return err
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
