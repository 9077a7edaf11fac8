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

func readNPZ(r io.ReaderAt, size int64) ([]member, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // names are never used as paths
		return nil, fmt.Errorf("it is cut short or damaged: %w", err)
	}
	var members []member
	for _, f := range archive.File {
		if strings.HasSuffix(f.Name, "data.pkl") {
			return nil, errors.New("it is a PyTorch file of pickled objects, which are never loaded; save it as .safetensors")
		}
		name, isArray := strings.CutSuffix(f.Name, ".npy")
		if !isArray || strings.HasPrefix(name, "__MACOSX/") {
			continue
		}
		most := min(f.CompressedSize64, uint64(size))
		if f.Method != zip.Store {
			most *= maxInflation
		}
		m, err := readNPY(name, int64(min(f.UncompressedSize64, most)), f.Open)
		if err != nil { // one bad member leaves the others readable
			m = member{Entry: Entry{Name: name, Err: err}}
		}
		members = append(members, m)
	}
	return members, nil
}

// WriteNPZ writes arrays as an .npz archive, deflated if compress is set.
func WriteNPZ(w io.Writer, arrays map[string]*tensor.Array, compress bool) error {
	archive, method := zip.NewWriter(w), zip.Store
	if compress {
		method = zip.Deflate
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
