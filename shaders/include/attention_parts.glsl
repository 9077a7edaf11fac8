// Attention over one part of the keys, in f32. A row's part is its summary, (top, total weight, rate, 0), and then its weighted means.
uint summaryChunk(int partAt) { return uint(partAt) / 4; }
uint meansChunk(int partAt, int column) { return uint(partAt + column) / 4 + 1; }

// falling returns the weight of a score so far from the top. SwiftShader's exp2 would lose a NaN.
float falling(float distance, float rate) {
    const float vanishing = -126;
    float power = distance * rate;
    return mix(mix(exp2(power), 0.0, power < vanishing), power, isNaN(power));
}

// perWeight returns what turns a row's sums into means. A wholly masked row gives zeros.
float perWeight(float total) { return asBits(total) == 0 ? 0 : 1 / total; }
