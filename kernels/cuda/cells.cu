/* Moving boxes of cells to and from the host, and looking through them. */
#include "kernels/cuda/view.cuh"

#include <limits.h>
#include <string.h>

namespace isofd {
namespace {

constexpr int THREADS = 256;

INLINE Cell cell_at(const CellRange &box, int64_t index) {
    int64_t row = index / box.length(AXIS_Z);
    return {box.lo[AXIS_X] + (int)(row / box.length(AXIS_Y)),
            box.lo[AXIS_Y] + (int)(row % box.length(AXIS_Y)),
            box.lo[AXIS_Z] + (int)(index % box.length(AXIS_Z))};
}

__global__ void unpack(View array, CellRange box, int64_t first, int64_t count,
                       const float *dense) {
    if (thread_index() < count)
        *array[cell_at(box, first + thread_index())] = dense[thread_index()];
}

__global__ void pack(View array, View scale, CellRange box, int64_t first, int64_t count,
                     float *dense) {
    if (thread_index() >= count)
        return;
    Cell at = cell_at(box, first + thread_index());
    dense[thread_index()] = scale.origin ? *array[at] * *scale[at] : *array[at];
}

/* Every member is a maximum, and 0 until something is found. */
struct Findings {
    int ends[AXES], flipped_starts[AXES]; /* INT_MAX - start */
    unsigned long long flipped_bad_cell;  /* ~index */
    unsigned peak_bits;

    INLINE void add_to(Findings *total) const {
        for (int axis = 0; axis < AXES && ends[AXIS_X] > 0; axis++) {
            atomicMax(&total->ends[axis], ends[axis]);
            atomicMax(&total->flipped_starts[axis], flipped_starts[axis]);
        }
        if (peak_bits)
            atomicMax(&total->peak_bits, peak_bits);
        if (flipped_bad_cell)
            atomicMax(&total->flipped_bad_cell, flipped_bad_cell);
    }
};

struct RimScan {
    View fields[MAX_FIELDS];
    CellRange pieces[2 * AXES];
    int ny, nz;
};

/* `bits` are those of the quad from `at` on, and zero outside the piece. */
INLINE void look_at(const RimScan &search, Cell at, const unsigned bits[4], Findings &found) {
    constexpr unsigned EXPONENT = 0x7f800000;
    unsigned peak_bits = 0;
    int first = 4, last = -1;
    UNROLL for (int i = 0; i < 4; i++) {
        peak_bits = max(peak_bits, bits[i] & INT_MAX);
        first = bits[3 - i] ? 3 - i : first;
        last = bits[i] ? i : last;
    }
    if (last < 0)
        return;
    Cell start = at.moved(AXIS_Z, first), end = at.moved(AXIS_Z, last);
    UNROLL for (int axis = 0; axis < AXES; axis++) {
        found.ends[axis] = max(found.ends[axis], end.along(axis) + 1);
        found.flipped_starts[axis] = max(found.flipped_starts[axis], INT_MAX - start.along(axis));
    }
    found.peak_bits = max(found.peak_bits, peak_bits);
    if (peak_bits < EXPONENT)
        return;
    unsigned long long index = ((int64_t)at.x * search.ny + at.y) * search.nz + at.z;
    UNROLL for (int i = 0; i < 4; i++) {
        if ((bits[i] & EXPONENT) == EXPONENT)
            found.flipped_bad_cell = max(found.flipped_bad_cell, ~(index + i));
    }
}

__global__ void search_pieces(const __grid_constant__ RimScan search, Findings *total) {
    __shared__ Findings of_block;
    if (threadIdx.x == 0)
        of_block = {};
    __syncthreads();
    const CellRange &piece = search.pieces[blockIdx.y];
    CellRange quads = piece;
    quads.lo[AXIS_Z] = piece.lo[AXIS_Z] / 4 * 4;
    Findings found = {};
    for (int64_t index = thread_index(); index < quads.quads(); index += thread_count()) {
        Cell at =
            index <= UINT_MAX ? quads.quad_at((unsigned)index) : quads.quad_at((uint64_t)index);
        uint4 four = *reinterpret_cast<const uint4 *>(search.fields[blockIdx.z][at]);
        unsigned bits[4] = {four.x, four.y, four.z, four.w};
        UNROLL for (int i = 0; i < 4; i++) bits[i] = piece.has(AXIS_Z, at.z + i) ? bits[i] : 0;
        look_at(search, at, bits, found);
    }
    found.add_to(&of_block);
    __syncthreads();
    if (threadIdx.x == 0)
        of_block.add_to(total);
}

} // namespace

Status write_box(const Array *array, Box box, const float *from, Error *error) {
    for (int64_t first = 0; first < box_cells(box); first += SCRATCH_FLOATS) {
        int64_t count = min_i64(SCRATCH_FLOATS, box_cells(box) - first);
        copy(STREAM_MAIN, runtime.scratch, from + first, count * sizeof(float));
        unpack<<<blocks_for(count, THREADS), THREADS, 0, runtime.streams[STREAM_MAIN]>>>(
            view_of(*array), range_of(box), first, count, runtime.scratch);
    }
    return settle("writing to the device", error);
}

Status read_box(const Array *array, const Array *scale, Box box, float *to, Error *error) {
    for (int64_t first = 0; first < box_cells(box); first += SCRATCH_FLOATS) {
        int64_t count = min_i64(SCRATCH_FLOATS, box_cells(box) - first);
        pack<<<blocks_for(count, THREADS), THREADS, 0, runtime.streams[STREAM_MAIN]>>>(
            view_of(*array), scale ? view_of(*scale) : View{}, range_of(box), first, count,
            runtime.scratch);
        copy(STREAM_MAIN, to + first, runtime.scratch, count * sizeof(float));
    }
    return settle("reading from the device", error);
}

Status scan(const Wavefield *wave, const int *fields, int field_count, Box box, Box skip,
            Scan *scan, Error *error) {
    Box all = domain_box(&wave->slab->partition.domain);
    RimScan search = {{}, {}, (int)all.hi[AXIS_Y], (int)all.hi[AXIS_Z]};
    for (int i = 0; i < field_count; i++)
        search.fields[i] = view_of(wave->fields[fields[i]]);
    Boxes rim = box_rim(box, skip);
    unsigned pieces = rim.count;
    int64_t quads = 0;
    for (unsigned i = 0; i < pieces; i++) {
        search.pieces[i] = range_of(rim.items[i]);
        quads = max_i64(quads, search.pieces[i].quads());
    }

    auto *total = reinterpret_cast<Findings *>(runtime.scratch);
    auto *found = static_cast<Findings *>(runtime.host_scratch);
    zero(STREAM_MAIN, total, sizeof *total);
    if (pieces > 0 && field_count > 0) {
        unsigned most = 16 * runtime.properties.multiProcessorCount / (pieces * field_count) + 1;
        dim3 blocks(min(blocks_for(quads, 2 * THREADS), most), pieces, field_count);
        search_pieces<<<blocks, THREADS, 0, runtime.streams[STREAM_MAIN]>>>(search, total);
    }
    copy(STREAM_MAIN, found, total, sizeof *total);
    TRY(settle("running kernels", error));

    *scan = Scan{{}, (int64_t)~found->flipped_bad_cell, 0};
    memcpy(&scan->peak, &found->peak_bits, sizeof scan->peak);
    for (int axis = 0; axis < AXES && found->ends[AXIS_X] > 0; axis++)
        scan->nonzero =
            box_with(scan->nonzero, axis, INT_MAX - found->flipped_starts[axis], found->ends[axis]);
    return STATUS_OK;
}

} // namespace isofd
