// Package atomicfile replaces files so that a failure leaves the old ones as they were.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Pending is a file that is written but not yet in place.
type Pending struct{ path, temporary string }

// Prepare writes the new contents beside path. The caller must Commit or Discard them.
func Prepare(path string, write func(io.Writer) error) (*Pending, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return nil, fmt.Errorf("cannot replace %s: it is not a regular file", path)
	}
	p := &Pending{path, filepath.Join(filepath.Dir(path), ".vktensor-"+rand.Text())}
	f, err := os.OpenFile(p.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if cause := (*fs.PathError)(nil); errors.As(err, &cause) {
		return nil, &fs.PathError{Op: "write", Path: path, Err: cause.Err}
	}
	buffered := bufio.NewWriter(f)
	if err = write(buffered); err == nil {
		err = errors.Join(buffered.Flush(), f.Sync())
	}
	if err == nil && old != nil {
		err = f.Chmod(old.Mode().Perm())
	}
	if err = errors.Join(err, f.Close()); err != nil {
		p.Discard()
		return nil, fmt.Errorf("writing %s: %w", path, err)
	}
	return p, nil
}

// Commit puts the new contents in place.
func (p *Pending) Commit() error {
	defer p.Discard()
	return os.Rename(p.temporary, p.path)
}

// Discard removes the new contents, unless they are committed.
func (p *Pending) Discard() { _ = os.Remove(p.temporary) }

// Write replaces path with what write produces.
func Write(path string, write func(io.Writer) error) error {
	p, err := Prepare(path, write)
	if err != nil {
		return err
	}
	return p.Commit()
}

// WriteBytes replaces path with data, making its folder if need be.
func WriteBytes(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}
