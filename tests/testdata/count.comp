// Numbers the elements of a dense tensor, without the include. Constant 0 sizes its shared memory.
#version 450
layout(local_size_x = 8) in;
layout(constant_id = 0) const int WORDS = 4;
layout(binding = 0) writeonly buffer Out { int numbers[]; };
shared int room[2 * WORDS];

void main() {
    room[gl_LocalInvocationIndex] = int(gl_GlobalInvocationID.x);
    if (gl_GlobalInvocationID.x < numbers.length()) numbers[gl_GlobalInvocationID.x] = room[gl_LocalInvocationIndex];
}
