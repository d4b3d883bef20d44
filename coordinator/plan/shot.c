#include "coordinator/plan/shot.h"

#include "coordinator/plan/place.h"
#include "coordinator/plan/stages.h"

#include <stdlib.h>
#include <string.h>

static void place_receivers(Shot *shot) {
    const Plan *plan = shot->plan;
    for (int64_t i = 0; i < plan->receivers.count; i++)
        memcpy(shot->receivers_m + i * AXES, plan->receivers.points[i].position_m,
               sizeof(double[AXES]));
    for (int64_t i = plan->receivers.count; i < shot->receiver_count; i++) {
        double *position_m = shot->receivers_m + i * AXES, node[AXES];
        place_moving_receiver(plan, shot->position_m, i - plan->receivers.count, position_m);
        shot->is_dead[i] = !place_locate(&plan->model->grid, position_m, node);
        shot->dead_count += shot->is_dead[i];
    }
}

static void place_slices(Shot *shot) {
    for (int64_t i = 0; i < shot->plan->slice_count; i++) {
        const PlanSlice *slice = &shot->plan->slices[i];
        if (!place_window_has_slice(&shot->domain, slice))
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

Status shot_create(const Plan *plan, int64_t id, Shot **made, Error *error) {
    Shot *shot = *made = malloc(sizeof *shot);
    if (!shot)
        return plan_out_of_memory(error, "a shot");
    const double *position_m = plan->shots.points[id - 1].position_m;
    *shot = (Shot){.plan = plan,
                   .id = id,
                   .domain = place_window(plan, position_m),
                   .fact = {.name = "source.position"},
                   .source_count = plan->source_count,
                   .sources_m = calloc((size_t)plan->source_count, sizeof(double[AXES])),
                   .receiver_count = plan->receiver_count,
                   .receivers_m = calloc((size_t)plan->receiver_count + 1, sizeof(double[AXES])),
                   .is_dead = calloc((size_t)plan->receiver_count + 1, sizeof(bool)),
                   .slices = calloc((size_t)plan->slice_count + 1, sizeof(ShotSlice))};
    if (!shot->sources_m || !shot->receivers_m || !shot->is_dead || !shot->slices) {
        shot_destroy(shot);
        *made = NULL;
        return plan_out_of_memory(error, "a shot's receivers");
    }
    memcpy(shot->position_m, position_m, sizeof shot->position_m);
    snprintf(shot->fact.value, sizeof shot->fact.value, "%s",
             grid_exact_text(&plan->model->grid, position_m).text);
    for (int64_t source = 0; source < shot->source_count; source++)
        place_source(plan, position_m, source, shot->sources_m + source * AXES);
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
