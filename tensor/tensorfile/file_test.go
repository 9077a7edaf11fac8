package tensorfile_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio"
	"github.com/nlpodyssey/safetensors"
	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/internal/sample"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func load(data []byte) (*tensor.Array, error) {
	f, err := tensorfile.OpenReader("the.file", bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	return f.Load("")
}

func rawNPY(version byte, header string, data []byte) []byte {
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(header)))
	return slices.Concat([]byte{0x93, 'N', 'U', 'M', 'P', 'Y', version, 0}, length[:min(2*version, 4)], []byte(header), data)
}

func npy[T any](descr, shape string, values ...T) []byte {
	order := binary.ByteOrder(binary.LittleEndian)
	if descr[0] == '>' {
		order = binary.BigEndian
	}
	return rawNPY(1, "{'descr': '"+descr+"', 'fortran_order': False, 'shape': "+shape+", }\n", must(binary.Append(nil, order, values)))
}

func safe(header, data string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+data...)
}

func archive(content []byte, names ...string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range names {
		must(must(w.CreateHeader(&zip.FileHeader{Name: name})).Write(content))
	}
	must(0, w.Close())
	return out.Bytes()
}

var good = map[string][]byte{
	"f32[] [1.5]":           npy(">f8", "()", 1.5),
	"f16[2] [1 -2]":         npy[uint16](">f2", "(2,)", 0x3c00, 0xc000),
	"i32[2] [-5 7]":         npy[int64](">i8", "(2L,)", -5, 7),
	"i32[1] [65535]":        npy[uint16]("<u2", "(1,)", 65535),
	"u8[2] [0 1]":           npy[byte]("|b1", "(2,)", 0, 9),
	"i16[0 3] []":           npy[int16]("<i2", "(0, 3)"),
	"i8[2 3] [1 3 5 2 4 6]": rawNPY(3, `{"shape":(2,3),"fortran_order":True,"descr":"i1"}`, []byte{1, 2, 3, 4, 5, 6}),
	"u8[1] [7]":             archive(rawNPY(2, "{'descr': '|u1', 'fortran_order': False, 'shape': (1,)}", []byte{7}), "x.npy", "notes.txt"),
	"f32[1] [2]":            npy[float32]("<f", "(1,)", 2),
	"f32[1] [3]":            npy[float32]("float32", "(1,)", 3),
	"f32[1] [4]":            npy(">d", "(1,)", 4.0),
	"i8[1] [-1]":            npy[int8]("b", "(1,)", -1),
	"u8[1] [255]":           npy[byte]("B", "(1,)", 255),
	"u8[1] [1]":             npy[byte]("?", "(1,)", 1),
	"i32[1] [-3]":           rawNPY(1, "{u'descr': u'<i', u'fortran_order': False, u'shape': (1L,)}", []byte{0xfd, 0xff, 0xff, 0xff}),
	"u8[] [8]":              archive(npy[byte]("uint8", "()", 8), "metadata.pkl", "x.npy", "data.pkl"),
	"bf16[1] [-2]":          safe(`{"__metadata__":{"a":"b"},"w":{"dtype":"BF16","shape":[1],"data_offsets":[0,2]}} `, "\x00\xc0"),
}

var bad = map[string][]byte{
	"it is empty":                  nil,
	"is not a .npy":                []byte("1,2\n3,4\n5,6\n"),
	"cut short: its header claims": npy[float32]("<f4", "(9999999999999,)", 1),
	"header is cut short":          npy[float32]("<f4", "()", 1)[:20],
	"the limit is 65536":           rawNPY(2, strings.Repeat(" ", 1<<17), nil),
	"the limit is 100000000":       append(binary.LittleEndian.AppendUint64(nil, 1<<40), '{'),
	"version 4":                    rawNPY(4, "{}", nil),
	"lacks a valid":                npy[float32]("<f4", "(-1,)", 1),
	"pickled object":               npy[byte]("|O", "(1,)", 0),
	"pickled objects":              archive(nil, "model/data.pkl"),
	"complex":                      npy[float32]("<c8", "()", 1, 2),
	"structured":                   rawNPY(1, "{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': ()}", nil),
	"rank 7":                       npy[byte]("|u1", "(1, 1, 1, 1, 1, 1, 1)", 0),
	"5000000000 does not fit":      npy[int64]("<i8", "(2,)", 1, 5_000_000_000),
	"4000000000 does not fit":      npy[uint32]("<u4", "()", 4_000_000_000),
	"1e+300 does not fit":          npy("<f8", "()", 1e300),
	`one of "a", "\x1b[2J"`:        archive(npy[byte]("|u1", "()", 0), "a.npy", "\x1b[2J.npy"),
	"ambiguous":                    archive(npy[byte]("|u1", "()", 0), ".npy", ".npy"),
	"checksum":                     bytes.Replace(archive(npy[byte]("|u1", "(4,)", 'a', 'b', 'c', 'd'), "a.npy"), []byte("abcd"), []byte("abce"), 1),
	"cut short or damaged":         archive(nil, "a.npy")[:40],
	"ends at byte 4":               safe(`{"w":{"dtype":"F32","shape":[],"data_offsets":[0,4]}}`, "abc"),
	"claims 4000":                  safe(`{"w":{"dtype":"F32","shape":[1000],"data_offsets":[0,4]}}`, "abcd"),
	"gap of 1 bytes":               safe(`{"a":{"dtype":"U8","shape":[1],"data_offsets":[1,2]}}`, "ab"),
	"2 trailing bytes":             safe(`{"a":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}`, "abc"),
	`"<U3" is not supported`:       npy[byte]("<U3", "(0,)"),
	`"<" is not supported`:         npy[byte]("<", "(0,)"),
	`"<B2" is not supported`:       npy[byte]("<B2", "(0,)"),
	`"<l", 16 bytes, but 8 follow`: npy[int32]("<l", "(2,)", 1, 2),
	"overlap":                      safe(`{"a":{"dtype":"U8","shape":[1],"data_offsets":[0,1]},"b":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}`, "a"),
	`"F8_E4M3" is not supported`:   safe(`{"w":{"dtype":"F8_E4M3","shape":[1],"data_offsets":[0,1]}}`, "a"),
}

func TestFormsThatLoad(t *testing.T) {
	for want, data := range good {
		a := must(load(data))
		require.Equal(t, want, fmt.Sprintf("%v%v %v", a.DType(), a.Shape(), a.Float64s()))
	}
}

func TestBadFilesNameTheFileAndTheCause(t *testing.T) {
	for says, data := range bad {
		_, err := load(data)
		require.ErrorContains(t, err, "the.file", says)
		require.ErrorContains(t, err, says)
	}
}

func open(data []byte) *tensorfile.File {
	return must(tensorfile.OpenReader("the.file", bytes.NewReader(data), int64(len(data))))
}

func TestLoadFloat64sIsExact(t *testing.T) {
	fortran := rawNPY(1, "{'descr': '<i8', 'fortran_order': True, 'shape': (2, 3)}", must(binary.Append(nil, binary.LittleEndian, []int64{1, 2, 3, 4, 5, -1 << 63})))
	require.Equal(t, []float64{1, 3, 5, 2, 4, -1 << 63}, must(open(fortran).LoadFloat64s("")))
	require.Equal(t, []float64{1 + 1e-15, 1e300}, must(open(npy(">f8", "(2,)", 1+1e-15, 1e300)).LoadFloat64s("")))
	long := must(sample.Uniform(1, tensor.F32, 40_001)).Float64s() // several batches
	require.Equal(t, long, must(open(npy(">f8", "(40001,)", long...)).LoadFloat64s("")))
	require.Equal(t, long, must(load(npy("<f8", "(40001,)", long...))).Float64s())
	require.Equal(t, []float64{4e9}, must(open(npy[uint32]("<u4", "()", 4e9)).LoadFloat64s("")))
	require.Equal(t, []float64{1, -2}, must(open(good["f16[2] [1 -2]"]).LoadFloat64s("")))
	_, err := open(npy[int64]("<i8", "()", -1<<53-1)).LoadFloat64s("")
	require.ErrorContains(t, err, "the.file: stored element 0: -9007199254740993 does not fit in float64")
}

func TestKeptMembersAreCopiedAsStored(t *testing.T) {
	rewrite := func(name string, old []byte, metadata map[string]string) []byte {
		var out bytes.Buffer
		arrays := map[string]*tensor.Array{"w": must(tensor.FromSlice([]float32{7}, 1))}
		require.NoError(t, tensorfile.WriteWith(&out, name, arrays, tensorfile.WriteOptions{Keep: open(old), Metadata: metadata}))
		require.Equal(t, []float64{7}, must(open(out.Bytes()).LoadFloat64s("w")))
		return out.Bytes()
	}
	wide := npy("<f8", "()", 1e300)
	npz := rewrite("x.npz", archive(wide, "w.npy", "v.npy", "notes.pkl"), nil)
	zipped := must(zip.NewReader(bytes.NewReader(npz), int64(len(npz))))
	require.Len(t, zipped.File, 3)
	for _, name := range []string{"v.npy", "notes.pkl"} {
		require.Equal(t, wide, must(io.ReadAll(must(zipped.Open(name)))))
	}

	old := safe(`{"__metadata__":{"a":"b","n":1},"e":{"dtype":"F8_E4M3","shape":[3],"data_offsets":[0,3]},`+
		`"w":{"dtype":"U8","shape":[],"data_offsets":[3,4]},"v":{"dtype":"I64","shape":[],"data_offsets":[4,12]}}`, "abcd12345678")
	file := rewrite("x.safetensors", old, map[string]string{"c": "d"})
	require.Equal(t, map[string]string{"a": "b", "n": "1", "c": "d"}, open(file).Metadata())
	require.Equal(t, "F8_E4M3", must(open(file).Find("e")).Stored)
	const data = "12345678" + "\x00\x00\xe0\x40" + "abc" // the widest first, so that each is aligned
	require.True(t, bytes.HasSuffix(file, []byte(data)))
	require.Zero(t, (len(file)-len(data))%8)

	for name, options := range map[string]tensorfile.WriteOptions{
		"x.npz": {Keep: open(old)}, "x.npy": {Metadata: map[string]string{"a": "b"}}, "x.safetensors": {Compress: true},
	} {
		require.ErrorIs(t, tensorfile.WriteWith(io.Discard, name, nil, options), tensorfile.ErrFormat, name)
	}
}

func TestRoundTrips(t *testing.T) {
	for _, dtype := range []tensor.DType{tensor.F32, tensor.F16, tensor.BF16, tensor.I32, tensor.I16, tensor.I8, tensor.U8} {
		whole := must(sample.Uniform(1, dtype, 2, 3, 4))
		for _, view := range []string{":", "0,0,0", "0:0", "::-1,1:", "0,0"} {
			l := must(whole.Layout().Slice(must(tensor.ParseSlice(view))...))
			for _, a := range []*tensor.Array{must(whole.View(l)), must(whole.View(must(whole.Layout().Permute(2, 1, 0))))} {
				for _, name := range []string{"x.npy", "x.NPZ", "x.safetensors", "deflated"} {
					var file bytes.Buffer
					arrays := map[string]*tensor.Array{"a": a}
					err := tensorfile.Write(&file, name, arrays)
					if name == "deflated" {
						file.Reset()
						err = tensorfile.WriteNPZ(&file, arrays, true)
					}
					if dtype == tensor.BF16 && name != "x.safetensors" {
						require.ErrorContains(t, err, ".safetensors")
						continue
					}
					back := must(load(file.Bytes()))
					require.Equal(t, a.Shape(), back.Shape())
					require.Equal(t, a.Bytes(), back.Bytes())
				}
			}
		}
	}
}

func TestOtherLibrariesAgree(t *testing.T) {
	values := []float32{1, 2, 3}
	a := must(tensor.FromSlice(values, 3))
	var ours, theirs bytes.Buffer
	var back []float32
	require.NoError(t, tensorfile.WriteNPY(&ours, a))
	require.Zero(t, (ours.Len()-12)%64)
	require.NoError(t, npyio.Read(&ours, &back))
	require.Equal(t, values, back)
	require.NoError(t, npyio.Write(&theirs, values))
	require.Equal(t, a.Bytes(), must(load(theirs.Bytes())).Bytes())

	ours.Reset()
	require.NoError(t, tensorfile.WriteSafetensors(&ours, map[string]*tensor.Array{"w": a}))
	view, _ := must(safetensors.Deserialize(ours.Bytes())).Tensor("w")
	require.Equal(t, a.Bytes(), view.Data())
}

type countingReader struct {
	io.ReaderAt
	read int
}

func (c *countingReader) ReadAt(p []byte, at int64) (int, error) {
	c.read += len(p)
	return c.ReaderAt.ReadAt(p, at)
}

func TestLoadingOneTensorCostsOnlyThatTensor(t *testing.T) {
	const size = 4 << 20
	arrays := map[string]*tensor.Array{"a": must(sample.Uniform(1, tensor.U8, 3*size)), "b": must(sample.Uniform(2, tensor.U8, size))}
	for _, name := range []string{"x.npz", "x.safetensors"} {
		var file bytes.Buffer
		require.NoError(t, tensorfile.Write(&file, name, arrays))
		reader := &countingReader{ReaderAt: bytes.NewReader(file.Bytes())}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		b := must(must(tensorfile.OpenReader(name, reader, int64(file.Len()))).Load("b"))
		runtime.ReadMemStats(&after)
		require.True(t, bytes.Equal(arrays["b"].Bytes(), b.Bytes()))
		require.Less(t, reader.read, size+size/8)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(size+size/8))
	}
}

func TestFailedSaveKeepsTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x.npy")
	require.NoError(t, os.WriteFile(path, []byte("earlier"), 0o600))
	require.Error(t, tensorfile.Save(path, must(tensor.NewArray(tensor.BF16, 2))))
	require.Equal(t, "earlier", string(must(os.ReadFile(path))))
	require.NoError(t, tensorfile.Save(path, must(tensor.NewArray(tensor.F32, 2))))
	require.Equal(t, os.FileMode(0o600), must(os.Stat(path)).Mode())
	require.Len(t, must(os.ReadDir(filepath.Dir(path))), 1)
}

// FuzzOpen covers all three parsers, since a file is recognised by its contents.
func FuzzOpen(f *testing.F) {
	for _, files := range []map[string][]byte{good, bad} {
		for _, data := range files {
			f.Add(data)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := tensorfile.OpenReader("fuzz", bytes.NewReader(data), int64(len(data)))
		if err != nil {
			require.ErrorIs(t, err, tensorfile.ErrFormat)
			return
		}
		for _, entry := range file.Entries() {
			if a, err := file.Load(entry.Name); err == nil {
				require.Len(t, must(file.LoadFloat64s(entry.Name)), a.Layout().Count())
				require.Equal(t, entry.Shape, a.Shape())
				require.LessOrEqual(t, len(a.Bytes()), 2*1032*len(data))
			}
		}
	})
}
