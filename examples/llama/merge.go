package main

import (
	"container/heap"
	"strings"
)

// symbol is a piece of the text, in a linked list. One that has merged into the piece before it is empty.
type symbol struct {
	start, end     int // in the text
	previous, next int // places among the symbols, which may lie outside them
}

// pair is two neighbours that made a piece when they were queued.
type pair struct {
	left, right int
	end         int // of the right one, then
	score       float64
}

// pairs is a heap, with the best on top, and of equals the leftmost.
type pairs []pair

func (p *pairs) Len() int      { return len(*p) }
func (p *pairs) Swap(i, j int) { (*p)[i], (*p)[j] = (*p)[j], (*p)[i] }
func (p *pairs) Push(x any)    { *p = append(*p, x.(pair)) }

func (p *pairs) Less(i, j int) bool {
	a, b := (*p)[i], (*p)[j]
	return a.score > b.score || a.score == b.score && a.left < b.left
}

func (p *pairs) Pop() any {
	last := (*p)[len(*p)-1]
	*p = (*p)[:len(*p)-1]
	return last
}

// merge starts from the text's characters, and joins neighbours while any make a piece. It takes O(n log n) time.
func (v *vocabulary) merge(text string) (pieces []string) {
	var symbols []symbol
	start := 0
	for character := range strings.SplitSeq(text, "") {
		symbols = append(symbols, symbol{start, start + len(character), len(symbols) - 1, len(symbols) + 1})
		start += len(character)
	}
	var queue pairs
	offer := func(left, right int) {
		if left < 0 || right >= len(symbols) {
			return
		}
		if token, known := v.tokens[text[symbols[left].start:symbols[right].end]]; known {
			heap.Push(&queue, pair{left, right, symbols[right].end, v.scores[token]})
		}
	}
	for i := range symbols {
		offer(i, i+1)
	}
	for len(queue) > 0 {
		best := heap.Pop(&queue).(pair)
		left, right := &symbols[best.left], &symbols[best.right]
		if isStale := left.start == left.end || right.end != best.end; isStale {
			continue
		}
		left.end, left.next = right.end, right.next
		right.end = right.start
		if left.next < len(symbols) {
			symbols[left.next].previous = best.left
		}
		offer(left.previous, best.left)
		offer(best.left, left.next)
	}
	for i := 0; i < len(symbols); i = symbols[i].next {
		pieces = append(pieces, text[symbols[i].start:symbols[i].end])
	}
	return pieces
}
