#include "coordinator/store/disk_sink.h"

#include "coordinator/log/log.h"
#include "coordinator/store/commit.h"
#include "coordinator/store/existing.h"
#include "coordinator/store/finish.h"
#include "coordinator/store/layout.h"
#include "coordinator/store/shot_record.h"
#include "coordinator/store/stack.h"
#include "coordinator/store/start.h"
#include "coordinator/task/collector.h"

#include <stdlib.h>

static bool is_kept(const Sink *sink, int64_t id) {
    const Store *store = (const Store *)sink;
    return store->policy == EXISTING_RESUME && existing_is_finished(store, id);
}

static Status open_files(Store *store, Shot *shot, ShotFiles **files, StartPoint *start,
                         Error *error) {
    TRY(shot_files_create(store, shot, files, error));
    if (!store->has_started)
        return STATUS_OK;
    TRY(commit_restore(*files, start, error));
    return shot_files_open(*files, start->step, error);
}

static Status begin(Sink *sink, const Decomposition *decomposition, SinkShot **made,
                    StartPoint *start, Error *error) {
    Store *store = (Store *)sink;
    ShotFiles *files;
    if (open_files(store, decomposition->shot, &files, start, error) != STATUS_OK) {
        shot_files_destroy(files);
        return error_status(error);
    }
    *made = &files->base;
    files->waiting = store->has_started ? NULL : decomposition;
    return files->waiting ? STATUS_OK : shot_files_assign(files, decomposition, error);
}

/* The shot's workers have shown that they can step it, so earlier results may go. */
static Status stop_waiting(SinkShot *base, Error *error) {
    ShotFiles *files = (ShotFiles *)base;
    TRY(store_start(files->store, error));
    if (!files->waiting)
        return STATUS_OK;
    TRY(shot_files_open(files, 0, error));
    TRY(shot_files_assign(files, files->waiting, error));
    files->waiting = NULL;
    return STATUS_OK;
}

static Status take(SinkShot *base, int member, const Record *record, Error *error) {
    TRY(stop_waiting(base, error));
    return shot_files_take(base, member, record, error);
}

static Status advance(SinkShot *base, int64_t step, Error *error) {
    if (step > 0)
        TRY(stop_waiting(base, error));
    return shot_files_advance(base, step, error);
}

static Status begin_checkpoint(SinkShot *base, int64_t step, Save *save, Error *error) {
    TRY(stop_waiting(base, error));
    return commit_begin(base, step, save, error);
}

static void destroy_finished(void *context) {
    ShotFiles *files = context;
    Shot *shot = files->base.shot;
    shot_files_destroy(files);
    shot_destroy(shot);
}

static void finish(SinkShot *base, const TeamWork *work) {
    ShotFiles *files = (ShotFiles *)base;
    Error error;
    if (stop_waiting(base, &error) != STATUS_OK)
        files->background = (BackgroundTask){.status = error.status, .error = error};
    record_end(files->record, &files->store->author, OUTCOME_OK, work, NULL);
    files->finishing = (Finishing){
        .work = finish_shot, .destroy = destroy_finished, .context = files, .shot = base->shot->id};
    finisher_add(&base->sink->finisher, &files->finishing);
}

/* Waits for a commit that is under way, drops a checkpoint that was only begun, and leaves the
 * partial files readable. It fails only if the last commit did. */
static Status stop(SinkShot *base, const TeamWork *work, const Fault *fault, int64_t *saved_step,
                   Error *error) {
    ShotFiles *files = (ShotFiles *)base;
    Store *store = files->store;
    if (files->waiting) {
        *saved_step = 0;
        shot_files_destroy(files);
        return STATUS_OK;
    }
    Status status = background_collect(&files->background, error);
    bool disk_has_failed = status != STATUS_OK || (fault && fault->kind == FAULT_IO);
    *saved_step = files->saved_step;

    /* Each of these is worth trying whatever became of the one before. */
    Error trouble;
    bool is_tidy = shot_files_publish(files, files->step, &trouble) == STATUS_OK;
    is_tidy &= shot_files_remove(files, OWN_DRAFT, &trouble) == STATUS_OK;
    if (disk_has_failed)
        lock_release_space(&store->lock);
    record_end(files->record, &store->author, fault ? OUTCOME_FAILED : OUTCOME_INTERRUPTED, work,
               fault);
    is_tidy &= record_write(files->folder.text, files->record, UNSYNCED, &trouble) == STATUS_OK;
    if (!is_tidy && !disk_has_failed)
        log_warning_from(&trouble);
    shot_files_destroy(files);
    return status;
}

static void note_worker(Sink *sink, const WorkerInfo *worker) {
    Store *store = (Store *)sink;
    json_array_append_new(store->workers, record_worker(&store->author, worker));
}

static void note_fault(Sink *sink, const Fault *fault, bool was_overcome) {
    Store *store = (Store *)sink;
    if (was_overcome)
        json_array_append_new(store->recovered, record_fault(&store->author, fault));
    else if (!store->fault)
        store->fault = record_fault(&store->author, fault);
}

static Status prepare(Sink *sink, Error *error) {
    return store_start((Store *)sink, error);
}

static bool has_checkpoint(const Sink *sink, int64_t id) {
    const Store *store = (const Store *)sink;
    Numbers steps = {0};
    Error error;
    bool has = store->policy == EXISTING_RESUME &&
               (layout_list_checkpoints(layout_shot_folder(store->directory, id).text, &steps,
                                        &error) != STATUS_OK ||
                steps.count > 0);
    free(steps.values);
    return has;
}

static const SinkCheckpoints CHECKPOINTS = {commit_is_busy, begin_checkpoint, commit_checkpoint};

const SinkOperations DISK_SINK = {
    .is_kept = is_kept,
    .begin = begin,
    .take = take,
    .advance = advance,
    .gathers = {.put = finish_gather, .prepare = prepare, .has_checkpoint = has_checkpoint},
    .checkpoints = &CHECKPOINTS,
    .finish = finish,
    .stop = stop,
    .note_worker = note_worker,
    .note_fault = note_fault};

const SinkOperations STACK_SINK = {.is_kept = stack_is_kept,
                                   COLLECTOR_OPERATIONS,
                                   .gathers = {.put = stack_put, .prepare = prepare},
                                   .note_worker = note_worker,
                                   .note_fault = note_fault};

const SinkOperations SHARE_SINK = {.is_kept = is_kept,
                                   COLLECTOR_OPERATIONS,
                                   .gathers = {.put_share = finish_share, .prepare = prepare},
                                   .note_worker = note_worker,
                                   .note_fault = note_fault};
