// Package foreign carries an application's buffer from package vulkango to the engine.
package foreign

// Buffer is a place in a VkBuffer. Its fields are hidden, since engine.ForeignBuffer has them too.
type Buffer struct {
	handle       uint64
	size, offset int
}

// NewBuffer takes the buffer's whole size, and the offset of the place, in bytes.
func NewBuffer(handle uint64, size, offset int) Buffer { return Buffer{handle, size, offset} }

// Parts returns what NewBuffer was given.
func (b Buffer) Parts() (handle uint64, size, offset int) { return b.handle, b.size, b.offset }
