#include "worker/tasks/imaging/gathers.h"

#include "worker/tasks/imaging/misfit.h"

#include <stdlib.h>
#include <string.h>

static const BatchRequest *request_of(const Gathers *gathers) {
    return gathers->run->batch->request;
}

static const ShotEntry *entry_of(const Gathers *gathers, int64_t shot) {
    return &request_of(gathers)->shots[gathers->first + shot];
}

static bool has_team(const Gathers *gathers) {
    return request_of(gathers)->head.setup.partition.members > 1;
}

static bool records(const Gathers *gathers, int64_t shot, int64_t receiver) {
    const BatchRequest *request = request_of(gathers);
    const ShotEntry *entry = entry_of(gathers, shot);
    return receiver < entry->receiver_count &&
           taps_owner(&request->taps[entry->first_receiver + receiver],
                      &request->head.setup.partition) == gathers->run->batch->member->index;
}

static void choose_taps(const Gathers *gathers) {
    const BatchRequest *request = request_of(gathers);
    Taps dead = taps_dead(), *taps = gathers->taps;
    const Partition *partition = &request->head.setup.partition;
    dead.first[partition->axis] =
        (int32_t)partition_slab(partition, gathers->run->batch->member->index).lo[partition->axis];
    for (int64_t shot = 0; shot < gathers->count; shot++)
        for (int64_t i = 0; i < gathers->receivers; i++)
            *taps++ = records(gathers, shot, i)
                          ? request->taps[entry_of(gathers, shot)->first_receiver + i]
                          : dead;
}

static int64_t trace_bytes(const Gathers *gathers) {
    return request_of(gathers)->head.timing.samples * (int64_t)sizeof(float);
}

/* The copies run beside the steps of the source's run. */
static void fetch_recorded(const Gathers *gathers) {
    const ImagingRun *run = gathers->run;
    Member *member = run->batch->member;
    int64_t receivers = gathers->receivers, gather_bytes = receivers * trace_bytes(gathers);
    for (int64_t shot = 0; shot < gathers->count; shot++)
        memcpy(gathers->windows + shot * receivers,
               request_of(gathers)->windows + entry_of(gathers, shot)->first_window,
               (size_t)entry_of(gathers, shot)->receiver_count * sizeof(TraceWindow));
    member->backend->device.copy(STREAM_EDGE, imaging_part(run, run->layout.windows),
                                 gathers->windows,
                                 gathers->count * receivers * (int64_t)sizeof(TraceWindow));
    for (int64_t shot = 0; shot < gathers->count;) {
        int64_t start = shot, offset = entry_of(gathers, shot)->input_offset_bytes, bytes = 0;
        while (shot < gathers->count && bytes == (shot - start) * gather_bytes &&
               entry_of(gathers, shot)->input_offset_bytes == offset + bytes)
            bytes += batch_trace_bytes(request_of(gathers), gathers->first + shot++);
        result_memory_fetch(&run->memory->recorded, member, offset,
                            imaging_part(run, run->layout.recorded + start * gather_bytes), bytes);
    }
}

Status gathers_create(const ImagingRun *run, int64_t first, int64_t count, Gathers *gathers,
                      Error *error) {
    *gathers = (Gathers){.run = run, .first = first, .count = count};
    bool needs_taps = has_team(gathers);
    for (int64_t shot = 0; shot < count; shot++) {
        gathers->receivers = max_i64(gathers->receivers, entry_of(gathers, shot)->receiver_count);
        needs_taps |=
            entry_of(gathers, shot)->receiver_count != entry_of(gathers, 0)->receiver_count;
    }
    size_t traces = (size_t)(count * gathers->receivers) + 1;
    gathers->taps = needs_taps ? malloc(traces * sizeof(Taps)) : NULL;
    gathers->windows = calloc(traces, sizeof(TraceWindow));
    gathers->sums = calloc(traces, sizeof(TraceSums));
    gathers->mixes = calloc(traces, sizeof(TraceMix));
    gathers->gains = calloc((size_t)count + 1, sizeof(double));
    if ((needs_taps && !gathers->taps) || !gathers->windows || !gathers->sums || !gathers->mixes ||
        !gathers->gains)
        return error_set(error, STATUS_WORKER, "no host memory for a shot's receivers");
    if (needs_taps)
        choose_taps(gathers);
    if (task_makes_images(run->head->task))
        fetch_recorded(gathers);
    return STATUS_OK;
}

void gathers_destroy(Gathers *gathers) {
    free(gathers->taps);
    free(gathers->windows);
    free(gathers->sums);
    free(gathers->mixes);
    free(gathers->gains);
}

static Job recording_job(const Gathers *gathers, int64_t shot) {
    Job job;
    batch_get_job(request_of(gathers), gathers->first + shot, &job);
    job.head.receiver_count = gathers->receivers;
    if (gathers->taps)
        job.receivers = gathers->taps + shot * gathers->receivers;
    return job;
}

Job gathers_source_job(const Gathers *gathers, int64_t shot) {
    Job job = recording_job(gathers, shot);
    if (gathers->run->head->task != TASK_GRADIENT)
        job.head.receiver_count = 0;
    return job;
}

Job gathers_second_job(const Gathers *gathers, int64_t shot) {
    const ImagingRun *run = gathers->run;
    Job job = recording_job(gathers, shot);
    job.head.source_count = 0;
    if (run->head->task == TASK_BORN)
        return job;
    const ShotEntry *entry = entry_of(gathers, shot);
    job.head.receiver_count = 0;
    job.head.source_count = entry->receiver_count;
    job.sources = request_of(gathers)->taps + entry->first_receiver;
    job.wavelets =
        (const float *)imaging_part(run, run->layout.filtered) + shot * gathers->receivers;
    job.wavelet_columns = max_i64(gathers->count * gathers->receivers, 1);
    /* The transpose of recording; a migration fires the pressure as any source does. */
    Domain *domain = &job.head.setup.partition.domain;
    domain->sources_times_density =
        run->head->task != TASK_MIGRATE && !domain->receivers_over_density;
    return job;
}

float *gathers_levels(const Gathers *gathers, int64_t shot) {
    const ImagingRun *run = gathers->run;
    return (float *)imaging_part(run, run->layout.levels) +
           shot * (run->head->snapshots.steps + 1) * gathers->receivers;
}

static LevelFilter filter_of(const Gathers *gathers) {
    const ImagingRun *run = gathers->run;
    int64_t levels = run->head->snapshots.steps + 1;
    return (LevelFilter){.taps = imaging_part(run, run->layout.taps),
                         .from = imaging_part(run, run->layout.levels),
                         .to = imaging_part(run, run->layout.filtered),
                         .reach = run->head->snapshots.reach,
                         .shots = gathers->count,
                         .columns = gathers->receivers,
                         .from_levels = levels,
                         .to_levels = levels};
}

Status gathers_finish(const Gathers *gathers, bool *overflows, Error *error) {
    const ImagingRun *run = gathers->run;
    Member *member = run->batch->member;
    const ResamplerOperators *resampler = member->backend->resampler;
    *overflows = false;
    if (run->head->task != TASK_BORN && run->head->task != TASK_GRADIENT)
        return STATUS_OK;
    member_enter(member, PHASE_LOADING); /* on the CPU these are long calls */
    LevelFilter filter = filter_of(gathers);
    if (run->head->task == TASK_BORN)
        member->backend->imaging->filter(filter);
    RawGathers raw = {run->head->task == TASK_BORN ? filter.to : filter.from,
                      imaging_part(run, run->layout.modelled), .shots = gathers->count,
                      .levels = filter.to_levels, .receivers = gathers->receivers};
    TRY(resampler->run(run->memory->resampler, raw, error));
    TRY(member_drain(member, STREAM_MAIN, error));
    for (int64_t shot = 0; shot < gathers->count; shot++)
        *overflows |= resampler->has_overflowed(run->memory->resampler, shot);
    return STATUS_OK;
}

/* Copies the traces that this member records to `offset_bytes` in the results, a run at a time. */
static void write_own(const Gathers *gathers, int64_t shot, int64_t offset_bytes) {
    const ImagingRun *run = gathers->run;
    int64_t bytes = trace_bytes(gathers);
    int64_t from = run->layout.modelled + shot * gathers->receivers * bytes;
    for (int64_t first = 0, end = 0; first < gathers->receivers; first = ++end) {
        while (records(gathers, shot, end))
            end++;
        result_memory_fill(run->batch->results, run->batch->member, offset_bytes + first * bytes,
                           imaging_part(run, from + first * bytes), (end - first) * bytes);
    }
}

Status gathers_write(const Gathers *gathers, Error *error) {
    for (int64_t shot = 0; shot < gathers->count; shot++)
        write_own(gathers, shot, entry_of(gathers, shot)->traces_offset_bytes);
    return member_drain(gathers->run->batch->member, STREAM_EDGE, error);
}

/* Every member needs the whole gather, for its slab's sources and for the same scale. */
static Status pool_traces(const Gathers *gathers, Error *error) {
    const ImagingRun *run = gathers->run;
    Member *member = run->batch->member;
    int64_t offset = entry_of(gathers, 0)->traces_offset_bytes +
                     batch_share_layout(request_of(gathers), gathers->first).traces;
    write_own(gathers, 0, offset);
    TRY(member_drain(member, STREAM_EDGE, error));
    member_barrier(member);
    result_memory_fetch(run->batch->results, member, offset,
                        imaging_part(run, run->layout.modelled),
                        gathers->receivers * trace_bytes(gathers));
    return STATUS_OK;
}

static Status measure(const Gathers *gathers, Error *error) {
    const BatchRun *batch = gathers->run->batch;
    double *misfits = malloc((size_t)(gathers->receivers + 1) * sizeof *misfits);
    if (!misfits)
        return error_set(error, STATUS_WORKER, "no host memory for a shot's misfits");
    for (int64_t shot = 0; shot < gathers->count; shot++) {
        const ShotEntry *entry = entry_of(gathers, shot);
        int64_t first = shot * gathers->receivers;
        gathers->gains[shot] = misfit_measure(
            gathers->run->head, batch->request->head.timing.interval_s, gathers->sums + first,
            entry->receiver_count, misfits, gathers->mixes + first);
        if (batch->member->index == 0)
            memcpy(result_memory_at(batch->results, entry->traces_offset_bytes), misfits,
                   (size_t)entry->receiver_count * sizeof *misfits);
    }
    free(misfits);
    return STATUS_OK;
}

Status gathers_make_drive(const Gathers *gathers, Error *error) {
    const ImagingRun *run = gathers->run;
    const ImagingLayout *layout = &run->layout;
    Member *member = run->batch->member;
    const Backend *backend = member->backend;
    bool has_modelled = run->head->task == TASK_GRADIENT;
    member_enter(member, PHASE_LOADING);
    if (has_modelled && has_team(gathers))
        TRY(pool_traces(gathers, error));
    backend->device.follow(STREAM_MAIN, STREAM_EDGE);
    TracePairs pairs = {has_modelled ? imaging_part(run, layout->modelled) : NULL,
                        imaging_part(run, layout->recorded), imaging_part(run, layout->windows),
                        gathers->count * gathers->receivers, run->head->taper_samples};
    backend->resampler->compare(run->memory->resampler, pairs, imaging_part(run, layout->sums));
    backend->device.copy(STREAM_MAIN, gathers->sums, imaging_part(run, layout->sums),
                         pairs.count * (int64_t)sizeof(TraceSums));
    TRY(member_drain(member, STREAM_MAIN, error));
    TRY(measure(gathers, error));
    backend->device.copy(STREAM_MAIN, imaging_part(run, layout->mixes), gathers->mixes,
                         pairs.count * (int64_t)sizeof(TraceMix));
    backend->resampler->run_transposed(run->memory->resampler, pairs,
                                       imaging_part(run, layout->mixes),
                                       gathers_levels(gathers, 0));
    LevelFilter filter = filter_of(gathers);
    filter.shots = 1;
    filter.columns = pairs.count;
    filter.from_levels = run->batch->resampler->recorded;
    filter.reverses = true;
    backend->imaging->filter(filter);
    return STATUS_OK;
}
