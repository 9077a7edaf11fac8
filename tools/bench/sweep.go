package bench

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/product"
	"github.com/vktensor/vktensor/shaders"
)

// sweep is the values to time for one of a kernel's constants.
type sweep struct {
	name   string
	values []int
}

func parseSweep(text string) (sweep, error) {
	const largest = 1 << 16
	name, list, _ := strings.Cut(text, "=")
	s := sweep{name: name}
	for word := range strings.SplitSeq(list, ",") {
		value, err := strconv.Atoi(word)
		if err != nil || name == "" || value < 0 || value > largest {
			return s, fmt.Errorf("bad sweep %q: write NAME=1,2,4, with sizes from 1 to %d", text, largest)
		}
		s.values = append(s.values, value)
	}
	return s, nil
}

// knob sets one of a variant's values.
type knob struct {
	set    func(int)
	isSize bool // it cannot be 0
}

// knobs returns what a sweep can set in a forced variant, by name.
func (v *variant) knobs() map[string]knob {
	knobs := map[string]knob{}
	own := reflect.New(reflect.TypeOf(v.Kernel)).Elem()
	own.Set(reflect.ValueOf(v.Kernel))
	add := func(name string, field reflect.Value) {
		knobs[name] = knob{isSize: field.Kind() != reflect.Bool, set: func(value int) {
			setField(field, value)
			v.Kernel = own.Interface().(launch.Candidate)
		}}
	}
	for _, f := range reflect.VisibleFields(own.Type()) {
		switch names := strings.Split(f.Tag.Get("sweep"), ","); {
		case len(names) > 1: // one for each of its own fields
			for i, name := range names {
				add(name, own.FieldByIndex(f.Index).Field(i))
			}
		case names[0] != "":
			add(names[0], own.FieldByIndex(f.Index))
		}
	}
	if _, splitsSums := knobs["resident"]; splitsSums {
		knobs["split"] = knob{set: func(parts int) { v.Parts = parts }}
	}
	if _, packs := v.Kernel.(product.Kernel); packs {
		knobs["pack"] = knob{set: func(mode int) { v.Packing = launch.Packing(min(mode, int(launch.PackAcrossK))) }}
		knobs["lines"] = knob{set: func(order int) { v.Lines = launch.LineOrder(min(order, int(launch.LinesAsInOutput))) }}
	}
	if v.Shader != nil {
		for _, c := range v.Shader.Module.Constants {
			if _, tunable := knobs[c.Name]; c.Name != "" && !tunable && !v.plans(c.Name) {
				knobs[c.Name] = knob{set: func(value int) {
					v.Further = append(slices.Clip(v.Further), shaders.Value{Name: c.Name, Number: value})
				}}
			}
		}
	}
	return knobs
}

func setField(field reflect.Value, value int) {
	switch field := field.Addr().Interface().(type) {
	case *int:
		*field = value
	case *bool:
		*field = value != 0
	case *kernel.Preferred:
		*field = kernel.Preferred{Value: value, Fixed: true}
	}
}

// plans reports whether the planner gives the kernel's shader a constant of that name.
func (v *variant) plans(name string) bool {
	return slices.ContainsFunc(v.Kernel.Info().Shader.Values(), func(c shaders.Value) bool { return c.Name == name })
}

// check refuses the sweep unless some variant has its constant, and each can take its values.
func (s sweep) check(variants []variant) error {
	found, known := false, map[string]knob{}
	for _, v := range variants {
		if v.Kernel == nil {
			continue
		}
		knobs := v.knobs()
		k, tunable := knobs[s.name]
		if k.isSize && slices.Contains(s.values, 0) {
			return fmt.Errorf("bad sweep: %s cannot be 0 in %s", s.name, v.Kernel.Info().Name)
		}
		found = found || tunable || v.plans(s.name)
		maps.Copy(known, knobs)
	}
	switch {
	case found:
		return nil
	case len(known) == 0:
		return fmt.Errorf("bad sweep: no kernel that suits the operation is named, so there is no constant %s", s.name)
	}
	return fmt.Errorf("bad sweep: those kernels have no constant %s; they have %s", s.name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
}

// cross returns each variant at each of the values. One that cannot take them is timed once.
func (s sweep) cross(variants []variant) (crossed []variant) {
	for _, v := range variants {
		if v.Kernel == nil {
			crossed = append(crossed, v)
			continue
		}
		if _, tunable := v.knobs()[s.name]; !tunable {
			if v.plans(s.name) {
				v.label += " " + s.name + "=auto"
			}
			crossed = append(crossed, v)
			continue
		}
		for _, value := range s.values {
			next := v
			next.knobs()[s.name].set(value)
			next.label += fmt.Sprintf(" %s=%d", s.name, value)
			crossed = append(crossed, next)
		}
	}
	return crossed
}
