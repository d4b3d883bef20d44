/* A GPU takes the shots many at a time. The propagator takes them one by one on the CPU, and on a
 * GPU those that need it: the bits are the same, and it tells exactly where a shot goes wrong. */
#include "worker/tasks/batch_task.h"

#include "worker/propagator/propagator.h"
#include "worker/tasks/imaging/group.h"
#include "worker/tasks/imaging/shot.h"

#include <math.h>
#include <stdlib.h>

/* One shot's samples on their way to the host. */
typedef struct {
    Propagator propagator;
    float *samples; /* [level][receiver] */
    int64_t full_level;
} HostRecording;

static Status fetch_block(void *context, int field, Error *error) {
    (void)field;
    HostRecording *recording = context;
    Propagator *propagator = &recording->propagator;
    Member *member = propagator->stepper.member;
    const Receivers *receivers = &propagator->stepper.wave->points.receivers;
    int64_t floats = (propagator->next_level - propagator->block_level) * receivers->count;
    if (floats > 0)
        member->backend->device.copy(
            STREAM_MAIN, recording->samples + propagator->block_level * receivers->count,
            receivers->block, floats * (int64_t)sizeof(float));
    propagator->block_level = propagator->next_level;
    recording->full_level = propagator->next_level + receivers->rows - 1;
    return member_drain(member, STREAM_MAIN, error);
}

static Status record_shot(BatchRun *run, const Job *job, HostRecording *recording, Error *error) {
    Propagator *propagator = &recording->propagator;
    TRY(workspace_load(run->workspace, run->member, &job->head.setup, error));
    TRY(propagator_start(propagator, run->member, run->workspace, job, error));
    TRY(batch_run_begin(run, &run->workspace->ready, error));
    TRY(fetch_block(recording, NO_FIELD, error));
    propagator->hooks[0] = (Hook){fetch_block, recording, &recording->full_level};
    GrowthLimit growth = growth_start(job);
    const int64_t *step = &propagator->stepper.step;
    do {
        TRY(propagator_advance(propagator, job->head.steps, error));
        if (*step % STEPS_BETWEEN_CHECKS == 0 || *step == job->head.steps)
            TRY(propagator_check_field(propagator, &growth, error));
    } while (*step < job->head.steps);
    return fetch_block(recording, NO_FIELD, error);
}

static Status check_traces(const float *traces, int64_t count, Error *error) {
    int overflows = 0;
#pragma omp simd reduction(| : overflows)
    for (int64_t i = 0; i < count; i++)
        overflows |= !isfinite(traces[i]);
    if (!overflows)
        return STATUS_OK;
    error_set(error, STATUS_NUMERICAL, "the traces overflow float32");
    return error_hint(error, "lower the source's amplitude");
}

static Status write_traces(const BatchRun *run, const float *samples, Error *error) {
    enum { PIECE_FLOATS = 1 << 23 }; /* between heartbeats */
    const ShotEntry *shot = &run->request->shots[run->finished];
    Member *member = run->member;
    int64_t length = run->resampler->samples, receivers = shot->receiver_count;
    int64_t width =
        round_up(divide_up(PIECE_FLOATS, max_i64(length, run->resampler->recorded)), WARP_LANES);
    member_spend(member, SPENT_OUTPUT);
    for (int64_t first = 0; first < receivers; first += width) {
        int64_t count = min_i64(width, receivers - first);
        float *traces =
            (float *)result_memory_at(run->results, shot->traces_offset_bytes) + first * length;
        member_enter(member, PHASE_OUTPUT);
        TRY(resampler_run(run->resampler, samples + first, receivers, count, member->host_threads,
                          traces, error));
        TRY(check_traces(traces, count * length, error));
    }
    member_spend(member, SPENT_COMPUTE);
    return STATUS_OK;
}

static Status run_next_alone(BatchRun *run, Error *error) {
    Job job;
    batch_get_job(run->request, run->finished, &job);
    size_t floats = (size_t)((job.head.steps + 1) * job.head.receiver_count);
    HostRecording recording = {.samples = malloc((floats + 1) * sizeof(float))};
    if (!recording.samples)
        return error_set(error, STATUS_WORKER, "no host memory for a shot's samples");
    Status status = record_shot(run, &job, &recording, error);
    if (status == STATUS_OK)
        status = write_traces(run, recording.samples, error);
    free(recording.samples);
    if (status == STATUS_OK)
        batch_run_finish_shots(run, 1);
    return status;
}

void batch_task_unload(BatchTask *task, const Member *member) {
    imaging_memory_unload(&task->imaging, member);
    batch_pipeline_destroy(task->pipeline);
    batch_pair_destroy(&task->pair, member->backend);
    resampler_destroy(task->resampler);
    task->pipeline = NULL;
    task->resampler = NULL;
}

static Status load_tables(BatchTask *task, const Member *member, const BatchHead *head,
                          Error *error) {
    TraceTiming had = task->timing, wanted = head->timing;
    int64_t levels = min_i64(head->steps, resample_steps_needed(wanted)) + 1;
    if (task->resampler && task->levels == levels && had.dt_s == wanted.dt_s &&
        had.interval_s == wanted.interval_s && had.samples == wanted.samples &&
        had.correct_dispersion == wanted.correct_dispersion)
        return STATUS_OK;
    batch_task_unload(task, member);
    task->timing = wanted;
    task->levels = levels;
    return resampler_create(wanted, levels, &task->resampler, error);
}

/* Maps the models and the traces, and checks that they hold what the furthest shots name. */
static Status map_arrays(const BatchRun *run, Error *error) {
    const BatchRequest *request = run->request;
    Setup setup = request->head.setup;
    int64_t *velocity = &setup.velocity.array.offset_bytes,
            *density = &setup.density.array.offset_bytes;
    int64_t end = *velocity = *density = 0;
    for (int64_t i = 0; i < request->head.shot_count; i++) {
        const ShotEntry *shot = &request->shots[i];
        *velocity = max_i64(*velocity, shot->velocity_offset_bytes);
        *density = max_i64(*density, shot->density_offset_bytes);
        if (batch_result_bytes(request, i) > 0)
            end = max_i64(end, shot->traces_offset_bytes + batch_result_bytes(request, i));
    }
    TRY(model_window_map(&run->workspace->mappings, &setup, error));
    return result_memory_open(run->results, run->member, request->head.traces, end, error);
}

Status batch_task_run(BatchTask *task, Member *member, Workspace *workspace,
                      const BatchRequest *request, Error *error) {
    member_enter(member, PHASE_LOADING);
    atomic_store(&member->slot->step, 0);
    TRY(load_tables(task, member, &request->head, error));
    BatchRun run = {request, member, workspace, &task->results, task->resampler, 0, false};
    TRY(map_arrays(&run, error));
    ImagingRun imaging = {0};
    if (request->head.imaging.task != TASK_FORWARD) {
        TRY(resampler_add_transpose(task->resampler, error));
        TRY(imaging_run_start(&run, &task->imaging, &imaging, error));
    }

    FaultInjection *injection = &member->injection;
    int64_t count = request->head.shot_count, earlier_shots = injection->job;
    while (run.finished < count) {
        /* A shot into which a fault is injected runs alone, where it can strike at its step. */
        int64_t next_fault = fault_injection_next_job(injection, earlier_shots + run.finished + 1);
        int64_t end = min_i64(count, next_fault - earlier_shots - 1);
        TRY(imaging.head ? imaging_run_groups(&imaging, &task->pair, end, error)
                         : batch_pipeline_run(&task->pipeline, &task->pair, &run, end, error));
        injection->job = earlier_shots + min_i64(run.finished + 1, count);
        if (run.finished < count)
            TRY(imaging.head ? imaging_run_shot(&imaging, error) : run_next_alone(&run, error));
    }
    member_spend(member, SPENT_BARRIER);
    member_enter(member, PHASE_IDLE);
    return member_send(member, &(Message){.type = MESSAGE_DONE}, error);
}
