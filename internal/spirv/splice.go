package spirv

import (
	"fmt"
	"slices"
	"strings"
)

// Body is for a function of no parameters, which makes the calls in order and returns the last one's result.
type Body struct {
	Function string
	Calls    []Call
}

// Call is that of a function whose parameters are all "const uint", which GLSL passes by value, and which returns a uint.
type Call struct {
	Function  string
	Arguments []Argument
}

// Argument is a number, or the result of an earlier call.
type Argument struct {
	IsResult bool
	Number   uint32 // or the index of that call
}

// String gives the call as "f(7, #0)", where #0 is the result of the first.
func (c Call) String() string {
	arguments := make([]string, len(c.Arguments))
	for i, a := range c.Arguments {
		if arguments[i] = fmt.Sprint(a.Number); a.IsResult {
			arguments[i] = "#" + arguments[i]
		}
	}
	return c.Function + "(" + strings.Join(arguments, ", ") + ")"
}

// Splice returns a parsed module's code with a new body for one function.
func Splice(code []uint32, b Body) ([]uint32, error) {
	const boundWord = 3 // of the header: one more than the largest id
	l, header := listingOf(code), slices.Clone(code[:headerWords])
	newID := func() uint32 {
		header[boundWord]++
		return header[boundWord] - 1
	}
	ids := l.functionsByName()
	start := slices.IndexFunc(l, func(in instruction) bool { return in.op == opFunction && in.arg(1) == ids[b.Function] })
	if start < 0 {
		return nil, fmt.Errorf("the shader has no function %s", b.Function)
	}
	end := start + slices.IndexFunc(l[start:], func(in instruction) bool { return in.op == opFunctionEnd })
	uintType := l[start].arg(0)

	var constants listing
	body, results := listing{{opLabel, []uint32{newID()}}}, make([]uint32, len(b.Calls))
	for i, c := range b.Calls {
		if ids[c.Function] == 0 {
			return nil, fmt.Errorf("the shader has no function %s", c.Function)
		}
		results[i] = newID()
		args := []uint32{uintType, results[i], ids[c.Function]}
		for _, a := range c.Arguments {
			if a.IsResult {
				args = append(args, results[a.Number])
				continue
			}
			id := newID()
			constants, args = append(constants, instruction{opConstant, []uint32{uintType, id, a.Number}}), append(args, id)
		}
		body = append(body, instruction{opFunctionCall, args})
	}
	body = append(body, instruction{opReturnValue, results[len(results)-1:]})
	first := l.firstFunction()
	return slices.Concat(l[:first], constants, l[first:start+1], body, l[end:]).code(header), nil
}

// functionsByName reads glslang's names, which go on with the parameters' types in brackets.
func (l listing) functionsByName() map[string]uint32 {
	ids := map[string]uint32{}
	for _, in := range l {
		if in.op != opName {
			continue
		}
		if name, _, isFunction := strings.Cut(in.text(1), "("); isFunction {
			ids[name] = in.arg(0)
		}
	}
	return ids
}
