// Package profile reads and writes the files of "vkt tune". docs/tuning.md gives the format.
package profile

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/vktensor/vktensor/internal/atomicfile"
)

const (
	format   = "vktensor-profile"
	version  = 1
	maxBytes = 1 << 20
)

// successors are the kernels that took over from those that a stored profile may name.
var successors = map[string]string{
	"sweep": "matrix-strip", "matrix-128x256": "matrix-160x192", "tile-128x64": "tile-64x128", "small": "thin",
}

type file struct {
	Format   string            `json:"format"`
	Version  int               `json:"version"`
	Device   string            `json:"device"`
	Driver   string            `json:"driver"`
	Kernels  map[string]string `json:"kernels"`
	Checksum string            `json:"checksum"`
}

func (f *file) checksum() string {
	text := f.Device + "\n" + f.Driver + "\n"
	for _, class := range slices.Sorted(maps.Keys(f.Kernels)) {
		text += class + "=" + f.Kernels[class] + "\n"
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
}

// Save writes the kernel for each class of problem, as measured on a device.
func Save(path, device, driver string, kernels map[string]string) error {
	f := file{Format: format, Version: version, Device: device, Driver: driver, Kernels: kernels}
	f.Checksum = f.checksum()
	data, err := json.MarshalIndent(f, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, append(data, '\n'))
}

// Load returns what Save wrote, if it is whole and was measured on this device and driver. The kernels have today's names.
func Load(path, device, driver string) (map[string]string, error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	var f file
	switch err := json.NewDecoder(io.LimitReader(in, maxBytes)).Decode(&f); {
	case err != nil:
		return nil, fmt.Errorf("%s is damaged, or is not a profile: %w", path, err)
	case f.Format != format:
		return nil, fmt.Errorf("%s is not a profile", path)
	case f.Version != version:
		return nil, fmt.Errorf("%s has format version %d, and this release reads version %d", path, f.Version, version)
	case f.Checksum != f.checksum():
		return nil, fmt.Errorf("%s is damaged: its checksum does not match", path)
	case f.Device != device || f.Driver != driver:
		return nil, fmt.Errorf("%s was measured on %q with %q, not on %q with %q; run vkt tune again", path, f.Device, f.Driver, device, driver)
	}
	for class, name := range f.Kernels {
		f.Kernels[class] = cmp.Or(successors[name], name)
	}
	return f.Kernels, nil
}
