/* Evenly spaced cells of a box: what a slice or a volume records. */
#ifndef ISOFD_PROTO_LATTICE_H
#define ISOFD_PROTO_LATTICE_H

#include "proto/box.h"

/* On each axis, the cells first + i * stride for 0 <= i < count. */
typedef struct {
    int64_t first[AXES], count[AXES], stride[AXES];
} Lattice;

static inline Lattice lattice_of_box(Box box) {
    Lattice lattice;
    for (int axis = 0; axis < AXES; axis++) {
        lattice.first[axis] = box.lo[axis];
        lattice.count[axis] = box_length(box, axis);
        lattice.stride[axis] = 1;
    }
    return lattice;
}

static inline int64_t lattice_cells(Lattice lattice) {
    return lattice.count[AXIS_X] * lattice.count[AXIS_Y] * lattice.count[AXIS_Z];
}

static inline int64_t lattice_at(Lattice lattice, int axis, int64_t index) {
    return lattice.first[axis] + index * lattice.stride[axis];
}

static inline int64_t lattice_index(Lattice lattice, int axis, int64_t cell) {
    return (cell - lattice.first[axis]) / lattice.stride[axis];
}

/* The smallest box that holds it. */
static inline Box lattice_span(Lattice lattice) {
    Box box;
    for (int axis = 0; axis < AXES; axis++) {
        box.lo[axis] = lattice.first[axis];
        box.hi[axis] = lattice_at(lattice, axis, lattice.count[axis] - 1) + 1;
    }
    return box;
}

/* Up to `count` of its cells along one axis, from the one numbered `index`. */
static inline Lattice lattice_part(Lattice lattice, int axis, int64_t index, int64_t count) {
    lattice.first[axis] = lattice_at(lattice, axis, index);
    lattice.count[axis] = max_i64(min_i64(count, lattice.count[axis] - index), 0);
    return lattice;
}

/* Those of its cells that lie in `box`. */
static inline Lattice lattice_within(Lattice lattice, Box box) {
    for (int axis = 0; axis < AXES; axis++) {
        int64_t first = lattice.first[axis], stride = lattice.stride[axis];
        int64_t lo = divide_up(max_i64(box.lo[axis] - first, 0), stride);
        int64_t hi = divide_up(max_i64(box.hi[axis] - first, 0), stride);
        lattice = lattice_part(lattice, axis, lo, hi - lo);
    }
    return lattice;
}

#endif
