#include "coordinator/task/shot.h"

#include "coordinator/plan/place.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void place_receivers(Shot *shot) {
    const Task *task = shot->task;
    for (int64_t i = 0; i < task->survey->receivers.count; i++)
        memcpy(shot->receivers_m + i * AXES, task->survey->receivers.points[i].position_m,
               sizeof(double[AXES]));
    for (int64_t i = task->survey->receivers.count; i < shot->receiver_count; i++) {
        double *position_m = shot->receivers_m + i * AXES, node[AXES];
        survey_place_moving_receiver(task->survey, shot->position_m,
                                     i - task->survey->receivers.count, position_m);
        shot->is_dead[i] = !place_locate(&task->scheme->grid, position_m, node);
        shot->dead_count += shot->is_dead[i];
    }
}

static void place_slices(Shot *shot) {
    for (int64_t i = 0; i < shot->task->scheme->slices.count; i++) {
        const Slice *slice = &shot->task->scheme->slices.items[i];
        if (!slices_cross_window(slice, &shot->domain))
            continue;
        ShotSlice *placed = &shot->slices[shot->slice_count++];
        placed->slice = slice;
        placed->axes[0] = axis_of_rows(slice->axis);
        placed->axes[1] = axis_of_columns(slice->axis);
        for (int k = 0; k < 2; k++) {
            placed->first_node[k] = shot->domain.window_first[placed->axes[k]];
            placed->shape[k] = shot->domain.window_shape[placed->axes[k]];
        }
    }
}

Status shot_create(const Task *task, int64_t item, Shot **made, Error *error) {
    int64_t id = task_shot_of(task, item);
    Shot *shot = *made = malloc(sizeof *shot);
    if (!shot)
        return error_no_memory(error, "a shot");
    const double *position_m = survey_shot_position(task->survey, id);
    *shot =
        (Shot){.task = task,
               .item = item,
               .id = id,
               .model = task->models[task_model_of(task, item)],
               .domain = aperture_window(&task->scheme->aperture, task->survey, id),
               .source_count = survey_source_count(task->survey),
               .sources_m = calloc((size_t)survey_source_count(task->survey), sizeof(double[AXES])),
               .receiver_count = survey_receiver_count(task->survey),
               .receivers_m =
                   calloc((size_t)survey_receiver_count(task->survey) + 1, sizeof(double[AXES])),
               .is_dead = calloc((size_t)survey_receiver_count(task->survey) + 1, sizeof(bool)),
               .slices = calloc((size_t)task->scheme->slices.count + 1, sizeof(ShotSlice))};
    if (!shot->sources_m || !shot->receivers_m || !shot->is_dead || !shot->slices) {
        shot_destroy(shot);
        *made = NULL;
        return error_no_memory(error, "a shot's receivers");
    }
    memcpy(shot->position_m, position_m, sizeof shot->position_m);
    for (int64_t source = 0; source < shot->source_count; source++)
        survey_place_source(task->survey, position_m, source, shot->sources_m + source * AXES);
    place_receivers(shot);
    place_slices(shot);
    return STATUS_OK;
}

void shot_destroy(Shot *shot) {
    if (!shot)
        return;
    free(shot->sources_m);
    free(shot->receivers_m);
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
