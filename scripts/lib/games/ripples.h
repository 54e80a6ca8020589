/* What the Direct3D 9 and 12 programs share: their shaders, and how they save a picture. */

#define COBJMACROS
#define INITGUID
#include <d3dcompiler.h>
#include <stdio.h>
#include <string.h>

enum { SIDE = 64 };

#define CHECK(call) do { if (FAILED(call)) { printf("failed: %s\n", #call); exit(2); } } while (0)

static ID3DBlob *compile(const char *entry, const char *profile)
{
    static const char source[] =
        "struct Corner { float4 place : SV_Position; float2 uv : TEXCOORD0; };"
        "Corner from_buffer(float2 uv : POSITION) { Corner c = { uv, 0, 1, uv }; return c; }"
        "Corner from_index(uint i : SV_VertexID) { return from_buffer(float2(i == 2 ? 3 : -1, i == 1 ? 3 : -1)); }"
        "float4 ripples(Corner c) : SV_Target {"
        "    float3 normal = normalize(float3(c.uv, 0.4));"
        "    float wave = 0.5 + 0.5 * sin(20 * length(c.uv));"
        "    return float4(wave, pow(saturate(normal.z), 3), min(abs(c.uv.x / (c.uv.y + 2)), frac(4 * c.uv.y)), 1);"
        "}";
    ID3DBlob *code;
    CHECK(D3DCompile(source, strlen(source), NULL, NULL, NULL, entry, profile, 0, 0, &code, NULL));
    return code;
}

static int save(const char *pixels, int pitch)
{
    FILE *file = fopen("picture", "wb");
    for (int y = 0; y < SIDE; y++)
        fwrite(pixels + y * pitch, 4, SIDE, file);
    return fclose(file);
}
