// Package engine runs work on a Vulkan device. It owns the device's memory and
// queue, and knows no operation: those are in package ops.
//
//	e, err := engine.Open()
//	defer e.Close()
//	w, err := engine.Upload(e, weights, 256, 256) // lives until released
//
//	s := e.NewStream(ctx) // one for a request or goroutine
//	defer s.Close()       // frees every tensor made on it
//	x, err := engine.Upload(s, data, 8, 128, 256)
//	y, err := ops.MatMul(s, x, w)
//	out, err := engine.Read[float32](s, y) // the only call here that waits
//
// # Order
//
// Operations queue without waiting, and go to the driver in batches. Accesses to
// overlapping bytes run in the order of the calls, across streams too. Every
// type in this package is safe for concurrent use.
//
// # Lifetimes
//
// A tensor made on a [Stream] lives until the stream is closed; one made on the
// [Engine] lives until [Tensor.Release]. Views borrow from the tensor that they
// came from. [Tensor.Retain] gives a reference that outlives both. Releasing a
// tensor never disturbs work that is already queued.
//
// # Errors
//
// Nothing here panics, prints or exits. Errors wrap the sentinels of this
// package and of package tensor, or the context's error.
//
// See [Engine.Record] to replay a sequence without planning it again, and
// [Engine.NewKernel] to run a shader of your own.
package engine
