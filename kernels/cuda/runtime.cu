/* Ordering the streams, and turning CUDA's errors into ours. */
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

bool can_reach_each_other(int one, int other) {
    int forth = 0, back = 0;
    return cudaDeviceCanAccessPeer(&forth, one, other) == cudaSuccess &&
           cudaDeviceCanAccessPeer(&back, other, one) == cudaSuccess && forth && back;
}

void follow(Stream stream, Stream leader) {
    note(cudaEventRecord(runtime.handover, runtime.streams[leader]));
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
