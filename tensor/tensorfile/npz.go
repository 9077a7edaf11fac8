package tensorfile

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/vktensor/vktensor/tensor"
)

// maxInflation is the most that deflate can expand data by.
const maxInflation = 1032

func (f *File) readNPZ(r io.ReaderAt, size int64) error {
	archive, err := zip.NewReader(r, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // names are never used as paths
		return fmt.Errorf("it is cut short or damaged: %w", err)
	}
	for _, entry := range archive.File {
		name, isArray := strings.CutSuffix(entry.Name, ".npy")
		if !isArray || strings.HasPrefix(name, "__MACOSX/") {
			continue
		}
		most := min(entry.CompressedSize64, uint64(size))
		if entry.Method != zip.Store {
			most *= maxInflation
		}
		m, err := readNPY(name, int64(min(entry.UncompressedSize64, most)), entry.Open)
		if err != nil { // one bad member leaves the others readable
			m = member{Entry: Entry{Name: name, Err: err}}
		}
		f.members = append(f.members, m)
	}
	isPickle := func(entry *zip.File) bool { return strings.HasSuffix(entry.Name, "data.pkl") }
	if len(f.members) == 0 && slices.ContainsFunc(archive.File, isPickle) {
		return errors.New("it is a PyTorch file of pickled objects, which are never loaded; save it as .safetensors")
	}
	f.format, f.archive = NPZ, archive
	return nil
}

// WriteNPZ writes arrays as an .npz archive, deflated if compress is set.
func WriteNPZ(w io.Writer, arrays map[string]*tensor.Array, compress bool) error {
	return writeNPZ(w, arrays, WriteOptions{Compress: compress})
}

func writeNPZ(w io.Writer, arrays map[string]*tensor.Array, options WriteOptions) error {
	archive, method := zip.NewWriter(w), zip.Store
	if options.Compress {
		method = zip.Deflate
	}
	if options.Keep != nil {
		if err := copyOthers(archive, options.Keep.archive, arrays); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		out, err := archive.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: method})
		if err == nil {
			err = WriteNPY(out, arrays[name])
		}
		if err != nil {
			return fmt.Errorf("tensor %q: %w", name, err)
		}
	}
	return archive.Close()
}

// copyOthers copies, as they are stored, the entries that no array replaces.
func copyOthers(to *zip.Writer, from *zip.Reader, arrays map[string]*tensor.Array) error {
	for _, entry := range from.File {
		name, isArray := strings.CutSuffix(entry.Name, ".npy")
		if _, replaced := arrays[name]; isArray && replaced {
			continue
		}
		if err := to.Copy(entry); err != nil {
			return fmt.Errorf("keeping %.200q: %w", entry.Name, err)
		}
	}
	return to.SetComment(from.Comment)
}
