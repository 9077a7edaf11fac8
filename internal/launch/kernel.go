package launch

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/vktensor/vktensor/internal/spirv"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

// Shader is a parsed module, and the kernels specialized from it so far.
type Shader struct {
	Name      string
	Module    *spirv.Module
	Unchecked bool // it runs without the driver's bounds checks
	isBuiltIn bool
	ids       map[string]uint32 // of its constants, by name
	kernels   sync.Map          // by the bytes of their constants
}

// Kernel is a shader with values for its constants. Equal kernels of one Shader are one pointer.
type Kernel struct {
	*Shader
	Constants       [][2]uint32 // id and value
	Size            [3]int      // of a workgroup
	SharedBytes     int
	FixedSubgroups  bool // counts on full subgroups of Target.Subgroup threads
	KeepsSubnormals bool // counts on the driver to keep those of f16
	IsUsers         bool // it came from Engine.NewKernel
	description     string
	inputs          int // of a shader of inputs.glsl
	formula         []spirv.Body
	formulas        *sync.Map // the kernels made from it by WithFormula, by the text of their calls
}

// NewShader parses SPIR-V.
func NewShader(name string, code []byte) (*Shader, error) {
	module, err := spirv.Parse(code)
	if err != nil {
		return nil, err
	}
	s := &Shader{Name: name, Module: module, ids: map[string]uint32{}}
	for _, c := range module.Constants {
		s.ids[c.Name] = c.ID
	}
	return s, nil
}

// BuiltInBuffers is the most storage buffers that a built-in shader binds, but for a formula, which takes as many as there are. Vulkan guarantees only 4.
const BuiltInBuffers = 6

var builtIn sync.Map // shaders, by the names of their builds

// unchecked lists the shaders that bounds checks slow down. NVIDIA turns each into a branch around a store, and moves the loads
// that feed it inside. The other shaders are no quicker without them, and some are slower.
var unchecked = []string{
	shaders.AttentionLanes{}.Shader(), shaders.AttentionMatrix{}.Shader(),
	shaders.BlocksDot{}.Shader(), shaders.BlocksMatrix{}.Shader(), shaders.BlocksTile{}.Shader(),
	shaders.ElementwiseBox{}.Shader(), shaders.ElementwiseTurn{}.Shader(),
	shaders.GemmDirect{}.Shader(), shaders.GemmMatrix{}.Shader(), shaders.GemmStrip{}.Shader(), shaders.GemmTile{}.Shader(),
	shaders.GemmThin{}.Shader(),
}

func builtInShader(build string) (*Shader, error) {
	s, ok := builtIn.Load(build)
	if !ok {
		code, err := shaders.Code(build)
		if err != nil {
			return nil, err
		}
		parsed, err := NewShader(build, code)
		if err != nil {
			return nil, err
		}
		source, _, _ := strings.Cut(build, ".")
		parsed.Unchecked, parsed.isBuiltIn = slices.Contains(unchecked, source), true
		s, _ = builtIn.LoadOrStore(build, parsed)
	}
	return s.(*Shader), nil
}

// Shader returns the build of c's shader that the target runs. matrices is the type
// of its cooperative matrices, or 0 if it has none.
func (t *Target) Shader(c shaders.Constants, matrices tensor.DType) (*Shader, error) {
	m, isMatrix := c.(shaders.GemmMatrix)
	_, isAttention := c.(shaders.AttentionMatrix)
	switch {
	case isMatrix && m.HalfExit:
		return builtInShader(c.Shader() + ".f16-sums")
	case isAttention && t.Fragments[matrices].Reduces:
		return builtInShader(c.Shader() + "." + matrices.String() + "-reductions")
	case matrices != 0:
		return builtInShader(c.Shader() + "." + matrices.String())
	case t.Extended:
		return builtInShader(c.Shader() + ".extended")
	}
	return builtInShader(c.Shader())
}

// Kernel specializes a shader that has no cooperative matrices.
func (t *Target) Kernel(c shaders.Constants) (*Kernel, error) {
	shader, err := t.Shader(c, 0)
	if err != nil {
		return nil, err
	}
	return shader.Specialize(c)
}

// Specialize returns the kernel with c's values, and any further ones. It goes by their
// names, so that an author's edited copy of a shader can stand in for it.
func (s *Shader) Specialize(c shaders.Constants, further ...shaders.Value) (*Kernel, error) {
	values := append(c.Values(), further...)
	pairs := make([][2]uint32, len(values))
	for i, v := range values {
		id, ok := s.ids[v.Name]
		if !ok {
			return nil, fmt.Errorf("shader %s has no constant %s", s.Name, v.Name)
		}
		pairs[i] = [2]uint32{id, uint32(v.Number)}
	}
	return s.kernel(pairs, func(k *Kernel) {
		k.FixedSubgroups, k.KeepsSubnormals, k.inputs = shaders.FixesSubgroups(c), shaders.KeepsSubnormals(c), shaders.InputsOf(c)
		for _, v := range values {
			k.description += " " + v.String()
		}
	}), nil
}

// WithConstants returns a user's kernel with the given (id, value) pairs, which it keeps.
func (s *Shader) WithConstants(pairs [][2]uint32) *Kernel {
	return s.kernel(pairs, func(k *Kernel) {
		k.IsUsers = true
		for _, pair := range pairs {
			k.description += fmt.Sprintf(" %d=%d", pair[0], int32(pair[1]))
		}
	})
}

// kernel returns the one kernel for the pairs. It calls describe only if that is new.
func (s *Shader) kernel(pairs [][2]uint32, describe func(*Kernel)) *Kernel {
	slices.SortFunc(pairs, func(a, b [2]uint32) int { return cmp.Compare(a[0], b[0]) })
	var key []byte
	for _, pair := range pairs {
		key = binary.LittleEndian.AppendUint32(key, pair[0])
		key = binary.LittleEndian.AppendUint32(key, pair[1])
	}
	k, ok := s.kernels.Load(string(key))
	if !ok {
		made := &Kernel{Shader: s, Constants: pairs, description: s.Name, formulas: new(sync.Map)}
		made.Size, made.SharedBytes = s.Module.Needs(pairs)
		describe(made)
		k, _ = s.kernels.LoadOrStore(string(key), made)
	}
	return k.(*Kernel)
}

// Fits reports whether the kernel's workgroup is within the target's limits.
func (k *Kernel) Fits(t *Target) bool {
	threads := k.Size[0] * k.Size[1] * k.Size[2]
	fillsSubgroups := !k.FixedSubgroups || threads%t.Subgroup == 0
	return threads > 0 && threads <= t.Threads && k.SharedBytes <= t.Shared && fillsSubgroups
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
func (k *Kernel) String() string { return k.description }
