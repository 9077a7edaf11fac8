package table

import "math"

// Type is an element type.
type Type struct {
	Name      string
	Number    int // its value as a tensor.DType, which users' programs may hold
	Doc       string
	Bytes     int
	Float     bool
	Low, High float64 // the finite values' range
}

// Types are the element types. common.glsl widens each as it is loaded, and output.glsl narrows it.
var Types = []Type{
	{Name: "f32", Number: 1, Doc: "IEEE 754 binary32", Bytes: 4, Float: true, Low: -math.MaxFloat32, High: math.MaxFloat32},
	{Name: "f16", Number: 2, Doc: "IEEE 754 binary16", Bytes: 2, Float: true, Low: -65504, High: 65504},
	{Name: "bf16", Number: 3, Doc: "the upper half of a binary32", Bytes: 2, Float: true, Low: -0x1.fep127, High: 0x1.fep127},
	{Name: "i32", Number: 4, Doc: "int32", Bytes: 4, Low: math.MinInt32, High: math.MaxInt32},
	{Name: "i16", Number: 5, Doc: "int16", Bytes: 2, Low: math.MinInt16, High: math.MaxInt16},
	{Name: "i8", Number: 6, Doc: "int8", Bytes: 1, Low: math.MinInt8, High: math.MaxInt8},
	{Name: "u8", Number: 7, Doc: "uint8", Bytes: 1, Low: 0, High: math.MaxUint8},
}

// BlockType is one of GGUF's formats, in which a block of weights shares its scales.
type BlockType struct {
	Name          string
	Number        int // its value as a tensor.DType
	Doc           string
	Length, Bytes int // of a block
}

// BlockTypes are unpacked by blocks.glsl, and on the host by package tensor.
var BlockTypes = []BlockType{
	{Name: "q8_0", Number: 32, Doc: "8 bits, with a scale for 32", Length: 32, Bytes: 34},
	{Name: "q4_0", Number: 33, Doc: "4 bits, with a scale for 32", Length: 32, Bytes: 18},
	{Name: "q5_0", Number: 34, Doc: "5 bits, with a scale for 32", Length: 32, Bytes: 22},
	{Name: "q4_K", Number: 35, Doc: "4 bits, with a scale and a minimum for each 32 of 256", Length: 256, Bytes: 144},
	{Name: "q5_K", Number: 36, Doc: "5 bits, with a scale and a minimum for each 32 of 256", Length: 256, Bytes: 176},
	{Name: "q6_K", Number: 37, Doc: "6 bits, with a scale for each 16 of 256", Length: 256, Bytes: 210},
}
