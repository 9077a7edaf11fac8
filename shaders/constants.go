package shaders

import (
	"fmt"
	"strconv"
)

// Constants is a shader, with a value for each of its specialization constants. Each shader has a
// generated struct that implements it. Every field counts: the GLSL's initial values are never used.
type Constants interface {
	Shader() string
	Values() []Value
}

// Value is that of one constant.
type Value struct {
	Name   string // in the GLSL
	Number int
	label  string // of an enum's member
}

func intValue(name string, number int) Value { return Value{Name: name, Number: number} }

func boolValue(name string, on bool) Value {
	if on {
		return intValue(name, 1)
	}
	return intValue(name, 0)
}

type enum interface {
	~uint8
	fmt.Stringer
}

func enumValue[E enum](name string, member E) Value {
	return Value{Name: name, Number: int(member), label: member.String()}
}

// String returns "NAME=value".
func (v Value) String() string {
	if v.label != "" {
		return v.Name + "=" + v.label
	}
	return v.Name + "=" + strconv.Itoa(v.Number)
}

// FixesSubgroups reports whether a shader counts on full subgroups of the size that it was given.
func FixesSubgroups(c Constants) bool {
	lanes, ok := c.(interface{ subgroupSize() int })
	return ok && lanes.subgroupSize() > 1
}

func (c LanesConstants) subgroupSize() int { return c.Subgroup }

// KeepsSubnormals reports whether a shader counts on the driver to keep those of f16.
func KeepsSubnormals(c Constants) bool {
	blocks, ok := c.(interface{ keepsSubnormals() bool })
	return ok && blocks.keepsSubnormals()
}

func (c BlocksConstants) keepsSubnormals() bool { return c.KeepsSubnormals }

// InputsOf returns how many inputs a shader of inputs.glsl was given, or 0 for any other.
func InputsOf(c Constants) int {
	if inputs, ok := c.(interface{ inputCount() int }); ok {
		return inputs.inputCount()
	}
	return 0
}

func (c InputsConstants) inputCount() int { return c.Inputs }
