#include "coordinator/log/log.h"
#include "coordinator/plan/place.h"
#include "coordinator/plan/stages.h"

#include <inttypes.h>
#include <stdlib.h>

/* How many of the chosen shots have some trait, and the first that does. */
typedef struct {
    int64_t count, first_id;
} ShotTally;

static void tally_add(ShotTally *tally, int64_t id) {
    if (tally->count++ == 0)
        tally->first_id = id;
}

/* A streamer moves without turning, so the same receivers lie furthest out in every shot. */
static void find_streamer_ends(Plan *plan) {
    double ends[2][SIDES] = {{0}};
    for (int64_t i = 0; i < plan->streamer.count; i++) {
        double position_m[AXES], node[AXES];
        place_moving_receiver(plan, plan->model->grid.origin_m, i, position_m);
        grid_locate(&plan->model->grid, position_m, node);
        for (int axis = AXIS_X; axis <= AXIS_Y; axis++) {
            for (int side = 0; side < SIDES; side++) {
                double outwards = side == SIDE_LOW ? -node[axis] : node[axis];
                if (i == 0 || outwards > ends[axis][side]) {
                    ends[axis][side] = outwards;
                    plan->windows.streamer_ends[axis][side] = i;
                }
            }
        }
    }
}

static bool streamer_leaves_grid(const Plan *plan, const double shot_m[AXES]) {
    for (int axis = AXIS_X; axis <= AXIS_Y && plan->streamer.count > 0; axis++) {
        for (int side = 0; side < SIDES; side++) {
            double position_m[AXES], node[AXES];
            place_moving_receiver(plan, shot_m, plan->windows.streamer_ends[axis][side],
                                  position_m);
            if (!place_locate(&plan->model->grid, position_m, node))
                return true;
        }
    }
    return false;
}

static bool window_misses_a_slice(const Plan *plan, const Domain *domain) {
    for (int64_t i = 0; i < plan->slice_count; i++)
        if (!place_window_has_slice(domain, &plan->slices[i]))
            return true;
    return false;
}

static void warn_of_losses(const Plan *plan, ShotTally leaving, ShotTally missing) {
    if (leaving.count > 0)
        log_warning("moving receivers leave the grid in %" PRId64 " of %" PRId64
                    " shots, first in shot %" PRId64 "\n  their traces are zero, and marked dead",
                    leaving.count, plan->chosen.count, leaving.first_id);
    if (missing.count > 0)
        log_warning("a slice lies outside the aperture in %" PRId64 " of %" PRId64
                    " shots, first in shot %" PRId64 "\n  it is not written for those shots",
                    missing.count, plan->chosen.count, missing.first_id);
    if (plan->settings->aperture_m > 0 && plan->domain.layer_width == 0)
        log_warning("with boundary.type none, the sides of each shot's aperture reflect\n"
                    "  hint: remove boundary.type or model.aperture");
}

Status windows_measure(Plan *plan, Error *error) {
    const Grid *grid = &plan->model->grid;
    Windows *windows = &plan->windows;
    for (int64_t i = 0; i < plan->receivers.count; i++)
        windows->receiver_nodes =
            place_include(grid, windows->receiver_nodes, plan->receivers.points[i].position_m);
    find_streamer_ends(plan);

    /* widths[w - 1] first marks that width w occurs; the marks are then packed into a list. */
    windows->widths = calloc((size_t)grid->shape[AXIS_X], sizeof *windows->widths);
    if (!windows->widths)
        return plan_out_of_memory(error, "the shots' windows");
    windows->largest = plan->domain;
    int64_t *longest = windows->largest.window_shape;
    longest[AXIS_X] = longest[AXIS_Y] = 1;
    ShotTally leaving = {0}, missing = {0};
    for (int64_t i = 0; i < plan->chosen.count; i++) {
        int64_t id = plan->chosen.ids[i];
        const double *shot_m = plan->shots.points[id - 1].position_m;
        Domain domain = place_window(plan, shot_m);
        for (int axis = AXIS_X; axis <= AXIS_Y; axis++)
            longest[axis] = max_i64(longest[axis], domain.window_shape[axis]);
        windows->widths[domain.window_shape[AXIS_X] - 1] = 1;
        if (streamer_leaves_grid(plan, shot_m))
            tally_add(&leaving, id);
        if (window_misses_a_slice(plan, &domain))
            tally_add(&missing, id);
    }
    for (int64_t width = 1; width <= grid->shape[AXIS_X]; width++)
        if (windows->widths[width - 1])
            windows->widths[windows->width_count++] = width;
    warn_of_losses(plan, leaving, missing);
    return STATUS_OK;
}
