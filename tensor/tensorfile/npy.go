package tensorfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/tensor"
)

// The npyio module is not used here: it lacks version 3 and f16, panics on some
// damaged headers, and would make this package import gonum. The tests use it as a second opinion.

const (
	npyMagic     = "\x93NUMPY"
	maxNPYHeader = 1 << 16
)

// readNPY reads the header of a .npy stream of size bytes.
func readNPY(name string, size int64, open func() (io.ReadCloser, error)) (member, error) {
	in, err := open()
	if err != nil {
		return member{}, err
	}
	defer in.Close()
	header, start, err := readNPYHeader(in)
	if err != nil {
		return member{}, err
	}
	m := member{Entry: Entry{Name: name}}
	if err := m.parseNPYHeader(header); err != nil {
		return member{}, err
	}
	if claimed := m.describe(); m.encoding.dtype() != 0 && claimed > uint64(max(size-start, 0)) {
		return member{}, fmt.Errorf("it is cut short: its header claims shape %v of %q, %d bytes, but %d follow", m.Shape, m.Stored, claimed, size-start)
	}
	m.open = func() (io.ReadCloser, error) {
		in, err := open()
		if err == nil {
			_, err = io.CopyN(io.Discard, in, start)
		}
		return in, err
	}
	return m, nil
}

// readNPYHeader returns the header's text, and the position of the data.
func readNPYHeader(in io.Reader) (string, int64, error) {
	var fixed [12]byte
	if _, err := io.ReadFull(in, fixed[:10]); err != nil || string(fixed[:6]) != npyMagic {
		return "", 0, errors.New("it is cut short, or is not in .npy format")
	}
	prefix := 10
	switch fixed[6] {
	case 1:
	case 2, 3:
		prefix = 12
	default:
		return "", 0, fmt.Errorf("it has .npy version %d; versions 1 to 3 are read", fixed[6])
	}
	_, err := io.ReadFull(in, fixed[10:prefix])
	length := binary.LittleEndian.Uint32(fixed[8:])
	if length > maxNPYHeader {
		return "", 0, fmt.Errorf("its header has %d bytes; the limit is %d", length, maxNPYHeader)
	}
	header := make([]byte, length)
	if err == nil {
		_, err = io.ReadFull(in, header)
	}
	if err != nil {
		return "", 0, fmt.Errorf("its header is cut short: %w", err)
	}
	return string(header), int64(prefix) + int64(length), nil
}

// The header is a Python dict, whose keys other writers order and space as they like.
var (
	npyType  = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:u?['"]([^'"]+)['"]|[\[(])`)
	npyOrder = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)\b`)
	npyShape = regexp.MustCompile(`['"]shape['"]\s*:\s*\(\s*((?:\d+L?\s*,\s*)*(?:\d+L?)?)\s*\)`)
)

func (m *member) parseNPYHeader(header string) error {
	dtype, order, shape := npyType.FindStringSubmatch(header), npyOrder.FindStringSubmatch(header), npyShape.FindStringSubmatch(header)
	if dtype == nil || order == nil || shape == nil {
		return fmt.Errorf("its header lacks a valid descr, fortran_order or shape: %.120q", strings.TrimSpace(header))
	}
	m.Stored, m.Fortran, m.Shape = dtype[1], order[1] == "True", tensor.Shape{}
	for _, digits := range strings.FieldsFunc(shape[1], func(r rune) bool { return r < '0' || r > '9' }) {
		size, err := strconv.Atoi(digits)
		if err != nil {
			return fmt.Errorf("its shape has a size that overflows: %.40s", digits)
		}
		m.Shape = append(m.Shape, size)
	}
	if m.Stored == "" {
		m.Stored, m.Err = "structured", errors.New("it holds a structured array, not numbers")
		return nil
	}
	m.encoding, m.Err = parseDescr(m.Stored)
	return nil
}

var errNoBF16 = fault.New(tensor.ErrType, ".npy and .npz have no bf16: use a .safetensors name, or another type")

// WriteNPY writes an array in .npy format, version 1: in Fortran order if that is how it lies, and otherwise in C order.
func WriteNPY(w io.Writer, a *tensor.Array) error {
	if err := checkArray(a); err != nil {
		return err
	}
	if a.DType() == tensor.BF16 {
		return errNoBF16
	}
	sizes, order := "", "False"
	for _, size := range a.Shape() {
		sizes += strconv.Itoa(size) + ", "
	}
	if l := reversed(a.Layout()); l.IsDense() && !a.Layout().IsDense() {
		a, _ = a.View(l) // the same elements
		order = "True"
	}
	descr := map[tensor.DType]string{tensor.F32: "<f4", tensor.F16: "<f2", tensor.I32: "<i4", tensor.I16: "<i2", tensor.I8: "|i1", tensor.U8: "|u1"}
	if sizes = strings.TrimSuffix(sizes, " "); a.Layout().Rank() > 1 {
		sizes = strings.TrimSuffix(sizes, ",")
	}
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }", descr[a.DType()], order, sizes)
	header += strings.Repeat(" ", -(len(header)+11)&63) + "\n" // the data starts at a multiple of 64
	if _, err := w.Write(append(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header))), header...)); err != nil {
		return err
	}
	_, err := w.Write(a.Bytes())
	return err
}
