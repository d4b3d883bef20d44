#include "coordinator/log/log.h"
#include "coordinator/plan/stages.h"
#include "coordinator/signal/taps.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static Status choose_plane(const Grid *grid, const SliceSpec *spec, PlanSlice *slice,
                           Error *error) {
    if (grid->dimensions == 2 && spec->axis >= 0) {
        error_write(error, STATUS_INPUT, spec->where, "slice %s has an axis, but the grid is 2D",
                    spec->name);
        return error_hint(error, "remove axis and at: in 2D a slice is the whole field");
    }
    if (grid->dimensions == 2) {
        slice->axis = AXIS_Y;
        return STATUS_OK;
    }
    if (spec->axis < 0) {
        error_write(error, STATUS_INPUT, spec->where, "slice %s has no axis, but the grid is 3D",
                    spec->name);
        return error_hint(error, "give it a plane, such as axis: y, at: %.12g",
                          grid_coordinate(grid, AXIS_Y, grid->shape[AXIS_Y] / 2));
    }
    int axis = spec->axis;
    double node = taps_snap((spec->at_m - grid->origin_m[axis]) / grid->spacing_m[axis]);
    if (!(node >= 0 && node <= (double)(grid->shape[axis] - 1))) {
        error_write(error, STATUS_INPUT, spec->where,
                    "slice %s at %c = %.12g m is outside the grid", spec->name, axis_letter(axis),
                    spec->at_m);
        return error_hint(error, "give a position from %.12g to %.12g m%s", grid->origin_m[axis],
                          grid_coordinate(grid, axis, grid->shape[axis] - 1),
                          grid->is_rotated ? ", along the turned grid's own axis" : "");
    }
    slice->axis = axis;
    slice->node = llround(node);
    return STATUS_OK;
}

/* Frames cannot be closer than steps are. */
static double frame_interval_s(const Plan *plan, const SliceSpec *spec) {
    return fmax(spec->every_s, plan->domain.dt_s);
}

static int64_t count_frames(const Plan *plan, const SliceSpec *spec) {
    if (spec->every_s <= 0)
        return spec->step_count;
    return resample_sample_count(plan->duration_s, frame_interval_s(plan, spec));
}

/* Whether the run file leaves the number of steps open, so that its author could not know it. */
static bool has_automatic_length(const Settings *settings) {
    return settings->steps == 0 && settings->dt_s == 0;
}

static Status choose_frames(const Plan *plan, const SliceSpec *spec, int64_t count,
                            PlanSlice *slice, Error *error) {
    int64_t *steps = slice->steps = malloc((size_t)max_i64(count, 1) * sizeof *steps);
    if (!steps)
        return plan_out_of_memory(error, "a slice's steps");
    bool ascends = true, is_late = false;
    for (int64_t i = 0; i < count; i++) {
        double time_s = (double)i * frame_interval_s(plan, spec);
        steps[i] = spec->every_s > 0
                       ? min_i64(llround(time_s / plan->domain.dt_s), plan->asked_steps)
                       : spec->steps[i];
        if (steps[i] > plan->asked_steps && !has_automatic_length(plan->settings)) {
            error_write(error, STATUS_INPUT, spec->where,
                        "slice %s asks for step %" PRId64 ", but the run ends at step %" PRId64,
                        spec->name, steps[i], plan->asked_steps);
            return error_hint(error, "choose an earlier step, or lengthen the run");
        }
        is_late = is_late || steps[i] > plan->asked_steps;
        ascends = ascends && (i == 0 || steps[i] > steps[i - 1]);
    }
    qsort(steps, (size_t)count, sizeof *steps, compare_i64);
    for (int64_t i = 0; i < count; i++) {
        int64_t step = min_i64(steps[i], plan->asked_steps);
        if (i == 0 || step != steps[slice->step_count - 1])
            steps[slice->step_count++] = step;
    }

    if (is_late)
        log_warning("slice %s asks for a step past the last, which the automatic dt makes %" PRId64
                    ", and gets that one instead; set time.dt or time.steps to reach later ones",
                    spec->name, plan->asked_steps);
    if (spec->every_s <= 0 && !ascends)
        log_warning("the steps of slice %s are written in ascending order, each once", spec->name);
    if (spec->every_s > 0 && spec->every_s < plan->domain.dt_s * (1 - 1e-9))
        log_warning("slice %s asks for a frame every %g s, and gets one every step, which is %g s",
                    spec->name, spec->every_s, plan->domain.dt_s);
    if (spec->every_s > 0 && count == 1)
        log_warning("slice %s has only its frame at t = 0, since `every` is %g s and the run "
                    "ends at %g s",
                    spec->name, spec->every_s, plan->duration_s);
    return STATUS_OK;
}

Status slices_create(Plan *plan, Error *error) {
    const Settings *settings = plan->settings;
    plan->slices = calloc((size_t)settings->slice_count + 1, sizeof *plan->slices);
    if (!plan->slices)
        return plan_out_of_memory(error, "the slices");
    plan->slice_count = settings->slice_count;
    int64_t frames = 0;
    for (int64_t i = 0; i < plan->slice_count; i++) {
        const SliceSpec *spec = &settings->slices[i];
        int64_t count = count_frames(plan, spec);
        frames += count;
        if (frames > MAX_FRAMES) {
            error_write(error, STATUS_INPUT, spec->where,
                        "slice %s brings a shot to %" PRId64 " frames, and the limit is %d",
                        spec->name, frames, MAX_FRAMES);
            return error_hint(error, "record fewer frames, with a longer `every`");
        }
        plan->slices[i].name = spec->name;
        TRY(choose_plane(&plan->model->grid, spec, &plan->slices[i], error));
        TRY(choose_frames(plan, spec, count, &plan->slices[i], error));
    }
    return STATUS_OK;
}
