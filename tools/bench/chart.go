package bench

import (
	"errors"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

// Chart draws each case's speed as a multiple of the peer's, on a logarithmic axis, so that a loss is as long as a win.
func Chart(results []Result, peers map[string]Peer) ([]byte, error) {
	results = slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return !r.Verified || peers[r.Name].Plain == 0 })
	if len(results) == 0 {
		return nil, errors.New("no case to chart: none has both a verified result and a peer's time")
	}
	const left, width, top, rowHeight = 190.0, 600.0, 76, 26
	low, high := -1.0, 1.0
	for _, r := range results {
		p := peers[r.Name]
		low, high = min(low, math.Floor(math.Log2(p.Expert/r.Seconds)-0.3)), max(high, math.Ceil(math.Log2(p.Plain/r.Seconds)))
	}
	x := func(ratio float64) float64 { return left + width*(math.Log2(ratio)-low)/(high-low) }
	bottom := top + rowHeight*len(results)

	var svg strings.Builder
	text := func(x float64, y int, anchor, content string) {
		fmt.Fprintf(&svg, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"%s\">%s</text>\n", x, y, anchor, html.EscapeString(content))
	}
	bar := func(from, to float64, y, height int, colour string) {
		fmt.Fprintf(&svg, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n", min(from, to), y, max(math.Abs(to-from), 1), height, colour)
	}
	fmt.Fprintf(&svg, "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"850\" height=\"%d\" font-family=\"sans-serif\" font-size=\"11\" fill=\"#222\">\n", bottom+12)
	bar(0, 850, 0, bottom+12, "#fff")
	text(10, 20, "start", "vktensor's speed as a multiple of PyTorch's, on "+results[0].Device+". Bars left of 1× are losses.")
	colours := []string{"#9ecae1", "#08519c"}
	for i, label := range []string{"against the plain call", "against the expert's best"} {
		bar(left+200*float64(i), left+200*float64(i)+12, 32, 10, colours[i])
		text(left+200*float64(i)+18, 41, "start", label)
	}
	for power := low; power <= high; power++ {
		at := x(math.Exp2(power))
		bar(at, at, top-6, bottom-top+6, map[bool]string{true: "#222", false: "#ddd"}[power == 0])
		text(at, top-10, "middle", fmt.Sprintf("%g×", math.Exp2(power)))
	}
	for row, r := range results {
		y := top + row*rowHeight
		text(left-10, y+14, "end", r.Name)
		for i, seconds := range []float64{peers[r.Name].Plain, peers[r.Name].Expert} {
			ratio := seconds / r.Seconds
			bar(x(1), x(ratio), y+11*i, 10, colours[i])
			if ratio >= 1 {
				text(x(ratio)+4, y+11*i+9, "start", fmt.Sprintf("%.2f", ratio))
			} else {
				text(x(ratio)-4, y+11*i+9, "end", fmt.Sprintf("%.2f", ratio))
			}
		}
	}
	return []byte(svg.String() + "</svg>\n"), nil
}
