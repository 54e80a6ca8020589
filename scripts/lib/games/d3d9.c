/* Draws ripples with Direct3D 9, and a fixed-function triangle over them, into the file "picture". */

#include "ripples.h"
#include <d3d9.h>

int main(void)
{
    HWND window = CreateWindowA("static", "", WS_POPUP, 0, 0, SIDE, SIDE, NULL, NULL, NULL, NULL);
    D3DPRESENT_PARAMETERS screen = { SIDE, SIDE, D3DFMT_A8R8G8B8, .SwapEffect = D3DSWAPEFFECT_DISCARD, .Windowed = TRUE };
    IDirect3DDevice9 *device;
    CHECK(IDirect3D9_CreateDevice(Direct3DCreate9(D3D_SDK_VERSION), 0, D3DDEVTYPE_HAL, window,
                                  D3DCREATE_HARDWARE_VERTEXPROCESSING, &screen, &device));

    IDirect3DVertexShader9 *vertex;
    IDirect3DPixelShader9 *pixel;
    CHECK(IDirect3DDevice9_CreateVertexShader(device, ID3D10Blob_GetBufferPointer(compile("from_buffer", "vs_3_0")), &vertex));
    CHECK(IDirect3DDevice9_CreatePixelShader(device, ID3D10Blob_GetBufferPointer(compile("ripples", "ps_3_0")), &pixel));

    float cover[][3] = { { -1, -1 }, { -1, 3 }, { 3, -1 } };
    struct { float place[4]; DWORD colour; } triangle[] = {
        { { 4, 4, 0, 1 }, 0xffff0000 }, { { 30, 8, 0, 1 }, 0xff00ff00 }, { { 8, 30, 0, 1 }, 0xff0000ff },
    };
    IDirect3DDevice9_BeginScene(device);
    IDirect3DDevice9_SetVertexShader(device, vertex);
    IDirect3DDevice9_SetPixelShader(device, pixel);
    IDirect3DDevice9_SetFVF(device, D3DFVF_XYZ);
    CHECK(IDirect3DDevice9_DrawPrimitiveUP(device, D3DPT_TRIANGLELIST, 1, cover, sizeof cover[0]));
    IDirect3DDevice9_SetVertexShader(device, NULL);
    IDirect3DDevice9_SetPixelShader(device, NULL);
    IDirect3DDevice9_SetFVF(device, D3DFVF_XYZRHW | D3DFVF_DIFFUSE);
    CHECK(IDirect3DDevice9_DrawPrimitiveUP(device, D3DPT_TRIANGLELIST, 1, triangle, sizeof triangle[0]));
    IDirect3DDevice9_EndScene(device);

    IDirect3DSurface9 *target, *copy;
    D3DLOCKED_RECT mapped;
    CHECK(IDirect3DDevice9_GetRenderTarget(device, 0, &target));
    CHECK(IDirect3DDevice9_CreateOffscreenPlainSurface(device, SIDE, SIDE, D3DFMT_A8R8G8B8, D3DPOOL_SYSTEMMEM, &copy, NULL));
    CHECK(IDirect3DDevice9_GetRenderTargetData(device, target, copy));
    CHECK(IDirect3DSurface9_LockRect(copy, &mapped, NULL, D3DLOCK_READONLY));
    return save(mapped.pBits, mapped.Pitch);
}
