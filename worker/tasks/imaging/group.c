#include "worker/tasks/imaging/group.h"

#include "worker/tasks/imaging/gathers.h"
#include "worker/tasks/imaging/volumes.h"

static char *series_of(const ImagingRun *run, int64_t part, int64_t shot) {
    return imaging_part(run, part + shot * snapshot_count(&run->head->snapshots) *
                                        run->layout.snapshot.bytes);
}

/* Neighbours in one window of one model scatter alike. Returns the first of those with `shot`. */
static int64_t first_alike(const Gathers *gathers, int64_t shot) {
    const ShotEntry *entries = gathers->run->batch->request->shots + gathers->first;
    while (shot > 0 && shot_group_shares_medium(&entries[shot]) &&
           entries[shot].input_offset_bytes == entries[shot - 1].input_offset_bytes)
        shot--;
    return shot;
}

static GroupShot describe_source(const void *context, int64_t shot) {
    const Gathers *gathers = context;
    return (GroupShot){gathers_source_job(gathers, shot), gathers_levels(gathers, shot),
                       series_of(gathers->run, gathers->run->layout.snapshots, shot), NULL};
}

static GroupShot describe_second(const void *context, int64_t shot) {
    const Gathers *gathers = context;
    const ImagingRun *run = gathers->run;
    bool is_born = run->head->task == TASK_BORN;
    return (GroupShot){gathers_second_job(gathers, shot), gathers_levels(gathers, shot),
                       series_of(run, is_born ? run->layout.snapshots : run->layout.reversed, shot),
                       is_born ? volumes_sums(run, first_alike(gathers, shot)).image : NULL};
}

static Status load(const Gathers *gathers, DescribeShot *describe, Batch *batch, Error *error) {
    const ImagingRun *run = gathers->run;
    BatchJob job = {.shot_count = gathers->count,
                    .snapshot_interval = run->head->snapshots.interval,
                    .snapshot_count = snapshot_count(&run->head->snapshots),
                    .layout = run->layout.snapshot};
    return shot_group_load(run->batch, gathers->first, job, describe, gathers, batch, error);
}

/* Leaves the last launch running. */
static Status launch_all(const Gathers *gathers, Batch *batch, Error *error) {
    Member *member = gathers->run->batch->member;
    while (member->backend->batches->launch(batch) < gathers->count) {
        TRY(member_drain(member, STREAM_MAIN, error));
        member_heartbeat(member);
    }
    return STATUS_OK;
}

static bool are_sound(const Gathers *gathers, const BatchPair *pair) {
    const BatchOperators *batches = gathers->run->batch->member->backend->batches;
    for (int64_t shot = 0; shot < gathers->count; shot++) {
        Job job = gathers_source_job(gathers, shot);
        if (!shot_group_is_sound(&job, batches->checks(pair->batches[0], shot)) ||
            batches->checks(pair->batches[1], shot)[BATCH_CHECKS - 1].bad_cell != BATCH_NO_CELL)
            return false;
    }
    return true;
}

static Status load_strengths(const Gathers *gathers, Error *error) {
    for (int64_t shot = 0; shot < gathers->count; shot++)
        if (first_alike(gathers, shot) == shot)
            TRY(volumes_load_strength(gathers->run, gathers->first + shot, shot, error));
    return STATUS_OK;
}

static Status make_images(const Gathers *gathers, Batch *reversed, bool *overflows, Error *error) {
    const ImagingRun *run = gathers->run;
    TRY(gathers_make_drive(gathers, error));
    member_enter(run->batch->member, PHASE_STEPPING);
    TRY(launch_all(gathers, reversed, error));
    SnapshotSeries series = {series_of(run, run->layout.snapshots, 0),
                             series_of(run, run->layout.reversed, 0), run->layout.snapshot,
                             gathers->count, snapshot_count(&run->head->snapshots)};
    run->batch->member->backend->imaging->correlate_series(series, volumes_sums(run, 0));
    for (int64_t shot = 0; shot < gathers->count; shot++)
        TRY(volumes_write_share(run, gathers->first + shot, shot, gathers->gains[shot], overflows,
                                error));
    return STATUS_OK;
}

/* The second run is loaded while the first steps. */
static Status run_group(const Gathers *gathers, const BatchPair *pair, Error *error) {
    BatchRun *batch = gathers->run->batch;
    Member *member = batch->member;
    bool is_born = gathers->run->head->task == TASK_BORN, overflows;
    if (is_born)
        TRY(load_strengths(gathers, error));
    TRY(load(gathers, describe_source, pair->batches[0], error));
    TRY(batch_run_begin_kernel(batch, member->backend->batches->kernel_name(pair->batches[0]),
                               error));
    TRY(launch_all(gathers, pair->batches[0], error));
    TRY(load(gathers, describe_second, pair->batches[1], error));
    if (is_born)
        TRY(launch_all(gathers, pair->batches[1], error));
    TRY(gathers_finish(gathers, &overflows, error));
    TRY(is_born ? gathers_write(gathers, error)
                : make_images(gathers, pair->batches[1], &overflows, error));
    TRY(member_drain(member, STREAM_MAIN, error));
    member_spend(member, SPENT_COMPUTE);
    if (overflows || !are_sound(gathers, pair))
        return STATUS_OK;
    const BatchHead *head = &batch->request->head;
    atomic_fetch_add(&member->slot->cells_updated,
                     2 * gathers->count * head->steps *
                         box_cells(domain_box(&head->setup.partition.domain)));
    batch_run_finish_shots(batch, gathers->count);
    return STATUS_OK;
}

Status imaging_run_groups(const ImagingRun *run, BatchPair *pair, int64_t end, Error *error) {
    BatchRun *batch = run->batch;
    const Backend *backend = batch->member->backend;
    int64_t most = min_i64(run->head->storage.shots_together, MAX_RESAMPLED_SHOTS);
    if (most == 0 || !backend->batches || end <= batch->finished)
        return STATUS_OK;
    atomic_store(&batch->member->slot->step, 0);
    TRY(batch_pair_prepare(pair, backend, &batch->request->head.setup.partition.domain, error));
    int64_t in_flight = backend->batches->shots_in_flight(pair->batches[0]);
    most = most > in_flight ? most / in_flight * in_flight : most;
    for (int64_t first = batch->finished; first == batch->finished && first < end;) {
        int64_t count = min_i64(most, end - first);
        Gathers gathers;
        Status status = gathers_create(run, first, count, &gathers, error);
        if (status == STATUS_OK)
            status = run_group(&gathers, pair, error);
        gathers_destroy(&gathers);
        TRY(status);
        first += count;
    }
    return STATUS_OK;
}
