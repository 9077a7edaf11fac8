package table

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// A row that got these wrong would still compile.
func TestRowsAreConsistent(t *testing.T) {
	readsB := regexp.MustCompile(`\bb\b`)
	for _, f := range Functions {
		require.Equal(t, f.Arity >= 2 && f.HasRealForm(), readsB.MatchString(f.Real), f.Name)
		require.Equal(t, f.Conditions == 0, f.HasRealForm(), f.Name)
		require.Equal(t, f.Arity >= 2 && f.HasIntegerForm(), readsB.MatchString(f.Integer), f.Name)
		require.False(t, f.Activation && f.Arity != 1, f.Name)
		require.False(t, f.Scaled && f.Scaling != Product, "%s: only a product passes its scale to a quantised output", f.Name)
	}
	for _, o := range Operators {
		require.Contains(t, []int{1, 2, 3, 4}, len(o.Identity), o.Name)
		require.Contains(t, []int{1, 2}, len(o.Outputs), o.Name)
	}
}
