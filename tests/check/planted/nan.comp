#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_spirv_intrinsics : require
layout(local_size_x = 16) in;
layout(binding = 0) buffer B { uint u[16]; float f[16]; float o[]; };
spirv_instruction(set = "GLSL.std.450", id = 80) float nmax(float x, float y);
#define id gl_LocalInvocationID.x
// It is 0 in invocation 3, and 1 in the others.
#define one (id == 3 ? f[0] : f[1])

//== zero over zero
void main() {
    o[id] = one / one;  // nan OpFDiv at 3 of 0.0,0.0 times 1 cure clamp-domains
}
//== through a call, an array and a loop
float ratio(float x) {
    return x / x;  // nan OpFDiv at 3 times 1 cure clamp-domains
}
void main() {
    float parts[4], sum = 0;
    for (uint i = 0; i < u[4]; i++) parts[i] = i == 2 ? ratio(one) : ratio(f[1]);
    for (uint i = 0; i < u[4]; i++) sum = sum * 0.5 + parts[i];
    o[id] = sum;
}
//== one lane of a vector
void main() {
    vec3 v = vec3(1, f[5], 1) * vec3(2, one, 2);  // nan OpFMul at 3 of inf,0.0 times 1 cure zero-wins
    o[id] = min(v.x, v.z) + (v.y > 0 ? 0 : v.y);
}
//== an overflow
void main() {
    o[id] = f[7] * (id == 5 ? f[7] : 1);  // nan OpFMul at 5 of 1e+30,1e+30 times 1
}
//== an overflow of values that have limits
void main() {
    float x = clamp(id == 5 ? f[7] : f[1], 0, 1e20);
    o[id] = x * x;  // nan OpFMul at 5 of 1e+20,1e+20 times 1
}
//== from a long array that is loaded whole
struct Long { float all[80]; };
layout(binding = 0) buffer L { Long whole; };
float seventh(Long it) { return it.all[22]; }
void main() {
    Long copy = whole;  // nan OpLoad times 16
    o[48 + id] = seventh(copy);
}
//== a safeguard that the driver rounds away
void main() {
    float x = clamp(id == 3 ? f[4] : f[0], 0, 2);
    o[id] = 1 / (2 - x + 1e-9);  // nan OpFDiv at 3 of 1.0,0.0 times 1
}
//== the greater of two NaNs
void main() {
    float x = one / one;  // nan OpFDiv at 3 times 1 cure clamp-domains
    o[id] = nmax(x, x + f[1]);
}
//== from memory
void main() {
    float x = f[id == 9 ? 6 : 1];  // nan OpLoad at 9 times 1
    o[id] = x * 2;
}
//== stored as bits
void main() {
    float x = one / one;  // nan OpFDiv at 3 cure clamp-domains
    if (id == 3) u[0] = floatBitsToUint(x);
}
//== in a branch
void main() {
    float x = one / one;  // nan OpFDiv at 3 cure clamp-domains
    if (x > 0.5) o[id] = 1;
}
//== in an index
void main() {
    float x = one / one;  // nan OpFDiv at 3 cure clamp-domains
    o[id] = f[int(x)];
}
//== through workgroup memory
shared float parts[16];
void main() {
    parts[id] = one / one;  // nan OpFDiv at 3 of 0.0,0.0 times 1 cure clamp-domains
    barrier();
    if (id == 0) o[0] = parts[3] + parts[4];
}
//== through a subgroup
void main() {
    float x = one / one;  // nan OpFDiv at 3 of 0.0,0.0 cure clamp-domains
    float sum = subgroupAdd(x);
    if (id == 0) o[0] = sum;
}
//== through a matrix and a struct
struct S { mat2 m; float x; };
void main() {
    S s = S(mat2(1), 2);
    s.m[1][0] = f[5] - (id == 3 ? f[5] : 0);  // nan OpFSub at 3 of inf,inf
    S t = s;
    o[id] = id == 3 ? (t.m * vec2(t.x)).x : (t.m * vec2(t.x)).y;
}
//== doubles
void main() {
    double x = double(one);
    o[id] = float(x / x);  // nan OpFDiv at 3 of 0.0,0.0 cure clamp-domains
}
//== two causes
void main() {
    float x = one / one;  // nan OpFDiv at 3 cure clamp-domains
    float y = sqrt(one - 1);  // undefined Sqrt at 3 of -1.0 cure clamp-domains
    o[id] = x;
    o[id + 16] = y;
}
//== not mixed in
void main() {
    o[id] = mix(f[1], 1 / one, 0.0);
}
//== not selected
void main() {
    float x = one / one, y = sqrt(one - 0.5);
    o[id] = (one > 0 ? x : 0) + (isnan(x) ? 0 : x) + (x != x ? 0 : x) + (y > 0 ? y : 0) + mix(0, x, one > 0);
}
//== a lane that is not used
void main() {
    vec2 v = vec2(one, 1) / vec2(one, 2);
    o[id] = v.y;
}
//== infinities that go
void main() {
    float inverse = 1 / one;
    o[id] = exp(f[8]) + exp(-inverse) + 1 / inverse + min(inverse, 2) + exp2(2 * log2(one));
    if (inverse > 2) o[id + 16] = 1;
}
//== infinities that are meant
void main() {
    o[id] = f[8] * 2 + one;
    o[id + 16] = -1.0 / 0.0;
}
//== bits that look like a NaN
void main() {
    float carrier = uintBitsToFloat(~u[0]);
    if (id == 0) u[15] = floatBitsToUint(carrier) ^ floatBitsToUint(f[6]);
}
