package bench

import (
	"math"
	"slices"
	"strings"
)

// group is the cases whose names agree up to a slash, with their speeds as multiples of the peer's.
type group struct {
	name          string
	plain, expert []float64
}

// groupsOf returns the groups of the verified results that have a peer, and if there are several, all of them as one more.
func groupsOf(results []Result, peers map[string]Peer) (groups []group) {
	all := group{name: "all"}
	for _, r := range results {
		p, compared := peers[r.Name]
		if !compared || !r.Verified {
			continue
		}
		name, _, _ := strings.Cut(r.Name, "/")
		i := slices.IndexFunc(groups, func(g group) bool { return g.name == name+"/" })
		if i < 0 {
			i, groups = len(groups), append(groups, group{name: name + "/"})
		}
		groups[i].add(r, p)
		all.add(r, p)
	}
	if len(groups) > 1 {
		groups = append(groups, all)
	}
	return groups
}

func (g *group) add(r Result, p Peer) {
	g.plain, g.expert = append(g.plain, p.Plain/r.Seconds), append(g.expert, p.Expert/r.Seconds)
}

// mean returns the geometric one.
func mean(ratios []float64) float64 {
	logs := 0.0
	for _, ratio := range ratios {
		logs += math.Log(ratio)
	}
	return math.Exp(logs / float64(len(ratios)))
}
