// Up to eight inputs, which are operands 1 to INPUTS, at the bindings of those numbers. A constant that has a value for
// each input has an octal digit for each, the first input's lowest. The host prunes the shader of those beyond INPUTS.
const int OUT = 0, MAX_INPUTS = 8;
#ifndef BINDINGS_SKIPPED
#define BINDINGS_SKIPPED 0 // those that the includer has between the output and the inputs, which then move up
#endif
#define MAX_OPERANDS 10 // the output, the inputs, and a position

layout(constant_id = 60) const int INPUTS = 8;
layout(constant_id = 61) const int TYPES = 0;    // each input's Type
layout(constant_id = 62) const int ACCESSES = 0; // each input's Access

#define OF_INPUT(digits, X) ((digits) >> 3 * ((X) - 1) & 7)
#define TYPE_OF(X) OF_INPUT(TYPES, X)
#define ACCESS_OF(X) OF_INPUT(ACCESSES, X)
#define HOLDS_FOR(flags, X) (OF_INPUT(flags, X) != 0)

const int TYPE_1 = TYPE_OF(1), TYPE_2 = TYPE_OF(2), TYPE_3 = TYPE_OF(3), TYPE_4 = TYPE_OF(4);
const int TYPE_5 = TYPE_OF(5), TYPE_6 = TYPE_OF(6), TYPE_7 = TYPE_OF(7), TYPE_8 = TYPE_OF(8);

#define NAME input1
#define BINDING (BINDINGS_SKIPPED + 1)
#define TYPE TYPE_1
#include "input.glsl"
#define NAME input2
#define BINDING (BINDINGS_SKIPPED + 2)
#define TYPE TYPE_2
#include "input.glsl"
#define NAME input3
#define BINDING (BINDINGS_SKIPPED + 3)
#define TYPE TYPE_3
#include "input.glsl"
#define NAME input4
#define BINDING (BINDINGS_SKIPPED + 4)
#define TYPE TYPE_4
#include "input.glsl"
#define NAME input5
#define BINDING (BINDINGS_SKIPPED + 5)
#define TYPE TYPE_5
#include "input.glsl"
#define NAME input6
#define BINDING (BINDINGS_SKIPPED + 6)
#define TYPE TYPE_6
#include "input.glsl"
#define NAME input7
#define BINDING (BINDINGS_SKIPPED + 7)
#define TYPE TYPE_7
#include "input.glsl"
#define NAME input8
#define BINDING (BINDINGS_SKIPPED + 8)
#define TYPE TYPE_8
#include "input.glsl"

// An input's loads have its number in their names, so what is done for each input is a macro.
#define LOAD_ONE(X) input##X##One
#define LOAD_RAW(X) input##X##Raw
#define LOAD_RUN(X) input##X##Run
#define FOR_INPUT(X, DO) if (TYPE_##X != ABSENT) { DO(X); }
#define EACH_INPUT(DO) { FOR_INPUT(1, DO) FOR_INPUT(2, DO) FOR_INPUT(3, DO) FOR_INPUT(4, DO) FOR_INPUT(5, DO) FOR_INPUT(6, DO) FOR_INPUT(7, DO) FOR_INPUT(8, DO) }

// elements holds one of each input: those that make the next result.
uint elements[MAX_INPUTS];
