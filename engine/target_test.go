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
		"a large integrated GPU":   {vk.Physical{Kind: vk.Integrated, Cores: 40}, 1 << 35},
	} {
		require.Equal(t, c.want, int64(submissionCost(&c.device)), name)
	}
}
