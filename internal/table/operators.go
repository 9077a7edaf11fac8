package table

import "math"

// Operator is a way to reduce elements. They become states, which combine in any grouping.
// Its GLSL may call what states.glsl includes.
type Operator struct {
	Name, Doc string
	// Identity is the state of no elements, and has as many words as every state: at most four.
	Identity []uint32
	// Lift is the state of one element x, as a uvec4.
	Lift string
	// Place, if positions count, is the state s of elements that start at position, not at 0.
	Place string
	// Combine is the state of the states s and t together.
	Combine string
	// Outputs are the uints that a final state s gives: one or two. The second is an i32.
	Outputs []string
}

// Operators are those of reductions.
var Operators = []Operator{
	{
		Name: "real-sum", Doc: "in f32",
		Identity: []uint32{0},
		Lift:     "uvec4(x, 0, 0, 0)",
		Combine:  "uvec4(asBits(asFloat(s.x) + asFloat(t.x)), 0, 0, 0)",
		Outputs:  []string{"epilogue(s.x)"},
	},
	{
		Name: "real-mean", Doc: "a sum in f32 times alpha, which cannot overflow on the way",
		Identity: []uint32{0, 0},
		Lift:     "uvec4(x, asBits(scaleDown(asFloat(x))), 0, 0)",
		Combine:  "uvec4(asBits(asFloat(s.xy) + asFloat(t.xy)), 0, 0)",
		Outputs:  []string{"finishReal(meanOf(s.xy, asFloat(p.alpha)))"},
	},
	{
		Name: "integer-sum", Doc: "a wide sum that is sure to fit in i32",
		Identity: []uint32{0},
		Lift:     "uvec4(x, 0, 0, 0)",
		Combine:  "uvec4(s.x + t.x, 0, 0, 0)",
		Outputs:  []string{"integerOutput(s.x)"},
	},
	{
		Name: "wide-sum", Doc: "of integers in 128 bits",
		Identity: []uint32{0, 0, 0, 0},
		Lift:     "toWide(int(x))",
		Combine:  "addWide(s, t)",
		Outputs:  []string{"wideOutput(s)"},
	},
	{
		Name: "long-sum", Doc: "a wide sum that is sure to fit in 64 bits; its states are valid as wide ones",
		Identity: []uint32{0, 0},
		Lift:     "toWide(int(x))",
		Combine:  "addLong(s.xy, t.xy)",
		Outputs:  []string{"wideOutput(s)"},
	},
	{
		Name: "best", Doc: "the largest element and its position, in TopK's order",
		Identity: []uint32{0, math.MaxUint32},
		Lift:     "uvec4(toEntry(x, 0), 0, 0)",
		Place:    "uvec4(movedEntry(s.xy, position), 0, 0)",
		Combine:  "beats(t.xy, s.xy) ? t : s",
		Outputs:  []string{"toValue(s.xy)", "indexOf(s.xy)"},
	},
	{
		Name: "first-largest", Doc: "the position of the first NaN, or else of the first largest element",
		Identity: []uint32{0, math.MaxUint32},
		Lift:     "uvec4(keyWithNaNFirst(x, false), 0, 0, 0)",
		Place:    "uvec4(s.x, s.y + position, 0, 0)",
		Combine:  "beats(t.xy, s.xy) ? t : s",
		Outputs:  []string{"s.y"},
	},
	{
		Name: "first-smallest", Doc: "likewise, of the smallest",
		Identity: []uint32{0, math.MaxUint32},
		Lift:     "uvec4(keyWithNaNFirst(x, true), 0, 0, 0)",
		Place:    "uvec4(s.x, s.y + position, 0, 0)",
		Combine:  "beats(t.xy, s.xy) ? t : s",
		Outputs:  []string{"s.y"},
	},
	onOneWord("real-product", "in f32", math.Float32bits(1), "asBits(asFloat(s.x) * asFloat(t.x))"),
	{
		Name: "integer-product", Doc: "exact where it fits in i32, and otherwise in f32",
		Identity: []uint32{1, math.Float32bits(1)},
		Lift:     "uvec4(x, asBits(float(int(x))), 0, 0)",
		Combine:  "uvec4(multiplyIntegers(s.xy, t.xy), 0, 0)",
		Outputs:  []string{"integerProductOutput(s.xy)"},
	},
	onOneWord("real-max", "which keeps NaN", minusInfinity, "asFloat(s.x) >= asFloat(t.x) || isNaN(asFloat(s.x)) ? s.x : t.x"),
	onOneWord("real-min", "which keeps NaN", infinity, "asFloat(s.x) <= asFloat(t.x) || isNaN(asFloat(s.x)) ? s.x : t.x"),
	onOneWord("integer-max", "in i32", -math.MinInt32, "max(int(s.x), int(t.x))"),
	onOneWord("integer-min", "in i32", math.MaxInt32, "min(int(s.x), int(t.x))"),
	{
		Name: "variance", Doc: "the mean square distance from the mean",
		Identity: []uint32{0, 0, 0, 0},
		Lift:     "momentsOf(x)",
		Combine:  "joinMoments(s, t)",
		Outputs:  []string{"epilogue(asBits(varianceOf(s)))"},
	},
	{
		Name: "log-sum-exp", Doc: "log Σ exp(x), from the largest x and the sum relative to that",
		Identity: []uint32{minusInfinity, 0},
		Lift:     "uvec4(x, asBits(1.0), 0, 0)",
		Combine:  "uvec4(joinExponentials(s.xy, t.xy), 0, 0)",
		Outputs:  []string{"epilogue(asBits(asFloat(s.x) + logarithm(asFloat(s.y))))"},
	},
}

// The bits of an f32.
const infinity, minusInfinity = 0x7f800000, 0xff800000

// onOneWord returns an operator whose state is an element.
func onOneWord(name, doc string, identity uint32, combine string) Operator {
	return Operator{
		Name: name, Doc: doc,
		Identity: []uint32{identity},
		Lift:     "uvec4(x, 0, 0, 0)",
		Combine:  "uvec4(" + combine + ", 0, 0, 0)",
		Outputs:  []string{"epilogue(s.x)"},
	}
}
