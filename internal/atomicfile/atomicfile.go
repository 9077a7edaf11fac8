// Package atomicfile replaces files so that a failure leaves the old ones as they were.
package atomicfile

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Pending is a file that is written but not yet in place.
type Pending struct{ path, temporary string }

// Target returns the file that writing to path replaces, which is another if path is a symbolic link.
func Target(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// Prepare writes the new contents beside path, unless the context ends first. The caller must Commit or Discard them.
func Prepare(ctx context.Context, path string, write func(io.Writer) error) (*Pending, error) {
	path = Target(path)
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return nil, fmt.Errorf("cannot replace %s: it is not a regular file", path)
	}
	p := &Pending{path, filepath.Join(filepath.Dir(path), ".vktensor-"+rand.Text())}
	mode := fs.FileMode(0o666)
	if old != nil { // which may be private, so nobody else may open this until it has the same mode
		mode = 0o600
	}
	f, err := os.OpenFile(p.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if cause := (*fs.PathError)(nil); errors.As(err, &cause) {
		return nil, &fs.PathError{Op: "write", Path: path, Err: cause.Err}
	}
	buffered := bufio.NewWriter(stoppable{ctx, f})
	if err = write(buffered); err == nil {
		err = errors.Join(buffered.Flush(), f.Sync())
	}
	if err == nil {
		err = ctx.Err()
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

// stoppable is a writer that fails soon after its context ends, however much it is given at once.
type stoppable struct {
	ctx context.Context
	to  io.Writer
}

func (s stoppable) Write(data []byte) (written int, err error) {
	const pieceBytes = 8 << 20
	for piece := range slices.Chunk(data, pieceBytes) {
		if err := s.ctx.Err(); err != nil {
			return written, err
		}
		n, err := s.to.Write(piece)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// Commit puts the new contents in place.
func (p *Pending) Commit() error {
	defer p.Discard()
	return os.Rename(p.temporary, p.path)
}

// Discard removes the new contents, unless they are committed.
func (p *Pending) Discard() { _ = os.Remove(p.temporary) }

// Write replaces path with what write produces.
func Write(ctx context.Context, path string, write func(io.Writer) error) error {
	p, err := Prepare(ctx, path, write)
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
	return Write(context.Background(), path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}
