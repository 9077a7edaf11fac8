// The order in which workgroups take their work.
//
// With BANDED, the work is so many passes over a broadcast input, and a band of every pass
// runs before the next band of any. That part of the input then stays in the cache.
layout(constant_id = 27) const bool BANDED = false;

// workOfGroup returns the index of the workgroup's work, which is past the end if it has none.
uint workOfGroup() {
    if (!BANDED) return groupIndex();
    uint stretch = divide(groupIndex(), spill.bandWidth, spill.bandWidthReciprocal);
    uint band = divide(stretch, spill.passes, spill.passesReciprocal), pass = stretch - band * spill.passes;
    uint inPass = band * spill.bandWidth + groupIndex() - stretch * spill.bandWidth;
    return inPass < spill.passLength ? pass * spill.passLength + inPass : spill.passes * spill.passLength;
}
