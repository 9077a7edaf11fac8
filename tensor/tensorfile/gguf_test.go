package tensorfile_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/internal/sample"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

func openGGUF(data []byte) (*tensorfile.File, error) {
	return tensorfile.OpenReader("the.gguf", bytes.NewReader(data), int64(len(data)))
}

func errorOf[T any](_ T, err error) error { return err }

func smallGGUF() *sample.GGUF {
	g := new(sample.GGUF)
	sample.SetKey(g, "name", "tiny")
	sample.SetKey(g, "offset", int16(-3))
	sample.SetKey(g, "epsilon", float32(1e-5))
	sample.SetKey(g, "tied", true)
	sample.SetKey(g, "huge", uint64(math.MaxUint64))
	sample.SetList(g, "tokens", []string{"a", "", "é"})
	sample.SetList(g, "kinds", []uint8{1, 200})
	g.Add("gain", sample.GGMLTypes[tensor.BF16], must(sample.Uniform(1, tensor.BF16, 2, 3)).Bytes(), 2, 3)
	g.Add("table", sample.GGMLTypes[tensor.Q8_0], must(sample.Blocks(2, 1, tensor.Q8_0, 16, 32)), 16, 32)
	return g
}

func TestGGUFTensors(t *testing.T) {
	g := smallGGUF()
	const q2K, unheardOf = 10, 999
	g.Add("coarse", q2K, make([]byte, 84), 256)
	g.Add("novel", unheardOf, nil, 1)
	f := must(openGGUF(g.Bytes()))
	require.Equal(t, tensorfile.Entry{Name: "table", Shape: tensor.Shape{16, 32}, Stored: "Q8_0", DType: tensor.F32}, f.Entries()[1])
	require.Equal(t, must(sample.Uniform(1, tensor.BF16, 2, 3)), must(f.Load("gain")))

	blocks := must(sample.Blocks(2, 1, tensor.Q8_0, 16, 32))
	require.Equal(t, must(tensor.ExpandBlocks(tensor.Q8_0, blocks, 16, 32)).Float64s(), must(f.LoadFloat64s("table")))
	stored, dtype, err := f.Reader("table")
	require.NoError(t, err)
	require.Equal(t, tensor.Q8_0, dtype)
	require.Equal(t, blocks, must(io.ReadAll(stored)))

	require.ErrorContains(t, errorOf(f.Load("coarse")), `the.gguf: tensor "coarse": its type "Q2_K" is not supported`)
	_, _, err = f.Reader("novel")
	require.ErrorContains(t, err, `"ggml type 999" is not supported`)
}

func TestGGUFMetadata(t *testing.T) {
	f := must(openGGUF(smallGGUF().Bytes()))
	require.Equal(t, map[string]string{
		"name": "tiny", "offset": "-3", "epsilon": "1e-05", "tied": "true", "huge": "18446744073709551615", "tokens": "[3 values]", "kinds": "[2 values]",
	}, f.Metadata())
	require.Equal(t, "tiny", must(tensorfile.Property[string](f, "name")))
	require.Equal(t, -3, must(tensorfile.Property[int](f, "offset")))
	require.Equal(t, -3.0, must(tensorfile.Property[float64](f, "offset")))
	require.Equal(t, float64(float32(1e-5)), must(tensorfile.Property[float64](f, "epsilon")))
	require.True(t, must(tensorfile.Property[bool](f, "tied")))
	require.Equal(t, []string{"a", "", "é"}, must(tensorfile.PropertyList[string](f, "tokens")))
	require.Equal(t, []int64{1, 200}, must(tensorfile.PropertyList[int64](f, "kinds")))

	require.ErrorIs(t, errorOf(tensorfile.Property[int](f, "absent")), tensorfile.ErrProperty)
	require.ErrorContains(t, errorOf(tensorfile.Property[int](f, "name")), `its key "name" holds "tiny", not one int`)
	for _, err := range []error{
		errorOf(tensorfile.Property[int](f, "epsilon")), errorOf(tensorfile.Property[int64](f, "huge")), errorOf(tensorfile.Property[int](f, "kinds")),
		errorOf(tensorfile.PropertyList[string](f, "name")), errorOf(tensorfile.Property[string](f, "tied")), errorOf(tensorfile.Property[float64](f, "tied")),
	} {
		require.ErrorIs(t, err, tensorfile.ErrFormat)
	}
}

func TestAbsurdGGUFIsRefused(t *testing.T) {
	good := smallGGUF().Bytes()
	// after returns the file with a number in place of what follows a text by so many bytes.
	after := func(text string, gap int, number uint64, size int) []byte {
		changed := slices.Clone(good)
		copy(changed[bytes.Index(good, []byte(text))+len(text)+gap:], binary.LittleEndian.AppendUint64(nil, number)[:size])
		return changed
	}
	with := func(change func(*sample.GGUF)) []byte {
		g := smallGGUF()
		change(g)
		return g.Bytes()
	}
	for want, data := range map[string][]byte{
		"version is 1":                       after("GGUF", 0, 1, 4),
		"big-endian":                         after("GGUF", 0, 3<<24, 4),
		"claims 1099511627776 tensors":       after("GGUF", 4, 1<<40, 8),
		"claims 65537 keys":                  after("GGUF", 12, 1<<16+1, 8),
		"needs 4611686018427387904 bytes":    after("name", 4, 1<<62, 8),
		`"tied" has a value of type 77`:      after("tied", 0, 77, 4),
		"array of arrays":                    after("tokens", 4, 9, 4),
		"values in its arrays":               after("tokens", 8, 1<<50, 8),
		`"table" claims 4000 axes`:           after("table", 0, 4000, 4),
		"Q8_0 has blocks of 32":              after("table", 4, 16, 8),
		`cut short: tensor "table", of shap`: after("table", 12, 1<<62, 8),
		"inside another":                     after("table", 24, 0, 8),
		`the key "name" twice`:               with(func(g *sample.GGUF) { sample.SetKey(g, "name", "again") }),
		"general.alignment is not":           with(func(g *sample.GGUF) { sample.SetKey(g, "general.alignment", uint32(0)) }),
	} {
		_, err := openGGUF(data)
		require.ErrorIs(t, err, tensorfile.ErrFormat, want)
		require.ErrorContains(t, err, want)
	}
}

func TestDamagedGGUFCostsLittle(t *testing.T) {
	good := smallGGUF().Bytes()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for i := range good {
		require.ErrorIs(t, errorOf(openGGUF(good[:i])), tensorfile.ErrFormat, "cut to %d bytes", i)
		for _, flip := range []byte{0x01, 0x80} {
			damaged := slices.Clone(good)
			damaged[i] ^= flip
			if f, err := openGGUF(damaged); err == nil {
				for _, entry := range f.Entries() {
					require.Equal(t, entry.Err == nil, errorOf(f.Load(entry.Name)) == nil)
				}
			}
		}
	}
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(len(good)<<16))
}
