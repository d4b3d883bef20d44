#include "coordinator/plan/decomposition.h"

#include "coordinator/plan/fit.h"
#include "coordinator/plan/place.h"
#include "coordinator/plan/stages.h"
#include "coordinator/signal/taps.h"

#include <stdlib.h>
#include <string.h>

static Taps place_taps(const Shot *shot, const double position_m[AXES]) {
    double node[AXES];
    place_locate(&shot->plan->model->grid, position_m, node);
    return taps_place(&shot->domain, node);
}

static int64_t count_frames(const Shot *shot) {
    int64_t frames = 0;
    for (int64_t i = 0; i < shot->slice_count; i++)
        frames += shot->slices[i].slice->step_count;
    return frames;
}

static void place_slices(Deal *deal) {
    const Shot *shot = deal->shot;
    Box window = domain_window(&shot->domain);
    int64_t frames = 0;
    for (int64_t i = 0; i < shot->slice_count; i++) {
        const PlanSlice *slice = shot->slices[i].slice;
        int axis = slice->axis;
        deal->slices[i] =
            (SlicePlane){.axis = axis,
                         .index = window.lo[axis] + slice->node - shot->domain.window_first[axis],
                         .first_frame = frames,
                         .frame_count = slice->step_count};
        memcpy(deal->frame_steps + frames, slice->steps,
               (size_t)slice->step_count * sizeof *slice->steps);
        frames += slice->step_count;
    }
}

/* What every member's job has in common: all but the receivers. */
static Job common_job(const Deal *deal) {
    const Shot *shot = deal->shot;
    const Plan *plan = shot->plan;
    const Settings *settings = plan->settings;
    Job job = {.slices = deal->slices,
               .frame_steps = deal->frame_steps,
               .sources = deal->sources,
               .wavelets = plan->wavelets};
    Setup *setup = &job.head.setup;
    setup->partition = deal->partition;
    memcpy(setup->model_shape, plan->model->grid.shape, sizeof setup->model_shape);
    setup->velocity = plan->model->velocity.shared;
    setup->density = plan->model->density.shared;
    setup->halo = (int32_t)settings->halo;
    setup->verify_halos = settings->verify_halos;
    job.head.steps = plan->steps;
    job.head.source_count = shot->source_count;
    job.head.slice_count = shot->slice_count;
    job.head.frame_count = count_frames(shot);
    job.head.source_mode = (int32_t)settings->source_mode;
    job.head.skip_quiet = settings->skip_quiet;
    return job;
}

/* Sorts the live receivers by the member that records them, keeping their order otherwise. */
static void share_receivers(Deal *deal, Taps *unsorted) {
    const Shot *shot = deal->shot;
#pragma omp parallel for schedule(static) if (shot->receiver_count > 4096)
    for (int64_t i = 0; i < shot->receiver_count; i++)
        if (!shot->is_dead[i])
            unsorted[i] = place_taps(shot, shot->receivers_m + i * AXES);

    for (int64_t i = 0; i < shot->receiver_count; i++)
        if (!shot->is_dead[i])
            deal->hands[partition_owner(&deal->partition, taps_home_plane(&unsorted[i]))]
                .job.head.receiver_count++;
    int64_t next[MAX_MEMBERS] = {0}, dealt = 0;
    for (int member = 0; member < deal->partition.members; member++) {
        Hand *hand = &deal->hands[member];
        hand->job.receivers = deal->receivers + dealt;
        hand->receiver_index = deal->receiver_index + dealt;
        next[member] = dealt;
        dealt += hand->job.head.receiver_count;
    }
    for (int64_t i = 0; i < shot->receiver_count; i++) {
        if (shot->is_dead[i])
            continue;
        int64_t place = next[partition_owner(&deal->partition, taps_home_plane(&unsorted[i]))]++;
        deal->receivers[place] = unsorted[i];
        deal->receiver_index[place] = i;
    }
}

static bool fill(Deal *deal) {
    const Shot *shot = deal->shot;
    size_t receivers = (size_t)shot->receiver_count + 1;
    deal->hands = calloc((size_t)deal->partition.members, sizeof *deal->hands);
    deal->slices = calloc((size_t)shot->slice_count + 1, sizeof *deal->slices);
    deal->frame_steps = calloc((size_t)count_frames(shot) + 1, sizeof *deal->frame_steps);
    deal->sources = calloc((size_t)shot->source_count, sizeof *deal->sources);
    deal->receivers = calloc(receivers, sizeof *deal->receivers);
    deal->receiver_index = calloc(receivers, sizeof *deal->receiver_index);
    Taps *unsorted = calloc(receivers, sizeof *unsorted);
    bool has_memory = deal->hands && deal->slices && deal->frame_steps && deal->sources &&
                      deal->receivers && deal->receiver_index && unsorted;
    if (has_memory) {
        place_slices(deal);
        for (int64_t i = 0; i < shot->source_count; i++)
            deal->sources[i] = place_taps(shot, shot->sources_m + i * AXES);
        for (int member = 0; member < deal->partition.members; member++)
            deal->hands[member].job = common_job(deal);
        share_receivers(deal, unsorted);
    }
    free(unsorted);
    return has_memory;
}

Status deal_create(const Shot *shot, const TeamPlan *team, Deal **made, Error *error) {
    Deal *deal = *made = calloc(1, sizeof *deal);
    if (!deal)
        return plan_out_of_memory(error, "a shot's jobs");
    const char *reason;
    deal->shot = shot;
    deal->partition = fit_partition(shot->plan, team, &shot->domain, &reason);
    if (fill(deal))
        return STATUS_OK;
    deal_destroy(deal);
    *made = NULL;
    return plan_out_of_memory(error, "a shot's jobs");
}

void deal_destroy(Deal *deal) {
    if (!deal)
        return;
    free(deal->hands);
    free(deal->slices);
    free(deal->frame_steps);
    free(deal->sources);
    free(deal->receivers);
    free(deal->receiver_index);
    free(deal);
}
