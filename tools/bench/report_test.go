package bench

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEachGroupHasItsMeanAndItsWorst(t *testing.T) {
	results := []Result{{Name: "a/1", Seconds: 1, Verified: true}, {Name: "a/2", Seconds: 4, Verified: true}, {Name: "b/1", Seconds: 2, Verified: true}, {Name: "b/2"}}
	peers := map[string]Peer{}
	for _, r := range results {
		peers[r.Name] = Peer{Plain: 8, Expert: 2}
	}
	var table strings.Builder
	require.NoError(t, WriteTable(&table, results, peers))
	require.Contains(t, strings.Join(strings.Fields(table.String()), " "),
		"a/ geometric mean 4.00 1.00 a/ worst 2.00 0.50 b/ geometric mean 4.00 1.00 b/ worst 4.00 1.00 all geometric mean 4.00 1.00 all worst 2.00 0.50")
	svg, err := Chart(results, peers)
	require.NoError(t, err)
	require.Contains(t, string(svg), "mean 1.00, worst 0.50")
}
