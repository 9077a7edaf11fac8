package api

import (
	"runtime"
	"sync"
	"unsafe"
)

// maxArguments is vkCmdPipelineBarrier's count.
const maxArguments = 10

// frame is one call's arguments, and their pins. A fresh slice of arguments would be an allocation for each call.
type frame struct {
	pins      runtime.Pinner
	arguments [maxArguments]uintptr
}

var frames = sync.Pool{New: func() any { return new(frame) }}

func newFrame() *frame { return frames.Get().(*frame) }

func passOne[T any](f *frame, value *T) uintptr {
	return uintptr(unsafe.Pointer(Pin(&f.pins, value).target))
}

func passAll[T any](f *frame, values []T) uintptr {
	return uintptr(unsafe.Pointer(PinAll(&f.pins, values).target))
}

// call uses the frame up. Only an extension's function can be null.
func (f *frame) call(function uintptr, arguments ...uintptr) Result {
	result := ErrorExtensionNotPresent
	if function != 0 {
		result = Result(f.invoke(function, arguments))
	}
	f.release()
	return result
}

func (f *frame) invoke(function uintptr, arguments []uintptr) uintptr {
	count := copy(f.arguments[:], arguments)
	return callC(function, f.arguments[:count])
}

func (f *frame) release() {
	f.pins.Unpin()
	frames.Put(f)
}
