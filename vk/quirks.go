package vk

import (
	"slices"

	"github.com/vktensor/vktensor/vk/api"
)

// Quirk is a way in which a device differs from what it reports, or from the card that the planner is fitted to.
type Quirk string

// The quirks. The table below says who has each, and how that is known.
const (
	// EmulatedMatrices are advertised, but made of plain arithmetic. They are not used.
	EmulatedMatrices Quirk = "emulated-matrices"
	// ModestRegisters and ScarceRegisters rule out the tiles that spill.
	ModestRegisters Quirk = "modest-registers"
	ScarceRegisters Quirk = "scarce-registers"
	// SharedRegisters are a fixed amount for a subgroup of any size, so the narrowest is used.
	SharedRegisters Quirk = "shared-registers"
	// LateConstants means that specialization constants are applied badly or not at all, so they are frozen first.
	LateConstants Quirk = "late-constants"
	// SlowPrecise makes each precise operation an unoptimised call, and a precise product loses the sign of zero.
	SlowPrecise Quirk = "slow-precise"
	// SlowFloatControls make a shader far slower to compile, so the built-in ones ask for none.
	SlowFloatControls Quirk = "slow-float-controls"
	// LockedCache lets only one pipeline compile at a time, and saves none, so it is not used.
	LockedCache Quirk = "locked-cache"
	// CappedLoops silently end after 65,535 iterations in all, for each invocation.
	CappedLoops Quirk = "capped-loops"
	// SlowLoads take one lane at a time, even where all lanes want the same.
	SlowLoads Quirk = "slow-loads"
	// MisreportedSubgroups may have another size than the driver says, so only the portable builds run.
	MisreportedSubgroups Quirk = "misreported-subgroups"
	// NoFullSubgroups means that a pipeline must not demand them, so no kernel shuffles.
	NoFullSubgroups Quirk = "no-full-subgroups"
	// BrokenMatrixAttention is miscompiled on KHR cooperative matrices alone. With NVIDIA's reductions it is used.
	BrokenMatrixAttention Quirk = "broken-matrix-attention"
	// ShortSubmissions and VeryShortSubmissions keep a slow GPU within its driver's timeout.
	ShortSubmissions     Quirk = "short-submissions"
	VeryShortSubmissions Quirk = "very-short-submissions"
)

// PCI vendors.
const vendorAMD, vendorIntel, vendorNVIDIA = 0x1002, 0x8086, 0x10de

// quirkTable is the only place that tells vendors and drivers apart.
var quirkTable = []struct {
	quirk Quirk
	has   func(p *Physical) bool
}{
	// Seen: Mesa 25.0 turns an i8 product on Iris Xe into 328,374 instructions. Its brw_compiler.c (lower_dpas) says which chips.
	{EmulatedMatrices, func(p *Physical) bool { return p.Vendor == vendorIntel && !hasIntelMatrixUnits(p) }},
	// Read, in ggml's Vulkan back end: AMD's own drivers advertise them on every card. The units came with
	// RDNA3, as did quick dot products of mixed signs (Mesa's radv_physical_device.c).
	{EmulatedMatrices, func(p *Physical) bool {
		return p.isFrom(api.DriverIdAMDProprietary, api.DriverIdAMDOpenSource) && !p.mixesSignsQuickly
	}},
	// Seen with Mesa 25.0, by make test-amd: RDNA2 spills the tiles that hold most, and RDNA3 the deferred matrices and deep strips.
	{ModestRegisters, func(p *Physical) bool { return p.Vendor == vendorAMD }},
	// Seen with Mesa 25.0, by make test-intel: tile-128x128 has 150 spills, and matrix-128x128 over a thousand.
	{ScarceRegisters, func(p *Physical) bool { return p.Vendor == vendorIntel }},
	// Seen there too: in the subgroups of 32 that it reports, even dot and the smallest matrices spill.
	{SharedRegisters, func(p *Physical) bool { return p.Vendor == vendorIntel }},
	// Seen: SwiftShader runs both sides of a branch on such a constant.
	{LateConstants, func(p *Physical) bool { return p.isFrom(api.DriverIdGOOGLESwiftshader) }},
	// Seen: SPIRV-Cross makes one that sizes an array a macro with its default. Read: MoltenVK left those alone until its pull request 2441.
	{LateConstants, func(p *Physical) bool { return p.isFrom(api.DriverIdMoltenvk) }},
	// Seen: SPIRV-Cross writes such a product as fma(a, b, 0), in a function marked optnone.
	{SlowPrecise, func(p *Physical) bool { return p.isFrom(api.DriverIdMoltenvk) }},
	// Seen: with them, a test of one tile takes SwiftShader 51 s and not 2. It keeps NaN and infinities unasked.
	{SlowFloatControls, func(p *Physical) bool { return p.isFrom(api.DriverIdGOOGLESwiftshader) }},
	// Seen: with a cache, two pipelines take as long on 16 cores as on 2, and its data is a header alone.
	{LockedCache, func(p *Physical) bool { return p.isFrom(api.DriverIdGOOGLESwiftshader) }},
	// Seen on Mesa 22.3.
	{CappedLoops, (*Physical).IsLavapipe},
	// Seen on Mesa 22.3, and not on 26.2. Those between were not measured.
	{SlowLoads, func(p *Physical) bool { return p.IsLavapipe() && api.Version(p.DriverVersion).Major() < 26 }},
	// Read, in MoltenVK's issues 2750 and 2756: it reports one size for AMD's cards, which have 32 lanes or 64, and shuffles then go wrong.
	{MisreportedSubgroups, func(p *Physical) bool { return p.isFrom(api.DriverIdMoltenvk) && p.Vendor == vendorAMD }},
	// Reported, and not confirmed: its compiler crashes on such a pipeline. Going without costs only speed.
	{NoFullSubgroups, func(p *Physical) bool { return p.isFrom(api.DriverIdMESATurnip) }},
	// Read, in ggml's Vulkan back end, which avoids a compiler bug there (llama.cpp's pull request 19075), and knows Turing by its warps.
	{BrokenMatrixAttention, func(p *Physical) bool { return p.Vendor == vendorNVIDIA && p.warpsPerCore == turingWarps }},
	// Read there too (pull request 25240), for GCN below 32 compute units and later chips below 24.
	// Pull request 26813 shows a timeout on GCN with 36, so here it holds for all of those.
	{VeryShortSubmissions, func(p *Physical) bool { return p.Vendor == vendorAMD && p.Cores > 0 && !p.hasWave32() }},
	{ShortSubmissions, func(p *Physical) bool { return p.Vendor == vendorAMD && p.Cores > 0 && p.Cores < 24 && p.hasWave32() }},
}

const turingWarps = 32 // later chips hold 48 or 64

// hasWave32 tells AMD's RDNA from GCN. Before Vulkan 1.3 it cannot, and says no.
func (p *Physical) hasWave32() bool { return p.subgroupSizes.MinSubgroupSize == 32 }

func (p *Physical) isFrom(drivers ...api.DriverId) bool { return slices.Contains(drivers, p.driverID) }

// hasIntelMatrixUnits knows Xe2 and later by their subgroups, and the earlier chips by their ids in Mesa's iris_pci_ids.h.
func hasIntelMatrixUnits(p *Physical) bool {
	const xe2SmallestSubgroup, arcASeries = 16, 0x56
	arrowLakeH := []uint32{0x7d51, 0x7dd1}
	return p.subgroupSizes.MinSubgroupSize >= xe2SmallestSubgroup || p.ID>>8 == arcASeries || slices.Contains(arrowLakeH, p.ID)
}

// Quirks are those of one device.
type Quirks []Quirk

// Has reports whether a quirk is among them.
func (q Quirks) Has(quirk Quirk) bool { return slices.Contains(q, quirk) }

func quirksOf(p *Physical) (found Quirks) {
	for _, row := range quirkTable {
		if row.has(p) {
			found = append(found, row.quirk)
		}
	}
	return found
}
