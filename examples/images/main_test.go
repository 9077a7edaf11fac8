package main

import (
	"bytes"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

func TestBatch(t *testing.T) {
	folder := t.TempDir()
	output, paths := filepath.Join(folder, "batch.npy"), []string{filepath.Join(folder, "a.png"), filepath.Join(folder, "b.jpg")}
	require.NoError(t, run(nil, output))

	var files [2]bytes.Buffer
	require.NoError(t, png.Encode(&files[0], gradient(7)))
	require.NoError(t, jpeg.Encode(&files[1], gradient(200), nil))
	var nhwc []float64
	for i, path := range paths {
		require.NoError(t, os.WriteFile(path, files[i].Bytes(), 0o600))
		img, err := decode(path)
		require.NoError(t, err)
		for p := range 48 * 64 {
			r, g, b, _ := img.At(p%64, p/64).RGBA()
			for c, x := range []uint32{r, g, b} {
				nhwc = append(nhwc, (float64(x>>8)/255-float64(mean[c]))/float64(deviation[c]))
			}
		}
	}
	require.NoError(t, run(paths, output))
	got, err := tensorfile.Load(output, "")
	require.NoError(t, err)
	require.Equal(t, tensor.F16, got.DType())
	want, err := tensor.FromFloat64s(tensor.F32, nhwc, 2, 48, 64, 3)
	require.NoError(t, err)
	reference.Assert(t, got, want, reference.Tolerance{Abs: 1e-6, Rel: 0x1p-11, GotOrder: tensor.NCHW, WantOrder: tensor.NHWC})
	require.ErrorContains(t, run([]string{output}, output), "batch.npy")
}
