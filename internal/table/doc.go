// Package table lists what Go and GLSL must agree on: the element types, the elementwise
// functions, the operators of reductions, and the values of the shaders' other constants. "make shaders"
// generates both languages' enums from it, and the GLSL cases. The order of rows means nothing.
//
// Package reference must not use it, so that one mistake cannot hide in both.
package table
