package vk

import "github.com/vktensor/vktensor/vk/api"

// FloatControls says what a shader may demand of its arithmetic. The lists are of widths, in bits.
type FloatControls struct {
	// KeepsSpecials has those for which it may demand that NaN, infinities and the sign of zero are kept.
	KeepsSpecials []uint32
	// HalfRoundsToEven lets it demand that of conversions to f16. It must then demand the same of RoundedWithHalf.
	HalfRoundsToEven bool
	RoundedWithHalf  []uint32
	// KeepsHalfSubnormals lets it demand that of f16, and of no other width with it.
	KeepsHalfSubnormals bool
}

func (p *Physical) readFloatControls(enabled enabling) {
	if p.version >= api.Version12 || p.available[api.KHRShaderFloatControls] && enabled == allFeatures {
		var controls api.PhysicalDeviceFloatControlsProperties
		p.query(&controls)
		p.Floats = floatControlsOf(&controls)
	}
}

func floatControlsOf(c *api.PhysicalDeviceFloatControlsProperties) (f FloatControls) {
	if c.ShaderSignedZeroInfNanPreserveFloat16.IsTrue() {
		f.KeepsSpecials = append(f.KeepsSpecials, 16)
	}
	if c.ShaderSignedZeroInfNanPreserveFloat32.IsTrue() {
		f.KeepsSpecials = append(f.KeepsSpecials, 32)
	}
	f.KeepsHalfSubnormals = c.ShaderDenormPreserveFloat16.IsTrue() && c.DenormBehaviorIndependence == api.ShaderFloatControlsIndependenceAll
	tiedTo32 := c.RoundingModeIndependence == api.ShaderFloatControlsIndependenceNone
	tiedTo64 := c.RoundingModeIndependence != api.ShaderFloatControlsIndependenceAll
	f.HalfRoundsToEven = c.ShaderRoundingModeRTEFloat16.IsTrue() && (!tiedTo32 || c.ShaderRoundingModeRTEFloat32.IsTrue())
	if f.HalfRoundsToEven && tiedTo32 {
		f.RoundedWithHalf = append(f.RoundedWithHalf, 32)
	}
	// Our shaders have no f64, so a device that has no mode for it still serves.
	if f.HalfRoundsToEven && tiedTo64 && c.ShaderRoundingModeRTEFloat64.IsTrue() {
		f.RoundedWithHalf = append(f.RoundedWithHalf, 64)
	}
	return f
}
