package engine

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/vktensor/vktensor/internal/atomicfile"
)

// A cache file is cacheMagic, a SHA-256 of the driver's identity and the data,
// and the data. Drivers crash on damaged data, so none reaches them unchecked.
const cacheMagic = "vktensor pipeline cache 1\n"

func (e *Engine) cacheHeader(data []byte) []byte {
	sum := sha256.New()
	d := e.device
	fmt.Fprintf(sum, "%x %x %x %x %s\n", d.Vendor, d.ID, d.DriverVersion, d.CacheUUID, d.Driver)
	sum.Write(data)
	return sum.Sum([]byte(cacheMagic))
}

// loadCache returns the driver's data from the cache file, or nil.
func (e *Engine) loadCache() []byte {
	path := e.settings.CachePath
	if path == "" {
		return nil
	}
	file, err := os.ReadFile(path)
	if size := len(cacheMagic) + sha256.Size; len(file) >= size && bytes.Equal(file[:size], e.cacheHeader(file[size:])) {
		e.log.Debug("pipeline cache loaded", "path", path, "bytes", len(file))
		return file[size:]
	}
	if err == nil {
		err = errors.New("it is damaged, or from another driver")
	}
	if !errors.Is(err, fs.ErrNotExist) {
		e.log.Warn("pipeline cache ignored", "path", path, "cause", err)
	}
	return nil
}

func (e *Engine) saveCache() error {
	if e.settings.CachePath == "" {
		return nil
	}
	data, err := e.cache.Data()
	if err == nil {
		err = atomicfile.WriteBytes(e.settings.CachePath, append(e.cacheHeader(data), data...))
	}
	if err != nil {
		return fmt.Errorf("saving the pipeline cache: %w", public(err))
	}
	return nil
}
