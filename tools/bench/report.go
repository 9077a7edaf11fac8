package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
)

// Peer is another library's times for a case, as tools/peer.py writes them.
type Peer struct {
	Name   string  `json:"name"`
	Plain  float64 `json:"plain_seconds"`
	Expert float64 `json:"expert_seconds"`
}

// ReadPeers returns a file's times by case.
func ReadPeers(path string) (map[string]Peer, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var list []Peer
	if err := json.Unmarshal(data, &list); err != nil {
		return nil, fmt.Errorf("%s is not the output of tools/peer.py: %w", path, err)
	}
	peers := map[string]Peer{}
	for _, p := range list {
		if p.Plain <= 0 || p.Expert <= 0 {
			return nil, fmt.Errorf("%s: case %q lacks plain_seconds or expert_seconds", path, p.Name)
		}
		peers[p.Name] = p
	}
	return peers, nil
}

// WriteTable prints results for people, with speed-ups over any peer, and each group's geometric mean and worst.
func WriteTable(w io.Writer, results []Result, peers map[string]Peer) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "case\tµs\tspread\tGB/s\tGFLOP/s\tceiling\t")
	if peers != nil {
		fmt.Fprint(table, "plain µs\texpert µs\t× plain\t× expert\t")
	}
	fmt.Fprintln(table, "kernel")
	var notes []string
	for _, r := range results {
		if len(r.Plan) > 0 {
			notes = append(notes, fmt.Sprintf("\n%s, %s:\n  %s", r.Name, r.Kernel, strings.Join(r.Plan, "\n  ")))
		}
		if r.Verified {
			fmt.Fprintf(table, "%s\t%.1f\t%.1f%%\t%.1f\t%.1f\t%.0f%%\t", r.Name, 1e6*r.Seconds, 100*r.Spread, r.GBPerSecond, r.GFLOPS, 100*r.Share)
		} else {
			fmt.Fprintf(table, "%s\tWRONG\t\t\t\t\t", r.Name)
			notes = append(notes, fmt.Sprintf("%s, %s: %s", r.Name, r.Kernel, r.Failure))
		}
		if p, ok := peers[r.Name]; ok && r.Verified {
			fmt.Fprintf(table, "%.1f\t%.1f\t%.2f\t%.2f\t", 1e6*p.Plain, 1e6*p.Expert, p.Plain/r.Seconds, p.Expert/r.Seconds)
		} else if peers != nil {
			fmt.Fprint(table, "\t\t\t\t")
		}
		fmt.Fprintln(table, r.Kernel)
	}
	for _, g := range groupsOf(results, peers) {
		fmt.Fprintf(table, "%s geometric mean\t\t\t\t\t\t\t\t%.2f\t%.2f\t\n", g.name, mean(g.plain), mean(g.expert))
		fmt.Fprintf(table, "%s worst\t\t\t\t\t\t\t\t%.2f\t%.2f\t\n", g.name, slices.Min(g.plain), slices.Min(g.expert))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for _, note := range notes {
		fmt.Fprintln(&text, note)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// WriteJSON prints an array with an object for each result.
func WriteJSON(w io.Writer, results []Result) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(results)
}

// WriteGo prints the verified results in Go's benchmark format, for benchstat. byKernel adds the kernel to each name.
func WriteGo(w io.Writer, results []Result, byKernel bool) error {
	var text strings.Builder
	for i, r := range results {
		if i == 0 {
			fmt.Fprintf(&text, "device: %s\n", r.Device)
		}
		if byKernel {
			r.Name += "/kernel=" + r.Kernel
		}
		if r.Verified {
			fmt.Fprintf(&text, "BenchmarkSuite/%s\t%d\t%.0f ns/op\t%.2f GB/s\t%.2f GFLOP/s\n",
				strings.Join(strings.Fields(r.Name), "/"), runs, 1e9*r.Seconds, r.GBPerSecond, r.GFLOPS)
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}
