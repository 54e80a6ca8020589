#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 16) in;
layout(binding = 0) buffer B { uint u[16]; float f[16]; float o[]; };
#define id gl_LocalInvocationID.x
// It is 0 in invocation 3, and 1 in the others.
#define one (id == 3 ? f[0] : f[1])

shared uint parts[16], total;
//== a missing barrier
void main() {
    parts[id] = id;
    o[id] = parts[id ^ 1];  // race OpLoad cure shared-barriers
}
//== a missing barrier before the next write
void main() {
    parts[id] = id;
    barrier();
    uint other = parts[id ^ 1];
    parts[id] = other;  // race OpStore cure shared-barriers
}
//== two writers
void main() {
    total = id;  // race OpStore
    parts[id] = 0;
    o[id] = parts[id];
}
//== two writers in a buffer
void main() {
    o[id == 3 ? 2 : id] = id;  // race OpStore times 1
}
//== a sum without atomics
void main() {
    if (id == 0) total = 0;
    barrier();
    if (id < 2) total += 1;  // race OpStore
}
//== an atomic sum that is read early
void main() {
    if (id == 0) total = 0;
    barrier();
    if (id < 4) atomicAdd(total, 1);
    if (id == 5) o[0] = total;  // race OpLoad at 5 cure shared-barriers
}
//== a lane against its vector
shared vec2 pairs[16];
void main() {
    pairs[id].y = 1;
    barrier();
    pairs[id].x = 1;
    vec2 pair = pairs[id ^ 1];  // race OpLoad cure shared-barriers
}
//== several writers of one value
void main() {
    if (id > 2) total = u[id] / 16 + 1;
    o[id / 4] = f[4] * (id / 4);
}
//== a reduction
void main() {
    parts[id] = id;
    for (uint step = u[8]; step > 0; step /= 2) {
        barrier();
        if (id < step) parts[id] += parts[id + step];
    }
    if (id == 0) o[0] = parts[0];
}
//== atomics
void main() {
    if (id == 0) total = 0;
    memoryBarrierShared();
    barrier();
    atomicAdd(total, id);
    atomicMax(u[15], id);
    barrier();
    o[id] = total;
}
//== a barrier in a branch
void main() {
    if (id < 4)
        barrier();  // barrier OpControlBarrier
    o[id] = 1;
}
//== a barrier after a return
void main() {
    if (id == 3) return;
    barrier();  // barrier OpControlBarrier
    o[id] = 1;
}
//== a barrier in a loop of unlike lengths
void main() {
    for (uint i = 0; i < 2 + (id & 1); i++)
        barrier();  // barrier OpControlBarrier
}
//== a barrier that hangs on the count of an earlier loop
void main() {
    uint turns = 0;
    while (turns < id) turns++;
    if (turns < 4) barrier();  // barrier OpControlBarrier
}
//== a barrier that only looks doubtful
void main() {
    for (uint i = 0; i < u[5] + id / 16; i++) {
        parts[id] = i;
        barrier();
        o[id] = parts[id ^ 9];
        barrier();
    }
}
//== a counter that skips its end
void main() {
    uint i = id == 3 ? 1 : 0;
    while (i != u[8])  // hang OpLoopMerge at 3 times 1 cure cap-loops
        i += 2;
    o[id] = i;
}
//== the outer loop
void main() {
    float sum = 0;
    while (sum < f[4])  // hang OpLoopMerge cure cap-loops
        for (uint i = 0; i < u[15] * 100; i++)
            sum += f[0];
    o[id] = sum;
}
//== the inner loop, in a call
uint spin(uint x) {
    while (x != 1)  // hang OpLoopMerge at 0 times 1 cure cap-loops
        x = (x & 1) == 0 ? x / 2 : 1;
    return x;
}
void main() {
    for (uint i = 0; i < u[3]; i++)
        o[id] += spin(id);
}
//== two counted loops
void main() {
    uint state = id;
    for (uint i = 0; i < 1000000; i++)  // hang OpLoopMerge cure cap-loops
        for (uint j = 0; j < 1000000; j++) state = state * state + j;
    o[id] = state;
}
//== no way out
void main() {
    for (;;)  // hang OpLoopMerge cure cap-loops
        o[id] += 1;
}
//== a hundred thousand turns
void main() {
    uint state = id;
    for (uint i = 0; i < u[10] * 10000; i++) state = state * 5 + 1;
    o[id] = state;
}
