/* Finding and opening devices, ordering the streams, and turning CUDA's errors into ours. */
#include "kernels/cuda/runtime.cuh"

#include "proto/clock.h"

#include <nvtx3/nvToolsExt.h>
#include <sched.h>

namespace isofd {

Runtime runtime;

void note(cudaError_t result) {
    if (runtime.failure == cudaSuccess)
        runtime.failure = result;
}

Status report(cudaError_t result, const char *action, Error *error) {
    note(result);
    note(cudaGetLastError());
    cudaError_t failure = runtime.failure;
    runtime.failure = cudaSuccess;
    if (failure == cudaSuccess)
        return STATUS_OK;
    error_set(error, STATUS_WORKER, "CUDA error while %s: %s (%s)", action,
              cudaGetErrorString(failure), cudaGetErrorName(failure));
    error->is_from_gpu = true;
    return STATUS_WORKER;
}

Status settle(const char *action, Error *error) {
    return report(cudaStreamSynchronize(runtime.streams[STREAM_MAIN]), action, error);
}

static __global__ void do_nothing() {
}

static void write_uuid(const cudaUUID_t &uuid, char *text) {
    text += sprintf(text, "GPU");
    for (int i = 0; i < 16; i++) {
        bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        text += sprintf(text, starts_group ? "-%02x" : "%02x", (unsigned char)uuid.bytes[i]);
    }
}

/* Makes the device current and starts its context, which is how one learns that it works. */
static cudaError_t describe(int index, cudaDeviceProp *properties, Device *device) {
    *device = Device{};
    device->index = index;
    device->traits = cuda_backend.traits;
    cudaError_t result = cudaGetDeviceProperties(properties, index);
    if (result != cudaSuccess)
        return result;
    snprintf(device->name, sizeof device->name, "%.95s", properties->name);
    write_uuid(properties->uuid, device->uuid);
    device->total_bytes = (int64_t)properties->totalGlobalMem;
    device->kernels = 1U << KERNEL_PORTABLE;
    if (ISOFD_HOPPER && properties->major == 9)
        device->kernels |= 1U << KERNEL_HOPPER;

    size_t free_bytes = 0, total_bytes = 0;
    cudaFuncAttributes attributes;
    if ((result = cudaSetDevice(index)) == cudaSuccess &&
        (result = cudaMemGetInfo(&free_bytes, &total_bytes)) == cudaSuccess)
        result = cudaFuncGetAttributes(&attributes, do_nothing);
    device->free_bytes = (int64_t)free_bytes;
    return result;
}

bool can_reach_each_other(int one, int other) {
    int forth = 0, back = 0;
    return cudaDeviceCanAccessPeer(&forth, one, other) == cudaSuccess &&
           cudaDeviceCanAccessPeer(&back, other, one) == cudaSuccess && forth && back;
}

Status open_device(int index, int, Device *device, Error *error) {
    TRY(report(describe(index, &runtime.properties, device), "opening the device", error));
    if (runtime.scratch && runtime.index == index)
        return STATUS_OK;
    runtime.index = index;
    int least = 0, greatest = 0;
    note(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    note(cudaStreamCreateWithPriority(&runtime.streams[STREAM_MAIN], cudaStreamNonBlocking, least));
    note(cudaStreamCreateWithPriority(&runtime.streams[STREAM_EDGE], cudaStreamNonBlocking,
                                      greatest));
    note(cudaEventCreateWithFlags(&runtime.handover, cudaEventDisableTiming));
    note(cudaMalloc(&runtime.scratch, SCRATCH_FLOATS * sizeof(float)));
    note(cudaMalloc(&runtime.marks, MARK_WORDS * sizeof(unsigned)));
    zero(STREAM_MAIN, runtime.marks, MARK_WORDS * sizeof(unsigned));
    return report(cudaMallocHost(&runtime.host_scratch, 4096), "setting up the device", error);
}

void follow(Stream stream) {
    note(cudaEventRecord(runtime.handover,
                         runtime.streams[stream == STREAM_MAIN ? STREAM_EDGE : STREAM_MAIN]));
    note(cudaStreamWaitEvent(runtime.streams[stream], runtime.handover));
}

Status finish(Stream stream, double timeout_s, bool *drained, Error *error) {
    double until_s = clock_now_s() + timeout_s;
    cudaError_t result;
    while ((result = cudaStreamQuery(runtime.streams[stream])) == cudaErrorNotReady &&
           clock_now_s() < until_s)
        sched_yield();
    *drained = result == cudaSuccess;
    return report(result == cudaErrorNotReady ? cudaSuccess : result, "running kernels", error);
}

void mark(const char *name) {
    if (name)
        nvtxRangePushA(name);
    else
        nvtxRangePop();
}

} // namespace isofd

void cuda_list_devices(DeviceList *list) {
    int count = 0, driver = 0;
    cudaError_t result = cudaGetDeviceCount(&count);
    cudaDriverGetVersion(&driver);
    list->gpu_count = result == cudaSuccess ? (int)min_i64(count, MAX_DEVICES) : 0;
    snprintf(list->gpu_trouble, sizeof list->gpu_trouble, "%s",
             list->gpu_count > 0 ? ""
             : driver == 0       ? "no NVIDIA driver was found"
                                 : cudaGetErrorString(result ? result : cudaErrorNoDevice));
    for (int index = 0; index < list->gpu_count; index++) {
        Device *device = &list->gpus[index];
        cudaDeviceProp properties;
        if ((result = isofd::describe(index, &properties, device)) != cudaSuccess)
            snprintf(device->trouble, sizeof device->trouble, "%s", cudaGetErrorString(result));
        for (int other = 0; other < list->gpu_count; other++)
            if (other != index && isofd::can_reach_each_other(index, other))
                device->peers |= UINT64_C(1) << other;
    }
    cudaGetLastError();
}
