package bench

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/attention"
	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/product"
	"github.com/vktensor/vktensor/internal/plan/reduction"
	"github.com/vktensor/vktensor/internal/settings"
)

// Kernels says which kernels to time in place of the planner's choice.
type Kernels struct {
	Names  []string // patterns, or "all", or "default"
	Sweeps []string // each NAME=VALUE,VALUE…
	SPIRV  string   // a file that replaces the kernel's shader
}

// The names that are not patterns.
const (
	allKernels    = "all"
	defaultKernel = "default"
)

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

// on returns the option of a stream that plans this way for a device, or if that is nil, for the engine's.
func (v variant) on(device *launch.Target) engine.StreamOption {
	return func(s *settings.Stream) {
		s.Target = func(engines *launch.Target) *launch.Target {
			own := *cmp.Or(device, engines)
			own.Force = v.Force
			return &own
		}
	}
}

// chose reports whether a plan is the variant's, which it is not if the kernel cannot run the case.
func (v variant) chose(p *launch.Plan) bool {
	return v.Kernel == nil || p.Choice == v.Kernel.Info().Name
}

// kernelsOf returns those that can be forced on an operation.
func kernelsOf(op string) []launch.Candidate {
	switch op {
	case "mul", "copy", "eval":
		return elementwise.Kernels()
	case "matmul":
		return product.Kernels()
	case "blocks":
		return product.BlockKernels()
	case "attention":
		return attention.Kernels()
	case "sum":
		return reduction.Kernels()
	case "reduce":
		return reduction.FusedKernels()
	}
	return nil
}

// kernelNames returns those of the kernels that keep accepts.
func kernelNames(keep func(launch.Info) bool) (names []string) {
	for _, op := range operations {
		for _, k := range kernelsOf(op) {
			if info := k.Info(); keep(info) && !slices.Contains(names, info.Name) {
				names = append(names, info.Name)
			}
		}
	}
	return names
}

// Check refuses names that match no kernel, and a sweep of a constant that none of these cases' kernels has.
func (k Kernels) Check(cases ...Case) error {
	var all []variant
	for _, c := range cases {
		named, err := k.named(c.Op)
		if err != nil {
			return err
		}
		all = append(all, named...)
	}
	for _, text := range k.Sweeps {
		s, err := parseSweep(text)
		if err != nil {
			return err
		}
		if err := s.check(all); err != nil {
			return err
		}
	}
	return nil
}

func (k Kernels) variants(op string) ([]variant, error) {
	all, err := k.named(op)
	if err != nil {
		return nil, err
	}
	for _, text := range k.Sweeps {
		s, err := parseSweep(text)
		if err != nil {
			return nil, err
		}
		all = s.cross(all)
	}
	for i := range all {
		if all[i].Shader != nil {
			all[i].label += " " + path.Base(k.SPIRV)
		}
	}
	return all, nil
}

// named returns the variants before any sweep.
func (k Kernels) named(op string) (all []variant, err error) {
	if len(k.Names) == 0 {
		if len(k.Sweeps) > 0 || k.SPIRV != "" {
			return nil, errors.New("--sweep and --spv need --kernel")
		}
		return []variant{{}}, nil
	}
	shader, err := k.shader()
	if err != nil {
		return nil, err
	}
	own := kernelsOf(op)
	for _, pattern := range k.Names {
		matches := func(info launch.Info) bool {
			matched, _ := path.Match(pattern, info.Name) // a bad pattern matches nothing
			return matched || pattern == allKernels
		}
		if pattern == defaultKernel || pattern == allKernels && own == nil {
			all = append(all, variant{})
		} else if kernelNames(matches) == nil {
			known := kernelNames(func(launch.Info) bool { return true })
			return nil, fmt.Errorf("no kernel matches %q; they are %s", pattern, strings.Join(known, ", "))
		}
		for _, kernel := range own {
			if matches(kernel.Info()) {
				all = append(all, variant{Force: launch.Force{Kernel: kernel, Shader: shader}})
			}
		}
	}
	return all, nil
}

// shader returns the one that replaces the kernels' own, or nil.
func (k Kernels) shader() (*launch.Shader, error) {
	if k.SPIRV == "" {
		return nil, nil
	}
	code, err := os.ReadFile(k.SPIRV)
	if err != nil {
		return nil, err
	}
	shader, err := launch.NewShader(k.SPIRV, code)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", k.SPIRV, err)
	}
	return shader, nil
}
