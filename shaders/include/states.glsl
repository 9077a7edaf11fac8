// The states of a row of table.Operators. The includer defines TYPE_X, the type of the terms, and epilogue.
layout(constant_id = 11) const int OPERATOR = REAL_SUM;
layout(constant_id = 18) const bool TO_STATES = false; // the output holds states, of 16 bytes each

#include "wide.glsl"
#include "entries.glsl"
#include "statistics.glsl"
#include "operators_gen.glsl"

uvec4 noElements() { return uvec4(identity(0), identity(1), identity(2), identity(3)); }
