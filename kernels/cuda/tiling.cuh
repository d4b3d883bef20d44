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

/* A launch whose blocks all run at once: consecutive tiles, each cut into the same chunks. They
 * start together and so stay close enough to share their rims through L2, which blocks started one
 * by one as others end do not. */
struct Wave {
    int across_z, first_tile, tiles;
    int first_plane, chunks, chunk_planes;
    int least_planes; /* those of the last chunk */

    template <int TILE_Y, int TILE_Z> INLINE Cell corner(const CellRange &box) const {
        int tile = first_tile + blockIdx.x % tiles;
        return {first_plane + (int)blockIdx.x / tiles * chunk_planes,
                box.lo[AXIS_Y] + tile / across_z * TILE_Y,
                box.lo[AXIS_Z] + tile % across_z * TILE_Z};
    }
};

/* Tiles too few to fill the device are cut into as many chunks as it holds, or some of them into
 * one more, and the rest left to later waves. Gives the first wave's chunks, and returns the time
 * of all, in planes. */
inline int64_t plan_waves(int tiles, int planes, const TileShape &shape, int *chunks) {
    *chunks = (int)clamp_i64(shape.resident / tiles, 1, planes);
    int64_t at_once = divide_up(planes, *chunks) + shape.lead_in;
    int more = *chunks + 1, some = shape.resident / more, later_chunks;
    if (tiles >= shape.resident || more > planes || some == 0)
        return at_once;
    int64_t in_parts = divide_up(planes, more) + shape.lead_in +
                       plan_waves(tiles - some, planes, shape, &later_chunks);
    /* A wave that leaves multiprocessors idle has more bandwidth for the others. */
    if (10 * in_parts >= 9 * at_once)
        return at_once;
    *chunks = more;
    return in_parts;
}

template <class Launch> void for_each_wave(Box box, const TileShape &shape, Launch launch) {
    int across_z = (int)divide_up(box_length(box, AXIS_Z), shape.z);
    int tiles = across_z * (int)divide_up(box_length(box, AXIS_Y), shape.y);
    int planes = (int)box_length(box, AXIS_X);
    for (int first = 0, count; first < tiles; first += count) {
        int chunks;
        plan_waves(tiles - first, planes, shape, &chunks);
        count = min(tiles - first, shape.resident / chunks);
        int turns = (int)divide_up(divide_up(planes, chunks), shape.longest_chunk);
        int length = (int)divide_up(planes, chunks * turns);
        for (int x = 0; x < planes; x += chunks * length) {
            int used = min(chunks, (int)divide_up(planes - x, length));
            launch(Wave{across_z, first, count, (int)box.lo[AXIS_X] + x, used, length,
                        min(length, planes - x - (used - 1) * length)});
        }
    }
}

/* The time of all waves, in planes. */
inline int64_t waves_cost(Box box, const TileShape &shape) {
    int64_t cost = 0;
    for_each_wave(box, shape, [&](Wave wave) { cost += wave.chunk_planes + shape.lead_in; });
    return cost;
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
