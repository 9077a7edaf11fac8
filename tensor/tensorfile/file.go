// Package tensorfile reads and writes NumPy's .npy and .npz files, and .safetensors files, and reads GGUF files.
//
// A file is recognised by its contents, not its name. Types that tensors lack are
// converted on loading: float64 to f32, wider integers to i32, and bool to u8. A
// value that does not fit is an error; [File.LoadFloat64s] narrows nothing.
// GGUF's block formats expand to f32, but [File.Reader] gives them as they are stored.
// Fortran order loads as it is stored, with the strides that describe it.
//
// Headers are checked against the file's size before anything large is allocated,
// and loading one tensor reads only that tensor.
package tensorfile

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/tensor"
)

var (
	// ErrFormat means that a file is damaged, foreign, or holds data that cannot be a tensor.
	ErrFormat = errors.New("bad tensor file")
	// ErrMember means that a name matches no tensor in a file, or that one must be given.
	ErrMember = errors.New("no such tensor")
)

// Entry describes one tensor in a file.
type Entry struct {
	Name    string       // "" in a .npy file; escape it before printing
	Shape   tensor.Shape // of any rank
	Stored  string       // the file's own name for the type, such as "<f8" or "BF16"
	DType   tensor.DType // what it loads as; 0 if it cannot be loaded
	Narrows bool         // the stored type is wider than DType
	Fortran bool
	Err     error // why it cannot be loaded, or nil
}

// member is an Entry, and the way to its data.
type member struct {
	Entry
	encoding encoding
	open     func() (io.ReadCloser, error) // at the first element
	bytes    int64                         // of its data, in a safetensors or GGUF file
	blocks   tensor.DType                  // its block format, or 0
}

// File is an open tensor file. Its methods may be called concurrently.
type File struct {
	path       string
	closer     io.Closer
	format     Format
	members    []member
	places     map[string][]int // in members, by name
	archive    *zip.Reader      // of an .npz file
	metadata   map[string]string
	properties properties // of a GGUF file
}

// Open reads a file's headers.
func Open(path string) (*File, error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := in.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fault.New(ErrFormat, "%s: it is not a regular file", path)
	}
	var f *File
	if err == nil {
		f, err = OpenReader(path, in, info.Size())
	}
	if err != nil {
		_ = in.Close() // nothing was written
		return nil, err
	}
	f.closer = in
	return f, nil
}

// OpenReader is [Open] for size bytes of r. The name is for errors.
func OpenReader(name string, r io.ReaderAt, size int64) (*File, error) {
	if r == nil {
		return nil, fault.New(ErrFormat, "%s: the reader is nil", name)
	}
	f := &File{path: name}
	start := make([]byte, 9)
	n, err := r.ReadAt(start, 0)
	switch start = start[:n]; {
	case err != nil && !errors.Is(err, io.EOF):
	case n == 0:
		err = errors.New("it is empty")
	case bytes.HasPrefix(start, []byte(npyMagic)):
		var m member
		m, err = readNPY("", size, func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(r, 0, size)), nil })
		f.format, f.members = NPY, []member{m}
	case bytes.HasPrefix(start, []byte("PK\x03\x04")) && start[n-1] != '{', bytes.HasPrefix(start, []byte("PK\x05\x06")):
		err = f.readNPZ(r, size)
	case bytes.HasPrefix(start, []byte(ggufMagic)):
		err = f.readGGUF(r, size)
	case n == 9 && start[8] == '{':
		err = f.readSafetensors(r, size)
	default:
		err = fmt.Errorf("it is not a .npy, .npz or .safetensors file, nor a GGUF one: it starts with %q", start)
	}
	if err != nil {
		return nil, fault.New(ErrFormat, "%s: %w", name, err)
	}
	f.places = make(map[string][]int, len(f.members))
	for i, m := range f.members {
		f.places[m.Name] = append(f.places[m.Name], i)
	}
	return f, nil
}

// Close closes the file. Arrays that were loaded stay valid.
func (f *File) Close() error {
	if f == nil || f.closer == nil {
		return nil
	}
	return f.closer.Close()
}

// Entries lists the file's tensors, in the order in which they are stored.
func (f *File) Entries() []Entry {
	entries := make([]Entry, len(f.members))
	for i, m := range f.members {
		entries[i] = m.Entry
		entries[i].Shape = slices.Clone(m.Shape)
	}
	return entries
}

// Metadata returns a copy of a safetensors file's "__metadata__", or nil if there is none. For a GGUF
// file it has each value as text, and of an array only the length; [Property] gives them in their types.
func (f *File) Metadata() map[string]string { return maps.Clone(f.metadata) }

// Find returns the entry with that name. The name "" means a file's only tensor.
func (f *File) Find(name string) (Entry, error) {
	m, err := f.find(name)
	m.Shape = slices.Clone(m.Shape)
	return m.Entry, err
}

func (f *File) find(name string) (member, error) {
	switch found := f.places[name]; {
	case len(found) == 1:
		return f.members[found[0]], nil
	case len(found) > 1:
		return member{}, fault.New(ErrMember, "%s: the name %q is ambiguous: %d members have it", f.path, name, len(found))
	case name == "" && len(f.members) == 1:
		return f.members[0], nil
	case len(f.members) == 0:
		return member{}, fault.New(ErrMember, "%s: it holds no tensors", f.path)
	case name == "":
		return member{}, fault.New(ErrMember, "%s: it holds %d tensors; choose one of %s", f.path, len(f.members), f.names())
	}
	return member{}, fault.New(ErrMember, "%s: it has no tensor %q, only %s", f.path, name, f.names())
}

func (f *File) names() string {
	const most = 20
	var names []string
	for _, m := range f.members[:min(len(f.members), most)] {
		names = append(names, fmt.Sprintf("%.200q", m.Name))
	}
	if len(f.members) > most {
		names = append(names, "and "+strconv.Itoa(len(f.members)-most)+" more")
	}
	return strings.Join(names, ", ")
}

// Load reads the tensor that [File.Find] finds.
func (f *File) Load(name string) (*tensor.Array, error) {
	m, err := f.find(name)
	if err != nil {
		return nil, err
	}
	a, err := m.load()
	return a, f.blame(m, err)
}

// LoadFloat64s is [File.Load] without narrowing: it returns the stored values exactly, in
// row-major order. A 64-bit integer that float64 would round is an error.
func (f *File) LoadFloat64s(name string) ([]float64, error) {
	m, err := f.find(name)
	if err != nil {
		return nil, err
	}
	values, err := m.loadFloat64s()
	return values, f.blame(m, err)
}

// Reader returns the bytes of the tensor that [File.Find] finds, and their type, for engine.UploadFrom. They are
// the row-major elements of what [File.Load] gives, except that blocks stay as they are stored. From a GGUF or safetensors
// file they are read only as they are asked for, unless their type must be converted; so the file must stay open.
func (f *File) Reader(name string) (io.Reader, tensor.DType, error) {
	m, err := f.find(name)
	if err != nil {
		return nil, 0, err
	}
	if m.Err == nil && m.bytes > 0 && !m.encoding.converts() {
		in, err := m.open() // a section of the file, which needs no closing
		return in, cmp.Or(m.blocks, m.DType), f.blame(m, err)
	}
	a, err := m.load()
	if err != nil {
		return nil, 0, f.blame(m, err)
	}
	return bytes.NewReader(a.Bytes()), cmp.Or(m.blocks, m.DType), nil
}

// blame names the file and the member in an error, if there is one.
func (f *File) blame(m member, err error) error {
	if err == nil {
		return nil
	}
	if m.Name != "" {
		err = fmt.Errorf("tensor %.200q: %w", m.Name, err)
	}
	return fault.New(ErrFormat, "%s: %w", f.path, err)
}

// Load opens a file, and reads the tensor with that name, or for "" its only one.
func Load(path, name string) (*tensor.Array, error) {
	f, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Load(name)
}
