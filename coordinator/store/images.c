#include "coordinator/store/images.h"

#include "coordinator/log/log.h"
#include "coordinator/store/existing.h"
#include "coordinator/store/image_files.h"
#include "coordinator/store/layout.h"
#include "coordinator/store/share_file.h"
#include "coordinator/store/shot_record.h"
#include "coordinator/task/image_sum.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const Store *store;
    Observed *observed;
    const StopRequest *stop;
    ShotList added;
    ImageSum sum;
    float *values; /* two grids: each share in turn, and at last the images */
} Summation;

/* The first shot that a live run has yet to finish, or 0. */
static int64_t find_awaited(const Store *store) {
    for (int64_t id = 1; id <= store->task->survey->shots.count; id++)
        if (lock_is_held_by_another(&store->lock, id) && !existing_is_finished(store, id))
            return id;
    return 0;
}

static Status add_shot(Summation *job, int64_t id, const char *folder, const json_t *record,
                       Error *error) {
    const Store *store = job->store;
    bool is_own = shot_list_has(store->task->shots, id), is_ok = record_has_status(record, "ok");
    /* Another run's shot may have been made from other data. */
    int64_t live_count;
    if (is_ok && !is_own)
        TRY(observed_scan(job->observed, &(ShotList){&id, 1}, &live_count, error));
    if (is_ok && record_is_of_job(store, id, record)) {
        ShotShare share;
        TRY(share_file_read(store->task, id, folder, record, job->values, &share, error));
        image_sum_add(&job->sum, id, &share);
        job->added.ids[job->added.count++] = id;
    } else if (is_own) {
        error_set(error, STATUS_OUTPUT,
                  "the record of shot %" PRId64 " in %s is gone or has changed", id,
                  store->directory);
        return error_hint(error, "run the job with --resume");
    }
    return STATUS_OK;
}

static void announce(const Summation *job, double misfit) {
    const Task *task = job->store->task;
    char rest[64] = "";
    if (job->added.count < task->survey->shots.count)
        snprintf(rest, sizeof rest, " of the %" PRId64, task->survey->shots.count);
    if (task->imaging->kind == TASK_GRADIENT)
        snprintf(rest + strlen(rest), sizeof rest - strlen(rest), "; the misfit is %.9g", misfit);
    log_notice("%s/%s.npy holds %s%s", job->store->directory, image_files_name(task->imaging->kind),
               wording_count(job->added.count, "shot").text, rest);
}

static Status sum_and_write(Summation *job, bool is_alone, Error *error) {
    const Store *store = job->store;
    const Task *task = store->task;
    int64_t nodes = grid_nodes(&task->scheme->grid);
    job->added.ids = calloc((size_t)task->survey->shots.count, sizeof *job->added.ids);
    job->values = malloc((size_t)(2 * nodes) * sizeof *job->values);
    if (!job->added.ids || !job->values)
        return disk_no_memory(store->directory, error);
    TRY(image_sum_create(task, &job->sum, error));
    for (int64_t id = 1; id <= task->survey->shots.count; id++) {
        if (job->stop->signal)
            return STATUS_OK;
        Path folder = layout_shot_folder(store->directory, id);
        json_t *record;
        record_read(folder.text, &record, error);
        Status status = add_shot(job, id, folder.text, record, error);
        json_decref(record);
        TRY(status);
    }
    double misfit = job->sum.misfit;
    TRY(image_sum_finish(&job->sum, task->model, job->values, job->values + nodes, error));
    TRY(image_files_write(store, &job->added, misfit, job->values, job->values + nodes, is_alone,
                          error));
    announce(job, misfit);
    return STATUS_OK;
}

Status images_write(const Store *store, Observed *observed, const StopRequest *stop, Error *error) {
    int64_t awaited = find_awaited(store);
    if (awaited) {
        log_notice("the images wait for shot %" PRId64 ", which another run has; the last run to "
                   "finish writes them",
                   awaited);
        return STATUS_OK;
    }
    Summation job = {.store = store, .observed = observed, .stop = stop};
    bool has_lock = lock_merging(&store->lock, stop);
    Status status = stop->signal ? STATUS_OK : sum_and_write(&job, has_lock, error);
    lock_release_merging(&store->lock);
    image_sum_destroy(&job.sum);
    free(job.values);
    free(job.added.ids);
    return status;
}
