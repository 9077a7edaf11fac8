//go:build cgo

// Command interop computes on the device of a program that renders with vulkan-go. For each frame it turns the
// positions in that program's vertex buffer, in place. A copy to the host stands for drawing them.
//
//	go run ./examples/interop
package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"log"
	"math"
	"unsafe"

	"github.com/vulkan-go/vulkan"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/engine/vulkango"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/tensor"
)

type vertex struct{ X, Y, U, V float32 }

// mesh is one frame's vertices. Its 64 bytes are the least that can be wrapped.
type mesh [4]vertex

const meshBytes = int(unsafe.Sizeof(mesh{}))

var square = mesh{{1, 0, 0, 0}, {0, 1, 1, 0}, {-1, 0, 1, 1}, {0, -1, 0, 1}}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	gpu, err := openGPU(nil, nil)
	if err != nil {
		return err
	}
	defer vulkan.DestroyInstance(gpu.Instance, nil)
	device, err := vulkango.CreateDevice(gpu, oneQueue())
	if err != nil {
		return err
	}
	r, err := newRenderer(device)
	if err != nil {
		return err
	}
	defer r.close()
	frames, err := spin(r, 8)
	for i, frame := range frames {
		fmt.Printf("frame %d: the first vertex is at %5.2f, %5.2f\n", i+1, frame[0].X, frame[0].Y)
	}
	return err
}

// spin turns the square once around in so many frames, and returns what each one drew.
func spin(r *renderer, count int) ([]mesh, error) {
	vertices, vertexMemory, err := r.newBuffer(meshBytes, vulkan.BufferUsageVertexBufferBit|vulkan.BufferUsageStorageBufferBit|vulkan.BufferUsageTransferSrcBit)
	if err != nil {
		return nil, err
	}
	screen, screenMemory, err := r.newBuffer(count*meshBytes, vulkan.BufferUsageTransferDstBit)
	if err != nil {
		return nil, err
	}
	if _, err := binary.Encode(vertexMemory, binary.NativeEndian, square); err != nil {
		return nil, err
	}

	e, err := vulkango.Open(r.device, r.queue)
	if err != nil {
		return nil, err
	}
	defer e.Close() // before the renderer's device and buffers go
	s := e.NewStream(context.Background())
	defer s.Close()
	attributes, err := vulkango.Wrap(s, vertices, 0, tensor.F32, len(square), 4)
	if err != nil {
		return nil, err
	}
	positions, err := attributes.Slice(tensor.All(), tensor.To(2))
	if err != nil {
		return nil, err
	}
	sin, cos := math.Sincos(2 * math.Pi / float64(count))
	turn, err := engine.Upload(s, []float32{float32(cos), float32(sin), float32(-sin), float32(cos)}, 2, 2)
	if err != nil {
		return nil, err
	}

	for frame := range count {
		if _, err := ops.MatMul(s, positions, turn, ops.Into(positions)); err != nil {
			return nil, err
		}
		// This puts the product on the queue, ahead of the drawing. Nothing waits for the device.
		if err := s.Flush(); err != nil {
			return nil, err
		}
		if err := r.submitCopy(vertices, screen, frame*meshBytes); err != nil {
			return nil, err
		}
	}
	if err := r.wait(); err != nil {
		return nil, err
	}
	frames := make([]mesh, count)
	_, err = binary.Decode(screenMemory, binary.NativeEndian, frames)
	return frames, err
}
