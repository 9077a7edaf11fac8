package bench

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
)

func TestSurveyTimesEachDistinctPlanOnce(t *testing.T) {
	cases, err := Parse("suite", "p matmul --a 3x5x40 --b 2x40 --transpose-b --kernel dot,direct --sweep split=0,1\nq mul --a 9x7 --b 7x9 --b-perm 1,0")
	require.NoError(t, err)
	e, err := engine.Open()
	require.NoError(t, err)
	defer e.Close()
	var names []string
	require.NoError(t, Survey(t.Context(), e, cases, func(all []Planned) []Planned { return all }, func(r Result, _ *launch.Plan) {
		require.True(t, r.Verified && r.Seconds > 0, "%+v", r)
		names = append(names, r.Name+" "+r.Kernel)
	}))
	require.Len(t, names, 3)
	require.Equal(t, []string{"p dot split=0", "p direct split=0"}, names[:2])
}
