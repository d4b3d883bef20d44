/* Hopper's tensor copy engine. One thread asks for a tile of a plane; the engine brings it to
 * shared memory, with zeros for whatever lies outside the array, and signals a barrier there. */
#ifndef ISOFD_KERNELS_CUDA_HOPPER_CUH
#define ISOFD_KERNELS_CUDA_HOPPER_CUH

#include "kernels/cuda/tiling.cuh"
#include "kernels/cuda/update.cuh"

#include <cuda.h>
#include <cuda/ptx>
#include <cudaTypedefs.h>

namespace isofd {

/* The engine writes at multiples of 128 bytes. */
__host__ __device__ constexpr int tile_floats(int rows, int columns) {
    return (rows * columns + 31) / 32 * 32;
}

/* Describes `array` to the engine, for tiles of that many rows and columns. The driver is reached
 * through the runtime, so that the program starts where there is none. */
inline CUtensorMap tensor_map(const Array &array, int rows, int columns) {
    static const auto encode = [] {
        void *function = nullptr;
        note(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000,
                                              cudaEnableDefault));
        return reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(function);
    }();
    cuuint64_t shape[] = {(cuuint64_t)box_length(array.box, AXIS_Z),
                          (cuuint64_t)box_length(array.box, AXIS_Y),
                          (cuuint64_t)box_length(array.box, AXIS_X)};
    cuuint64_t strides[] = {array.row * sizeof(float), array.plane * sizeof(float)};
    cuuint32_t tile[] = {(cuuint32_t)columns, (cuuint32_t)rows, 1}, every[] = {1, 1, 1};
    CUtensorMap map = {};
    if (!encode || encode(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, AXES, array.data, shape, strides,
                          tile, every, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                          CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                          CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) != CUDA_SUCCESS)
        note(cudaErrorInvalidValue);
    return map;
}

struct StepMaps {
    CUtensorMap current, previous, speed, centre;
};

/* For a step on tiles of that many rows and columns, which reads `current` with a rim. */
inline StepMaps step_maps(const Wavefield *wave, Pass pass, int rows, int columns) {
    const Medium &medium = wave->slab->medium;
    int radius = wave->slab->weights.radius;
    return {tensor_map(wave->fields[pass.current], rows + 2 * radius, columns + 2 * z_rim(radius)),
            tensor_map(wave->fields[pass.previous], rows, columns),
            tensor_map(medium.speed, rows, columns),
            medium.centre.data ? tensor_map(medium.centre, rows, columns) : CUtensorMap{}};
}

/* A ring of barriers, one for each stage of a pipeline. Plane k uses stage k % STAGES. */
template <int STAGES> struct Arrivals {
    uint64_t barriers[STAGES];

    /* For one thread, before the block's first barrier. */
    INLINE void start() {
        for (uint64_t &barrier : barriers)
            cuda::ptx::mbarrier_init(&barrier, 1);
        cuda::ptx::fence_proxy_async();
    }

    /* For one thread: says how much of plane k it is about to ask for, then asks for each tile. */
    INLINE void expect(int k, int floats) {
        cuda::ptx::mbarrier_arrive_expect_tx(cuda::ptx::sem_release, cuda::ptx::scope_cta,
                                             cuda::ptx::space_shared, &barriers[k % STAGES],
                                             4 * floats);
    }

    /* `corner` counts planes from the array's first. */
    INLINE void request(int k, float *to, const CUtensorMap &map, Cell corner) {
        const int32_t place[] = {corner.z, corner.y, corner.x};
        cuda::ptx::cp_async_bulk_tensor(cuda::ptx::space_cluster, cuda::ptx::space_global, to, &map,
                                        place, &barriers[k % STAGES]);
    }

    INLINE void await(int k) {
        while (!cuda::ptx::mbarrier_try_wait_parity(&barriers[k % STAGES], k / STAGES % 2))
            continue;
    }
};

} // namespace isofd

#endif
