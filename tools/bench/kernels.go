package bench

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan"
)

// Kernels says which kernels to time in place of the planner's choice.
type Kernels struct {
	Names  []string // patterns, or "all", or "default"
	Sweeps []string // each NAME=VALUE,VALUE…
	SPIRV  string   // a file that replaces the kernel's shader
}

// AddFlags declares the flags that set k, for the command line and for a line of a suite.
func (k *Kernels) AddFlags(flags *pflag.FlagSet) {
	flags.StringSliceVar(&k.Names, "kernel", nil, "time these kernels side by side: names, patterns such as 'tile-*', all, or default")
	flags.StringArrayVar(&k.Sweeps, "sweep", nil, "time each value of a kernel's constant, as `NAME=1,2,4`; repeat it to cross several")
	flags.StringVar(&k.SPIRV, "spv", "", "load the kernel's shader from this `file`")
}

// variant is one way to run a case. The zero value is the planner's own.
type variant struct {
	launch.Force
	label string
}

func (k Kernels) variants(op string) ([]variant, error) {
	if len(k.Names) == 0 {
		if len(k.Sweeps) > 0 || k.SPIRV != "" {
			return nil, errors.New("--sweep and --spv need --kernel")
		}
		return []variant{{}}, nil
	}
	all, err := k.named(op)
	if err != nil {
		return nil, err
	}
	for _, sweep := range k.Sweeps {
		if all, err = cross(all, sweep); err != nil {
			return nil, err
		}
	}
	if k.SPIRV == "" {
		return all, nil
	}
	code, err := os.ReadFile(k.SPIRV)
	if err != nil {
		return nil, err
	}
	shader, err := launch.NewShader(k.SPIRV, code)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", k.SPIRV, err)
	}
	for i := range all {
		all[i].Shader, all[i].label = shader, all[i].label+" "+path.Base(k.SPIRV)
	}
	return all, nil
}

func (k Kernels) named(op string) (all []variant, err error) {
	known := slices.Concat(plan.ElementwiseKernels(), plan.ProductKernels())
	own := map[string][]string{"mul": plan.ElementwiseKernels(), "copy": plan.ElementwiseKernels(), "matmul": plan.ProductKernels(), "sum": plan.ProductKernels()}[op]
	for _, pattern := range k.Names {
		matches := func(name string) bool {
			matched, _ := path.Match(pattern, name) // a bad pattern matches nothing
			return matched || pattern == "all"
		}
		if pattern == "default" || pattern == "all" && own == nil {
			all = append(all, variant{})
		} else if !slices.ContainsFunc(known, matches) {
			return nil, fmt.Errorf("no kernel matches %q; they are %s", pattern, strings.Join(known, ", "))
		}
		for _, name := range own {
			if matches(name) {
				all = append(all, variant{Force: launch.Force{Kernel: name, Constants: map[string]int{}}})
			}
		}
	}
	return all, nil
}

func cross(variants []variant, sweep string) (crossed []variant, err error) {
	name, values, _ := strings.Cut(sweep, "=")
	for _, v := range variants {
		if v.Kernel == "" {
			crossed = append(crossed, v)
			continue
		}
		for text := range strings.SplitSeq(values, ",") {
			value, err := strconv.Atoi(text)
			// 0 is a flag's false; as a size it would divide by zero.
			if err != nil || name == "" || value < 0 || value > 1<<16 || value == 0 && !strings.Contains(name, "_") {
				return nil, fmt.Errorf("bad sweep %q: write NAME=1,2,4, with sizes from 1 to 65536", sweep)
			}
			next := v
			next.Constants, next.label = maps.Clone(v.Constants), v.label+" "+name+"="+text
			next.Constants[name] = value
			crossed = append(crossed, next)
		}
	}
	return crossed, nil
}
