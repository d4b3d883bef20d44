#include "coordinator/plan/slices.h"

#include "coordinator/log/log.h"
#include "coordinator/plan/place.h"
#include "coordinator/signal/taps.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FRAMES = 1000000 }; /* of one shot, over all its slices */

static Status find_node(const Grid *grid, const SliceSpec *spec, const Slice *slice, int axis,
                        double at_m, int64_t *nearest, Error *error) {
    double node = taps_snap((at_m - grid->origin_m[axis]) / grid->spacing_m[axis]);
    double slack = place_rounding_cells(at_m, grid->spacing_m[axis]);
    if (!(node >= -slack && node <= (double)(grid->shape[axis] - 1) + slack)) {
        error_write(error, STATUS_INPUT, spec->where, "%s %s at %c = %.12g m is outside the grid",
                    slices_noun(slice), spec->name, axis_letter(axis), at_m);
        return error_hint(error, "give a position from %.12g to %.12g m%s", grid->origin_m[axis],
                          grid_coordinate(grid, axis, grid->shape[axis] - 1),
                          grid->is_rotated ? ", along the turned grid's own axis" : "");
    }
    *nearest = clamp_i64(llround(node), 0, grid->shape[axis] - 1);
    return STATUS_OK;
}

static Status choose_plane(const Grid *grid, const SliceSpec *spec, Slice *slice, Error *error) {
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
    int axis = slice->axis = spec->axis;
    slice->nodes.count[axis] = 1;
    return find_node(grid, spec, slice, axis, spec->at_m, &slice->nodes.first[axis], error);
}

static Status check_entries(const Grid *grid, const SliceSpec *spec, const char *key,
                            const Triple *triple, Error *error) {
    if (triple->count <= 1 || triple->count == grid->dimensions)
        return STATUS_OK;
    error_write(error, STATUS_INPUT, spec->where,
                "`%s` of volume %s has %d entries, but the grid is %dD", key, spec->name,
                triple->count, grid->dimensions);
    return error_hint(error, "give %s", grid->dimensions == 3 ? "[x, y, z]" : "[x, z]");
}

static Status choose_volume(const Grid *grid, const SliceSpec *spec, Slice *slice, Error *error) {
    TRY(check_entries(grid, spec, "stride", &spec->stride, error));
    TRY(check_entries(grid, spec, "from", &spec->from_m, error));
    TRY(check_entries(grid, spec, "to", &spec->to_m, error));
    slice->axis = grid->dimensions == 2 ? AXIS_Y : -1;
    for (int axis = 0; axis < AXES; axis++) {
        if (!grid_has_axis(grid, axis))
            continue;
        int64_t from = 0, to = grid->shape[axis] - 1;
        if (spec->from_m.count > 0)
            TRY(find_node(grid, spec, slice, axis, spec->from_m.value[axis], &from, error));
        if (spec->to_m.count > 0)
            TRY(find_node(grid, spec, slice, axis, spec->to_m.value[axis], &to, error));
        int64_t stride = slice->nodes.stride[axis] = (int64_t)spec->stride.value[axis];
        slice->nodes.first[axis] = min_i64(from, to);
        slice->nodes.count[axis] = llabs(to - from) / stride + 1;
    }
    return STATUS_OK;
}

/* Frames cannot be closer than steps are. */
static double frame_interval_s(const Timing *timing, const SliceSpec *spec) {
    return fmax(spec->every_s, timing->dt_s);
}

static int64_t count_frames(const Timing *timing, const SliceSpec *spec) {
    if (spec->every_s <= 0)
        return spec->step_count;
    return resample_sample_count(timing->duration_s, frame_interval_s(timing, spec));
}

/* Whether the run file leaves the number of steps open, so that its author could not know it. */
static bool has_automatic_length(const Settings *settings) {
    return settings->steps == 0 && settings->dt_s == 0;
}

/* Frames fall on steps, so their gaps are equal only where `every` is a whole number of them. The
 * plan always tells of that, and a notice does where the gaps differ by more than a tenth. */
static void advise_on_gaps(const Timing *timing, const SliceSpec *spec, const Slice *slice) {
    int64_t least = slice->least_gap, most = slice->most_gap;
    if (10 * (most - least) <= least)
        return;
    double even_dt_s = spec->every_s / ceil(spec->every_s / timing->dt_s);
    log_notice("the frames of %s %s are unevenly spaced, %.9g or %.9g s apart, since `every` is "
               "no whole number of steps; %s-%s.json has their times\n"
               "  hint: for even frames, set time.dt to %.9g",
               slices_noun(slice), spec->name, (double)least * timing->dt_s,
               (double)most * timing->dt_s, slices_noun(slice), spec->name, even_dt_s);
}

static Status choose_frames(const Settings *settings, const Timing *timing, const SliceSpec *spec,
                            int64_t count, Slice *slice, Error *error) {
    int64_t *steps = slice->steps = malloc((size_t)max_i64(count, 1) * sizeof *steps);
    if (!steps)
        return error_no_memory(error, "a slice's steps");
    const char *noun = slices_noun(slice);
    bool ascends = true, is_late = false;
    for (int64_t i = 0; i < count; i++) {
        double time_s = (double)i * frame_interval_s(timing, spec);
        steps[i] = spec->every_s > 0 ? min_i64(llround(time_s / timing->dt_s), timing->asked_steps)
                                     : spec->steps[i];
        if (steps[i] > timing->asked_steps && !has_automatic_length(settings)) {
            error_write(error, STATUS_INPUT, spec->where,
                        "%s %s asks for step %" PRId64 ", but the run ends at step %" PRId64, noun,
                        spec->name, steps[i], timing->asked_steps);
            return error_hint(error, "choose an earlier step, or lengthen the run");
        }
        is_late = is_late || steps[i] > timing->asked_steps;
        ascends = ascends && (i == 0 || steps[i] > steps[i - 1]);
    }
    qsort(steps, (size_t)count, sizeof *steps, compare_i64);
    for (int64_t i = 0; i < count; i++) {
        int64_t step = min_i64(steps[i], timing->asked_steps);
        if (i == 0 || step != steps[slice->step_count - 1])
            steps[slice->step_count++] = step;
    }

    if (is_late)
        log_warning("%s %s asks for a step past the last, which the automatic dt makes %" PRId64
                    ", and gets that one instead; set time.dt or time.steps to reach later ones",
                    noun, spec->name, timing->asked_steps);
    if (spec->every_s <= 0 && !ascends)
        log_warning("the steps of %s %s are written in ascending order, each once", noun,
                    spec->name);
    if (spec->every_s > 0 && spec->every_s < timing->dt_s * (1 - 1e-9))
        log_warning("%s %s asks for a frame every %g s, and gets one every step, which is %g s",
                    noun, spec->name, spec->every_s, timing->dt_s);
    for (int64_t i = 1; spec->every_s > 0 && i < slice->step_count; i++) {
        int64_t gap = steps[i] - steps[i - 1];
        slice->least_gap = i == 1 ? gap : min_i64(slice->least_gap, gap);
        slice->most_gap = max_i64(slice->most_gap, gap);
    }
    /* Once for a list of slices that share their frames. */
    bool is_first = spec == (slice->is_volume ? settings->volumes : settings->slices);
    if (spec->every_s > 0 && (is_first || spec[-1].every_s != spec->every_s))
        advise_on_gaps(timing, spec, slice);
    if (spec->every_s > 0 && count == 1)
        log_warning("%s %s has only its frame at t = 0, since `every` is %g s and the run "
                    "ends at %g s",
                    noun, spec->name, spec->every_s, timing->duration_s);
    return STATUS_OK;
}

/* Each has a velocity-NAME.npy. */
static Status check_names(const Settings *settings, Error *error) {
    for (int64_t i = 0; i < settings->volume_count; i++)
        for (int64_t k = 0; k < settings->slice_count; k++)
            if (strcmp(settings->volumes[i].name, settings->slices[k].name) == 0) {
                error_write(error, STATUS_INPUT, settings->volumes[i].where,
                            "a slice and a volume are both named '%s'", settings->slices[k].name);
                return error_hint(error, "give each its own name, which is also its file's");
            }
    return STATUS_OK;
}

Status slices_create(const Settings *settings, const Grid *grid, const Timing *timing,
                     Slices *slices, Error *error) {
    TRY(check_names(settings, error));
    int64_t total = settings->slice_count + settings->volume_count;
    slices->items = calloc((size_t)total + 1, sizeof *slices->items);
    if (!slices->items)
        return error_no_memory(error, "the slices");
    slices->count = total;
    int64_t frames = 0;
    for (int64_t i = 0; i < slices->count; i++) {
        bool is_volume = i >= settings->slice_count;
        const SliceSpec *spec =
            is_volume ? &settings->volumes[i - settings->slice_count] : &settings->slices[i];
        Slice *slice = &slices->items[i];
        *slice = (Slice){
            .name = spec->name, .is_volume = is_volume, .nodes = lattice_of_box(grid_box(grid))};
        int64_t count = count_frames(timing, spec);
        frames += count;
        if (frames > MAX_FRAMES) {
            error_write(error, STATUS_INPUT, spec->where,
                        "%s %s brings a shot to %" PRId64 " frames, and the limit is %d",
                        slices_noun(slice), spec->name, frames, MAX_FRAMES);
            return error_hint(error, "record fewer frames, with a longer `every`");
        }
        TRY((is_volume ? choose_volume : choose_plane)(grid, spec, slice, error));
        TRY(choose_frames(settings, timing, spec, count, slice, error));
    }
    return STATUS_OK;
}

Lattice slices_in_window(const Slice *slice, const Domain *domain) {
    Box window;
    for (int axis = 0; axis < AXES; axis++) {
        window.lo[axis] = domain->window_first[axis];
        window.hi[axis] = window.lo[axis] + domain->window_shape[axis];
    }
    return lattice_within(slice->nodes, window);
}

void slices_destroy(Slices *slices) {
    for (int64_t i = 0; i < slices->count; i++)
        free(slices->items[i].steps);
    free(slices->items);
}
