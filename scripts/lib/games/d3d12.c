/* Draws ripples with Direct3D 12, into the file "picture". */

#include "ripples.h"
#include <d3d12.h>

#define FORMAT DXGI_FORMAT_R8G8B8A8_UNORM

static ID3D12Device *device;

static D3D12_SHADER_BYTECODE shader(const char *entry, const char *profile)
{
    ID3DBlob *code = compile(entry, profile);
    return (D3D12_SHADER_BYTECODE){ ID3D10Blob_GetBufferPointer(code), ID3D10Blob_GetBufferSize(code) };
}

static ID3D12Resource *resource(D3D12_HEAP_TYPE heap, D3D12_RESOURCE_STATES state, D3D12_RESOURCE_DESC desc)
{
    desc.DepthOrArraySize = desc.MipLevels = desc.SampleDesc.Count = 1;
    void *made;
    CHECK(ID3D12Device_CreateCommittedResource(device, &(D3D12_HEAP_PROPERTIES){ heap }, 0, &desc, state, NULL,
                                               &IID_ID3D12Resource, &made));
    return made;
}

int main(void)
{
    void *root, *pipeline, *allocator, *pixels;
    ID3D12CommandQueue *queue;
    ID3D12GraphicsCommandList *list;
    ID3D12DescriptorHeap *views;
    ID3D12Fence *fence;
    ID3DBlob *signature;
    CHECK(D3D12CreateDevice(NULL, D3D_FEATURE_LEVEL_11_0, &IID_ID3D12Device, (void **)&device));
    CHECK(D3D12SerializeRootSignature(&(D3D12_ROOT_SIGNATURE_DESC){ 0 }, D3D_ROOT_SIGNATURE_VERSION_1, &signature, NULL));
    CHECK(ID3D12Device_CreateRootSignature(device, 0, ID3D10Blob_GetBufferPointer(signature),
                                           ID3D10Blob_GetBufferSize(signature), &IID_ID3D12RootSignature, &root));
    D3D12_GRAPHICS_PIPELINE_STATE_DESC state = {
        root, shader("from_index", "vs_5_0"), shader("ripples", "ps_5_0"),
        .BlendState.RenderTarget[0].RenderTargetWriteMask = D3D12_COLOR_WRITE_ENABLE_ALL, .SampleMask = ~0u,
        .RasterizerState = { D3D12_FILL_MODE_SOLID, D3D12_CULL_MODE_NONE, .DepthClipEnable = TRUE },
        .PrimitiveTopologyType = D3D12_PRIMITIVE_TOPOLOGY_TYPE_TRIANGLE,
        .NumRenderTargets = 1, .RTVFormats = { FORMAT }, .SampleDesc = { 1 },
    };
    CHECK(ID3D12Device_CreateGraphicsPipelineState(device, &state, &IID_ID3D12PipelineState, &pipeline));
    CHECK(ID3D12Device_CreateCommandQueue(device, &(D3D12_COMMAND_QUEUE_DESC){ 0 }, &IID_ID3D12CommandQueue, (void **)&queue));
    CHECK(ID3D12Device_CreateCommandAllocator(device, 0, &IID_ID3D12CommandAllocator, &allocator));
    CHECK(ID3D12Device_CreateCommandList(device, 0, 0, allocator, pipeline, &IID_ID3D12GraphicsCommandList, (void **)&list));
    CHECK(ID3D12Device_CreateFence(device, 0, 0, &IID_ID3D12Fence, (void **)&fence));
    D3D12_DESCRIPTOR_HEAP_DESC one_view = { D3D12_DESCRIPTOR_HEAP_TYPE_RTV, 1 };
    CHECK(ID3D12Device_CreateDescriptorHeap(device, &one_view, &IID_ID3D12DescriptorHeap, (void **)&views));

    ID3D12Resource *target = resource(D3D12_HEAP_TYPE_DEFAULT, D3D12_RESOURCE_STATE_RENDER_TARGET, (D3D12_RESOURCE_DESC){
        D3D12_RESOURCE_DIMENSION_TEXTURE2D, 0, SIDE, SIDE, .Format = FORMAT, .Flags = D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET });
    ID3D12Resource *copy = resource(D3D12_HEAP_TYPE_READBACK, D3D12_RESOURCE_STATE_COPY_DEST, (D3D12_RESOURCE_DESC){
        D3D12_RESOURCE_DIMENSION_BUFFER, 0, 4 * SIDE * SIDE, 1, .Layout = D3D12_TEXTURE_LAYOUT_ROW_MAJOR });
    /* MinGW has no macro for a method that returns a struct. */
    D3D12_CPU_DESCRIPTOR_HANDLE view;
    views->lpVtbl->GetCPUDescriptorHandleForHeapStart(views, &view);
    ID3D12Device_CreateRenderTargetView(device, target, NULL, view);

    ID3D12GraphicsCommandList_SetGraphicsRootSignature(list, root);
    ID3D12GraphicsCommandList_OMSetRenderTargets(list, 1, &view, FALSE, NULL);
    D3D12_VIEWPORT viewport = { 0, 0, SIDE, SIDE, 0, 1 };
    D3D12_RECT scissor = { 0, 0, SIDE, SIDE };
    ID3D12GraphicsCommandList_RSSetViewports(list, 1, &viewport);
    ID3D12GraphicsCommandList_RSSetScissorRects(list, 1, &scissor);
    ID3D12GraphicsCommandList_IASetPrimitiveTopology(list, D3D_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
    ID3D12GraphicsCommandList_DrawInstanced(list, 3, 1, 0, 0);
    D3D12_RESOURCE_BARRIER drawn = { .Transition = { target, 0, D3D12_RESOURCE_STATE_RENDER_TARGET, D3D12_RESOURCE_STATE_COPY_SOURCE } };
    ID3D12GraphicsCommandList_ResourceBarrier(list, 1, &drawn);
    D3D12_TEXTURE_COPY_LOCATION from = { target }, to = {
        copy, D3D12_TEXTURE_COPY_TYPE_PLACED_FOOTPRINT, .PlacedFootprint = { 0, { FORMAT, SIDE, SIDE, 1, 4 * SIDE } } };
    ID3D12GraphicsCommandList_CopyTextureRegion(list, &to, 0, 0, 0, &from, NULL);
    CHECK(ID3D12GraphicsCommandList_Close(list));

    ID3D12CommandQueue_ExecuteCommandLists(queue, 1, (ID3D12CommandList **)&list);
    CHECK(ID3D12CommandQueue_Signal(queue, fence, 1));
    while (ID3D12Fence_GetCompletedValue(fence) == 0)
        Sleep(10);
    CHECK(ID3D12Resource_Map(copy, 0, NULL, &pixels));
    return save(pixels, 4 * SIDE);
}
