// Package cachefile reads and writes the pipeline cache's file. docs/embedding.md gives the format.
package cachefile

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/vktensor/vktensor/internal/atomicfile"
)

// A file is magic, a SHA-256 of the driver's identity and the data, and the data.
const (
	anyVersion = "vktensor pipeline cache "
	magic      = anyVersion + "1\n"
)

// ErrForeign means that the path holds something other than a cache.
var ErrForeign = errors.New("not a pipeline cache")

// Driver identifies the driver whose data a file holds.
type Driver struct {
	Vendor, Device, Version uint32
	CacheUUID               [16]byte
	Name                    string
}

func (d Driver) header(data []byte) []byte {
	sum := sha256.New()
	fmt.Fprintf(sum, "%x %x %x %x %s\n", d.Vendor, d.Device, d.Version, d.CacheUUID, d.Name)
	sum.Write(data)
	return sum.Sum([]byte(magic))
}

// recognise succeeds if the file starts as a cache does. An empty one, as mktemp makes, counts.
func recognise(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	foreign := fmt.Errorf("%s is %w, and was left as it is", path, ErrForeign)
	if !info.Mode().IsRegular() {
		return foreign
	}
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	start, err := io.ReadAll(io.LimitReader(in, int64(len(anyVersion))))
	if err == nil && !strings.HasPrefix(anyVersion, string(start)) {
		return foreign
	}
	return err
}

// Load returns what Save stored for this driver. Drivers crash on damaged data, so none leaves here unchecked.
func Load(path string, d Driver) ([]byte, error) {
	if err := recognise(path); err != nil {
		return nil, err
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	size := len(magic) + sha256.Size
	if len(file) < size || !bytes.Equal(file[:size], d.header(file[size:])) {
		return nil, errors.New("it is damaged, or from another driver")
	}
	return file[size:], nil
}

// Save makes the file, or replaces a cache, whole or damaged. It replaces nothing else.
func Save(path string, d Driver, data []byte) error {
	if err := recognise(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return atomicfile.WriteBytes(path, append(d.header(data), data...))
}
