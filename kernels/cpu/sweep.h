/* The plain step, written once for every family, order and dimension.
 *
 * It updates one cache line of each of several planes at a time. They share the loads of their
 * neighbours along x, which come from furthest away, and their sums do not wait on each other. */
#ifndef ISOFD_KERNELS_CPU_SWEEP_H
#define ISOFD_KERNELS_CPU_SWEEP_H

#include "kernels/cpu/family.h"
#include "kernels/cpu/vector.h"

enum { LINE_VECTORS = LINE_FLOATS / LANES_PER_VECTOR, PREFETCH_BYTES = 256 };

/* The lines being updated, in planes [first, first + planes) of a sweep. */
typedef struct {
    int radius, planes, first;
    /* A constant. In place, all arrays have the same strides, so every address is one of `lines`
     * plus a distance that does not change, which takes fewer instructions. */
    bool is_in_place;
    const float *lines[PLANES_AT_ONCE]; /* of `current` */
    int64_t at;                         /* in floats from the sweep's first cell, unless in place */
    /* In bytes. `soon` leads to a line that is worth prefetching. */
    int64_t row, plane, to_previous, to_speed, to_centre, soon;
} SweepPlace;

typedef Vector Sums[PLANES_AT_ONCE][LINE_VECTORS];

#define FOR_VECTORS(place, p, v)                                                                   \
    UNROLLED for (int(p) = 0; (p) < (place).planes; (p)++)                                         \
        UNROLLED for (int(v) = 0; (v) < LINE_VECTORS; (v)++)

/* These hide where a value comes from. The compiler would otherwise work out every address that
 * follows from it in advance, and run out of registers. */
INLINE const float *opaque_line(const float *line) {
    __asm__ volatile("" : "+r"(line));
    return line;
}

INLINE int64_t opaque_bytes(int64_t bytes) {
    __asm__ volatile("" : "+r"(bytes));
    return bytes;
}

INLINE float *moved(const float *cells, int64_t bytes) {
    return (float *)((const char *)cells + bytes);
}

INLINE float *vector_in(const float *line, int v) {
    return moved(line, v * (int64_t)sizeof(Vector));
}

/* The line in plane `p` of one of a sweep's arrays. */
#define LISTED(array, place, p) ((array)[(place).first + (p)] + (place).at)
#define LINE(sweep, name, place, p)                                                                \
    ((place).is_in_place ? moved((place).lines[p], (place).to_##name)                              \
                         : LISTED((sweep)->name, place, p))

/* The line of `current` in plane `p`, which is `step` planes from the line `beside`. */
INLINE const float *line_in_plane(const Sweep *sweep, SweepPlace place, int p, const float *beside,
                                  int step) {
    if (!place.is_in_place)
        return LISTED(sweep->current, place, place.radius + p);
    return opaque_line(moved(beside, step * place.plane));
}

/* The processor cannot follow this many streams by itself. These are the ones that come from
 * furthest away; the rest were read a moment ago. */
INLINE void prefetch(const Sweep *sweep, SweepPlace place) {
    place.plane = opaque_bytes(place.plane);
    place.at += place.soon / (int64_t)sizeof(float);
    UNROLLED for (int p = 0; p < place.planes; p++) {
        place.lines[p] = opaque_line(moved(place.lines[p], place.soon));
        __builtin_prefetch(place.is_in_place ? moved(place.lines[p], place.radius * place.plane)
                                             : LISTED(sweep->current, place, 2 * place.radius + p));
        __builtin_prefetch(LINE(sweep, previous, place, p));
        __builtin_prefetch(LINE(sweep, speed, place, p));
    }
}

INLINE void start_with_centre(Sums sums, const Sweep *sweep, SweepPlace place) {
    if (sweep->centre[0]) {
        FOR_VECTORS(place, p, v) {
            sums[p][v] = vector_load(vector_in(LINE(sweep, centre, place, p), v)) *
                         vector_load(vector_in(place.lines[p], v));
        }
    } else {
        FOR_VECTORS(place, p, v) {
            sums[p][v] = sweep->weights.centre * vector_load(vector_in(place.lines[p], v));
        }
    }
}

INLINE Vector add_pair(Vector sum, float weight, Vector before, Vector after) {
    return vector_fma(vector_all(weight), before + after, sum);
}

INLINE void pin_sums(Sums sums, SweepPlace place) {
    FOR_VECTORS(place, p, v) {
        sums[p][v] = vector_pin(sums[p][v]);
    }
}

INLINE void add_along_x(Sums sums, const Sweep *sweep, SweepPlace place) {
    const float *window[PLANES_AT_ONCE + 2 * MAX_RADIUS], **lines = window + MAX_RADIUS;
    UNROLLED for (int p = 0; p < place.planes; p++) {
        lines[p] = place.lines[p];
    }
    UNROLLED for (int d = 1; d <= place.radius; d++) {
        int last = place.planes - 1 + d;
        lines[-d] = line_in_plane(sweep, place, -d, lines[1 - d], -1);
        lines[last] = line_in_plane(sweep, place, last, lines[last - 1], 1);
        FOR_VECTORS(place, p, v) {
            sums[p][v] = add_pair(sums[p][v], sweep->weights.second[AXIS_X][d],
                                  vector_load(vector_in(lines[p - d], v)),
                                  vector_load(vector_in(lines[p + d], v)));
        }
        pin_sums(sums, place);
    }
}

INLINE void add_along_y(Sums sums, const Sweep *sweep, SweepPlace place) {
    int64_t back = 0, forth = 0;
    UNROLLED for (int d = 1; d <= place.radius; d++) {
        back = opaque_bytes(back - place.row);
        forth = opaque_bytes(forth + place.row);
        FOR_VECTORS(place, p, v) {
            const float *cells = vector_in(place.lines[p], v);
            sums[p][v] =
                add_pair(sums[p][v], sweep->weights.second[AXIS_Y][d],
                         vector_load(moved(cells, back)), vector_load(moved(cells, forth)));
        }
        pin_sums(sums, place);
    }
}

/* The vector at `z` < 0 of a row that starts on a free surface: u(-z) = -u(z). */
INLINE Vector mirrored(const float *row, int z) {
    Vector image = {0};
    UNROLLED for (int lane = 0; lane < LANES_PER_VECTOR; lane++) {
        image[lane] = row[-z - lane];
    }
    return 0.0F - image;
}

/* What lies before each plane's line along z. */
typedef Vector Above[PLANES_AT_ONCE][SIDE_VECTORS];

INLINE void load_above(Above above, SweepPlace place, bool on_surface) {
    UNROLLED for (int p = 0; p < place.planes; p++) {
        UNROLLED for (int v = 0; v < SIDE_VECTORS; v++) {
            int z = (v - SIDE_VECTORS) * LANES_PER_VECTOR;
            above[p][v] =
                on_surface ? mirrored(place.lines[p], z) : vector_load(place.lines[p] + z);
        }
    }
}

/* An unaligned load often spans two cache lines, so the neighbours along z are shifted out of
 * aligned vectors instead. */
INLINE void add_along_z(Vector sums[LINE_VECTORS], const Sweep *sweep, const float *line,
                        int radius, const Vector above[SIDE_VECTORS]) {
    Vector around[LINE_VECTORS + 2 * SIDE_VECTORS + 1] = {0};
    UNROLLED for (int v = -SIDE_VECTORS; v < LINE_VECTORS + SIDE_VECTORS; v++) {
        around[SIDE_VECTORS + v] =
            v < 0 ? above[SIDE_VECTORS + v] : vector_load(vector_in(line, v));
    }
    UNROLLED for (int d = 1; d <= radius; d++) {
        UNROLLED for (int v = 0; v < LINE_VECTORS; v++) {
            int own = (SIDE_VECTORS + v) * LANES_PER_VECTOR;
            sums[v] = add_pair(sums[v], sweep->weights.second[AXIS_Z][d], shifted(around, own - d),
                               shifted(around, own + d));
        }
    }
}

INLINE void keep_results(Sums sums, const Sweep *sweep, SweepPlace place) {
    if (place.is_in_place) {
        place.to_previous = opaque_bytes(place.to_previous);
        FOR_VECTORS(place, p, v) {
            vector_store(vector_in(LINE(sweep, previous, place, p), v), sums[p][v]);
        }
    } else if (sweep->copy[0]) {
        FOR_VECTORS(place, p, v) {
            vector_stream(vector_in(LISTED(sweep->next, place, p), v), sums[p][v]);
        }
        FOR_VECTORS(place, p, v) {
            vector_stream(vector_in(LISTED(sweep->copy, place, p), v),
                          vector_load(vector_in(place.lines[p], v)));
        }
    } else {
        FOR_VECTORS(place, p, v) {
            vector_store(vector_in(LISTED(sweep->next, place, p), v), sums[p][v]);
        }
    }
}

/* The order of this sum is what makes every family round alike. */
INLINE void update(const Sweep *sweep, SweepPlace place, bool on_surface) {
    Sums sums;
    start_with_centre(sums, sweep, place);
    add_along_x(sums, sweep, place);
    if (!sweep->flat)
        add_along_y(sums, sweep, place);
    /* Where there are no registers for the lines, loading them again is cheaper than spilling. */
    if (LINE_VECTORS > 1 || place.radius > 4 || !place.is_in_place)
        __asm__ volatile("" ::: "memory");
    Above above;
    if (__builtin_expect(on_surface, 0))
        load_above(above, place, true);
    else
        load_above(above, place, false);
    UNROLLED for (int p = 0; p < place.planes; p++) {
        add_along_z(sums[p], sweep, place.lines[p], place.radius, above[p]);
        UNROLLED for (int v = 0; v < LINE_VECTORS; v++) {
            Vector u = vector_load(vector_in(place.lines[p], v));
            Vector coasting = (u + u) - vector_load(vector_in(LINE(sweep, previous, place, p), v));
            Vector speed = vector_load(vector_in(LINE(sweep, speed, place, p), v));
            sums[p][v] = vector_pin(vector_fma(speed, sums[p][v], coasting));
        }
    }
    keep_results(sums, sweep, place);
    prefetch(sweep, place);
}

INLINE void sweep_run(const Sweep *sweep, SweepPlace place, int64_t y, int64_t z) {
    const float *corner = sweep->current[place.radius + place.first];
    const float *line = corner + y * sweep->row + z;
    const float *end = line + min_i64(sweep->run, sweep->length - z);
    const float *surface = sweep->under_surface && z == 0 ? line : NULL;
    for (; line < end; line += LINE_FLOATS) {
        line = opaque_line(line);
        place.at = line - corner;
        place.lines[0] = line;
        UNROLLED for (int p = 1; p < place.planes; p++) {
            place.lines[p] = line_in_plane(sweep, place, p, place.lines[p - 1], 1);
        }
        update(sweep, place, line == surface);
    }
}

INLINE int64_t bytes_between(const float *from, const float *to) {
    return (const char *)to - (const char *)from;
}

INLINE void sweep_rows(const Sweep *sweep, SweepPlace place) {
    const float *corner = sweep->current[place.radius + place.first];
    place.row = sweep->row * (int64_t)sizeof(float);
    place.plane = bytes_between(sweep->current[place.radius + place.first - 1], corner);
    place.to_previous = bytes_between(corner, sweep->previous[place.first]);
    place.to_speed = bytes_between(corner, sweep->speed[place.first]);
    place.to_centre = sweep->centre[0] ? bytes_between(corner, sweep->centre[place.first]) : 0;
    place.soon = sweep->run < sweep->length ? place.row : PREFETCH_BYTES;
    for (int64_t z = 0; z < sweep->length; z += sweep->run)
        for (int64_t y = 0; y < sweep->rows; y++)
            sweep_run(sweep, place, y, z);
}

INLINE void sweep_with_radius(const Sweep *sweep, int radius, bool is_in_place) {
    SweepPlace place = {.radius = radius, .planes = PLANES_AT_ONCE, .is_in_place = is_in_place};
    if (PLANES_AT_ONCE > 1 && sweep->planes == PLANES_AT_ONCE) {
        sweep_rows(sweep, place);
    } else {
        place.planes = 1;
        for (place.first = 0; place.first < sweep->planes; place.first++)
            sweep_rows(sweep, place);
    }
}

INLINE void sweep_in_place(const Sweep *shared, int radius) {
    const Sweep sweep = *shared; /* a copy, which the compiler knows that no store changes */
    sweep_with_radius(&sweep, radius, true);
}

INLINE void sweep_apart(const Sweep *sweep, int radius) {
    sweep_with_radius(sweep, radius, false);
}

static UNCHECKED FAMILY_TARGET void sweep_planes(const Sweep *sweep) {
    if (sweep->next[0] == sweep->previous[0])
        WITH_CONSTANT_RADIUS(sweep->weights.radius, sweep_in_place, sweep);
    else
        WITH_CONSTANT_RADIUS(sweep->weights.radius, sweep_apart, sweep);
    if (sweep->copy[0])
        vector_end_streaming();
}

#endif
