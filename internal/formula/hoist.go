package formula

import (
	"slices"

	"github.com/vktensor/vktensor/internal/spirv"
)

// mostHeld is how many values formula.glsl can hold for each element.
const mostHeld = 4

// Hoisting sets apart the steps that depend only on inputs that stay the same while a thread goes
// through many results, so that it evaluates them once. With no held values, it sets none apart.
type Hoisting struct {
	*Formula
	isHoisted [MaxSteps]bool
	held      []Term // the hoisted results that the rest of the formula takes
}

// Hoist takes whether each input stays.
func (f *Formula) Hoist(stays func(input int) bool) Hoisting {
	h := Hoisting{Formula: f}
	varies := func(t Term) bool {
		return t.Kind == Input && !stays(int(t.Index)) || t.Kind == Result && !h.isHoisted[t.Index]
	}
	hold := func(terms ...Term) {
		for _, t := range terms {
			if t.Kind == Result && h.isHoisted[t.Index] && !slices.Contains(h.held, t) {
				h.held = append(h.held, t)
			}
		}
	}
	for i, s := range f.steps() {
		if h.isHoisted[i] = !slices.ContainsFunc(s.Terms(), varies); !h.isHoisted[i] {
			hold(s.Terms()...)
		}
	}
	if hold(f.Value); len(h.held) > mostHeld {
		return Hoisting{Formula: f}
	}
	return h
}

// Held returns how many values are kept for each element.
func (h *Hoisting) Held() int { return len(h.held) }

// Saved returns the part of the weight that is hoisted.
func (h *Hoisting) Saved() (weight int) {
	for i, s := range h.steps() {
		if h.isHoisted[i] {
			weight += s.weight()
		}
	}
	return weight
}

// Bodies returns those of formula.glsl's formula and, if it holds values, of its hoisted.
func (h *Hoisting) Bodies(ending Ending) []spirv.Body {
	once, each := lowering{Formula: h.Formula}, lowering{Formula: h.Formula}
	for i, s := range h.steps() {
		result, l := Term{Result, uint8(i)}, &each
		if h.isHoisted[i] {
			l = &once
		}
		l.results[i] = l.step(&s, ending == Stored && h.Value == result)
		if slot := slices.Index(h.held, result); slot >= 0 {
			once.call("hold", number(uint8(slot)), once.results[i])
			each.results[i] = each.call("held", number(uint8(slot)))
		}
	}
	value := each.term(h.Value, ending == TakenReal)
	bodies := []spirv.Body{{Function: "formula", Calls: each.calls[:value.Number+1]}}
	if len(h.held) > 0 {
		bodies = append(bodies, spirv.Body{Function: "hoisted", Calls: once.calls})
	}
	return bodies
}
