/* Arrays and boxes as kernels see them. A thread works on quads: four cells along z, which move as
 * one 16-byte access. Rows are padded with zeros, so a quad may pass the domain's end. */
#ifndef ISOFD_KERNELS_CUDA_VIEW_CUH
#define ISOFD_KERNELS_CUDA_VIEW_CUH

#include "kernels/cuda/runtime.cuh"

#define INLINE __device__ __forceinline__
#define UNROLL _Pragma("unroll")

namespace isofd {

struct alignas(16) Quad {
    float cell[4];
};

INLINE Quad load(const float *from) {
    float4 four = *reinterpret_cast<const float4 *>(from);
    return {{four.x, four.y, four.z, four.w}};
}

INLINE void store(float *to, Quad quad) {
    *reinterpret_cast<float4 *>(to) = {quad.cell[0], quad.cell[1], quad.cell[2], quad.cell[3]};
}

/* A plain store may be split into four where the compiler loses track of the alignment. */
INLINE void store_global(float *to, Quad quad) {
    __stwb(reinterpret_cast<float4 *>(to),
           {quad.cell[0], quad.cell[1], quad.cell[2], quad.cell[3]});
}

/* Asks L2 for what is soon to be read. */
INLINE void prefetch(const void *from) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(from));
}

INLINE Quad splat(float value) {
    return {{value, value, value, value}};
}

/* A quad whose cell i is cell_at(i). */
template <class CellAt> INLINE Quad each(CellAt cell_at) {
    return {{cell_at(0), cell_at(1), cell_at(2), cell_at(3)}};
}

INLINE Quad operator+(Quad a, Quad b) {
    return each([&](int i) { return a.cell[i] + b.cell[i]; });
}

INLINE Quad operator-(Quad a) {
    return each([&](int i) { return -a.cell[i]; });
}

INLINE Quad operator*(Quad a, Quad b) {
    return each([&](int i) { return a.cell[i] * b.cell[i]; });
}

/* a b + c, rounded once. */
INLINE Quad fused(Quad a, Quad b, Quad c) {
    return each([&](int i) { return fmaf(a.cell[i], b.cell[i], c.cell[i]); });
}

INLINE Quad fused(float a, Quad b, Quad c) {
    return fused(splat(a), b, c);
}

struct Cell {
    int x, y, z;

    INLINE int along(int axis) const {
        return axis == AXIS_X ? x : axis == AXIS_Y ? y : z;
    }
    INLINE Cell moved(int axis, int by) const {
        return {x + (axis == AXIS_X) * by, y + (axis == AXIS_Y) * by, z + (axis == AXIS_Z) * by};
    }
};

struct CellRange {
    int lo[AXES], hi[AXES];

    __host__ __device__ int length(int axis) const {
        return hi[axis] - lo[axis];
    }
    __host__ __device__ int row_quads() const {
        return (length(AXIS_Z) + 3) / 4;
    }
    __host__ __device__ int64_t quads() const {
        return (int64_t)length(AXIS_X) * length(AXIS_Y) * row_quads();
    }
    INLINE bool has(int axis, int index) const {
        return index >= lo[axis] && index < hi[axis];
    }
    INLINE bool has(Cell at) const {
        return has(AXIS_X, at.x) && has(AXIS_Y, at.y) && has(AXIS_Z, at.z);
    }
    /* The first cell of a quad, counted with z fastest. An unsigned Index divides faster. */
    template <class Index> INLINE Cell quad_at(Index index) const {
        Index row = index / (Index)row_quads(), plane = row / (Index)length(AXIS_Y);
        return {lo[AXIS_X] + (int)plane, lo[AXIS_Y] + (int)(row - plane * length(AXIS_Y)),
                lo[AXIS_Z] + 4 * (int)(index - row * row_quads())};
    }
};

inline CellRange range_of(Box box) {
    CellRange span = {};
    for (int axis = 0; axis < AXES && !box_is_empty(box); axis++) {
        span.lo[axis] = (int)box.lo[axis];
        span.hi[axis] = (int)box.hi[axis];
    }
    return span;
}

struct View {
    float *origin; /* where cell (0, 0, 0) would lie; NULL for an array that is not there */
    int64_t plane;
    int row;

    INLINE float *operator[](Cell at) const {
        return origin + (at.x * plane + (int64_t)at.y * row + at.z);
    }
    INLINE View shifted(int64_t floats) const {
        return {origin + floats, plane, row};
    }
    /* The quad `by` cells from `at` along an axis; zero outside `span`. */
    INLINE Quad beside(const CellRange &span, Cell at, int axis, int by) const {
        int64_t stride = axis == AXIS_X ? plane : axis == AXIS_Y ? row : 1;
        return span.has(axis, at.along(axis) + by) ? load((*this)[at] + by * stride) : Quad{};
    }
};

inline View view_of(const Array &array) {
    return {array.data ? array_cell(&array, 0, 0, 0) : nullptr, array.plane, (int)array.row};
}

INLINE int64_t thread_index() {
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

INLINE int64_t thread_count() {
    return (int64_t)gridDim.x * blockDim.x;
}

inline unsigned blocks_for(int64_t items, int threads) {
    return (unsigned)divide_up(items, threads);
}

} // namespace isofd

#endif
