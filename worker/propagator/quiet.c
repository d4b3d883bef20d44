#include "worker/propagator/quiet.h"

#include "kernels/backend.h"

#include <string.h>

/* Past this share of the domain, looking at the rim costs more than skipping saves. */
static const double LAST_TRACKED_SHARE = 0.95;

Quiet quiet_start(const Domain *domain, Box live, bool skips) {
    return (Quiet){domain, live, skips ? live : domain_box(domain), skips};
}

static Box aligned(Box box) {
    return box_with(box, AXIS_Z, box.lo[AXIS_Z] / BOX_ALIGNMENT * BOX_ALIGNMENT,
                    round_up(box.hi[AXIS_Z], BOX_ALIGNMENT));
}

void quiet_widen(Quiet *quiet, int steps) {
    if (!quiet->is_tracking || box_is_empty(quiet->live))
        return;
    const Domain *domain = quiet->domain;
    Box all = domain_box(domain), box = quiet->live;
    /* Taking in a whole PML region also covers its longer reach. */
    for (int step = 0; step < steps; step++)
        box = domain_with_touched_regions(
            domain, box_intersect(box_widen(box, domain_radius(domain)), all));
    /* Aligning may touch another PML region, and taking that in may undo the alignment. */
    box = box_join(box, quiet->active);
    for (int64_t cells = 0; cells != box_cells(box);) {
        cells = box_cells(box);
        box = box_intersect(aligned(domain_with_touched_regions(domain, box)), all);
    }
    quiet->is_tracking = (double)box_cells(box) < LAST_TRACKED_SHARE * (double)box_cells(all);
    quiet->active = quiet->is_tracking ? box : all;
}

static bool is_blank(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits == 0;
}

Box quiet_bound(const float *values, Box box) {
    Box bound = {{0}, {0}};
    int64_t length = box_length(box, AXIS_Z);
    for (int64_t x = box.lo[AXIS_X]; x < box.hi[AXIS_X]; x++)
        for (int64_t y = box.lo[AXIS_Y]; y < box.hi[AXIS_Y]; y++, values += length) {
            int64_t first = 0, end = length;
            while (first < end && is_blank(values[first]))
                first++;
            while (first < end && is_blank(values[end - 1]))
                end--;
            bound = box_join(bound, box_with(box_of_cell(x, y, 0), AXIS_Z, box.lo[AXIS_Z] + first,
                                             box.lo[AXIS_Z] + end));
        }
    return bound;
}
