// Command images turns PNG or JPEG images of one size into a normalised NCHW batch of f16, saved as .npy.
//
//	go run ./examples/images [-o batch.npy] [IMAGE...]
package main

import (
	"context"
	"flag"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg"
	_ "image/png"
	"log"
	"os"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/expr"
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
	batch, err := expr.On(s).Eval(normalised(s, images))
	if err != nil {
		return err
	}
	result, err := engine.ReadArray(s, batch)
	if err != nil {
		return err
	}
	return tensorfile.Save(output, result)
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

// normalised returns (pixels / 255 - mean) / deviation, as planes. The arithmetic, the turn and the cast are one dispatch.
func normalised(s *engine.Stream, images []image.Image) expr.Value {
	g := expr.On(s)
	var each []expr.Value
	for _, img := range images {
		each = append(each, g.From(upload(s, img)).Unsqueeze(0))
	}
	pixels := expr.Concat(0, each...)
	means, deviations := g.From(engine.Upload(s, mean, 3)), g.From(engine.Upload(s, deviation, 3))
	return pixels.Div(expr.Float(255)).Sub(means).Div(deviations).Reorder(tensor.NHWC, tensor.NCHW).Cast(tensor.F16)
}

// upload sends the pixels as they are, bytes in HWC order: the least that can cross the bus.
func upload(s *engine.Stream, img image.Image) (*engine.Tensor, error) {
	pixels, err := tensorimage.FromImage(img, 3)
	if err != nil {
		return nil, err
	}
	return engine.UploadArray(s, pixels)
}
