// Kahan's compensated summation, whose error does not grow with the number of terms.

// addCompensated returns (sum + term, the part of that which rounding lost), given the same pair so far.
vec2 addCompensated(float sum, float lost, float term) {
    precise float corrected = term + lost;
    precise float total = sum + corrected;
    precise float rest = corrected - (total - sum);
    return vec2(total, abs(total) < asFloat(INFINITY) ? rest : 0); // Inf - Inf would turn an infinite sum into NaN
}
