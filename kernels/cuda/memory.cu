/* Device memory, and sharing it between processes. */
#include "kernels/cuda/runtime.cuh"

#include <string.h>

namespace isofd {

/* A smaller block may be part of a larger one, all of which its handle would then expose. */
constexpr int64_t EXPORT_UNIT = 2 << 20;

struct IpcHandle {
    cudaIpcMemHandle_t ipc;
    cudaUUID_t device; /* indices differ between processes */
    int64_t bytes;
};
static_assert(sizeof(IpcHandle) <= HANDLE_BYTES);

Status allocate(int64_t bytes, bool shareable, Block *block, Error *error) {
    *block = Block{};
    bytes = round_up(max_i64(bytes, 1), shareable ? EXPORT_UNIT : 256);
    if (report(cudaMalloc(&block->base, (size_t)bytes), "allocating memory", error) != STATUS_OK) {
        size_t free_bytes = 0, total_bytes = 0;
        cudaMemGetInfo(&free_bytes, &total_bytes);
        block->base = nullptr;
        error_detail(error, "%.2f GB were asked for, and %.2f GB of %.2f GB are free", 1e-9 * bytes,
                     1e-9 * free_bytes, 1e-9 * total_bytes);
        return error_hint(error, "stop other programs on this GPU, or use more GPUs");
    }
    block->bytes = bytes;
    zero(STREAM_MAIN, block->base, bytes);
    return settle("clearing memory", error);
}

void release(Block *block) {
    if (block->base)
        note(cudaFree(block->base));
    *block = Block{};
}

Status export_block(const Block *block, unsigned char bytes[HANDLE_BYTES], Error *error) {
    IpcHandle handle = {{}, runtime.properties.uuid, block->bytes};
    TRY(report(cudaIpcGetMemHandle(&handle.ipc, block->base), "making an IPC handle", error));
    memset(bytes, 0, HANDLE_BYTES);
    memcpy(bytes, &handle, sizeof handle);
    return STATUS_OK;
}

/* A device is not its own peer, although IPC works on it. */
static bool can_reach(const cudaUUID_t &uuid) {
    if (memcmp(&uuid, &runtime.properties.uuid, sizeof uuid) == 0)
        return true;
    int count = 0;
    cudaGetDeviceCount(&count);
    for (int index = 0; index < count; index++) {
        cudaDeviceProp properties;
        if (cudaGetDeviceProperties(&properties, index) == cudaSuccess &&
            memcmp(&uuid, &properties.uuid, sizeof uuid) == 0)
            return can_reach_each_other(runtime.index, index);
    }
    return false;
}

Status import_block(const unsigned char bytes[HANDLE_BYTES], Block *block, Error *error) {
    IpcHandle handle;
    memcpy(&handle, bytes, sizeof handle);
    *block = Block{};
    if (!can_reach(handle.device))
        return error_set(error, STATUS_WORKER, "the two GPUs have no peer access");
    void *base = nullptr;
    TRY(report(cudaIpcOpenMemHandle(&base, handle.ipc, cudaIpcMemLazyEnablePeerAccess),
               "opening an IPC handle", error));
    *block = Block{base, handle.bytes, 0};
    return STATUS_OK;
}

void close_import(Block *block) {
    if (block->base)
        note(cudaIpcCloseMemHandle(block->base));
    *block = Block{};
}

Status lock_host(void *memory, int64_t bytes, Error *error) {
    note(cudaGetLastError());
    cudaError_t result = cudaHostRegister(memory, (size_t)bytes, cudaHostRegisterDefault);
    if (result == cudaSuccess)
        return STATUS_OK;
    /* Not `report`, which would clear an earlier failure along with this harmless one. */
    cudaGetLastError();
    return error_set(error, STATUS_WORKER, "%s", cudaGetErrorString(result));
}

void unlock_host(void *memory) {
    note(cudaGetLastError());
    cudaHostUnregister(memory);
    cudaGetLastError();
}

void copy(Stream stream, void *to, const void *from, int64_t bytes) {
    note(cudaMemcpyAsync(to, from, (size_t)bytes, cudaMemcpyDefault, runtime.streams[stream]));
}

void copy_rows(Stream stream, const Array *to, const Array *from, Box box) {
    if (box_is_empty(box))
        return;
    constexpr int64_t REAL = sizeof(float);
    int64_t x = box.lo[AXIS_X], y = box.lo[AXIS_Y], planes = box_length(box, AXIS_X);
    int64_t width = box_length(box, AXIS_Y) * from->row;
    if (width == to->plane && width == from->plane)
        return copy(stream, array_cell(to, x, y, 0), array_cell(from, x, y, 0),
                    planes * width * REAL);
    note(cudaMemcpy2DAsync(array_cell(to, x, y, 0), to->plane * REAL, array_cell(from, x, y, 0),
                           from->plane * REAL, width * REAL, planes, cudaMemcpyDefault,
                           runtime.streams[stream]));
}

void zero(Stream stream, void *memory, int64_t bytes) {
    note(cudaMemsetAsync(memory, 0, (size_t)bytes, runtime.streams[stream]));
}

} // namespace isofd
