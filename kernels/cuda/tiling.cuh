/* How a box is shared among blocks. Each block takes a tile of y and z, and walks a chunk of x. */
#ifndef ISOFD_KERNELS_CUDA_TILING_CUH
#define ISOFD_KERNELS_CUDA_TILING_CUH

#include "kernels/cuda/view.cuh"

namespace isofd {

struct BlockGrid {
    int across_z, across_y, chunks;
    int chunk_planes;

    int64_t blocks() const {
        return (int64_t)across_z * across_y * chunks;
    }

    /* Blocks that run together are neighbours, so that each finds its rim in L2. */
    template <int TILE_Y, int TILE_Z> INLINE Cell corner(const CellRange &box, int block) const {
        int row = block / across_z;
        return {box.lo[AXIS_X] + row / across_y * chunk_planes,
                box.lo[AXIS_Y] + row % across_y * TILE_Y,
                box.lo[AXIS_Z] + block % across_z * TILE_Z};
    }

    INLINE int planes(const CellRange &box, Cell corner) const {
        return min(chunk_planes, box.hi[AXIS_X] - corner.x);
    }
};

struct TileShape {
    int y, z;
    int lead_in;       /* the cost of starting a chunk, in planes */
    int longest_chunk; /* over more planes, neighbours drift apart and lose each other's rims */
    int resident;      /* blocks that the device runs at once */
};

/* The time that a tiling takes, in planes: blocks run in waves, and a part wave costs a whole. */
inline int64_t tiling_cost(const BlockGrid &tiling, const TileShape &shape) {
    return divide_up(tiling.blocks(), shape.resident) * (tiling.chunk_planes + shape.lead_in);
}

inline BlockGrid cheapest_tiling(Box box, const TileShape &shape) {
    int64_t planes = box_length(box, AXIS_X);
    auto with_chunks = [&](int64_t chunks) {
        int64_t length = divide_up(planes, chunks);
        return BlockGrid{(int)divide_up(box_length(box, AXIS_Z), shape.z),
                         (int)divide_up(box_length(box, AXIS_Y), shape.y),
                         (int)divide_up(planes, length), (int)length};
    };
    int64_t fewest = divide_up(planes, shape.longest_chunk);
    BlockGrid best = with_chunks(fewest);
    for (int64_t chunks = fewest + 1; chunks <= min_i64(planes, fewest + shape.resident); chunks++)
        if (tiling_cost(with_chunks(chunks), shape) < tiling_cost(best, shape))
            best = with_chunks(chunks);
    return best;
}

/* Lets `kernel` have its shared memory, and counts the blocks that the device then holds. */
template <class Kernel> int count_resident(Kernel kernel, int threads, int shared_bytes) {
    int per_multiprocessor = 0;
    note(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    note(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_multiprocessor, kernel, threads,
                                                       shared_bytes));
    return max(per_multiprocessor, 1) * runtime.properties.multiProcessorCount;
}

} // namespace isofd

#endif
