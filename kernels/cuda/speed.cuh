/* Medium.speed, read sparingly. It repeats the window's edge all through the layers, so their cells
 * can share one address, which the caches then serve. */
#ifndef ISOFD_KERNELS_CUDA_SPEED_CUH
#define ISOFD_KERNELS_CUDA_SPEED_CUH

#include "kernels/cuda/view.cuh"

namespace isofd {

struct Speed {
    View view;
    int first[AXES], last[AXES]; /* the quads that stand for all those beyond them */
    int last_whole_quad;         /* a row's padding repeats nothing */

    INLINE int stand_in(int axis, int index) const {
        return axis == AXIS_Z && index > last_whole_quad ? index
                                                         : min(max(index, first[axis]), last[axis]);
    }

    /* A quad with the values of that at `at`. */
    INLINE Cell stand_in(Cell at) const {
        return {stand_in(AXIS_X, at.x), stand_in(AXIS_Y, at.y), stand_in(AXIS_Z, at.z)};
    }
};

inline Speed speed_of(const Slab *slab) {
    CellRange window = range_of(domain_window(&slab->partition.domain));
    CellRange held = range_of(slab->held);
    auto nearest = [&](int axis, int index) {
        return min(max(index, held.lo[axis]), held.hi[axis] - 1);
    };
    return {view_of(slab->medium.speed),
            {nearest(AXIS_X, window.lo[AXIS_X]), nearest(AXIS_Y, window.lo[AXIS_Y]),
             window.lo[AXIS_Z] / 4 * 4 - 4},
            {nearest(AXIS_X, window.hi[AXIS_X] - 1), nearest(AXIS_Y, window.hi[AXIS_Y] - 1),
             (int)round_up(window.hi[AXIS_Z], 4)},
            held.hi[AXIS_Z] - 4};
}

} // namespace isofd

#endif
