// Lets the threads of a workgroup exchange values.
layout(constant_id = 9) const int SUBGROUP = 1; // 1 where the pipeline cannot fix its size

#ifdef EXTENDED
// The pipeline demands full subgroups of size SUBGROUP, so this numbers every thread once.
int threadIndex() {
    if (SUBGROUP == 1) return int(gl_LocalInvocationIndex);
    return int(gl_SubgroupID * SUBGROUP + gl_SubgroupInvocationID);
}
#else
int threadIndex() { return int(gl_LocalInvocationIndex); }
#endif

#ifdef EXCHANGE
shared uint exchanged[THREADS];

// exchange returns the value of the thread whose index differs in one bit. Every thread must call it.
uint exchange(uint value, int bit) {
#ifdef EXTENDED
    if (bit < SUBGROUP) return subgroupShuffleXor(value, bit);
#endif
    barrier();
    exchanged[threadIndex()] = value;
    barrier();
    return exchanged[threadIndex() ^ bit];
}

// exchangeNearby is exchange for a bit below the device's subgroup size, with no barrier where there are shuffles.
float exchangeNearby(float value, int bit) {
#ifdef EXTENDED
    if (SUBGROUP > 1) return subgroupShuffleXor(value, bit);
#endif
    return asFloat(exchange(asBits(value), bit));
}
#endif
