package launch

import (
	"fmt"

	"github.com/vktensor/vktensor/internal/spirv"
)

// formulaFunction is the one in formula.glsl that is given a body.
const formulaFunction = "formula"

// WithFormula returns the kernel whose formula makes these calls.
func (k *Kernel) WithFormula(calls []spirv.Call) *Kernel {
	text := fmt.Sprint(calls)
	known, ok := k.formulas.Load(text)
	if !ok {
		made := *k
		made.formula, made.description = calls, k.description+" "+text
		known, _ = k.formulas.LoadOrStore(text, &made)
	}
	return known.(*Kernel)
}

// Buffers returns the number of storage buffers that the kernel binds, and the size of the uniform block if there is one.
func (k *Kernel) Buffers() (storage, uniformBytes int) {
	storage, uniformBytes = k.Shader.Buffers()
	if k.inputs > 0 && k.isBuiltIn {
		storage = 1 + k.inputs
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
	if k.formula != nil {
		if code, err = spirv.Splice(code, formulaFunction, k.formula); err != nil {
			return nil, err
		}
	}
	if freeze && k.isBuiltIn {
		code = spirv.Prune(code)
	}
	return code, nil
}
