// Package api is the part of Vulkan's C interface that package vk uses, without cgo.
//
// The files named _gen.go come from the registry. They differ from C in three ways:
//
//   - No caller sets an sType.
//   - A command takes pointers and slices, which it pins while it runs. It takes no count for a slice, and no allocator.
//   - A struct holds its pointers as [Pinned], so the driver cannot be given memory that is not.
package api
