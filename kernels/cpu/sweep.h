/* The plain step, written once for every family, order and dimension.
 *
 * It updates one cache line of each of several planes at a time. They share the loads of their
 * neighbours along x, which come from furthest away, and their sums do not wait on each other. */
#ifndef ISOFD_KERNELS_CPU_SWEEP_H
#define ISOFD_KERNELS_CPU_SWEEP_H

#include "kernels/cpu/family.h"
#include "kernels/cpu/vector.h"

enum { LINE_VECTORS = LINE_FLOATS / LANES_PER_VECTOR, PREFETCH_FLOATS = 4 * LINE_FLOATS };

/* The lines being updated: from float `at` of planes [first, first + planes) of a sweep. */
typedef struct {
    int radius, planes, first;
    int64_t at;
    /* A constant. In place, all arrays have the same strides, so every address is one of these
     * lines of `current` plus a distance that does not change, which takes fewer instructions. */
    bool is_in_place;
    const float *lines[PLANES_AT_ONCE];
    int64_t row, plane, to_previous, to_speed, to_centre;
    int64_t soon; /* the floats to a line that is worth prefetching */
} SweepPlace;

typedef Vector Sums[PLANES_AT_ONCE][LINE_VECTORS];

#define FOR_VECTORS(place, p, v)                                                                   \
    UNROLLED for (int(p) = 0; (p) < (place).planes; (p)++)                                         \
        UNROLLED for (int(v) = 0; (v) < LINE_VECTORS; (v)++)

/* Vector `v` of the line in plane `p` of one of a sweep's arrays. */
#define LISTED(array, place, p, v)                                                                 \
    ((array)[(place).first + (p)] + (place).at + (int64_t)(v)*LANES_PER_VECTOR)
#define CELLS(sweep, name, place, p, v)                                                            \
    ((place).is_in_place ? (place).lines[p] + (place).to_##name + (int64_t)(v)*LANES_PER_VECTOR    \
                         : LISTED((sweep)->name, place, p, v))

INLINE const float *field(const Sweep *sweep, SweepPlace place, int p, int v) {
    if (!place.is_in_place)
        return LISTED(sweep->current, place, place.radius + p, v);
    int nearest = p < 0 ? 0 : p < place.planes ? p : place.planes - 1;
    return place.lines[nearest] + (p - nearest) * place.plane + (int64_t)v * LANES_PER_VECTOR;
}

/* The processor cannot follow this many streams by itself. These are the ones that come from
 * memory; the rest were read a moment ago. */
INLINE void prefetch(const Sweep *sweep, SweepPlace place) {
    UNROLLED for (int p = 0; p < place.planes; p++) {
        __builtin_prefetch(field(sweep, place, p + place.radius, 0) + place.soon);
        __builtin_prefetch(CELLS(sweep, previous, place, p, 0) + place.soon);
        __builtin_prefetch(CELLS(sweep, speed, place, p, 0) + place.soon);
    }
}

INLINE void start_with_centre(Sums sums, const Sweep *sweep, SweepPlace place) {
    if (sweep->centre[0]) {
        FOR_VECTORS(place, p, v) {
            sums[p][v] = vector_load(CELLS(sweep, centre, place, p, v));
        }
    } else {
        FOR_VECTORS(place, p, v) {
            sums[p][v] = vector_all(sweep->weights.centre);
        }
    }
    FOR_VECTORS(place, p, v) {
        sums[p][v] *= vector_load(field(sweep, place, p, v));
    }
}

INLINE Vector add_pair(Vector sum, float weight, Vector before, Vector after) {
    return vector_pin(vector_fma(vector_all(weight), before + after, sum));
}

INLINE void add_along_x(Sums sums, const Sweep *sweep, SweepPlace place) {
    UNROLLED for (int d = 1; d <= place.radius; d++) {
        FOR_VECTORS(place, p, v) {
            sums[p][v] = add_pair(sums[p][v], sweep->weights.second[AXIS_X][d],
                                  vector_load(field(sweep, place, p - d, v)),
                                  vector_load(field(sweep, place, p + d, v)));
        }
    }
}

INLINE void add_along_y(Sums sums, const Sweep *sweep, SweepPlace place) {
    UNROLLED for (int d = 1; d <= place.radius; d++) {
        FOR_VECTORS(place, p, v) {
            const float *cells = field(sweep, place, p, v);
            sums[p][v] =
                add_pair(sums[p][v], sweep->weights.second[AXIS_Y][d],
                         vector_load(cells - d * place.row), vector_load(cells + d * place.row));
        }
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

/* An unaligned load often spans two cache lines, so the neighbours along z are shifted out of
 * aligned vectors instead. */
INLINE void add_along_z(Vector sums[LINE_VECTORS], const Sweep *sweep, const float *line,
                        int radius, bool on_surface) {
    Vector around[LINE_VECTORS + 2 * SIDE_VECTORS + 1] = {0};
    UNROLLED for (int v = -SIDE_VECTORS; v < LINE_VECTORS + SIDE_VECTORS; v++) {
        int z = v * LANES_PER_VECTOR;
        bool is_above = __builtin_expect(z < 0 && on_surface, 0);
        around[SIDE_VECTORS + v] = is_above ? mirrored(line, z) : vector_load(line + z);
    }
    UNROLLED for (int d = 1; d <= radius; d++) {
        UNROLLED for (int v = 0; v < LINE_VECTORS; v++) {
            int own = (SIDE_VECTORS + v) * LANES_PER_VECTOR;
            sums[v] = add_pair(sums[v], sweep->weights.second[AXIS_Z][d], shifted(around, own - d),
                               shifted(around, own + d));
        }
    }
}

/* The order of this sum is what makes every family round alike. */
INLINE void update(const Sweep *sweep, SweepPlace place, bool on_surface) {
    Sums sums;
    prefetch(sweep, place);
    start_with_centre(sums, sweep, place);
    add_along_x(sums, sweep, place);
    if (!sweep->flat)
        add_along_y(sums, sweep, place);
    /* Where there are no registers for the lines, loading them again is cheaper than spilling. */
    if (LINE_VECTORS > 1 || place.radius > 4 || !place.is_in_place)
        __asm__ volatile("" ::: "memory");
    UNROLLED for (int p = 0; p < place.planes; p++) {
        add_along_z(sums[p], sweep, field(sweep, place, p, 0), place.radius, on_surface);
        UNROLLED for (int v = 0; v < LINE_VECTORS; v++) {
            Vector u = vector_load(field(sweep, place, p, v));
            Vector coasting = (u + u) - vector_load(CELLS(sweep, previous, place, p, v));
            Vector speed = vector_load(CELLS(sweep, speed, place, p, v));
            sums[p][v] = vector_fma(speed, sums[p][v], coasting);
        }
    }
    if (place.is_in_place) {
        FOR_VECTORS(place, p, v) {
            vector_store((float *)CELLS(sweep, previous, place, p, v), sums[p][v]);
        }
    } else if (sweep->copy[0]) {
        FOR_VECTORS(place, p, v) {
            vector_stream(LISTED(sweep->next, place, p, v), sums[p][v]);
        }
        FOR_VECTORS(place, p, v) {
            vector_stream(LISTED(sweep->copy, place, p, v), vector_load(field(sweep, place, p, v)));
        }
    } else {
        FOR_VECTORS(place, p, v) {
            vector_store(LISTED(sweep->next, place, p, v), sums[p][v]);
        }
    }
}

INLINE void sweep_run(const Sweep *sweep, SweepPlace place, int64_t y, int64_t z) {
    const float *corner = sweep->current[place.radius + place.first];
    int64_t start = y * sweep->row + z, end = start + min_i64(sweep->run, sweep->length - z);
    int64_t surface = sweep->under_surface && z == 0 ? start : -1;
    for (place.at = start; place.at < end; place.at += LINE_FLOATS) {
        /* Hides the counters, or the compiler would keep one for every address. */
        __asm__("" : "+r"(place.at));
        UNROLLED for (int p = 0; p < place.planes; p++) {
            const float *line = p == 0 ? corner + place.at : place.lines[p - 1] + place.plane;
            if (place.is_in_place)
                __asm__("" : "+r"(line));
            place.lines[p] = line;
        }
        update(sweep, place, place.at == surface);
    }
}

INLINE void sweep_rows(const Sweep *sweep, SweepPlace place) {
    const float *corner = sweep->current[place.radius + place.first];
    place.row = sweep->row;
    place.plane = corner - sweep->current[place.radius + place.first - 1];
    place.to_previous = sweep->previous[place.first] - corner;
    place.to_speed = sweep->speed[place.first] - corner;
    place.to_centre = sweep->centre[0] ? sweep->centre[place.first] - corner : 0;
    place.soon = sweep->run < sweep->length ? sweep->row : PREFETCH_FLOATS;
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
