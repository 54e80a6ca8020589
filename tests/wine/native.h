/* What tiles.c takes from Windows, for a build against native DXVK. */

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define Sleep(milliseconds) usleep(1000 * (milliseconds))
#define MoveFileExA(from, to, flags) rename(from, to)
#define GetFileAttributesA(path) access(path, F_OK)
#define INVALID_FILE_ATTRIBUTES (-1)

static int __argc;
static char **__argv;

int SDL_Init(unsigned flags);

/* DXVK asks SDL for the monitors before it makes a device. */
__attribute__((constructor)) static void start(int count, char **arguments)
{
    enum { SDL_INIT_VIDEO = 0x20 };
    __argc = count;
    __argv = arguments;
    SDL_Init(SDL_INIT_VIDEO);
}

struct blob { char bytes[1 << 14]; size_t size; };

#define ID3DBlob struct blob
#undef ID3D10Blob_GetBufferPointer
#undef ID3D10Blob_GetBufferSize
#define ID3D10Blob_GetBufferPointer(blob) (blob)->bytes
#define ID3D10Blob_GetBufferSize(blob) (blob)->size
#define D3DCompile(source, size, name, macros, includes, entry, profile, flags, more, code, errors) \
    compile_outside(source, profile, code)

static HRESULT compile_outside(const char *source, const char *profile, struct blob **code)
{
    setenv("SOURCE", source, 1);
    setenv("PROFILE", profile, 1);
    FILE *compiler = popen("echo \"$SOURCE\" | vkd3d-compiler -x hlsl -b dxbc-tpf -p \"$PROFILE\"", "r");
    *code = malloc(sizeof **code);
    (*code)->size = fread((*code)->bytes, 1, sizeof (*code)->bytes, compiler);
    return pclose(compiler) ? E_FAIL : S_OK;
}
