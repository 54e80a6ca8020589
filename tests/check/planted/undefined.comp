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

//== sqrt
void main() {
    o[id] = sqrt(id == 3 ? f[3] : 1);  // undefined Sqrt at 3 of -0.25 times 1 cure clamp-domains
}
//== sqrt, hidden by a maximum
void main() {
    o[id] = max(sqrt(one - 1), 0);  // undefined Sqrt at 3 of -1.0 cure clamp-domains
}
//== sqrt, of what a maximum has put in place of a NaN
void main() {
    float root = nmax(sqrt(clamp(id == 3 ? f[3] : f[1], -2, 2)), -1);
    o[id] = sqrt(root);  // undefined Sqrt at 3 of -1.0 times 1 cure clamp-domains
}
//== log
void main() {
    o[id] = log(one - 0.5);  // undefined Log at 3 of -0.5 cure clamp-domains
}
//== log of zero
void main() {
    o[id] = log(one);  // undefined Log at 3 of 0.0 cure clamp-domains
}
//== pow
void main() {
    o[id] = pow(one - 0.5, f[4]);  // undefined Pow at 3 of -0.5,2.0 cure clamp-domains
}
//== asin
void main() {
    o[id] = asin(2 - one);  // undefined Asin at 3 of 2.0 cure clamp-domains
}
//== acos
void main() {
    o[id] = acos(one - 2);  // undefined Acos at 3 of -2.0 cure clamp-domains
}
//== atan2
void main() {
    o[id] = atan(one, f[0]);  // undefined Atan2 at 3 of 0.0,0.0 cure clamp-domains
}
//== normalize
void main() {
    o[id] = normalize(vec3(one, 0, 0)).x;  // undefined Normalize at 3 of 0.0,0.0,0.0 cure clamp-domains
}
//== normalize, of a vector whose square is lost
void main() {
    o[id] = normalize(vec2(id == 3 ? 1e-30 : f[1], f[0])).x;  // undefined Normalize at 3 times 1 cure clamp-domains
}
//== clamp
void main() {
    o[id] = clamp(f[4], 0.5, one);  // undefined FClamp at 3 of 2.0,0.5,0.0 cure clamp-domains
}
//== clamp to constants
void main() {
    o[id] = clamp(int(u[id]), 5, 2) + sqrt(f[4]);  // undefined SClamp cure clamp-domains
}
//== smoothstep
void main() {
    o[id] = smoothstep(0.5, one, f[4]);  // undefined SmoothStep at 3 of 0.5,0.0,2.0 cure clamp-domains
}
//== the maximum of a NaN
void main() {
    o[id] = max(f[id == 3 ? 6 : 1], 0);  // undefined FMax at 3 of NaN,0.0 cure nan-minmax
}
//== division
void main() {
    o[id] = u[7] / (id ^ 3);  // undefined OpUDiv at 3 of 7,0 times 1 cure guard-division
}
//== remainder
void main() {
    o[id] = -int(u[7]) % int(id ^ 3);  // undefined OpSMod at 3 of -7,0 cure guard-division
}
//== the least over minus one
void main() {
    o[id] = int(u[1] << 31) / (id == 3 ? -1 : 1);  // undefined OpSDiv at 3 of -2147483648,-1 cure guard-division
}
//== shift
void main() {
    o[id] = u[1] << (id == 3 ? 32 : id);  // undefined OpShiftLeftLogical at 3 of 1,32 cure mask-shifts
}
//== bit field
void main() {
    o[id] = bitfieldExtract(u[9], 30, id == 3 ? 3 : 2) + sqrt(f[4]);  // undefined OpBitFieldUExtract at 3 of 9,30,3
}
//== too large for its integer
void main() {
    o[id] = int(id == 3 ? f[7] : 1);  // undefined OpConvertFToS at 3 of 1e+30 cure saturate-casts
}
//== negative to unsigned
void main() {
    o[id] = uint(one - 1);  // undefined OpConvertFToU at 3 of -1.0 cure saturate-casts
}
//== edges of the domains
void main() {
    o[id] = sqrt(f[0]) + asin(f[2]) + pow(f[0], f[4]) + uint(f[3]) + (u[1] << (u[15] + 16)) + clamp(one, f[1], f[1]);
}
//== guarded
void main() {
    o[id] = id != 3 ? u[7] / (id ^ 3) : 0;
}
//== decided by the other operand
void main() {
    float x = one - 0.5;
    bool is_large = sqrt(x) > 0.5, is_safe = x >= 0;
    if (is_safe && is_large) o[id] = 1;
}
//== crossed edges, through a division and a comparison
void main() {
    float fade = smoothstep(0.5, one, f[4]);  // undefined SmoothStep at 3 cure clamp-domains
    o[id] = 1 / (fade + 1) > 0.75 ? f[2] : f[3];
}
//== crossed edges everywhere hide no NaN
void main() {
    float fade = smoothstep(f[4], f[1], f[0]);  // undefined SmoothStep cure clamp-domains
    float ratio = one / one;  // nan OpFDiv at 3 times 1 cure clamp-domains
    o[id] = fade * ratio;
}
//== nor a power of a negative number
void main() {
    float light = pow(one - 0.5, 2.2);  // undefined Pow at 3 times 1 cure clamp-domains
    float fade = smoothstep(f[4], f[1], f[0]);  // undefined SmoothStep cure clamp-domains
    o[id] = light * float(fade > 0.5);
}
