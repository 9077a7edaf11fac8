// Package tensorimage converts between arrays and Go's image types.
//
// An image is a u8 array of shape [height, width, channels], with 1 channel for
// grey, 3 for RGB, or 4 for RGBA. Colours are not premultiplied by alpha.
// [tensor.Array.Reorder] gives the channels-first view.
package tensorimage

import (
	"fmt"
	"image"
	"image/draw"

	"github.com/vktensor/vktensor/tensor"
)

// FromImage copies an image of any kind to an array with 1, 3 or 4 channels. With fewer than 4, alpha is dropped.
func FromImage(img image.Image, channels int) (*tensor.Array, error) {
	if img == nil || channels != 1 && channels != 3 && channels != 4 {
		return nil, fmt.Errorf("%w: an image must not be nil, and has 1, 3 or 4 channels, not %d", tensor.ErrShape, channels)
	}
	bounds := img.Bounds()
	a, err := tensor.NewArray(tensor.U8, bounds.Dy(), bounds.Dx(), channels)
	if err != nil {
		return nil, err
	}
	pixels, stride := straightPixels(img)
	out := a.Buffer()
	for y := range bounds.Dy() {
		for x := range bounds.Dx() {
			p := pixels[y*stride+4*x:][:4]
			if channels == 1 { // the weights of color.GrayModel
				out[0] = uint8((19595*int(p[0]) + 38470*int(p[1]) + 7471*int(p[2]) + 1<<15) >> 16)
			} else {
				copy(out, p[:channels])
			}
			out = out[channels:]
		}
	}
	return a, nil
}

// straightPixels returns RGBA bytes that are not premultiplied, from the image's first pixel.
func straightPixels(img image.Image) (pixels []byte, stride int) {
	if n, ok := img.(*image.NRGBA); ok {
		return n.Pix, n.Stride
	}
	// Opaque pixels are the same premultiplied, and package draw has fast paths only to that form.
	if o, ok := img.(interface{ Opaque() bool }); ok && o.Opaque() {
		to := image.NewRGBA(img.Bounds())
		draw.Draw(to, to.Rect, img, to.Rect.Min, draw.Src)
		return to.Pix, to.Stride
	}
	to := image.NewNRGBA(img.Bounds())
	draw.Draw(to, to.Rect, img, to.Rect.Min, draw.Src)
	return to.Pix, to.Stride
}

// ToImage copies an array to an *image.Gray if it has one channel, and otherwise to an *image.NRGBA.
func ToImage(a *tensor.Array) (image.Image, error) {
	if a == nil || a.DType() != tensor.U8 {
		return nil, fmt.Errorf("%w: an image needs an array of u8; cast it first", tensor.ErrType)
	}
	l := a.Layout()
	channels, bounds := l.Size(2), image.Rect(0, 0, l.Size(1), l.Size(0))
	if l.Rank() != 3 || channels != 1 && channels != 3 && channels != 4 {
		return nil, fmt.Errorf("%w: an image is [height width channels], with 1, 3 or 4 channels, not %v", tensor.ErrShape, l.Shape())
	}
	data := a.Bytes()
	if channels == 1 {
		grey := image.NewGray(bounds)
		copy(grey.Pix, data)
		return grey, nil
	}
	img := image.NewNRGBA(bounds)
	for i := range len(data) / channels {
		img.Pix[4*i+3] = 255
		copy(img.Pix[4*i:], data[i*channels:][:channels])
	}
	return img, nil
}
