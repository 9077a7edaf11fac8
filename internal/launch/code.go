package launch

import (
	"fmt"

	"github.com/vktensor/vktensor/internal/formula"
	"github.com/vktensor/vktensor/internal/spirv"
)

// WithFormula returns the kernel whose formula is these functions.
func (k *Kernel) WithFormula(bodies []spirv.Body) *Kernel {
	text := fmt.Sprint(bodies)
	known, ok := k.formulas.Load(text)
	if !ok {
		made := *k
		made.formula, made.description = bodies, k.description+" "+text
		known, _ = k.formulas.LoadOrStore(text, &made)
	}
	return known.(*Kernel)
}

// Buffers returns the number of storage buffers that the kernel binds, and the size of the uniform block if there is one.
func (k *Kernel) Buffers() (storage, uniformBytes int) {
	storage, uniformBytes = k.Shader.Buffers()
	if k.inputs > 0 && k.isBuiltIn {
		storage -= formula.MaxInputs - k.inputs
	}
	return storage, uniformBytes
}

// Code returns the SPIR-V to compile. With freeze, the constants are applied, and a built-in shader loses all that
// they rule out. That is always done to one of inputs.glsl, which has more buffers than a device may allow.
func (k *Kernel) Code(freeze bool) (code []uint32, err error) {
	code = k.Module.Code
	if freeze = freeze || k.inputs > 0; freeze {
		code = k.Module.Freeze(k.Constants)
	}
	for _, body := range k.formula {
		if code, err = spirv.Splice(code, body); err != nil {
			return nil, err
		}
	}
	if freeze && k.isBuiltIn {
		code = spirv.Prune(code)
	}
	return code, nil
}
