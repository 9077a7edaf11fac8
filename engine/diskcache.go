package engine

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/vktensor/vktensor/internal/cachefile"
)

func (e *Engine) cacheDriver() cachefile.Driver {
	d := e.device
	return cachefile.Driver{Vendor: d.Vendor, Device: d.ID, Version: d.DriverVersion, CacheUUID: d.CacheUUID, Name: d.Driver}
}

// loadCache returns the driver's data from the cache file, or nil.
func (e *Engine) loadCache() []byte {
	path := e.settings.CachePath
	if path == "" {
		return nil
	}
	data, err := cachefile.Load(path, e.cacheDriver())
	if err == nil {
		e.log.Debug("pipeline cache loaded", "path", path, "bytes", len(data))
	} else if !errors.Is(err, fs.ErrNotExist) {
		e.log.Warn("pipeline cache ignored", "path", path, "cause", err)
	}
	return data
}

func (e *Engine) saveCache() error {
	if e.settings.CachePath == "" {
		return nil
	}
	data, err := e.cache.Data()
	if err == nil {
		err = cachefile.Save(e.settings.CachePath, e.cacheDriver(), data)
	}
	if err != nil {
		return fmt.Errorf("saving the pipeline cache: %w", public(err))
	}
	return nil
}
