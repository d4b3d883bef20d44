#include "proto/domain.h"

#include <math.h>

static bool is_positive(double value) {
    return isfinite(value) && value > 0;
}

bool domain_is_valid(const Domain *domain) {
    for (int axis = 0; axis < AXES; axis++)
        if (domain->window_shape[axis] < 1 || domain->window_shape[axis] > MAX_AXIS_NODES ||
            domain->window_first[axis] < 0 || domain->window_first[axis] > MAX_AXIS_NODES ||
            !is_positive(domain->spacing_m[axis]))
            return false;
    for (int i = 0; i < AXES * MAX_RADIUS; i++)
        if (!isfinite(domain->weight_changes.of[i / MAX_RADIUS][i % MAX_RADIUS]))
            return false;
    bool flat = domain->dimensions == 2 && domain->window_shape[AXIS_Y] == 1;
    return (domain->dimensions == 3 || flat) && taylor_has_order(domain->order) &&
           domain->layer_width >= 0 && domain->layer_width <= MAX_LAYER_WIDTH &&
           is_positive(domain->dt_s) && is_positive(domain->fastest_m_s) &&
           is_positive(domain->frequency_hz) &&
           (domain->q_top_hz == 0 ||
            (is_positive(domain->q_top_hz) && is_positive(domain->q_frequency_hz)));
}

static int64_t width_after(const Domain *domain, int axis) {
    return domain_has_axis(domain, axis) ? domain->layer_width : 0;
}

static int64_t width_before(const Domain *domain, int axis) {
    return axis == AXIS_Z && domain->free_surface ? 0 : width_after(domain, axis);
}

Box domain_window(const Domain *domain) {
    Box window;
    for (int axis = 0; axis < AXES; axis++) {
        window.lo[axis] = width_before(domain, axis);
        window.hi[axis] = window.lo[axis] + domain->window_shape[axis];
    }
    return window;
}

Box domain_box(const Domain *domain) {
    Box box = domain_window(domain);
    for (int axis = 0; axis < AXES; axis++) {
        box.lo[axis] = 0;
        box.hi[axis] += width_after(domain, axis);
    }
    return box;
}

int domain_pml_regions(const Domain *domain, PmlRegion regions[MAX_PML_REGIONS]) {
    Box all = domain_box(domain), window = domain_window(domain);
    int count = 0;
    for (int axis = 0; axis < AXES; axis++) {
        if (width_after(domain, axis) == 0)
            continue;
        int64_t unit = axis == AXIS_Z ? PML_ALIGNMENT : 1;
        int64_t low_end = round_up(window.lo[axis] + domain_radius(domain), unit);
        int64_t high_start = max_i64(window.hi[axis] - domain_radius(domain), 0) / unit * unit;
        if (width_before(domain, axis) > 0 && low_end > high_start)
            high_start = 0;
        else if (width_before(domain, axis) > 0)
            regions[count++] = (PmlRegion){axis, box_with(all, axis, 0, low_end)};
        regions[count++] =
            (PmlRegion){axis, box_with(all, axis, high_start, round_up(all.hi[axis], unit))};
    }
    return count;
}

Box domain_with_touched_regions(const Domain *domain, Box box) {
    PmlRegion regions[MAX_PML_REGIONS];
    int count = domain_pml_regions(domain, regions);
    for (int i = 0; i < count; i++) {
        int axis = regions[i].axis;
        if (!box_is_empty(box_intersect(box, regions[i].box)))
            box = box_join(box,
                           box_with(box, axis, regions[i].box.lo[axis], regions[i].box.hi[axis]));
    }
    return box;
}
