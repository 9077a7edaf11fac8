package main

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/tensor"
)

// model is the state of Lloyd's algorithm, all of it on the device.
type model struct {
	points  expr.Value     // f32[n width]; the stored type is converted as it is read
	centres *engine.Tensor // f32[k width]
	labels  *engine.Tensor // i32[n]
	report  *engine.Tensor // f32[2]: the mean squared distance to a centre, and how many labels the last step changed
}

func newModel(s *engine.Stream, data *tensor.Array, k int, random *rand.Rand) (*model, error) {
	if shape := data.Shape(); len(shape) != 2 || shape[0] < k || shape[1] == 0 {
		return nil, fmt.Errorf("the points are %v, but %d clusters need a matrix with at least as many rows", shape, k)
	}
	g := expr.On(s)
	points := g.From(engine.UploadArray(s, data)).Cast(tensor.F32)
	finite, err := expr.Read[uint8](g, points.Abs().LessEqual(expr.Float(math.MaxFloat32)).Min())
	if err != nil {
		return nil, err
	}
	if finite[0] == 0 {
		return nil, errors.New("the points hold NaN or an infinity")
	}
	state, err := g.EvalAll(
		g.Full(tensor.F32, expr.Int(0), k, points.Size(1)),
		g.Full(tensor.I32, expr.Int(-1), points.Size(0)),
		g.Full(tensor.F32, expr.Int(0), 2),
	)
	if err != nil {
		return nil, err
	}
	m := &model{points: points, centres: state[0], labels: state[1], report: state[2]}
	return m, m.seed(g, random)
}

// squaredDistances returns those from each point to each centre. It is one dispatch, and stores no differences.
func (m *model) squaredDistances(centres expr.Value) expr.Value {
	return m.points.Unsqueeze(1).Sub(centres).Square().Sum(-1).Squeeze(-1)
}

// seed chooses centres as k-means++ does: a point's chance is its squared distance from the nearest so far.
// The host supplies random numbers, which as scalars cost no new plan, and never waits.
func (m *model) seed(g *expr.Graph, random *rand.Rand) error {
	count := m.points.Size(0)
	nearest, err := g.Eval(g.Full(tensor.F32, expr.Float(math.MaxFloat32), count, 1))
	if err != nil {
		return err
	}
	defer nearest.Release()
	chosen := expr.Int(random.IntN(count))
	for i := range m.centres.Shape()[0] {
		centre, err := m.centres.Slice(tensor.Index(i))
		if err != nil {
			return err
		}
		if err := g.Store(centre, m.points.Gather(chosen, 0)); err != nil {
			return err
		}
		if err := g.Store(nearest, g.Of(nearest).Minimum(m.squaredDistances(g.Of(centre)))); err != nil {
			return err
		}
		running := g.Of(nearest).CumSum(0)
		total := running.Slice(tensor.Index(-1))
		chosen = running.Greater(total.Mul(expr.Float(random.Float64()))).ArgMax() // the first that is
	}
	return nil
}

// step gives each point the label of its nearest centre, and moves each centre to the mean of its points.
func (m *model) step(s *engine.Stream) error {
	g := expr.On(s)
	centres, zero := g.Of(m.centres), expr.Int(0)
	distances := m.squaredDistances(centres)
	labels := distances.ArgMin(1).Squeeze(1)

	// Offsets from the old centres keep their digits where the points lie far from the origin.
	offsets := g.Full(tensor.F32, zero, centres.Shape()...).ScatterAdd(labels, m.points.Sub(centres.Gather(labels, 0)), 0)
	counts := g.Full(tensor.I32, zero, centres.Size(0), 1).ScatterAdd(labels, expr.Int(1), 0)
	moved := centres.Add(offsets.Div(counts.Maximum(expr.Int(1)))) // a centre with no points stays

	report := expr.Concat(0, distances.Min(1).Mean().Reshape(1), labels.NotEqual(g.Of(m.labels)).Sum().Reshape(1))
	next, err := g.EvalAll(moved, labels, report)
	if err != nil {
		return err
	}
	return errors.Join(g.Store(m.centres, g.Of(next[0])), g.Store(m.labels, g.Of(next[1])), g.Store(m.report, g.Of(next[2])))
}
