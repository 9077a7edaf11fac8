package tensorimage_test

import (
	"image"
	"image/color"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorimage"
)

func TestImagesOfEveryKind(t *testing.T) {
	whole, paletted := image.NewNRGBA(image.Rect(-1, -1, 3, 3)), image.NewPaletted(image.Rect(5, 5, 7, 6), color.Palette{color.White, color.RGBA{255, 0, 0, 255}})
	whole.SetNRGBA(1, 1, color.NRGBA{200, 100, 50, 10})
	paletted.SetColorIndex(6, 5, 1)
	for _, c := range []struct {
		img      image.Image
		channels int
		want     []byte
	}{
		{whole.SubImage(image.Rect(1, 1, 2, 3)), 4, []byte{200, 100, 50, 10, 0, 0, 0, 0}},
		{whole.SubImage(image.Rect(1, 1, 2, 2)), 3, []byte{200, 100, 50}},
		{paletted, 3, []byte{255, 255, 255, 255, 0, 0}},
		{paletted, 1, []byte{255, 76}},
	} {
		a, err := tensorimage.FromImage(c.img, c.channels)
		require.NoError(t, err)
		require.Equal(t, tensor.Shape{c.img.Bounds().Dy(), c.img.Bounds().Dx(), c.channels}, a.Shape())
		require.Equal(t, c.want, a.Bytes())
		img, err := tensorimage.ToImage(a)
		require.NoError(t, err)
		again, err := tensorimage.FromImage(img, c.channels)
		require.NoError(t, err)
		require.Equal(t, c.want, again.Bytes())
	}
	_, err := tensorimage.FromImage(whole, 2)
	require.ErrorIs(t, err, tensor.ErrShape)
}
