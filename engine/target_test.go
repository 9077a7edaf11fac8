package engine

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/vk"
)

func TestASubmissionShrinksWithTheCard(t *testing.T) {
	for name, c := range map[string]struct {
		device vk.Physical
		want   int64
	}{
		"132 multiprocessors":      {vk.Physical{Kind: vk.Discrete, Cores: 132}, 1 << 39},
		"32 compute units":         {vk.Physical{Kind: vk.Discrete, Cores: 32}, 1 << 37},
		"one multiprocessor":       {vk.Physical{Kind: vk.Discrete, Cores: 1}, 1 << 35},
		"a card that does not say": {vk.Physical{Kind: vk.Discrete}, 1 << 35},
		"Vega 8":                   {vk.Physical{Kind: vk.Integrated, Cores: 8, Quirks: vk.Quirks{vk.VeryShortSubmissions}}, 2e9},
		"Radeon 780M":              {vk.Physical{Kind: vk.Integrated, Cores: 12, Quirks: vk.Quirks{vk.ShortSubmissions}}, 12e9},
		"a large integrated GPU":   {vk.Physical{Kind: vk.Integrated, Cores: 40}, 1 << 35},
	} {
		require.Equal(t, c.want, int64(submissionCost(&c.device)), name)
	}
}

func TestMisreportedSubgroupsGetThePortableBuilds(t *testing.T) {
	all, err := physicals()
	require.NoError(t, err)
	p := *all[0]
	p.Quirks = vk.Quirks{vk.MisreportedSubgroups}
	target := targetOf(&p)
	require.False(t, target.Extended || target.Shuffles)
	require.Empty(t, target.Fragments)
}
