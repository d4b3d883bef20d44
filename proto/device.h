/* What a worker knows of the machine's devices. */
#ifndef ISOFD_PROTO_DEVICE_H
#define ISOFD_PROTO_DEVICE_H

#include <stdint.h>

enum { MAX_DEVICES = 64 };
#define ALL_GPUS UINT64_MAX /* as a set, with a bit for each Device.index */

typedef enum { BACKEND_AUTO, BACKEND_CPU, BACKEND_CUDA } BackendKind;

/* As run.backend and the stored files name one that has been chosen. */
static inline const char *backend_name(BackendKind backend) {
    return backend == BACKEND_CUDA ? "cuda" : "cpu";
}

/* Which family of kernels steps the field. PORTABLE exists on both back ends. */
typedef enum {
    KERNEL_AUTO,
    KERNEL_PORTABLE,
    KERNEL_HOPPER,
    KERNEL_AVX2,
    KERNEL_AVX512,
    KERNEL_KINDS
} KernelKind;

/* How a back end wants its arrays laid out. */
typedef struct {
    int32_t has_margins;     /* a radius of zeros around the cells, so that no edge is tested for */
    int16_t has_odd_strides; /* in cache lines, so that neighbours fall in different cache sets */
    int16_t steps_in_place;  /* a lone slab takes two steps a pass in two fields, not four */
} LayoutRules;

/* What the planner must know of a back end. */
typedef struct {
    LayoutRules layout;
    int64_t overhead_bytes;       /* of a worker, beside its slab: buffers, and a CUDA context */
    int64_t two_step_least_cells; /* of a slab for which two steps a pass pay */
    int32_t two_step_least_cores; /* with fewer, they pay a team only up to order 4 */
    uint32_t one_step_kernels;    /* the families that cannot take two steps a pass */
} BackendTraits;

typedef struct {
    int32_t index;    /* among the visible GPUs; -1 for the CPU */
    uint32_t kernels; /* bit (1 << KernelKind) is set for each family that it can run */
    int64_t total_bytes, free_bytes;
    int64_t cores;          /* of the CPU, that this process may use */
    uint64_t peers;         /* bit i is set when it and GPU i can reach each other's memory */
    uint64_t nvlinks;       /* those of its peers that it reaches over NVLink */
    int64_t memory_bytes_s; /* a GPU's peak bandwidth; this and the next two are 0 if not known */
    int64_t pcie_bytes_s;   /* each way */
    int32_t multiprocessors;
    int16_t is_busy;      /* another program is computing on it */
    int16_t is_exclusive; /* it serves one process at a time */
    BackendTraits traits;
    char name[96];
    char uuid[48];     /* "GPU-..."; empty for the CPU */
    char trouble[160]; /* why it cannot be used; empty when it can */
} Device;

typedef struct {
    Device cpu;
    int32_t gpu_count;
    int32_t has_failed;    /* the driver is there but did not start, which one bad GPU can cause */
    char gpu_trouble[256]; /* why gpu_count is 0 */
    Device gpus[MAX_DEVICES];
} DeviceList;

#endif
