/* A shot has two runs: the source's, which leaves snapshots, and a second that uses them. They take
 * turns in the one wavefield that the team's links are made for, a segment of snapshots at a time.
 * Steps repeat to the bit, so the segments change nothing. */
#include "worker/tasks/imaging/shot.h"

#include "worker/propagator/source_cells.h"
#include "worker/tasks/imaging/gathers.h"
#include "worker/tasks/imaging/store.h"
#include "worker/tasks/imaging/volumes.h"

/* The second run waits in this state. The source's are kept in those after it. */
enum { SECOND_STATE = 0, AT_REST = -1 };

typedef struct {
    const ImagingRun *run;
    Member *member;
    Workspace *workspace;
    int64_t interval, steps;
    Gathers gathers;
    SnapshotStore store;
    Job source;
    GrowthLimit growth;
    Propagator propagator;
    int64_t first, end; /* the snapshots of the present segment */
    int64_t next, due;  /* the snapshot that a hook is to take, and the level at which */
    int64_t steps_taken, steps_planned;
} ImagedShot;

static int64_t level_of(const ImagedShot *shot, int64_t snapshot) {
    return (snapshot + 1) * shot->interval;
}

static int64_t start_of(const ImagedShot *shot, int64_t segment) {
    return segments_first(shot->store.segments, segment) * shot->interval;
}

/* Stops at `level`. A growth limit is for the first time that the source's run passes. */
static Status step_to(ImagedShot *shot, int64_t level, GrowthLimit *growth, Error *error) {
    const int64_t *step = &shot->propagator.stepper.step;
    while (*step < level) {
        int64_t before = *step;
        TRY(propagator_advance(&shot->propagator, level, error));
        if (*step % STEPS_BETWEEN_CHECKS == 0)
            TRY(propagator_check_field(&shot->propagator, growth, error));
        shot->steps_taken += *step - before;
        atomic_store(&shot->member->slot->shot_thousandths,
                     (int32_t)min_i64(1000 * shot->steps_taken / shot->steps_planned, 999));
    }
    return STATUS_OK;
}

/* Goes on from a kept state, or starts from rest with `sources` as the part that is not quiet. */
static Status resume(ImagedShot *shot, int64_t state, Box sources, Error *error) {
    const Wavefield *wave = shot->workspace->wave;
    KeptState kept = {0, sources};
    if (state == AT_REST)
        shot->member->backend->device.zero(STREAM_MAIN, wave->block.base, wave->block.bytes);
    else
        kept = snapshot_store_restore(&shot->store, state, wave);
    member_enter(shot->member, PHASE_STEPPING);
    TRY(propagator_begin(&shot->propagator, shot->member, shot->workspace, kept.step, kept.live,
                         shot->source.head.skip_quiet, error));
    shot->propagator.block_level = 0;
    return STATUS_OK;
}

static Box sources_of(const Job *job) {
    return source_cells_box(job->sources, job->head.source_count);
}

static Status load_points(const ImagedShot *shot, const Job *job, Error *error) {
    member_enter(shot->member, PHASE_LOADING);
    return source_cells_load(job, &shot->workspace->model, shot->member->host_threads,
                             gathers_levels(&shot->gathers, 0), shot->workspace->wave, error);
}

static void swap_points(const ImagedShot *shot) {
    Points points = shot->workspace->wave->points;
    shot->workspace->wave->points = shot->run->memory->waiting;
    shot->run->memory->waiting = points;
}

static Status store_level(void *context, int field, Error *error) {
    (void)error;
    ImagedShot *shot = context;
    const Stepper *stepper = &shot->propagator.stepper;
    snapshot_store_put(&shot->store, shot->next - shot->first,
                       (SnapshotSource){stepper->wave, field, NO_FIELD, NULL},
                       stepper->quiet.active);
    shot->due = ++shot->next < shot->end ? level_of(shot, shot->next) : INT64_MAX;
    return STATUS_OK;
}

static void store_momentum(ImagedShot *shot, int64_t slot, float *last) {
    const Stepper *stepper = &shot->propagator.stepper;
    snapshot_store_put(&shot->store, slot,
                       (SnapshotSource){stepper->wave, stepper->current, stepper->previous, last},
                       quiet_extent(&stepper->quiet));
}

/* Takes the source's run through a segment, from its start. */
static Status store_segment(ImagedShot *shot, int64_t segment, GrowthLimit *growth, Error *error) {
    const ImagingRun *run = shot->run;
    int differences = imaging_stored_differences(run->head, &shot->workspace->model.domain);
    shot->first = shot->next = segments_first(shot->store.segments, segment);
    shot->end = segments_first(shot->store.segments, segment + 1);
    if (differences == 0) {
        shot->due = level_of(shot, shot->first);
        shot->propagator.hooks[0] = (Hook){store_level, shot, &shot->due};
        return step_to(shot, level_of(shot, shot->end - 1), growth, error);
    }
    float *last = differences == 2 ? imaging_part(run, run->layout.momentum) : NULL;
    if (last) { /* leaves the start's momentum there, and a snapshot that the first replaces */
        shot->member->backend->device.zero(STREAM_MAIN, last, run->layout.volume_bytes);
        store_momentum(shot, 0, last);
    }
    for (int64_t i = shot->first; i < shot->end; i++) {
        TRY(step_to(shot, level_of(shot, i), growth, error));
        store_momentum(shot, i - shot->first, last);
    }
    return STATUS_OK;
}

static Status scatter_segment(ImagedShot *shot, Error *error) {
    Stepper *stepper = &shot->propagator.stepper;
    for (int64_t i = shot->first; i < shot->end; i++) {
        TRY(step_to(shot, level_of(shot, i), NULL, error));
        shot->member->backend->imaging->scatter(snapshot_store_get(&shot->store, i - shot->first),
                                                volumes_sums(shot->run, 0).image,
                                                &stepper->wave->fields[stepper->previous]);
        stepper->quiet.live = box_join(stepper->quiet.live, shot->store.reached[i - shot->first]);
    }
    return STATUS_OK;
}

static Status refuse_overflow(const char *what, const char *hint, Error *error) {
    error_set(error, STATUS_NUMERICAL, "the %s float32", what);
    return error_hint(error, "%s", hint);
}

static Status finish_traces(const ImagedShot *shot, Error *error) {
    bool overflows;
    TRY(gathers_finish(&shot->gathers, &overflows, error));
    return overflows ? refuse_overflow("traces overflow", "lower the source's amplitude", error)
                     : STATUS_OK;
}

static Status run_born(ImagedShot *shot, Error *error) {
    Job second = gathers_second_job(&shot->gathers, 0);
    Box sources = sources_of(&shot->source);
    TRY(volumes_load_strength(shot->run, shot->gathers.first, 0, error));
    swap_points(shot);
    TRY(load_points(shot, &second, error));
    for (int64_t segment = 0; segment < shot->store.segments.count; segment++) {
        bool is_first = segment == 0, is_last = segment == shot->store.segments.count - 1;
        if (!is_first)
            snapshot_store_save(&shot->store, SECOND_STATE, &shot->propagator.stepper);
        swap_points(shot);
        TRY(resume(shot, is_first ? AT_REST : SECOND_STATE + 1, sources, error));
        TRY(store_segment(shot, segment, &shot->growth, error));
        if (!is_last)
            snapshot_store_save(&shot->store, SECOND_STATE + 1, &shot->propagator.stepper);
        swap_points(shot);
        TRY(resume(shot, is_first ? AT_REST : SECOND_STATE, sources, error));
        TRY(scatter_segment(shot, error));
    }
    TRY(step_to(shot, shot->steps, NULL, error));
    TRY(finish_traces(shot, error));
    member_spend(shot->member, SPENT_OUTPUT);
    return gathers_write(&shot->gathers, error);
}

static Status correlate_level(void *context, int field, Error *error) {
    (void)error;
    ImagedShot *shot = context;
    const Stepper *stepper = &shot->propagator.stepper;
    int64_t slot = shot->next - shot->first;
    shot->member->backend->imaging->correlate(snapshot_store_get(&shot->store, slot),
                                              &stepper->wave->fields[field], stepper->quiet.active,
                                              volumes_sums(shot->run, 0));
    snapshot_store_done(&shot->store, slot);
    shot->due = --shot->next >= shot->first ? shot->steps - level_of(shot, shot->next) : INT64_MAX;
    return STATUS_OK;
}

static Status correlate_segment(ImagedShot *shot, Error *error) {
    shot->next = shot->end - 1;
    shot->due = shot->steps - level_of(shot, shot->next);
    shot->propagator.hooks[0] = (Hook){correlate_level, shot, &shot->due};
    return step_to(shot, shot->steps - level_of(shot, shot->first), NULL, error);
}

/* The source's run has passed its last snapshot, and with that the end of the traces. */
static Status start_reversed(ImagedShot *shot, Error *error) {
    TRY(propagator_check_field(&shot->propagator, &shot->growth, error));
    TRY(finish_traces(shot, error));
    TRY(gathers_make_drive(&shot->gathers, error));
    shot->workspace->wave->points.receivers.count = 0;
    swap_points(shot);
    Job second = gathers_second_job(&shot->gathers, 0);
    TRY(load_points(shot, &second, error));
    return resume(shot, AT_REST, sources_of(&second), error);
}

static Status run_reversed(ImagedShot *shot, Error *error) {
    /* The segments at whose start the source's run is kept: kept[i] in state i, but for rest. */
    int64_t kept[MAX_KEPT_STATES + 1] = {0}, top = 0, spare = shot->store.state_count - 1;
    Box sources = sources_of(&shot->source);
    for (int64_t target = shot->store.segments.count - 1; target >= 0; target--) {
        bool is_first = target == shot->store.segments.count - 1;
        GrowthLimit *growth = is_first ? &shot->growth : NULL;
        if (!is_first) {
            snapshot_store_save(&shot->store, SECOND_STATE, &shot->propagator.stepper);
            swap_points(shot);
        }
        top -= kept[top] > target;
        TRY(resume(shot, top > 0 ? top : AT_REST, sources, error));
        for (int64_t next; (next = segments_next_state(kept[top], target, spare - top)) < target;) {
            TRY(step_to(shot, start_of(shot, next), growth, error));
            kept[++top] = next;
            snapshot_store_save(&shot->store, top, &shot->propagator.stepper);
        }
        TRY(step_to(shot, start_of(shot, target), growth, error));
        TRY(store_segment(shot, target, growth, error));
        if (!is_first)
            swap_points(shot);
        TRY(is_first ? start_reversed(shot, error) : resume(shot, SECOND_STATE, sources, error));
        TRY(correlate_segment(shot, error));
    }
    return STATUS_OK;
}

static Status run_images(ImagedShot *shot, Error *error) {
    const ImagingRun *run = shot->run;
    ImageSums sums = volumes_sums(run, 0);
    shot->member->backend->device.zero(STREAM_MAIN, sums.image, run->layout.volume_bytes);
    if (sums.illumination)
        shot->member->backend->device.zero(STREAM_MAIN, sums.illumination,
                                           run->layout.volume_bytes);
    shot->steps_planned +=
        shot->interval * segments_recomputed(shot->store.segments, shot->store.state_count - 1);
    TRY(run_reversed(shot, error));
    member_spend(shot->member, SPENT_OUTPUT);
    member_enter(shot->member, PHASE_OUTPUT);
    bool overflows = false;
    TRY(volumes_write_share(run, shot->gathers.first, 0, shot->gathers.gains[0], &overflows,
                            error));
    return overflows ? refuse_overflow("image overflows",
                                       "scale the recorded traces, or the source's amplitude, down",
                                       error)
                     : STATUS_OK;
}

static Status run_both(ImagedShot *shot, Error *error) {
    const ImagingRun *run = shot->run;
    BatchRun *batch = run->batch;
    Job job;
    batch_get_job(batch->request, batch->finished, &job);
    TRY(workspace_load(shot->workspace, shot->member, &job.head.setup, error));
    TRY(batch_run_begin(batch, &shot->workspace->ready, error));
    TRY(gathers_create(run, batch->finished, 1, &shot->gathers, error));
    TRY(snapshot_store_create(run, &shot->store, error));
    shot->source = gathers_source_job(&shot->gathers, 0);
    shot->growth = growth_start(&shot->source);
    TRY(load_points(shot, &shot->source, error));
    TRY(run->head->task == TASK_BORN ? run_born(shot, error) : run_images(shot, error));
    member_spend(shot->member, SPENT_COMPUTE);
    member_barrier(shot->member); /* the coordinator hears of the shot from the first member */
    batch_run_finish_shots(batch, 1);
    return STATUS_OK;
}

Status imaging_run_shot(const ImagingRun *run, Error *error) {
    const SnapshotTiming *timing = &run->head->snapshots;
    ImagedShot shot = {.run = run,
                       .member = run->batch->member,
                       .workspace = run->batch->workspace,
                       .interval = timing->interval,
                       .steps = timing->steps,
                       .steps_planned = 2 * timing->steps};
    Status status = run_both(&shot, error);
    gathers_destroy(&shot.gathers);
    snapshot_store_destroy(&shot.store);
    return status;
}
