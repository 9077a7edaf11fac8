// Command images turns PNG or JPEG images of one size into a normalised NCHW batch of f16, saved as .npy.
//
//	go run ./examples/images [-o batch.npy] [IMAGE...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg"
	_ "image/png"
	"log"
	"os"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
	"github.com/vktensor/vktensor/tensor/tensorimage"
)

// The usual statistics of ImageNet, for red, green and blue in [0, 1].
var mean, deviation = []float32{0.485, 0.456, 0.406}, []float32{0.229, 0.224, 0.225}

func main() {
	output := flag.String("o", "batch.npy", "the file to write")
	flag.Parse()
	if err := run(flag.Args(), *output); err != nil {
		log.Fatal(err)
	}
	fmt.Println("wrote", *output)
}

func run(paths []string, output string) error {
	var images []image.Image
	for _, path := range paths {
		img, err := decode(path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if images = append(images, img); img.Bounds().Size() != images[0].Bounds().Size() {
			return fmt.Errorf("%s is %v, but %s is %v", path, img.Bounds().Size(), paths[0], images[0].Bounds().Size())
		}
	}
	if len(paths) == 0 {
		images = []image.Image{gradient(0), gradient(255)}
	}
	e, err := engine.Open()
	if err != nil {
		return err
	}
	defer e.Close()
	s := e.NewStream(context.Background())
	defer s.Close()
	pixels, err := upload(s, images)
	if err != nil {
		return err
	}
	batch, err := normalise(s, pixels)
	if err != nil {
		return err
	}
	return tensorfile.Save(output, batch)
}

func decode(path string) (image.Image, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	img, _, err := image.Decode(f)
	return img, err
}

func gradient(blue uint8) image.Image {
	img := image.NewRGBA(image.Rect(0, 0, 64, 48))
	for i := range 64 * 48 {
		img.SetRGBA(i%64, i/64, color.RGBA{uint8(i % 64 * 4), uint8(i / 64 * 5), blue, 255})
	}
	return img
}

// upload sends the pixels as they are, bytes in NHWC order: the least that can cross the bus.
func upload(s *engine.Stream, images []image.Image) (*engine.Tensor, error) {
	size := images[0].Bounds().Size()
	pixels, err := engine.Zeros(s, tensor.U8, len(images), size.Y, size.X, 3)
	if err != nil {
		return nil, err
	}
	for i, img := range images {
		a, imageErr := tensorimage.FromImage(img, 3)
		place, sliceErr := pixels.Slice(tensor.Index(i))
		if err := errors.Join(imageErr, sliceErr); err != nil {
			return nil, err
		}
		if err := engine.WriteBytes(s, place, a.Bytes()); err != nil {
			return nil, err
		}
	}
	return pixels, nil
}

// normalise computes (pixels / 255 - mean) / deviation. NCHW is only a view, and the first operation's dense output makes it real.
func normalise(s *engine.Stream, pixels *engine.Tensor) (*tensor.Array, error) {
	planes, viewErr := pixels.Reorder(tensor.NHWC, tensor.NCHW)
	means, meanErr := engine.Upload(s, mean, 3, 1, 1)
	deviations, deviationErr := engine.Upload(s, deviation, 3, 1, 1)
	if err := errors.Join(viewErr, meanErr, deviationErr); err != nil {
		return nil, err
	}
	centred, err := ops.Sub(s, ops.Quantized{Tensor: planes, Scale: 1.0 / 255}, means)
	if err != nil {
		return nil, err
	}
	batch, err := ops.Div(s, centred, deviations, ops.OutType(tensor.F16))
	if err != nil {
		return nil, err
	}
	return engine.ReadArray(s, batch)
}
