package main

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/tensor"
)

// encoder runs a model on batches of sentences. It records a program for each shape of batch, so that a small one costs the host little.
type encoder struct {
	ctx         context.Context
	engine      *engine.Engine
	model       *model
	batchTokens int
	programs    map[batchShape]*engine.Program
	held        int // tokens in those shapes: a program holds its temporaries
	tokens      []int32
	rows        []float32
}

type batchShape struct{ sentences, length int }

func (b batchShape) tokens() int { return b.sentences * b.length }

func newEncoder(ctx context.Context, e *engine.Engine, m *model, batchTokens int) *encoder {
	return &encoder{ctx: ctx, engine: e, model: m, batchTokens: batchTokens, programs: map[batchShape]*engine.Program{}}
}

func (e *encoder) close() {
	for _, p := range e.programs {
		p.Close()
	}
	clear(e.programs)
	e.held = 0
}

// batch is some sentences on their way through the device.
type batch struct {
	members       []int // their places among all
	stream        *engine.Stream
	program       *engine.Program
	input, output *engine.Tensor
}

// encode fills embeddings with the sentences', one after another. After each batch it reports how many are done.
func (e *encoder) encode(sentences [][]int32, embeddings []float32, progress func(done int)) error {
	waiting := make([]int, len(sentences))
	for i := range waiting {
		waiting[i] = i
	}
	// Sentences of like length share a batch, so that little of it is padding.
	slices.SortStableFunc(waiting, func(a, b int) int { return len(sentences[b]) - len(sentences[a]) })
	var running *batch
	for done := 0; done < len(sentences); {
		// The host prepares each batch while the device runs the one before.
		next, err := e.prepare(sentences, waiting)
		if running != nil {
			if err = cmp.Or(err, e.finish(running, embeddings)); err == nil {
				done += len(running.members)
				progress(done)
			}
		}
		if running = next; next != nil {
			waiting = waiting[len(next.members):]
			if err = cmp.Or(err, next.program.Run(next.stream, next.input, next.output)); err != nil {
				return errors.Join(err, next.stream.Close())
			}
			if len(waiting) > 0 {
				err = next.stream.Flush()
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// prepare uploads the first of the sentences that wait, which are the longest. It returns nil if there are none.
func (e *encoder) prepare(sentences [][]int32, waiting []int) (b *batch, err error) {
	if len(waiting) == 0 {
		return nil, nil
	}
	shape := batchShape{length: len(sentences[waiting[0]])}
	shape.sentences = min(max(e.batchTokens/shape.length, 1), len(waiting))
	b = &batch{members: waiting[:shape.sentences], stream: e.engine.NewStream(e.ctx)}
	e.tokens = e.tokens[:0]
	for _, i := range b.members {
		padding := make([]int32, shape.length-len(sentences[i]))
		e.tokens = append(append(append(e.tokens, sentences[i]...), padding...), int32(len(sentences[i])))
	}
	if b.input, err = engine.Upload(b.stream, e.tokens, shape.sentences, shape.length+1); err == nil {
		b.output, err = engine.Zeros(b.stream, tensor.F32, shape.sentences, e.model.dimensions())
	}
	if err == nil {
		b.program, err = e.program(shape, b.input, b.output)
	}
	if err != nil {
		return nil, errors.Join(err, b.stream.Close())
	}
	return b, nil
}

// finish waits for a batch, and puts its embeddings in their places.
func (e *encoder) finish(b *batch, embeddings []float32) error {
	defer b.stream.Close()
	width := e.model.dimensions()
	e.rows = slices.Grow(e.rows[:0], len(b.members)*width)[:len(b.members)*width]
	err := engine.ReadInto(b.stream, b.output, e.rows)
	for row, i := range b.members {
		copy(embeddings[i*width:], e.rows[row*width:][:width])
	}
	return err
}

func (e *encoder) program(shape batchShape, input, output *engine.Tensor) (*engine.Program, error) {
	if p := e.programs[shape]; p != nil {
		return p, nil
	}
	if e.held+shape.tokens() > e.batchTokens {
		e.close()
	}
	p, err := e.engine.Record(e.ctx, []*engine.Tensor{input, output}, func(s *engine.Stream, parameters []*engine.Tensor) error {
		g := expr.On(s)
		return g.Store(parameters[1], e.model.embed(g, parameters[0]))
	})
	if err == nil {
		e.programs[shape], e.held = p, e.held+shape.tokens()
	}
	return p, err
}
