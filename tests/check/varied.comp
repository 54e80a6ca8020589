// Nearly every operation, on 8 floats from -3 to 3 and 4 words. Integers go from word 12 on, floats
// from word 40, and from word 110 what Vulkan leaves open.
#version 450
layout(local_size_x = 64) in;
layout(constant_id = 0) const int COUNT = 3;
layout(binding = 0) buffer B { uint word[]; };

struct Ray { vec3 from; float lengths[3]; mat2 turn; };
uint at;
void put(uint x) { word[at++] = x; }
void put(int x) { put(uint(x)); }
void put(float x) { put(floatBitsToUint(x)); }
void put(vec2 x) { put(x.x); put(x.y); }
void put(vec3 x) { put(x.xy); put(x.z); }
float walk(inout Ray ray, int steps) {
    for (int i = 0; i < COUNT; i++) {
        if (i == steps) return ray.lengths[i];
        ray.from.xy = ray.turn * ray.from.yz;
    }
    return ray.from[steps % 3];
}

void main() {
    uint first = 128 * gl_LocalInvocationIndex, u = word[first + 8], v = word[first + 9], carry, high;
    int i = int(word[first + 10]), j = int(word[first + 11]), small = int(v & 15);
    float f[8];
    for (int k = 0; k < 8; k++) f[k] = uintBitsToFloat(word[first + k]);
    float x = f[0], y = f[1], z = f[2], size = abs(x) + 0.25, unit = y / 3.25, whole;
    vec3 p = vec3(x, y, z), q = vec3(f[3], f[4], f[5]);

    at = first + 12;
    put(u + v * 3 - (u ^ v)); put(~u & (v | 5)); put(u % (small + 1) + u / (small + 2)); put(-i / (small + 2));
    put(u << small); put(u >> small); put(i >> small); put(min(u, v) + max(u, v >> 1)); put(min(i, j) - max(i >> 1, j));
    put(clamp(i, -small, small)); put(clamp(u, 5u, v | 5)); put(abs(i) * sign(j)); put(bitCount(u)); put(bitfieldReverse(v));
    put(findLSB(u << small)); put(findMSB(u >> small)); put(findMSB(i >> small)); put(bitfieldExtract(u, small, small));
    put(bitfieldExtract(i, 3, small)); put(bitfieldInsert(u, v, small, small)); put(uaddCarry(u, v, carry) + carry);
    umulExtended(u, v, high, carry); put(high ^ carry);
    bool less = u < v, same = (u & 1) == (v & 1), both = less && same;
    put(mix(u, v, !both)); put(any(lessThan(p, q)) ? 1 : all(greaterThan(p, q)) ? 2 : 3);
    switch (small) { case 0: case 1: u++; case 2: u *= 5; break; default: u = 7; }
    put(u); put(int(float(small) * 2.0 + 1.0)); put(packUnorm4x8(unpackUnorm4x8(v)));

    at = first + 40;
    put(x * y - z); put((1e8 + x) * 0.0 - y); put(x / size); put(-x * sign(y)); put(floor(x) + ceil(y) + trunc(z));
    put(roundEven(x) + fract(y)); put(mod(x, size)); put(min(x, y) * max(y, z)); put(clamp(x, -size, size));
    put(mix(x, y, unit)); put(step(x, y)); put(smoothstep(-1, size, y)); put(fma(x, y, z)); put(modf(x, whole) + whole * 2);
    put(sqrt(size)); put(inversesqrt(size)); put(exp(x)); put(exp2(x)); put(log(size)); put(log2(size)); put(pow(size, y));
    put(sin(x)); put(cos(x)); put(tan(unit)); put(asin(unit)); put(acos(unit)); put(atan(x)); put(atan(x, y));
    put(sinh(x)); put(cosh(x)); put(tanh(x)); put(asinh(x)); put(acosh(size + 1)); put(atanh(unit));
    put(radians(x) + degrees(y)); put(ldexp(frexp(x, j), j - 1)); put(dot(p, q)); put(length(p)); put(distance(p, q));
    put(normalize(p)); put(cross(p, q)); put(reflect(p, normalize(q))); put(refract(normalize(p), normalize(q), 0.75));
    put(faceforward(p, q, p.zxy)); put(unpackSnorm2x16(v)); put(float(i));
    mat3 m = outerProduct(p, q) + mat3(x);
    put(determinant(m)); put((transpose(m) * m * p).y); put((p * m).z);
    Ray ray = Ray(p, float[3](x, y, z), mat2(f[4], f[5], f[6], f[7]));
    put(walk(ray, small % 5)); put(ray.from.x);

    at = first + 110;
    put(fract(sin(dot(p.xy, vec2(12.9898, 78.233))) * 43758.5453)); put((x + 1e8) - 1e8); put(inverse(m)[0].x);
    put(x * 1e-30 * 1e-10); put(u << (small + 20));
}
