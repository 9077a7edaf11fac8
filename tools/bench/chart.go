package bench

import (
	"errors"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

// The chart's layout, in pixels.
const (
	chartWidth, plotLeft, plotWidth = 850, 110.0, 560.0
	plotTop, rowHeight              = 76, 40
)

// chart draws speeds as multiples of the peer's, on a logarithmic axis, so that a loss is as long as a win.
type chart struct {
	strings.Builder
	low, high float64 // the axis's ends, as powers of two
}

// Chart draws a row for each group, with its cases, their mean and the worst.
func Chart(results []Result, peers map[string]Peer) ([]byte, error) {
	groups := groupsOf(results, peers)
	if groups == nil {
		return nil, errors.New("no case to chart: none has both a verified result and a peer's time")
	}
	all, bottom := groups[len(groups)-1], plotTop+rowHeight*len(groups)
	c := &chart{low: min(-1, math.Floor(math.Log2(slices.Min(all.expert)))), high: max(1, math.Ceil(math.Log2(slices.Max(all.plain))))}
	fmt.Fprintf(c, "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" font-family=\"sans-serif\" font-size=\"11\" fill=\"#222\">\n", chartWidth, bottom+12)
	c.bar(0, chartWidth, 0, bottom+12, "#fff")
	c.text(10, 20, "start", "vktensor's speed as a multiple of PyTorch's, on "+results[0].Device+". Bars are geometric means, dots are cases, and left of 1× is a loss.")
	colours := []string{"#c6dbef", "#6baed6"}
	for i, label := range []string{"against the plain call", "against the expert's best"} {
		left := plotLeft + 200*float64(i)
		c.bar(left, left+12, 32, 10, colours[i])
		c.text(left+18, 41, "start", label)
	}
	for power := c.low; power <= c.high; power++ {
		at, colour := c.x(math.Exp2(power)), "#ddd"
		if power == 0 {
			colour = "#222"
		}
		c.bar(at, at, plotTop-6, bottom-plotTop+6, colour)
		c.text(at, plotTop-10, "middle", fmt.Sprintf("%g×", math.Exp2(power)))
	}
	for row, g := range groups {
		y := plotTop + row*rowHeight
		c.text(plotLeft-10, y+18, "end", strings.TrimSuffix(g.name, "/"))
		c.ratios(g.plain, y, colours[0])
		c.ratios(g.expert, y+15, colours[1])
	}
	return []byte(c.String() + "</svg>\n"), nil
}

func (c *chart) ratios(ratios []float64, y int, colour string) {
	c.bar(c.x(1), c.x(mean(ratios)), y, 14, colour)
	for _, ratio := range ratios {
		fmt.Fprintf(c, "<circle cx=\"%.1f\" cy=\"%d\" r=\"2\" fill=\"#08306b\" fill-opacity=\".6\"/>\n", c.x(ratio), y+7)
	}
	c.text(plotLeft+plotWidth+20, y+11, "start", fmt.Sprintf("mean %.2f, worst %.2f", mean(ratios), slices.Min(ratios)))
}

func (c *chart) x(ratio float64) float64 {
	return plotLeft + plotWidth*(math.Log2(ratio)-c.low)/(c.high-c.low)
}

func (c *chart) text(x float64, y int, anchor, content string) {
	fmt.Fprintf(c, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"%s\">%s</text>\n", x, y, anchor, html.EscapeString(content))
}

func (c *chart) bar(from, to float64, y, height int, colour string) {
	fmt.Fprintf(c, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n", min(from, to), y, max(math.Abs(to-from), 1), height, colour)
}
