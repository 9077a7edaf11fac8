package main

import (
	"cmp"
	"context"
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

// encode returns the sentences' embeddings, one after another. After each batch it reports how many are done.
func (e *encoder) encode(sentences [][]int32, progress func(done int)) ([]float32, error) {
	order := make([]int, len(sentences))
	for i := range order {
		order[i] = i
	}
	// Sentences of like length share a batch, so that little of it is padding.
	slices.SortStableFunc(order, func(a, b int) int { return len(sentences[b]) - len(sentences[a]) })
	width := e.model.Width
	embeddings := make([]float32, len(sentences)*width)
	for done := 0; done < len(order); {
		shape := batchShape{length: len(sentences[order[done]])}
		shape.sentences = min(max(e.batchTokens/shape.length, 1), len(order)-done)
		batch, input := order[done:][:shape.sentences], make([]int32, shape.tokens()+shape.sentences)
		for row, i := range batch {
			padded := input[row*(shape.length+1):][:shape.length+1]
			padded[shape.length] = int32(copy(padded, sentences[i]))
		}
		rows, err := e.encodeBatch(shape, input)
		if err != nil {
			return nil, err
		}
		for row, i := range batch {
			copy(embeddings[i*width:], rows[row*width:][:width])
		}
		done += shape.sentences
		progress(done)
	}
	return embeddings, nil
}

func (e *encoder) encodeBatch(shape batchShape, tokens []int32) ([]float32, error) {
	s := e.engine.NewStream(e.ctx)
	defer s.Close()
	input, inputErr := engine.Upload(s, tokens, shape.sentences, shape.length+1)
	output, outputErr := engine.Zeros(s, tensor.F32, shape.sentences, e.model.Width)
	if err := cmp.Or(inputErr, outputErr); err != nil {
		return nil, err
	}
	program, err := e.program(shape, input, output)
	if err == nil {
		err = program.Run(s, input, output)
	}
	if err != nil {
		return nil, err
	}
	return engine.Read[float32](s, output)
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
