package language_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tools/language"
)

var operands = map[string]reference.Term{"a": reference.Int(7)}

func TestMeanings(t *testing.T) {
	for text, want := range map[string]string{
		"a/2": "i32 [3]", "a/2.0": "f32 [3.5]", "1 + a*2": "i32 [15]", "-a - -2": "i32 [-5]", "-2147483648": "i32 [-2.147483648e+09]",
		"a > 1 && !(a == 8)": "u8 [1]", "where(a < 0, 1, -inf)": "f32 [-Inf]", "u8(a*100)": "u8 [255]", "clamp(a, 0, 1e0)": "f32 [1]",
	} {
		term, err := language.Host.Evaluate(text, operands)
		require.NoError(t, err)
		got, err := term.Result()
		require.NoError(t, err)
		require.Equal(t, want, fmt.Sprint(got.Array().DType(), got.Float64s()), text)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, says := range map[string]string{
		"a +": "is not an expression", "": "is not an expression", "a*3000000000": "does not fit in i32", "a*1e39": "within f32's range",
		"a+b": `"b" has no operand; those given are: a`, "a*<-1": "write a space after <", "a**2": "write pow(a, b)", "a^2": "write pow(a, b)",
		"a%2": "the operator %", "tan(a)": `there is no function "tan"`, "exp(a, a)": "has 2 arguments, but exp takes 1", "a[0]": "is not a number, a name",
	} {
		_, err := language.Host.Evaluate(text, operands)
		require.ErrorContains(t, err, says, text)
	}
}
