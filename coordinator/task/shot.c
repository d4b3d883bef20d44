#include "coordinator/task/shot.h"

#include "coordinator/plan/place.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void place_receivers(Shot *shot) {
    const Task *task = shot->task;
    bool may_leave = !survey_shares_receivers(task->survey);
    for (int64_t i = 0; i < shot->receiver_count; i++) {
        Receiver receiver = survey_receiver(task->survey, shot->id, i);
        double node[AXES];
        memcpy(shot->receivers_m + i * AXES, receiver.position_m, sizeof receiver.position_m);
        shot->channels[i] = receiver.channel;
        shot->is_dead[i] =
            receiver.is_dead ||
            (may_leave && !place_locate(&task->scheme->grid, receiver.position_m, node));
        shot->dead_count += shot->is_dead[i];
    }
}

ShotSlice shot_slice_of(const Slice *slice, Lattice nodes) {
    ShotSlice placed = {.slice = slice, .nodes = nodes};
    for (int axis = 0; axis < AXES; axis++) {
        if (axis == slice->axis)
            continue;
        placed.axes[placed.rank] = axis;
        placed.shape[placed.rank++] = nodes.count[axis];
    }
    return placed;
}

static void place_slices(Shot *shot) {
    for (int64_t i = 0; i < shot->task->scheme->slices.count; i++) {
        const Slice *slice = &shot->task->scheme->slices.items[i];
        Lattice nodes = slices_in_window(slice, &shot->domain);
        if (lattice_cells(nodes) > 0)
            shot->slices[shot->slice_count++] = shot_slice_of(slice, nodes);
    }
}

static Status fill(Shot *shot, Error *error) {
    const Task *task = shot->task;
    size_t receivers = (size_t)shot->receiver_count + 1;
    shot->sources_m = calloc((size_t)shot->source_count, sizeof(double[AXES]));
    shot->receivers_m = calloc(receivers, sizeof(double[AXES]));
    shot->channels = calloc(receivers, sizeof *shot->channels);
    shot->is_dead = calloc(receivers, sizeof *shot->is_dead);
    shot->slices = calloc((size_t)task->scheme->slices.count + 1, sizeof *shot->slices);
    if (!shot->sources_m || !shot->receivers_m || !shot->channels || !shot->is_dead ||
        !shot->slices)
        return error_no_memory(error, "a shot's receivers");
    memcpy(shot->position_m, survey_shot_position(task->survey, shot->id), sizeof shot->position_m);
    for (int64_t source = 0; source < shot->source_count; source++)
        survey_place_source(task->survey, shot->id, source, shot->sources_m + source * AXES);
    shot->trace_count = task->scheme->recording.count * shot->receiver_count;
    place_receivers(shot);
    place_slices(shot);
    if (shot->wavelets)
        return STATUS_OK;
    return timing_sample_wavelets(&task->scheme->timing, task->survey, shot->id, &shot->wavelets,
                                  error);
}

Status shot_create(const Task *task, int64_t item, Shot **made, Error *error) {
    int64_t id = task_shot_of(task, item);
    Shot *shot = *made = malloc(sizeof *shot);
    if (!shot)
        return error_no_memory(error, "a shot");
    *shot = (Shot){.task = task,
                   .item = item,
                   .id = id,
                   .model = task->models[task_model_of(task, item)],
                   .record = survey_record(task->survey, id),
                   .shot_point = survey_shot_point(task->survey, id),
                   .domain = aperture_window(&task->scheme->aperture, task->survey, id),
                   .source_count = survey_source_count(task->survey),
                   .wavelets = task->scheme->wavelets,
                   .owns_wavelets = !task->scheme->wavelets,
                   .receiver_count = survey_receiver_count(task->survey, id)};
    if (fill(shot, error) == STATUS_OK)
        return STATUS_OK;
    shot_destroy(shot);
    *made = NULL;
    return error_status(error);
}

void shot_destroy(Shot *shot) {
    if (!shot)
        return;
    if (shot->owns_wavelets)
        free(shot->wavelets);
    free(shot->sources_m);
    free(shot->receivers_m);
    free(shot->channels);
    free(shot->is_dead);
    free(shot->slices);
    free(shot);
}

Status shot_check_traces(const Shot *shot, const float *traces, int64_t count, Error *error) {
    int64_t values = count * shot->task->scheme->timing.traces.samples;
    int bad = 0;
#pragma omp simd reduction(| : bad)
    for (int64_t i = 0; i < values; i++)
        bad |= !isfinite(traces[i]);
    if (!bad)
        return STATUS_OK;
    error_set(error, STATUS_NUMERICAL, "the traces of %s overflow float32",
              task_item_name(shot->task, shot->item).text);
    return error_hint(error, "lower the source's amplitude");
}
