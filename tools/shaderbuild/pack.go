package main

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"io"
	"os"

	"github.com/vktensor/vktensor/internal/spirv"
)

// packed returns a build as it is stored. A file that already holds it stays as it is, since each release of Go may compress in its own way.
func packed(path string, words []uint32) []byte {
	code, _ := binary.Append(nil, binary.LittleEndian, spirv.WithoutUnreadNames(words)) // words have a fixed size
	stored, _ := os.ReadFile(path)                                                      // a missing file is stale
	if r, err := gzip.NewReader(bytes.NewReader(stored)); err == nil {
		if old, err := io.ReadAll(r); err == nil && bytes.Equal(old, code) {
			return stored
		}
	}
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestCompression) // the level is valid
	_, _ = w.Write(code)                                    // a buffer does not fail
	_ = w.Close()
	return out.Bytes()
}
