package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/tensor"
)

// longestPass bounds the memory that a long prompt takes.
const longestPass = 512

// noToken is chosen when the logits are not finite.
const noToken = -1

// sequence is the tokens so far, as their keys and values.
type sequence struct {
	*model
	ctx          context.Context
	stream       *engine.Stream
	cache, turns *engine.Tensor
	input        *engine.Tensor // the sequence's length, and then the tokens of a pass
	chosen       *engine.Tensor
	step         *engine.Program // a pass of one token, at any position
	length       int
}

// newSequence makes room for so many tokens, on the stream.
func (m *model) newSequence(ctx context.Context, s *engine.Stream, capacity int) (*sequence, error) {
	q := &sequence{model: m, ctx: ctx, stream: s}
	var errs [4]error
	if q.cache, errs[0] = engine.Zeros(s, tensor.F16, m.layers, 2, m.keyHeads, capacity, m.headWidth); errs[0] != nil {
		return nil, fmt.Errorf("the cache for %d tokens: %w", capacity, errs[0])
	}
	q.turns, errs[1] = engine.Upload(s, m.rotaryTable(capacity), capacity, 2, m.headWidth/2, 2)
	q.input, errs[2] = engine.Zeros(s, tensor.I32, 1+longestPass)
	q.chosen, errs[3] = engine.Zeros(s, tensor.I32)
	parameters, err := q.parameters(0, 1)
	if err = cmp.Or(cmp.Or(errs[:]...), err); err == nil {
		q.step, err = s.Engine().Record(ctx, parameters, q.queue)
	}
	return q, err
}

func (q *sequence) close() { q.step.Close() }

// rotaryTable returns, for each position, the factors of each pair (x, y), and then those of (y, x).
func (m *model) rotaryTable(positions int) []float32 {
	table := make([]float32, 0, positions*2*m.headWidth)
	for position := range positions {
		var cosines, sines []float32
		for i := 0; i < m.headWidth; i += 2 {
			angle, gain := 0.0, 1.0
			if i < m.rotated {
				angle = float64(position) / m.ropeScale * math.Pow(m.ropeBase, -float64(i)/float64(m.rotated))
				gain = m.ropeGain
			}
			sine, cosine := math.Sincos(angle)
			sine, cosine = gain*sine, gain*cosine
			cosines, sines = append(cosines, float32(cosine), float32(cosine)), append(sines, float32(-sine), float32(sine))
		}
		table = append(append(table, cosines...), sines...)
	}
	return table
}

// parameters returns the views that move with a pass: its rows of the rotary table, and its slots in the cache.
func (q *sequence) parameters(first, count int) ([]*engine.Tensor, error) {
	all, here := tensor.All(), tensor.Between(first, first+count)
	turns, turnsErr := q.turns.Slice(here)
	slots, slotsErr := q.cache.Slice(all, all, all, here)
	return []*engine.Tensor{turns, slots}, cmp.Or(turnsErr, slotsErr)
}

// queue adds a pass to a stream. It reads q.input, and writes q.chosen.
func (q *sequence) queue(s *engine.Stream, parameters []*engine.Tensor) error {
	g, p := expr.On(s), pass{cache: q.cache, turns: parameters[0], slots: parameters[1]}
	p.length = g.Of(q.input).Slice(tensor.Index(0))
	p.tokens = g.Of(q.input).Slice(tensor.Between(1, 1+p.turns.Layout().Size(0)))
	logits, err := q.forward(g, p)
	if err != nil {
		return err
	}
	isFinite := logits.Max().Abs().LessEqual(expr.Float(math.MaxFloat32))
	return g.Store(q.chosen, expr.Where(isFinite, logits.ArgMax(), expr.Int(noToken)))
}

// warm compiles what a prompt needs, on all cores.
func (q *sequence) warm(prompt []int32) error {
	return q.stream.Engine().Warm(q.ctx, func(s *engine.Stream) error {
		for first := 0; first < len(prompt); first += longestPass {
			parameters, err := q.parameters(first, min(longestPass, len(prompt)-first))
			if err == nil {
				err = q.queue(s, parameters)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// next adds tokens to the sequence, and returns the likeliest to follow.
func (q *sequence) next(tokens []int32) (int32, error) {
	s := q.stream.Engine().NewStream(q.ctx)
	defer s.Close()
	for some := range slices.Chunk(tokens, longestPass) {
		if err := q.take(s, some); err != nil {
			return 0, err
		}
	}
	chosen, err := engine.Read[int32](s, q.chosen)
	if err != nil {
		return 0, err
	}
	if chosen[0] == noToken {
		return 0, fmt.Errorf("after %d tokens the logits are NaN or infinite: the weights are damaged, or a value overflowed f16", q.length)
	}
	return chosen[0], nil
}

func (q *sequence) take(s *engine.Stream, tokens []int32) error {
	parameters, err := q.parameters(q.length, len(tokens))
	if err != nil {
		return err
	}
	q.length += len(tokens)
	input, err := q.input.Slice(tensor.To(1 + len(tokens)))
	if err == nil {
		err = engine.Write(s, input, slices.Concat([]int32{int32(q.length)}, tokens))
	}
	switch {
	case err != nil:
		return err
	case len(tokens) == 1:
		return q.step.Run(s, parameters...)
	}
	return q.queue(s, parameters)
}
