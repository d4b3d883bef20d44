#include "coordinator/task/decomposition.h"

#include "coordinator/task/point_taps.h"

#include <stdlib.h>
#include <string.h>

static int64_t count_frames(const Shot *shot) {
    int64_t frames = 0;
    for (int64_t i = 0; i < shot->slice_count; i++)
        frames += shot->slices[i].slice->step_count;
    return frames;
}

static void place_slices(Decomposition *decomposition) {
    const Shot *shot = decomposition->shot;
    Box window = domain_window(&shot->domain);
    int64_t frames = 0;
    for (int64_t i = 0; i < shot->slice_count; i++) {
        const Slice *slice = shot->slices[i].slice;
        Lattice cells = shot->slices[i].nodes;
        for (int axis = 0; axis < AXES; axis++)
            cells.first[axis] += window.lo[axis] - shot->domain.window_first[axis];
        decomposition->slices[i] =
            (JobSlice){.cells = cells, .first_frame = frames, .frame_count = slice->step_count};
        memcpy(decomposition->frame_steps + frames, slice->steps,
               (size_t)slice->step_count * sizeof *slice->steps);
        frames += slice->step_count;
    }
}

/* What every member's job has in common: all but the receivers. */
static Job common_job(const Decomposition *decomposition) {
    const Shot *shot = decomposition->shot;
    const Task *task = shot->task;
    const Settings *settings = task->settings;
    Job job = {.slices = decomposition->slices,
               .frame_steps = decomposition->frame_steps,
               .sources = decomposition->sources,
               .wavelets = shot->wavelets};
    Setup *setup = &job.head.setup;
    setup->partition = decomposition->partition;
    memcpy(setup->model_shape, task->scheme->grid.shape, sizeof setup->model_shape);
    setup->velocity = shot->model->velocity.shared;
    setup->density = shot->model->density.shared;
    setup->q = shot->model->q.shared;
    setup->halo = (int32_t)settings->halo;
    setup->verify_halos = settings->verify_halos;
    job.head.steps = task->scheme->timing.steps;
    job.head.source_count = shot->source_count;
    job.head.slice_count = shot->slice_count;
    job.head.frame_count = count_frames(shot);
    job.head.source_mode = (int32_t)settings->source_mode;
    job.head.skip_quiet = settings->skip_quiet;
    return job;
}

/* Sorts the live receivers by the member that records them, keeping their order otherwise. */
static void share_receivers(Decomposition *decomposition, Taps *unsorted) {
    const Shot *shot = decomposition->shot;
#pragma omp parallel for schedule(static) if (shot->trace_count > 4096)
    for (int64_t i = 0; i < shot->trace_count; i++)
        if (!shot_trace_is_dead(shot, i))
            unsorted[i] = shot_trace_taps(shot, i);

    for (int64_t i = 0; i < shot->trace_count; i++)
        if (!shot_trace_is_dead(shot, i))
            decomposition->jobs[taps_owner(&unsorted[i], &decomposition->partition)]
                .job.head.receiver_count++;
    int64_t next[MAX_MEMBERS] = {0}, assigned = 0;
    for (int member = 0; member < decomposition->partition.members; member++) {
        RankJob *rank_job = &decomposition->jobs[member];
        rank_job->job.receivers = decomposition->receivers + assigned;
        rank_job->receiver_index = decomposition->receiver_index + assigned;
        next[member] = assigned;
        assigned += rank_job->job.head.receiver_count;
    }
    for (int64_t i = 0; i < shot->trace_count; i++) {
        if (shot_trace_is_dead(shot, i))
            continue;
        int64_t place = next[taps_owner(&unsorted[i], &decomposition->partition)]++;
        decomposition->receivers[place] = unsorted[i];
        decomposition->receiver_index[place] = i;
    }
}

static bool fill(Decomposition *decomposition) {
    const Shot *shot = decomposition->shot;
    size_t receivers = (size_t)shot->trace_count + 1;
    decomposition->jobs =
        calloc((size_t)decomposition->partition.members, sizeof *decomposition->jobs);
    decomposition->slices = calloc((size_t)shot->slice_count + 1, sizeof *decomposition->slices);
    decomposition->frame_steps =
        calloc((size_t)count_frames(shot) + 1, sizeof *decomposition->frame_steps);
    decomposition->sources = calloc((size_t)shot->source_count, sizeof *decomposition->sources);
    decomposition->receivers = calloc(receivers, sizeof *decomposition->receivers);
    decomposition->receiver_index = calloc(receivers, sizeof *decomposition->receiver_index);
    Taps *unsorted = calloc(receivers, sizeof *unsorted);
    bool has_memory = decomposition->jobs && decomposition->slices && decomposition->frame_steps &&
                      decomposition->sources && decomposition->receivers &&
                      decomposition->receiver_index && unsorted;
    if (has_memory) {
        place_slices(decomposition);
        for (int64_t i = 0; i < shot->source_count; i++)
            decomposition->sources[i] = shot_source_taps(shot, i);
        for (int member = 0; member < decomposition->partition.members; member++)
            decomposition->jobs[member].job = common_job(decomposition);
        share_receivers(decomposition, unsorted);
    }
    free(unsorted);
    return has_memory;
}

Status decomposition_create(Shot *shot, const Resources *resources, const TeamPlan *team,
                            Decomposition **made, Error *error) {
    Decomposition *decomposition = *made = calloc(1, sizeof *decomposition);
    if (!decomposition)
        return error_no_memory(error, "a shot's jobs");
    const char *reason;
    decomposition->shot = shot;
    decomposition->partition =
        fit_partition(&resources->workload, &resources->machine, team, &shot->domain, &reason);
    if (fill(decomposition)) {
        for (int member = 0; member < team->members && team->is_staged; member++)
            decomposition->jobs[member].job.head.setup.halo = HALO_STAGED;
        return STATUS_OK;
    }
    decomposition_destroy(decomposition);
    *made = NULL;
    return error_no_memory(error, "a shot's jobs");
}

void decomposition_destroy(Decomposition *decomposition) {
    if (!decomposition)
        return;
    free(decomposition->jobs);
    free(decomposition->slices);
    free(decomposition->frame_steps);
    free(decomposition->sources);
    free(decomposition->receivers);
    free(decomposition->receiver_index);
    free(decomposition);
}
