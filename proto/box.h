/* Boxes of grid cells. */
#ifndef ISOFD_PROTO_BOX_H
#define ISOFD_PROTO_BOX_H

#include <stdbool.h>
#include <stdint.h>

enum { AXIS_X, AXIS_Y, AXIS_Z, AXES };

/* The cells with lo <= index < hi on every axis. A 2D grid has one cell along y. */
typedef struct {
    int64_t lo[AXES], hi[AXES];
} Box;

static inline char axis_letter(int axis) {
    return "xyz"[axis];
}

static inline int64_t min_i64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max_i64(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t clamp_i64(int64_t value, int64_t least, int64_t most) {
    return min_i64(max_i64(value, least), most);
}

/* For qsort. */
static inline int compare_i64(const void *a, const void *b) {
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

/* These two take a `value` that is not negative. */
static inline int64_t divide_up(int64_t value, int64_t unit) {
    return (value + unit - 1) / unit;
}

static inline int64_t round_up(int64_t value, int64_t unit) {
    return divide_up(value, unit) * unit;
}

static inline int64_t box_length(Box box, int axis) {
    return max_i64(box.hi[axis] - box.lo[axis], 0);
}

static inline int64_t box_cells(Box box) {
    return box_length(box, AXIS_X) * box_length(box, AXIS_Y) * box_length(box, AXIS_Z);
}

static inline bool box_is_empty(Box box) {
    return box_cells(box) == 0;
}

static inline Box box_intersect(Box a, Box b) {
    for (int axis = 0; axis < AXES; axis++) {
        a.lo[axis] = max_i64(a.lo[axis], b.lo[axis]);
        a.hi[axis] = min_i64(a.hi[axis], b.hi[axis]);
    }
    return a;
}

/* The smallest box that holds both. */
static inline Box box_join(Box a, Box b) {
    if (box_is_empty(a) || box_is_empty(b))
        return box_is_empty(a) ? b : a;
    for (int axis = 0; axis < AXES; axis++) {
        a.lo[axis] = min_i64(a.lo[axis], b.lo[axis]);
        a.hi[axis] = max_i64(a.hi[axis], b.hi[axis]);
    }
    return a;
}

static inline bool box_contains(Box outer, Box inner) {
    return box_cells(box_intersect(outer, inner)) == box_cells(inner);
}

static inline bool box_has_cell(Box box, const int32_t at[AXES]) {
    for (int axis = 0; axis < AXES; axis++)
        if (at[axis] < box.lo[axis] || at[axis] >= box.hi[axis])
            return false;
    return true;
}

/* `box` with its range on one axis replaced. */
static inline Box box_with(Box box, int axis, int64_t lo, int64_t hi) {
    box.lo[axis] = lo;
    box.hi[axis] = hi;
    return box;
}

/* The part of `box` in the range [lo, hi) of one axis. */
static inline Box box_cut(Box box, int axis, int64_t lo, int64_t hi) {
    return box_intersect(box, box_with(box, axis, lo, hi));
}

/* `box` with `cells` more on every side. */
static inline Box box_widen(Box box, int64_t cells) {
    for (int axis = 0; axis < AXES; axis++)
        box = box_with(box, axis, box.lo[axis] - cells, box.hi[axis] + cells);
    return box;
}

typedef struct {
    int count;
    Box items[2 * AXES];
} Boxes;

/* The cells of `box` outside `hole`, as boxes that are not empty and do not overlap. */
static inline Boxes box_rim(Box box, Box hole) {
    Boxes rim = {0, {{{0}, {0}}}};
    hole = box_intersect(hole, box);
    if (box_is_empty(hole))
        hole = box_with(box, AXIS_X, box.hi[AXIS_X], box.hi[AXIS_X]);
    for (int axis = 0; axis < AXES; axis++) {
        Box before = box_with(box, axis, box.lo[axis], hole.lo[axis]);
        Box after = box_with(box, axis, hole.hi[axis], box.hi[axis]);
        if (!box_is_empty(before))
            rim.items[rim.count++] = before;
        if (!box_is_empty(after))
            rim.items[rim.count++] = after;
        box = box_with(box, axis, hole.lo[axis], hole.hi[axis]);
    }
    return rim;
}

static inline Box box_of_cell(int64_t x, int64_t y, int64_t z) {
    Box box = {{x, y, z}, {x + 1, y + 1, z + 1}};
    return box;
}

#endif
