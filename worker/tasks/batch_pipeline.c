/* Shots go through in groups. While the device steps one group, it copies the traces of the one
 * before to the host, and the host prepares the one after:
 *
 *     STREAM_MAIN   step 1   resample 1   step 2   resample 2   step 3
 *     STREAM_EDGE                         copy 1                copy 2
 *
 * One buffer each serves for the samples and the traces: a group's steps follow the resampling
 * before them on their stream, and its resampling is queued once the copy before it has ended. */
#include "worker/tasks/batch_pipeline.h"

#include "proto/batching.h"

#include <stdlib.h>

/* Cell updates: some milliseconds, beside which the gaps between groups are small. */
static const double LEAST_GROUP_WORK = 2e9;

struct BatchPipeline {
    const Backend *backend;
    Batch *const *batches; /* groups alternate between the two */
    DeviceResampler *resampler;
    Block samples, traces;
};

typedef struct {
    Batch *batch;
    int64_t first, end;
} ShotRange;

void batch_pipeline_destroy(BatchPipeline *pipeline) {
    if (!pipeline)
        return;
    const Backend *backend = pipeline->backend;
    backend->resampler->destroy(pipeline->resampler);
    backend->device.release(&pipeline->samples);
    backend->device.release(&pipeline->traces);
    free(pipeline);
}

static Status prepare(BatchPipeline **pipeline, BatchPair *pair, const BatchRun *run,
                      Error *error) {
    const Backend *backend = run->member->backend;
    TRY(batch_pair_prepare(pair, backend, &run->request->head.setup.partition.domain, error));
    if (*pipeline)
        return STATUS_OK;
    BatchPipeline *made = *pipeline = malloc(sizeof *made);
    if (!made)
        return error_set(error, STATUS_WORKER, "no host memory for a batch");
    *made = (BatchPipeline){.backend = backend, .batches = pair->batches};
    return backend->resampler->create(run->resampler, &made->resampler, error);
}

static double shot_work(const BatchRequest *request) {
    return (double)box_cells(domain_box(&request->head.setup.partition.domain)) *
           (double)request->head.steps;
}

/* Where the group that starts at `first` ends. It is empty if that shot alone is too large. */
static int64_t end_of_group(const BatchPipeline *pipeline, const BatchRun *run, int64_t first,
                            int64_t end) {
    int64_t in_flight = pipeline->backend->batches->shots_in_flight(pipeline->batches[0]);
    int64_t most =
        round_up(1 + (int64_t)(LEAST_GROUP_WORK / (shot_work(run->request) + 1)), in_flight);
    end = min_i64(end, first + min_i64(most, MAX_RESAMPLED_SHOTS));
    int64_t room = batching_group_bytes(run->member->device.free_bytes), shot = first;
    while (shot < end && (room -= shot_group_bytes(run->request, shot, shot == first)) >= 0)
        shot++;
    return shot;
}

static Status reserve(const Backend *backend, Block *block, int64_t floats, Error *error) {
    int64_t bytes = floats * (int64_t)sizeof(float);
    if (block->base && bytes <= block->bytes)
        return STATUS_OK;
    backend->device.release(block);
    return backend->device.allocate(bytes, false, block, error);
}

/* Makes room for the largest group, and moves `*end` before any shot that is too large. */
static Status reserve_buffers(BatchPipeline *pipeline, const BatchRun *run, int64_t *end,
                              Error *error) {
    const BatchRequest *request = run->request;
    int64_t most = 0;
    for (int64_t shot = run->finished; shot < *end;) {
        int64_t receivers = 0, group_end = end_of_group(pipeline, run, shot, *end);
        if (group_end == shot)
            *end = shot;
        while (shot < group_end)
            receivers += request->shots[shot++].receiver_count;
        most = max_i64(most, receivers);
    }
    TRY(reserve(pipeline->backend, &pipeline->samples, most * (request->head.steps + 1), error));
    return reserve(pipeline->backend, &pipeline->traces, most * request->head.timing.samples,
                   error);
}

/* One launch for each run of shots that have as many receivers. */
static Status queue_resampling(const BatchPipeline *pipeline, const BatchRequest *request,
                               ShotRange group, Error *error) {
    RawGathers gathers = {pipeline->samples.base, pipeline->traces.base,
                          .levels = request->head.steps + 1};
    for (int64_t shot = group.first; shot < group.end;) {
        gathers.first_shot = shot - group.first;
        gathers.receivers = request->shots[shot].receiver_count;
        for (gathers.shots = 0;
             shot < group.end && request->shots[shot].receiver_count == gathers.receivers; shot++)
            gathers.shots++;
        TRY(pipeline->backend->resampler->run(pipeline->resampler, gathers, error));
        gathers.samples += gathers.shots * gathers.receivers * gathers.levels;
        gathers.traces += gathers.shots * gathers.receivers * request->head.timing.samples;
    }
    return STATUS_OK;
}

/* One copy for each run of shots whose traces follow each other. */
static void queue_copies(const BatchPipeline *pipeline, const BatchRun *run, ShotRange group) {
    const BatchRequest *request = run->request;
    const char *from = pipeline->traces.base;
    pipeline->backend->device.follow(STREAM_EDGE, STREAM_MAIN);
    for (int64_t shot = group.first; shot < group.end;) {
        int64_t offset = request->shots[shot].traces_offset_bytes, bytes = 0;
        while (shot < group.end && request->shots[shot].traces_offset_bytes == offset + bytes)
            bytes += batch_trace_bytes(request, shot++);
        result_memory_fill(run->results, run->member, offset, from, bytes);
        from += bytes;
    }
}

static bool is_sound(const BatchPipeline *pipeline, const BatchRun *run, ShotRange group,
                     int64_t number) {
    Job job;
    batch_get_job(run->request, group.first + number, &job);
    return shot_group_is_sound(&job, pipeline->backend->batches->checks(group.batch, number)) &&
           !pipeline->backend->resampler->has_overflowed(pipeline->resampler, number);
}

/* Waits for a group's traces, and publishes its shots up to the first that is not sound. */
static Status collect(const BatchPipeline *pipeline, BatchRun *run, ShotRange group, Error *error) {
    TRY(member_drain(run->member, STREAM_EDGE, error));
    int64_t count = 0;
    while (group.first + count < group.end && is_sound(pipeline, run, group, count))
        count++;
    atomic_fetch_add(&run->member->slot->cells_updated, count * (int64_t)shot_work(run->request));
    if (count > 0)
        batch_run_finish_shots(run, count);
    member_heartbeat(run->member);
    member_spend(run->member, SPENT_COMPUTE);
    return STATUS_OK;
}

/* The samples of a group's shots follow each other. */
typedef struct {
    const BatchRequest *request;
    int64_t first;
    float **next;
} SampleCursor;

static GroupShot describe_shot(const void *context, int64_t number) {
    const SampleCursor *cursor = context;
    GroupShot shot = {.samples = *cursor->next};
    batch_get_job(cursor->request, cursor->first + number, &shot.job);
    *cursor->next += (shot.job.head.steps + 1) * shot.job.head.receiver_count;
    return shot;
}

static Status run_groups(const BatchPipeline *pipeline, BatchRun *run, int64_t end, Error *error) {
    const BatchOperators *batches = pipeline->backend->batches;
    Member *member = run->member;
    ShotRange last = {NULL, run->finished, run->finished};
    for (int i = 0; last.end < end; i++) {
        ShotRange group = {pipeline->batches[i % 2], last.end,
                           end_of_group(pipeline, run, last.end, end)};
        float *samples = pipeline->samples.base;
        TRY(shot_group_load(run, group.first, (BatchJob){.shot_count = group.end - group.first},
                            describe_shot, &(SampleCursor){run->request, group.first, &samples},
                            group.batch, error));
        TRY(batch_run_begin_kernel(run, batches->kernel_name(group.batch), error));
        int64_t stepped = batches->launch(group.batch);
        TRY(collect(pipeline, run, last, error));
        if (run->finished < last.end)
            return member_drain(member, STREAM_MAIN, error);
        for (; stepped < group.end - group.first; stepped = batches->launch(group.batch)) {
            TRY(member_drain(member, STREAM_MAIN, error));
            member_heartbeat(member);
        }
        TRY(queue_resampling(pipeline, run->request, group, error));
        queue_copies(pipeline, run, group);
        last = group;
    }
    TRY(member_drain(member, STREAM_MAIN, error));
    member_spend(member, SPENT_OUTPUT);
    return collect(pipeline, run, last, error);
}

Status batch_pipeline_run(BatchPipeline **pipeline, BatchPair *pair, BatchRun *run, int64_t end,
                          Error *error) {
    const Partition *partition = &run->request->head.setup.partition;
    if (end <= run->finished || !run->member->backend->batches ||
        partition->kernel != KERNEL_AUTO || !batching_pays(&partition->domain))
        return STATUS_OK;
    atomic_store(&run->member->slot->step, 0);
    TRY(prepare(pipeline, pair, run, error));
    TRY(reserve_buffers(*pipeline, run, &end, error));
    return run_groups(*pipeline, run, end, error);
}
