/* The plain step, written once for every kernel. A cell's sum is always taken in this order:
 *
 *     x below, from far to near;  y, ascending;  z, ascending;  x above, near to far;  the centre
 *
 * which lets a kernel that walks along x open a sum when its plane arrives and close it a radius
 * later, and so read each plane once. */
#ifndef ISOFD_KERNELS_CUDA_UPDATE_CUH
#define ISOFD_KERNELS_CUDA_UPDATE_CUH

#include "kernels/cuda/view.cuh"

namespace isofd {

/* The cells that a radius reaches along z, in whole quads. */
__host__ __device__ constexpr int z_rim(int radius) {
    return (radius + 3) / 4 * 4;
}

/* What is added to a quad's z to give its depth under a mirror, when there is no mirror. */
constexpr int NO_SURFACE = 1 << 20;

inline int surface_offset(const Wavefield *wave) {
    return wave->slab->partition.domain.free_surface ? 0 : NO_SURFACE;
}

/* A quad and its neighbours along z. */
template <int R> struct Line {
    static constexpr int RIM = z_rim(R);
    float cells[4 + 2 * RIM];

    /* `quad_at(dz)` gives the quad dz cells further down. Over a free surface, `depth` cells
     * above the quad, the field is its own image with the sign changed. */
    template <class QuadAt> INLINE Line(QuadAt quad_at, int depth) {
        UNROLL for (int dz = -RIM; dz <= RIM; dz += 4) {
            Quad quad = quad_at(dz);
            UNROLL for (int i = 0; i < 4; i++) cells[RIM + dz + i] = quad.cell[i];
        }
        UNROLL for (int near = 0; near < R; near += 4) {
            UNROLL for (int d = 1; d <= R - near; d++) {
                if (depth == near)
                    cells[RIM - near - d] = -cells[RIM - near + d];
            }
        }
    }

    INLINE Quad operator()(int dz) const {
        return each([&](int i) { return cells[RIM + dz + i]; });
    }
};

/* Opens the sums of ROWS quads that lie side by side along y. `below(row, d)` is a quad's value d
 * planes back, and `plane(dy, dz)` the quad at that offset from the first. Each row of the plane
 * is fetched once for all the sums that need it. */
template <int R, int ROWS, bool FLAT, class Below, class Plane>
INLINE void open_sums(const Weights &weights, Below below, Plane plane, int depth,
                      Quad (&sums)[ROWS]) {
    UNROLL for (int row = 0; row < ROWS; row++) {
        sums[row] = splat(weights.second[AXIS_X][R]) * below(row, R);
        UNROLL for (int d = R - 1; d >= 1; d--) sums[row] =
            fused(weights.second[AXIS_X][d], below(row, d), sums[row]);
    }
    UNROLL for (int dy = -R; dy < ROWS + R && !FLAT; dy++) {
        Quad quad = plane(dy, 0);
        UNROLL for (int row = 0; row < ROWS; row++) {
            int d = dy > row ? dy - row : row - dy;
            if (d >= 1 && d <= R)
                sums[row] = fused(weights.second[AXIS_Y][d], quad, sums[row]);
        }
    }
    UNROLL for (int row = 0; row < ROWS; row++) {
        Line<R> line([&](int dz) { return plane(row, dz); }, depth);
        UNROLL for (int dz = -R; dz <= R; dz++) {
            if (dz != 0)
                sums[row] = fused(weights.second[AXIS_Z][dz < 0 ? -dz : dz], line(dz), sums[row]);
        }
    }
}

/* Adds the quad d planes ahead. */
INLINE Quad extend_sum(const Weights &weights, int d, Quad above, Quad sum) {
    return fused(weights.second[AXIS_X][d], above, sum);
}

/* A quad's value, and its sum with all but the centre. */
struct Stencil {
    Quad value, sum;

    /* 2 u - previous + m laplacian(u) */
    INLINE Quad next(Quad previous, Quad speed, Quad centre) const {
        return fused(speed, fused(centre, value, sum), fused(2, value, -previous));
    }
};

/* ROWS quads of a thread that walks along x. It keeps the last R planes' values and open sums in
 * registers, in a ring: the caller unrolls its loop R times, so that `rotation` is a constant. */
template <int R, int ROWS> struct Column {
    Quad values[R][ROWS] = {}, sums[R][ROWS] = {};

    /* Takes the next plane from shared memory, where `first` is the thread's first quad, and hands
     * the stencils of the plane R before it to finish(row, stencil). That comes first, so the loads
     * which it starts have the rest of the round to arrive. `rotation` counts planes modulo R.
     * Without `opens`, this plane's own stencils will be meaningless. */
    template <int PITCH, class Finish>
    INLINE void push(const Weights &weights, int rotation, const float *first, int depth,
                     Finish finish, bool opens = true) {
        Quad newest[ROWS];
        UNROLL for (int row = 0; row < ROWS; row++) {
            newest[row] = load(first + row * PITCH);
            UNROLL for (int d = 1; d <= R; d++) {
                Quad &sum = sums[(rotation + R - d) % R][row];
                sum = extend_sum(weights, d, newest[row], sum);
            }
            finish(row, Stencil{values[rotation][row], sums[rotation][row]});
        }
        auto plane = [&](int dy, int dz) {
            return dz == 0 && dy >= 0 && dy < ROWS ? newest[dy] : load(first + dy * PITCH + dz);
        };
        auto below = [&](int row, int d) { return values[(rotation + R - d) % R][row]; };
        if (opens)
            open_sums<R, ROWS, false>(weights, below, plane, depth, sums[rotation]);
        UNROLL for (int row = 0; row < ROWS; row++) values[rotation][row] = newest[row];
    }
};

/* Calls body(k, k % R) for each of `count` planes, unrolled so that the second is a constant. */
template <int R, class Body> INLINE void walk_planes(int count, Body body) {
    for (int round = 0; round < count; round += R) {
        UNROLL for (int rotation = 0; rotation < R; rotation++) {
            if (round + rotation >= count)
                return;
            body(round + rotation, rotation);
        }
    }
}

/* What a kernel needs for one step in place. */
struct Step {
    View current, previous, speed, centre;
    CellRange held, box;
    int surface_offset;
    Weights weights;

    INLINE Quad centre_at(Cell at, int64_t shift = 0) const {
        return centre.origin ? load(centre[at] + shift) : splat(weights.centre);
    }
};

inline Step step_for(const Wavefield *wave, Pass pass, Box box) {
    return {view_of(wave->fields[pass.current]),
            view_of(wave->fields[pass.previous]),
            view_of(wave->slab->medium.speed),
            view_of(wave->slab->medium.centre),
            range_of(wave->slab->held),
            range_of(box),
            surface_offset(wave),
            wave->slab->weights};
}

/* One quad's stencil all at once. `beside(axis, by)` is the quad that many cells away. */
template <int R, bool FLAT, class Beside>
INLINE Stencil gather(const Weights &weights, int depth, Beside beside) {
    auto below = [&](int, int d) { return beside(AXIS_X, -d); };
    auto plane = [&](int dy, int dz) { return beside(dy ? AXIS_Y : AXIS_Z, dy + dz); };
    Quad sums[1];
    open_sums<R, 1, FLAT>(weights, below, plane, depth, sums);
    UNROLL for (int d = 1; d <= R; d++) sums[0] =
        extend_sum(weights, d, beside(AXIS_X, d), sums[0]);
    return {plane(0, 0), sums[0]};
}

/* The same from global memory, for kernels that leave reuse to the caches. */
template <int R, bool FLAT> INLINE Stencil gather(const Step &step, const View &field, Cell at) {
    return gather<R, FLAT>(step.weights, at.z + step.surface_offset,
                           [&](int axis, int by) { return field.beside(step.held, at, axis, by); });
}

} // namespace isofd

#endif
