//go:build cgo

// Package vulkango runs an engine on the Vulkan device of a program that uses github.com/vulkan-go/vulkan,
// and wraps that program's buffers as tensors, with no copy. It is the only package here that needs cgo.
// examples/interop is a whole program.
//
// # Who owns what
//
// The instance, the device, the queue and every wrapped buffer stay yours: nothing here destroys them.
// Close the engine before you destroy the device. Keep a wrapped buffer until its tensor is released,
// and every stream that used it has been waited for.
//
// # Sharing the queue
//
// The engine submits from any goroutine, and holds [Queue.Lock] meanwhile. Hold it around your own
// calls on that queue, presenting and vkDeviceWaitIdle included, and call nothing of the engine while you do.
//
// Work on a wrapped buffer runs in the order in which it reaches the queue, and the engine adds the barriers on both sides:
//
//   - An operation sees all that you submitted to the queue, or wrote to coherent memory, before you called it.
//   - After [engine.Stream.Flush], what you submit to the queue sees that stream's results, and may overwrite its operands.
//   - After [engine.Stream.Wait], so do the host and your other queues. Ownership by queue family is yours to transfer.
package vulkango
