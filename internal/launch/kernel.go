package launch

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"github.com/vktensor/vktensor/internal/spirv"
	"github.com/vktensor/vktensor/shaders"
)

// Shader is a parsed module, and the kernels specialized from it so far.
type Shader struct {
	Name    string
	Module  *spirv.Module
	kernels sync.Map // by the bytes of their constants
}

// Kernel is a shader with values for its constants. Equal kernels of one Shader are one pointer.
type Kernel struct {
	*Shader
	Constants      [][2]uint32 // id and value
	Size           [3]int      // of a workgroup
	SharedBytes    int
	FixedSubgroups bool // counts on full subgroups of Target.Subgroup threads
}

// Constants holds values for specialization constants, by their names in the GLSL.
type Constants map[string]int

// Flag returns a boolean constant's value.
func Flag(b bool) int {
	if b {
		return 1
	}
	return 0
}

// NewShader parses SPIR-V.
func NewShader(name string, code []byte) (*Shader, error) {
	module, err := spirv.Parse(code)
	if err != nil {
		return nil, err
	}
	return &Shader{Name: name, Module: module}, nil
}

var builtIn sync.Map

// BuiltIn returns one of the embedded shaders, by the name of its build.
func BuiltIn(name string) (*Shader, error) {
	s, ok := builtIn.Load(name)
	if !ok {
		code, err := shaders.Code(name)
		if err != nil {
			return nil, err
		}
		parsed, err := NewShader(name, code)
		if err != nil {
			return nil, err
		}
		s, _ = builtIn.LoadOrStore(name, parsed)
	}
	return s.(*Shader), nil
}

// Build returns the name of the build of a shader that the target runs.
func (t *Target) Build(shader string) string {
	if t.Extended {
		return shader + ".extended"
	}
	return shader
}

// Specialize returns the kernel with the named constants set. A name that the shader lacks is an error.
func (s *Shader) Specialize(constants Constants) (*Kernel, error) {
	pairs := make([][2]uint32, 0, len(constants))
	for name, value := range constants {
		at := slices.IndexFunc(s.Module.Constants, func(c spirv.Constant) bool { return c.Name == name })
		if at < 0 {
			return nil, fmt.Errorf("shader %s has no constant %s", s.Name, name)
		}
		pairs = append(pairs, [2]uint32{s.Module.Constants[at].ID, uint32(value)})
	}
	return s.WithConstants(pairs, constants["SUBGROUP"] > 1), nil
}

// WithConstants returns the kernel with the given (id, value) pairs, which it keeps.
func (s *Shader) WithConstants(pairs [][2]uint32, fixedSubgroups bool) *Kernel {
	slices.SortFunc(pairs, func(a, b [2]uint32) int { return int(a[0]) - int(b[0]) })
	var key []byte
	for _, pair := range pairs {
		key = binary.LittleEndian.AppendUint64(key, uint64(pair[0])<<32|uint64(pair[1]))
	}
	k, ok := s.kernels.Load(string(key))
	if !ok {
		made := &Kernel{Shader: s, Constants: pairs, FixedSubgroups: fixedSubgroups}
		made.Size, made.SharedBytes = s.Module.Needs(pairs)
		k, _ = s.kernels.LoadOrStore(string(key), made)
	}
	return k.(*Kernel)
}

// Fits reports whether the kernel's workgroup is within the target's limits.
func (k *Kernel) Fits(t *Target) bool {
	threads := k.Size[0] * k.Size[1] * k.Size[2]
	return threads > 0 && threads <= t.Threads && k.SharedBytes <= t.Shared && (!k.FixedSubgroups || threads%t.Subgroup == 0)
}

// Buffers returns the number of storage buffers, and the size of the uniform block if there is one.
func (s *Shader) Buffers() (storage, uniformBytes int) {
	for _, b := range s.Module.Bindings {
		if b.Uniform {
			uniformBytes = b.Block.Size
		} else {
			storage++
		}
	}
	return storage, uniformBytes
}

// String lists the shader and its constants.
func (k *Kernel) String() string {
	text := k.Name
	for _, pair := range k.Constants {
		name := fmt.Sprint(pair[0])
		for _, c := range k.Module.Constants {
			if c.ID == pair[0] && c.Name != "" {
				name = c.Name
			}
		}
		text += fmt.Sprintf(" %s=%d", name, int32(pair[1]))
	}
	return text
}
