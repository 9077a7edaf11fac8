package ops

import (
	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/tensor"
)

// Option changes what an operation does. One that does not apply to the call is
// an error. The zero Option does nothing, and of two of a kind the later holds.
type Option struct {
	kind   optionSet
	tensor *engine.Tensor
	x, y   float64
	n      int
}

// optionSet has a bit for each kind of option.
type optionSet uint32

const (
	optInto optionSet = 1 << iota
	optOutType
	optScale
	optRound
	optSaturate
	optActivate
	optClamp
	optQuantize
	optTransposeA
	optTransposeB
	optAlpha
	optAddC
	optFast
	optKeepAxes
	optEpsilon
	optSkip
	optBias
	optSmallest
	optMask
	optCausal
	optKeyLengths

	outputOptions = optInto | optOutType
	finishOptions = optActivate | optClamp | optQuantize
)

var optionNames = map[optionSet]string{
	optInto: "Into", optOutType: "OutType", optScale: "Scale", optRound: "Round", optSaturate: "Saturate",
	optActivate: "Activate", optClamp: "Clamp", optQuantize: "QuantizeOutput",
	optTransposeA: "TransposeA", optTransposeB: "TransposeB", optAlpha: "Alpha", optAddC: "AddC", optFast: "FastF32",
	optKeepAxes: "KeepAxes", optEpsilon: "Epsilon", optSkip: "SkipOutOfRange", optBias: "Bias", optSmallest: "Smallest",
	optMask: "Mask", optCausal: "Causal", optKeyLengths: "KeyLengths",
}

// String names one of the options in the set.
func (s optionSet) String() string {
	lowest := s & -s
	return optionNames[lowest]
}

// Into writes the result to an existing view, in that view's type, and returns it.
func Into(out *engine.Tensor) Option { return Option{kind: optInto, tensor: out} }

// OutType chooses the type of the result.
func OutType(dtype tensor.DType) Option { return Option{kind: optOutType, n: int(dtype)} }

// Scale multiplies the scores in [Attention], and the product in [Mul], where for integers 1/2ⁿ (n from 0 to 15) and 1/255 are exact.
func Scale(scale float64) Option { return Option{kind: optScale, x: scale} }

// Round chooses how [Mul] rounds to an integer output.
func Round(mode Rounding) Option { return Option{kind: optRound, n: int(mode)} }

// Saturate makes [Mul], [Add] and [Sub] clamp to the range of an integer output. By default they wrap.
func Saturate() Option { return Option{kind: optSaturate} }

// Activate applies an activation to the result of a product or an elementwise operation.
func Activate(f Activation) Option { return Option{kind: optActivate, n: int(f)} }

// Clamp takes each result to min(max(x, low), high), after any activation. Either bound may be infinite.
func Clamp(low, high float64) Option { return Option{kind: optClamp, x: low, y: high} }

// QuantizeOutput stores round(result / scale) + zero, with ties to even, saturated.
// The output's type must be u8, i8 or i16; by default it is the first operand's.
func QuantizeOutput(scale float64, zero int) Option {
	return Option{kind: optQuantize, x: scale, n: zero}
}

// TransposeA makes [MatMul] exchange the last two axes of its first operand.
func TransposeA() Option { return Option{kind: optTransposeA} }

// TransposeB makes [MatMul] exchange the last two axes of its second operand.
func TransposeB() Option { return Option{kind: optTransposeB} }

// Alpha multiplies the product in [MatMul] or [Einsum], or the sum in [Sum].
func Alpha(alpha float64) Option { return Option{kind: optAlpha, x: alpha} }

// AddC adds beta × c to the product in [MatMul] or [Einsum]. c broadcasts to the output, and is not read if beta is 0.
func AddC(c *engine.Tensor, beta float64) Option { return Option{kind: optAddC, tensor: c, x: beta} }

// Bias adds bias to the product in [MatMul] or [Einsum], before any activation. It broadcasts to the
// output. Beside [AddC] it still takes no further pass, so a layer can add both a bias and a residual.
func Bias(bias *engine.Tensor) Option { return Option{kind: optBias, tensor: bias} }

// FastF32 lets [MatMul] and [Einsum] run a large f32 product on tensor cores, as three
// products of high and low bf16 parts. It keeps f32's range, and about 16 bits of
// each term. Where that would not be faster, the product stays true f32.
func FastF32() Option { return Option{kind: optFast} }

// KeepAxes makes [Sum] and the other reductions keep each reduced axis, with size 1.
func KeepAxes() Option { return Option{kind: optKeepAxes} }

// Epsilon is added to the variance in [LayerNorm] and [RMSNorm]. The default is 1e-5.
func Epsilon(epsilon float64) Option { return Option{kind: optEpsilon, x: epsilon} }

// SkipOutOfRange makes an index out of range no error: it gives zeros in [Gather], and adds nothing in [ScatterAdd].
func SkipOutOfRange() Option { return Option{kind: optSkip} }

// Smallest makes [TopKAlong] find the smallest elements, in ascending order.
func Smallest() Option { return Option{kind: optSmallest} }

// Mask is added to the scaled scores in [Attention], to which it broadcasts: [..., queries, keys]. -Inf hides a key.
func Mask(mask *engine.Tensor) Option { return Option{kind: optMask, tensor: mask} }

// Causal makes the last query in [Attention] see every key, and each earlier query one key less.
// A sequence whose length, from [KeyLengths], is below the number of queries is padded on the right: query i sees keys 0 to i of it.
func Causal() Option { return Option{kind: optCausal} }

// KeyLengths says how many of its keys each sequence in [Attention] has; the rest are never read, and cost nothing.
// The lengths are i32, and are taken to lie from 0 to the number of keys. Their axes align with the first axes of the
// result, so the shape [batch] serves all heads. The device reads them when the operation runs, so one recorded
// program serves a cache at every length.
func KeyLengths(lengths *engine.Tensor) Option { return Option{kind: optKeyLengths, tensor: lengths} }
