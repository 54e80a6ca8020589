/* A Direct3D 11 program that draws tiles off screen, each with a pixel shader of its own, and checks them.
 *
 *   tiles.exe [NAME=NUMBER...]
 *
 *   tiles=16    how many tiles
 *   kernels=0   how many compute shaders, each of which reverses 64 words through group-shared memory
 *   frames=1    how many frames; with 0, it runs until a file called "stop" appears
 *   nan=I       tile I's blue is NaN
 *   endless=I   tile I's shader never leaves a loop
 *   racy=I      kernel I lacks its barrier
 *   patience=S  it ends with 3 once it has used S seconds of CPU time in one frame
 *   unbound=1   the tiles' shaders use no resource
 *   launch=1    as a launcher, it starts "game.dat" with the other options, and exits
 *
 * Tile I should be (I, 0.5, 0, 1). Whenever a tile's colour changes, from that or from the frame before, a line says
 * "frame 7: tile 3 is 3 0.5 nan 1". The last frame is left in the file "tiles.txt", as four numbers for each tile.
 * It exits with 1 if anything was wrong in any frame, and destroys nothing, as games do.
 * Built against native DXVK, it takes neither kernels, patience nor launch.
 */

#define COBJMACROS
#include <d3d11.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#ifdef _WIN32
#include <d3dcompiler.h>
#else
#include "native.h"
#endif

enum { SIDE = 4, MOST = 1024, GROUP = 64 };

#define CHECK(call) do { if (FAILED(call)) { printf("failed: %s\n", #call); exit(2); } } while (0)

static ID3D11Device *device;
static ID3D11DeviceContext *context;

static int option(const char *name, int otherwise)
{
    size_t length = strlen(name);
    for (int i = 1; i < __argc; i++)
        if (!strncmp(__argv[i], name, length) && __argv[i][length] == '=')
            return atoi(__argv[i] + length + 1);
    return otherwise;
}

struct bytes { const void *start; size_t size; };

static struct bytes compile(const char *source, const char *profile)
{
    ID3DBlob *code;
    CHECK(D3DCompile(source, strlen(source), NULL, NULL, NULL, "main", profile, 0, 0, &code, NULL));
    return (struct bytes){ ID3D10Blob_GetBufferPointer(code), ID3D10Blob_GetBufferSize(code) };
}

static ID3D11PixelShader *tile_shader(int tile)
{
    const char *blue = "blue = zero * half_one;";
    if (tile == option("nan", -1))
        blue = "blue = sqrt(zero - half_one);";
    if (tile == option("endless", -1))
        blue = "[loop] while (blue < half_one) blue += zero;";

    const char *start = "cbuffer Numbers { float zero, half_one; };"
                        "Texture2D white; SamplerState nearest;"
                        "float4 main() : SV_Target {"
                        "    float one = white.Sample(nearest, zero).a;";
    if (option("unbound", 0))
        start = "float4 main(float4 place : SV_Position) : SV_Target {"
                "    float zero = place.z, half_one = zero + 0.5, one = 1;";

    char source[512];
    snprintf(source, sizeof source, "%s float blue = zero; %s return float4(%d, half_one, blue, one); }",
             start, blue, tile);
    struct bytes code = compile(source, "ps_5_0");
    ID3D11PixelShader *shader;
    CHECK(ID3D11Device_CreatePixelShader(device, code.start, code.size, NULL, &shader));
    return shader;
}

#ifdef _WIN32
/* Wine's HLSL compiler lacks `groupshared`, so this is bytecode. Wine's own library wraps it and signs it. */
static ID3D11ComputeShader *kernel_shader(int kernel)
{
    enum { SYNC_G_T = 0x010018be, NOP = 0x0100003a };
    UINT barrier = kernel == option("racy", -1) ? NOP : SYNC_G_T;
    UINT tokens[] = {
        0x00050050, 0,                                        /* cs_5_0, and the length */
        0x0300009d, 0x0011e000, 0,                            /* dcl_uav_raw u0 */
        0x0200005f, 0x00024000,                               /* dcl_input vThreadIDInGroupFlattened */
        0x02000068, 1,                                        /* dcl_temps 1 */
        0x0400009f, 0x0011f000, 0, 4 * GROUP,                 /* dcl_tgsm_raw g0 */
        0x0400009b, GROUP, 1, 1,                              /* dcl_thread_group */
        0x06000029, 0x00100012, 0, 0x0002400a, 0x4001, 2,     /* ishl r0.x, thread, 2 */
        0x0600001e, 0x00100022, 0, 0x0002400a, 0x4001, 1000 * (kernel + 1), /* iadd r0.y, thread, salt */
        0x070000a6, 0x0011f012, 0, 0x0010000a, 0, 0x0010001a, 0,            /* store_raw g0.x, r0.x, r0.y */
        barrier,
        0x07000057, 0x00100022, 0, 0x0010000a, 0, 0x4001, 4 * (GROUP - 1),  /* xor r0.y, r0.x, last */
        0x070000a5, 0x00100022, 0, 0x0010001a, 0, 0x0011f006, 0,            /* ld_raw r0.y, r0.y, g0.x */
        0x070000a6, 0x0011e012, 0, 0x0010000a, 0, 0x0010001a, 0,            /* store_raw u0.x, r0.x, r0.y */
        0x0100003e,                                           /* ret */
    };
    tokens[1] = ARRAYSIZE(tokens);

    struct bytes container;
    UINT no_signature[] = { 0, 8 };
    struct section { char tag[4]; struct bytes data; } sections[] = {
        { "ISGN", { no_signature, sizeof no_signature } },
        { "OSGN", { no_signature, sizeof no_signature } },
        { "SHEX", { tokens, sizeof tokens } },
    };
    int (*serialize)(size_t, const struct section *, struct bytes *, char **) =
        (void *)GetProcAddress(LoadLibraryA("wined3d.dll"), "vkd3d_shader_serialize_dxbc");
    CHECK(serialize(ARRAYSIZE(sections), sections, &container, NULL));
    ID3D11ComputeShader *shader;
    CHECK(ID3D11Device_CreateComputeShader(device, container.start, container.size, NULL, &shader));
    return shader;
}
#endif

static ID3D11Resource *texture(D3D11_TEXTURE2D_DESC desc, const float *texel)
{
    desc.MipLevels = desc.ArraySize = desc.SampleDesc.Count = 1;
    desc.Format = DXGI_FORMAT_R32G32B32A32_FLOAT;
    D3D11_SUBRESOURCE_DATA data = { texel, 16, 0 };
    ID3D11Texture2D *made;
    CHECK(ID3D11Device_CreateTexture2D(device, &desc, texel ? &data : NULL, &made));
    return (ID3D11Resource *)made;
}

static ID3D11Buffer *buffer(D3D11_BUFFER_DESC desc, const void *contents)
{
    D3D11_SUBRESOURCE_DATA data = { contents, 0, 0 };
    ID3D11Buffer *made;
    CHECK(ID3D11Device_CreateBuffer(device, &desc, contents ? &data : NULL, &made));
    return made;
}

/* Copies the start of `from` to `out`, by way of `staging`. */
static void read_back(void *from, void *staging, void *out, size_t size)
{
    D3D11_MAPPED_SUBRESOURCE mapped;
    ID3D11DeviceContext_CopyResource(context, staging, from);
    CHECK(ID3D11DeviceContext_Map(context, staging, 0, D3D11_MAP_READ, 0, &mapped));
    memcpy(out, mapped.pData, size);
    ID3D11DeviceContext_Unmap(context, staging, 0);
}

/* Binds all that the tiles share. */
static void set_up_drawing(ID3D11Resource *target)
{
    ID3D11RenderTargetView *target_view;
    CHECK(ID3D11Device_CreateRenderTargetView(device, target, NULL, &target_view));
    ID3D11DeviceContext_OMSetRenderTargets(context, 1, &target_view, NULL);

    struct bytes code = compile("float4 main(uint i : SV_VertexID) : SV_Position {"
                                "    return float4(i == 2 ? 3 : -1, i == 1 ? 3 : -1, 0, 1);"
                                "}", "vs_5_0");
    ID3D11VertexShader *cover;
    CHECK(ID3D11Device_CreateVertexShader(device, code.start, code.size, NULL, &cover));
    ID3D11DeviceContext_VSSetShader(context, cover, NULL, 0);
    ID3D11DeviceContext_IASetPrimitiveTopology(context, D3D11_PRIMITIVE_TOPOLOGY_TRIANGLELIST);

    ID3D11Buffer *numbers = buffer((D3D11_BUFFER_DESC){ .ByteWidth = 16, .BindFlags = D3D11_BIND_CONSTANT_BUFFER },
                                   (float[4]){ 0, 0.5 });
    ID3D11DeviceContext_PSSetConstantBuffers(context, 0, 1, &numbers);
    ID3D11Resource *white = texture((D3D11_TEXTURE2D_DESC){ .Width = 1, .Height = 1, .BindFlags = D3D11_BIND_SHADER_RESOURCE },
                                    (float[4]){ 1, 1, 1, 1 });
    ID3D11ShaderResourceView *white_view;
    CHECK(ID3D11Device_CreateShaderResourceView(device, white, NULL, &white_view));
    ID3D11DeviceContext_PSSetShaderResources(context, 0, 1, &white_view);
}

static void set_up_computing(ID3D11Buffer *words)
{
    D3D11_UNORDERED_ACCESS_VIEW_DESC desc = { DXGI_FORMAT_R32_TYPELESS, D3D11_UAV_DIMENSION_BUFFER,
                                              .Buffer = { 0, GROUP, D3D11_BUFFER_UAV_FLAG_RAW } };
    ID3D11UnorderedAccessView *view;
    CHECK(ID3D11Device_CreateUnorderedAccessView(device, (ID3D11Resource *)words, &desc, &view));
    ID3D11DeviceContext_CSSetUnorderedAccessViews(context, 0, 1, &view, NULL);
}

/* Renamed into place, so that a reader never sees half of it. */
static void save(float colours[][4], int tiles)
{
    FILE *file = fopen("tiles.new", "wb");
    if (!file)
        return;
    for (int i = 0; i < tiles; i++)
        fprintf(file, "%g %g %g %g\n", colours[i][0], colours[i][1], colours[i][2], colours[i][3]);
    fclose(file);
    MoveFileExA("tiles.new", "tiles.txt", MOVEFILE_REPLACE_EXISTING);
}

#ifdef _WIN32
static double cpu_seconds(void)
{
    FILETIME unused, user;
    GetProcessTimes(GetCurrentProcess(), &unused, &unused, &unused, &user);
    return (user.dwHighDateTime * 0x1p32 + user.dwLowDateTime) * 1e-7;
}

static volatile double frame_began;

/* Stands in for the reset of a hung GPU. It counts CPU time, which a busy machine does not stretch. */
static DWORD WINAPI watch(void *unused)
{
    while (!frame_began || cpu_seconds() - frame_began < option("patience", 0))
        Sleep(50);
    printf("the frame hangs\n");
    return TerminateProcess(GetCurrentProcess(), 3);
}

static int launch(void)
{
    char line[1024];
    snprintf(line, sizeof line, "game.dat launch=0 %s", GetCommandLineA());
    STARTUPINFOA start = { sizeof start };
    return !CreateProcessA("game.dat", line, NULL, NULL, TRUE, 0, NULL, NULL, &start, &(PROCESS_INFORMATION){ 0 });
}
#endif

int main(void)
{
#ifdef _WIN32
    if (option("launch", 0))
        return launch();
#endif

    static ID3D11PixelShader *tile_shaders[MOST];
    static ID3D11ComputeShader *kernel_shaders[MOST];
    static float colours[MOST][4], row[MOST][SIDE][4];
    int tiles = option("tiles", 16), kernels = option("kernels", 0), frames = option("frames", 1), wrong = 0;
    CHECK(tiles > 0 && tiles <= MOST && kernels <= MOST ? S_OK : E_INVALIDARG);
    setvbuf(stdout, NULL, _IONBF, 0);
    CHECK(D3D11CreateDevice(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, NULL, 0, D3D11_SDK_VERSION, &device, NULL, &context));

    D3D11_TEXTURE2D_DESC picture = { .Width = SIDE * tiles, .Height = SIDE, .BindFlags = D3D11_BIND_RENDER_TARGET };
    D3D11_TEXTURE2D_DESC picture_copy = { .Width = SIDE * tiles, .Height = SIDE, .Usage = D3D11_USAGE_STAGING,
                                          .CPUAccessFlags = D3D11_CPU_ACCESS_READ };
    ID3D11Resource *target = texture(picture, NULL), *target_copy = texture(picture_copy, NULL);
    ID3D11Buffer *words = buffer((D3D11_BUFFER_DESC){ .ByteWidth = 4 * GROUP, .BindFlags = D3D11_BIND_UNORDERED_ACCESS,
                                                      .MiscFlags = D3D11_RESOURCE_MISC_BUFFER_ALLOW_RAW_VIEWS }, NULL);
    ID3D11Buffer *words_copy = buffer((D3D11_BUFFER_DESC){ .ByteWidth = 4 * GROUP, .Usage = D3D11_USAGE_STAGING,
                                                           .CPUAccessFlags = D3D11_CPU_ACCESS_READ }, NULL);
    set_up_drawing(target);
    set_up_computing(words);
    for (int i = 0; i < tiles; i++) {
        tile_shaders[i] = tile_shader(i);
        memcpy(colours[i], (float[4]){ i, 0.5, 0, 1 }, sizeof colours[i]);
    }
#ifdef _WIN32
    for (int i = 0; i < kernels; i++)
        kernel_shaders[i] = kernel_shader(i);

    if (option("patience", 0))
        CreateThread(NULL, 0, watch, NULL, 0, NULL);
#endif
    int frame = 0;
    while (frames ? frame < frames : GetFileAttributesA("stop") == INVALID_FILE_ATTRIBUTES) {
        frame++;
#ifdef _WIN32
        frame_began = cpu_seconds();
#endif
        for (int i = 0; i < tiles; i++) {
            ID3D11DeviceContext_RSSetViewports(context, 1, &((D3D11_VIEWPORT){ SIDE * i, 0, SIDE, SIDE, 0, 1 }));
            ID3D11DeviceContext_PSSetShader(context, tile_shaders[i], NULL, 0);
            ID3D11DeviceContext_Draw(context, 3, 0);
        }
        read_back(target, target_copy, row, tiles * sizeof row[0]);
        for (int i = 0; i < tiles; i++) {
            float *colour = row[i][0];
            if (memcmp(colour, colours[i], sizeof colours[i])) {
                printf("frame %d: tile %d is %g %g %g %g\n", frame, i, colour[0], colour[1], colour[2], colour[3]);
                memcpy(colours[i], colour, sizeof colours[i]);
                wrong = 1;
            }
        }
        save(colours, tiles);

        for (int i = 0; i < kernels; i++) {
            UINT result[GROUP], thread = 0;
            ID3D11DeviceContext_CSSetShader(context, kernel_shaders[i], NULL, 0);
            ID3D11DeviceContext_Dispatch(context, 1, 1, 1);
            read_back(words, words_copy, result, sizeof result);
            while (thread < GROUP && result[thread] == 1000 * (i + 1) + GROUP - 1 - thread)
                thread++;
            if (thread < GROUP) {
                printf("frame %d: kernel %d is wrong\n", frame, i);
                wrong = 1;
            }
        }
        /* A frame's time, in which the translator's background threads bring in their optimised pipelines. */
        Sleep(16);
    }
    printf("%d frames, %s\n", frame, wrong ? "not as they should be" : "all right");
    return wrong;
}
