//go:build !race

package vk

import (
	"encoding/binary"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// The race detector makes pools drop what they hold, so this is left out there.
func TestRecordingAndSubmittingAllocateNothing(t *testing.T) {
	d := must(must(Physicals())[0].Open(nil))
	defer d.Destroy()
	cache := must(d.NewCache(nil))
	defer cache.Destroy()
	data := must(os.ReadFile("../tests/testdata/count.spv"))
	code := make([]uint32, len(data)/wordBytes)
	must(binary.Decode(data, binary.LittleEndian, code))
	pipeline := must(d.NewPipeline(PipelineInfo{Code: code, Buffers: 1, UniformBytes: 256, PushBytes: 16}, cache))
	defer pipeline.Destroy()
	buffer, batch := must(d.NewBuffer(512, Staging)), must(d.NewBatch())
	defer buffer.Destroy()
	defer batch.Destroy()

	first, second := buffer.Range(0, 256), buffer.Range(256, 256)
	var commands Commands
	commands.Zero(first)
	for range 20 {
		commands.Barrier()
		commands.Dispatch(pipeline, [3]uint32{1, 1, 1}, []Range{first}, []uint32{1}, []uint32{2})
	}
	commands.Barrier()
	commands.Copy(first, second, true)
	require.Zero(t, testing.AllocsPerRun(20, func() {
		must(0, batch.Record(&commands))
		must(0, batch.Submit())
		for !must(batch.Wait(2, time.Second)) {
		}
	}))
	require.Equal(t, buffer.Mapped[:256], buffer.Mapped[256:])
}
