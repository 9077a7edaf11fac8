// Package weights uploads every tensor of a .safetensors, .npz or GGUF file, and finds them by name.
//
//	w, err := weights.Load(e, "model.safetensors")
//	gain, err := w.Get("norm.weight") // a name that the file lacks is an error, never nil
package weights

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

// Set is a file's tensors on a device. It is safe for concurrent use.
type Set struct {
	tensors map[string]*engine.Tensor
}

// Load uploads all of a file's tensors, in their stored types, block formats too. The host holds only a few
// megabytes of a safetensors or GGUF file at a time, and one tensor of any other. With an error, nothing stays on the device.
func Load(owner engine.Owner, path string) (*Set, error) {
	f, err := tensorfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return Upload(owner, f)
}

// Upload is [Load] for a file that is open, such as one from [tensorfile.OpenReader].
func Upload(owner engine.Owner, f *tensorfile.File) (*Set, error) {
	if f == nil {
		return nil, fault.New(engine.ErrArgument, "weights: the file is nil")
	}
	entries := f.Entries()
	for _, entry := range entries {
		if entry.Err != nil { // before gigabytes are sent in vain
			_, err := f.Load(entry.Name)
			return nil, err
		}
	}
	w := &Set{tensors: map[string]*engine.Tensor{}}
	for _, entry := range entries {
		upload := w.upload
		if entry.Fortran {
			upload = w.uploadInOrder
		}
		if err := upload(owner, f, entry); err != nil {
			w.Release()
			return nil, err
		}
	}
	return w, nil
}

func (w *Set) upload(owner engine.Owner, f *tensorfile.File, entry tensorfile.Entry) error {
	data, dtype, err := f.Reader(entry.Name)
	if err != nil {
		return err
	}
	if w.tensors[entry.Name], err = engine.UploadFrom(owner, data, dtype, entry.Shape...); err != nil {
		return fmt.Errorf("weight %.200q: %w", entry.Name, err)
	}
	return nil
}

// uploadInOrder keeps the strides of Fortran's order.
func (w *Set) uploadInOrder(owner engine.Owner, f *tensorfile.File, entry tensorfile.Entry) error {
	a, err := f.Load(entry.Name)
	if err != nil {
		return err
	}
	if w.tensors[entry.Name], err = engine.UploadArray(owner, a); err != nil {
		return fmt.Errorf("weight %.200q: %w", entry.Name, err)
	}
	return nil
}

// Get returns the tensor of that name, or an error that wraps [tensorfile.ErrMember] and lists the likeliest names.
func (w *Set) Get(name string) (*engine.Tensor, error) {
	const mostListed = 5
	if w == nil {
		return nil, fault.New(engine.ErrArgument, "the weights are nil")
	}
	if t, found := w.tensors[name]; found {
		return t, nil
	}
	names := w.Names()
	slices.SortStableFunc(names, func(a, b string) int { return likeness(name, b) - likeness(name, a) })
	return nil, fault.New(tensorfile.ErrMember, "there is no weight %q among %d; the nearest are %.200q", name, len(names), names[:min(len(names), mostListed)])
}

// likeness counts the dotted parts that two names share.
func likeness(a, b string) (shared int) {
	parts := strings.Split(b, ".")
	for part := range strings.SplitSeq(a, ".") {
		if slices.Contains(parts, part) {
			shared++
		}
	}
	return shared
}

// Names returns all of them, sorted.
func (w *Set) Names() []string {
	if w == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(w.tensors))
}

// Release releases every tensor.
func (w *Set) Release() {
	for _, name := range w.Names() {
		w.tensors[name].Release()
	}
}
