#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 16) in;
layout(binding = 0) buffer B { uint u[16]; float f[16]; float o[]; };
#define id gl_LocalInvocationID.x
// It is 0 in invocation 3, and 1 in the others.
#define one (id == 3 ? f[0] : f[1])

//== a local on one path
void main() {
    float x;
    if (id != 3) x = 1;
    o[id] = x;  // uninitialized OpLoad at 3 times 1 cure zero-init
}
//== a private sum
float sum;
void main() {
    for (uint i = 0; i < u[2]; i++)
        sum += f[1];  // uninitialized OpLoad times 16 cure zero-init
    o[id] = sum;
}
//== an element of a long array
void main() {
    uint many[100];
    for (uint i = 0; i < 100; i++) if (i != u[3]) many[i] = i;
    o[id] = many[id];  // uninitialized OpLoad at 3 times 1 cure zero-init
}
//== a lane
void main() {
    vec4 v;
    v.xy = vec2(one);
    o[id] = dot(v, vec4(1));  // uninitialized OpLoad cure zero-init
}
//== workgroup memory
shared uint parts[16];
void main() {
    if (id != 4) parts[id] = id;
    barrier();
    o[id] = parts[id ^ 7];  // uninitialized OpLoad at 3 times 1 cure zero-init
}
//== a counter that nothing clears
shared uint total;
void main() {
    atomicAdd(total, 1);
    barrier();
    o[id] = total;  // uninitialized OpLoad times 16 cure zero-init
}
//== lanes that are never used
void half_of(out vec4 v) { v.xy = vec2(one); }
void main() {
    vec4 v, w;
    half_of(v);
    w = v * 2;
    float whole, part = modf(w.x, whole);
    o[id] = w.y + whole + part;
}
//== a replicated composite
#pragma use_replicated_composites
void main() {
    float x;
    if (id != 3) x = 1;
    vec2 pair = vec2(x);  // uninitialized OpLoad at 3 cure zero-init
    o[id] = pair.y;
}
//== past a local array
void main() {
    float four[4] = float[](1, 2, 3, 4);
    o[id] = four[id == 3 ? u[4] : u[1]];  // index OpLoad at 3 of 4,4 times 1 cure clamp-indices
}
//== a store before a local array
void main() {
    float four[4] = float[](1, 2, 3, 4);
    four[id == 3 ? -int(u[1]) : 0] = 5;  // index OpStore at 3 of -1,4 times 1 cure clamp-indices
    o[id] = four[u[1]];
}
//== far past workgroup memory
shared uint parts[16];
void main() {
    parts[id == 3 ? u[1] << 28 : id] = 1;  // index OpStore at 3 of 268435456,16 cure clamp-indices
}
//== past a vector
void main() {
    o[id] = (vec3(one) + 1)[id == 3 ? u[3] : u[2]];  // index OpVectorExtractDynamic at 3 of 3,3 cure clamp-indices
}
//== past the bound range
void main() {
    o[id + 49] = 1;  // index OpStore at 15 of 64,64 times 1
}
//== past the descriptors
layout(set = 1, binding = 3) uniform sampler2D textures[4];
void main() {
    o[id] = textureLod(textures[u[4]], vec2(0), 0).y;  // index OpLoad of 4,4 cure clamp-descriptors
}
//== an overrun that is not used
void main() {
    float four[4] = float[](1, 2, 3, 4), x = four[id];
    o[id] = id < 4 ? x : 0;
}
//== a varying texture
layout(set = 1, binding = 3) uniform sampler2D textures[4];
void main() {
    o[id] = textureLod(textures[id & 3], vec2(0), 0).y;  // non-uniform OpImageSampleExplicitLod cure force-non-uniform
}
//== a varying buffer
layout(set = 1, binding = 6) readonly buffer Others { uint words[]; } others[3];
void main() {
    o[id] = others[id & 1].words[u[1]];  // non-uniform OpLoad cure force-non-uniform
}
//== descriptors that are marked, or agree
layout(set = 1, binding = 3) uniform sampler2D textures[4];
layout(set = 1, binding = 6) readonly buffer Others { uint words[]; } others[3];
void main() {
    o[id] = textureLod(textures[nonuniformEXT(id & 3)], vec2(0), 0).y + others[u[2]].words[id];
    o[id] += others[nonuniformEXT(id & 1)].words[id];
}
//== a negative index that is never used
float at(int index) { return index >= 0 ? f[index] : 0; }
void main() {
    o[id] = at(-1) + at(1);
}
