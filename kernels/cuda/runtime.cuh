/* This process's device, its streams, and the functions that make up cuda_backend. */
#ifndef ISOFD_KERNELS_CUDA_RUNTIME_CUH
#define ISOFD_KERNELS_CUDA_RUNTIME_CUH

extern "C" {
#include "kernels/backend.h"
}

#include <cuda_runtime.h>
#include <type_traits>

namespace isofd {

struct Runtime {
    int index;
    cudaDeviceProp properties;
    cudaStream_t streams[STREAMS];
    cudaEvent_t handover;
    float *scratch;      /* SCRATCH_FLOATS on the device */
    unsigned *marks;     /* MARK_WORDS on the device, zero at first */
    void *host_scratch;  /* one pinned page */
    cudaError_t failure; /* the first since the last report */
    int code_version;
};
constexpr int64_t SCRATCH_FLOATS = 1 << 22;
constexpr int MARKS = 320, MARK_WORDS = 2 * STREAMS * MARKS;

extern Runtime runtime;

/* Keeps a queued call's failure for `report`. */
void note(cudaError_t result);
/* Fails if `result`, or any call or launch since the last report, did. */
MUST_CHECK Status report(cudaError_t result, const char *action, Error *error);
/* Waits for STREAM_MAIN, then reports. */
MUST_CHECK Status settle(const char *action, Error *error);

/* Calls `body` with the radius as a compile-time constant. */
template <class Body> void with_radius(int radius, Body body) {
    switch (radius) {
    case 1:
        return body(std::integral_constant<int, 1>());
    case 2:
        return body(std::integral_constant<int, 2>());
    case 3:
        return body(std::integral_constant<int, 3>());
    case 4:
        return body(std::integral_constant<int, 4>());
    case 6:
        return body(std::integral_constant<int, 6>());
    default:
        return body(std::integral_constant<int, 8>());
    }
}

/* device_list.cu. `describe` needs no context; `start_context` makes the device current, learns
 * whether it can run our kernels, and sets its free_bytes. */
cudaError_t describe(int index, cudaDeviceProp *properties, Device *device);
cudaError_t start_context(Device *device);
extern const BackendTraits traits;
/* The architecture whose code this program runs on such a device: 80 for sm_80. */
int code_version_for(const cudaDeviceProp &properties);

/* runtime.cu */
bool can_reach_each_other(int one, int other);
void follow(Stream stream, Stream leader);
Status finish(Stream stream, double timeout_s, bool *drained, Error *error);
void mark(const char *name);

/* memory.cu */
Status allocate(int64_t bytes, bool shareable, Block *block, Error *error);
void release(Block *block);
Status export_block(const Block *block, unsigned char handle[HANDLE_BYTES], Error *error);
Status import_block(const unsigned char handle[HANDLE_BYTES], Block *block, Error *error);
void close_import(Block *block);
Status lock_host(void *memory, int64_t bytes, Error *error);
void unlock_host(void *memory);
void copy(Stream stream, void *to, const void *from, int64_t bytes);
void copy_rows(Stream stream, const Array *to, const Array *from, Box box);
void zero(Stream stream, void *memory, int64_t bytes);

/* cells.cu */
Status write_box(const Array *array, Box box, const float *from, Error *error);
Status read_box(const Array *array, const Array *scale, Box box, float *to, Error *error);
Status scan(const Wavefield *wave, const int *fields, int field_count, Box box, Box skip,
            Scan *scan, Error *error);

/* The kernels of `advance`: portable.cu, flat.cu, two_steps.cu and the two hopper_*.cu */
using Advance = void(const Wavefield *wave, Stream stream, Pass pass, Box box);
Advance advance_portable, advance_flat, advance_hopper;

/* The kernels that can take a slab's whole passes, with the likeliest to be fastest first. */
struct Candidates {
    int count;
    struct {
        Advance *advance;
        char name[64];
    } items[MAX_CANDIDATES];

    template <class... Values> void add(Advance *advance, const char *format, Values... values) {
        items[count].advance = advance;
        snprintf(items[count++].name, sizeof items[0].name, format, values...);
    }
};
void add_two_step_kernels(const Slab *slab, Candidates &list);
void add_hopper_two_step_kernel(const Slab *slab, Candidates &list);

/* attenuate.cu */
void attenuate(const Wavefield *wave, Stream stream, int field, Target target, Box box);
void attenuate_between(const Wavefield *wave, int oldest, int older, int newer, Box box);

/* absorb.cu, points.cu and resident.cu */
void absorb(const Wavefield *wave, Stream stream, int field, Target target, Box box);
void absorb_between(const Wavefield *wave, int older, int newer, Box box);
/* Does attenuate_between's work in the PML regions, and returns the rest of the box. To keep the
 * build short, it is compiled for the default order alone. */
constexpr int ABSORB_AND_ATTENUATE_RADIUS = 4;
Box absorb_and_attenuate(const Wavefield *wave, int oldest, int older, int newer, Box box);
void inject(const Wavefield *wave, Stream stream, int64_t step, Target target, Box box);
void sample(const Wavefield *wave, Stream stream, int field, int64_t row);
void inject_and_sample(const Wavefield *wave, int64_t step, Target target, Box box, int field,
                       int64_t row);
void run_resident(const Wavefield *wave, Pass pass, int64_t row);

} // namespace isofd

#endif
