#include "coordinator/store/commit.h"

#include "coordinator/log/log.h"
#include "coordinator/store/layout.h"
#include "coordinator/store/manifest.h"
#include "coordinator/store/shot_record.h"
#include "proto/checkpoint.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { CHECKPOINTS_KEPT = 2 };

static const char *name_of(const PartialOutput *partial) {
    return strrchr(partial->file.path, '/') + 1;
}

/* Each plane vouches only for itself. This ties the planes to one manifest, so that those of
 * another shot or another attempt cannot pass for them. */
static Status sum_planes(const char *path, const Domain *domain, int64_t step, uint64_t *checksum,
                         Error *error) {
    CheckpointFile file;
    TRY(checkpoint_open(&file, path, domain, step, false, error));
    Status status = STATUS_OK;
    int64_t end = checkpoint_bytes(domain);
    *checksum = 0;
    for (int64_t x = domain_box(domain).hi[AXIS_X] - 1; x >= 0 && status == STATUS_OK; x--) {
        float sum[CHECKPOINT_SUM_FLOATS] = {0};
        status = file_read_at(file.fd, path, sum, sizeof sum, end - (int64_t)sizeof sum, error);
        *checksum = XXH3_64bits_withSeed(sum, sizeof sum, *checksum);
        end -= checkpoint_plane_floats(domain, x) * (int64_t)sizeof(float) + (int64_t)sizeof sum;
    }
    checkpoint_close(&file);
    return status;
}

static Status remove_checkpoint(const char *folder, int64_t step, Error *error) {
    TRY(disk_remove(layout_manifest(folder, step).text, error));
    return disk_remove(layout_checkpoint_data(folder, step).text, error);
}

static Status keep_newest(const char *folder, int64_t count, Error *error) {
    Numbers steps;
    Status status = layout_list_checkpoints(folder, &steps, error);
    for (int64_t i = 0; status == STATUS_OK && i < steps.count - count; i++)
        status = remove_checkpoint(folder, steps.values[i], error);
    free(steps.values);
    return status;
}

static Path draft_path(const ShotFiles *files) {
    return draft_path_of(layout_checkpoint_data(files->folder.text, files->saving_step).text);
}

bool commit_is_busy(const SinkShot *base) {
    return background_is_busy(&((const ShotFiles *)base)->background);
}

Status commit_begin(SinkShot *base, int64_t step, Save *save, Error *error) {
    ShotFiles *files = (ShotFiles *)base;
    const Domain *domain = &files->shot->domain;
    TRY(background_collect(&files->background, error));
    if (disk_free_bytes(files->folder.text) < 2 * (double)checkpoint_bytes(domain))
        TRY(keep_newest(files->folder.text, 1, error));
    files->saving_step = save->step = step;
    snprintf(save->path, sizeof save->path, "%s", draft_path(files).text);
    TRY(disk_remove(save->path, error));
    return checkpoint_create(save->path, domain, step, error);
}

static Status write_checkpoint(ShotFiles *files, Manifest *manifest, Error *error) {
    const char *folder = files->folder.text;
    int64_t step = manifest->step;
    for (int64_t i = 0; i < files->partial_count; i++) {
        PartialOutput *partial = &files->partials[i];
        uint64_t checksum;
        TRY(partial_checksum(&partial->file, shot_files_units_at(partial, step), &checksum, error));
        TRY(partial_sync(&partial->file, error));
        manifest_add_partial(manifest, name_of(partial), checksum);
    }
    Path draft = draft_path(files);
    TRY(sum_planes(draft.text, &files->shot->domain, step, &manifest->data_checksum, error));
    TRY(disk_rename(draft.text, layout_checkpoint_data(folder, step).text, error));
    TRY(manifest_write(layout_manifest(folder, step).text, manifest, error));
    TRY(disk_sync_folder(folder, error));
    if (files->saved_step == 0)
        TRY(disk_sync_folder(files->shot->task->settings->directory, error));
    files->saved_step = step;
    return keep_newest(folder, CHECKPOINTS_KEPT, error);
}

static Status commit(void *context, Error *error) {
    ShotFiles *files = context;
    Fingerprint job = store_shot_fingerprint(files->store, files->shot->id);
    Manifest manifest = {.shot = files->shot->id,
                         .step = files->saving_step,
                         .backend = files->store->resources->share.backend,
                         .job = record_job(&job),
                         .partials = json_object()};
    Status status = write_checkpoint(files, &manifest, error);
    manifest_destroy(&manifest);
    if (status != STATUS_OK)
        status = error->status = STATUS_OUTPUT;
    return status;
}

Status commit_checkpoint(SinkShot *base, Error *error) {
    ShotFiles *files = (ShotFiles *)base;
    /* Nothing has changed since the start, or since the checkpoint that is there. */
    if (files->saving_step == files->saved_step)
        return disk_remove(draft_path(files).text, error);
    TRY(shot_files_publish_through(files, files->saving_step, error));
    background_start(&files->background, commit, files, files->store->sink.finisher.wake_fd);
    return STATUS_OK;
}

/* A run that was killed while finishing may have given a slice its final name already. */
static Status take_back_slice(const ShotFiles *files, const PartialOutput *partial, Error *error) {
    if (!partial->slice || disk_file_bytes(partial->file.path) >= 0)
        return STATUS_OK;
    Path whole = path_in(files->folder.text, "%s", name_of(partial) + strlen(PARTIAL_PREFIX));
    return disk_file_bytes(whole.text) < 0 ? STATUS_OK
                                           : disk_rename(whole.text, partial->file.path, error);
}

/* Here and below, STATUS_INPUT means that the checkpoint cannot be used. */
static Status open_checkpoint(ShotFiles *files, const Manifest *manifest, int64_t step,
                              Error *error) {
    const Task *task = files->shot->task;
    const Domain *domain = &files->shot->domain;
    Path data = layout_checkpoint_data(files->folder.text, step);
    char differences[sizeof error->detail];
    Fingerprint job = store_shot_fingerprint(files->store, files->shot->id);
    int changes = record_compare_jobs(&job, manifest->job, differences, sizeof differences);
    if (changes > 0 || manifest->step != step || step > task->scheme->timing.steps)
        return error_set(error, STATUS_INPUT, "the manifest of %s is another checkpoint's",
                         data.text);
    for (int64_t i = 0; i < files->partial_count; i++) {
        PartialOutput *partial = &files->partials[i];
        uint64_t checksum;
        if (!manifest_find_partial(manifest, name_of(partial), &checksum))
            return error_set(error, STATUS_INPUT, "its manifest does not list %s",
                             name_of(partial));
        TRY(take_back_slice(files, partial, error));
        TRY(partial_reopen(&partial->file, shot_files_units_at(partial, step), checksum, error));
    }
    uint64_t checksum;
    TRY(checkpoint_verify(data.text, domain, step, error));
    TRY(sum_planes(data.text, domain, step, &checksum, error));
    if (checksum != manifest->data_checksum)
        return error_set(error, STATUS_INPUT, "%s does not match its manifest", data.text);
    return STATUS_OK;
}

static Status try_checkpoint(ShotFiles *files, int64_t step, Error *error) {
    Manifest manifest;
    if (manifest_read(layout_manifest(files->folder.text, step).text, &manifest, error) !=
        FOUND_WHOLE)
        return STATUS_INPUT;
    Status status = open_checkpoint(files, &manifest, step, error);
    BackendKind backend = files->store->resources->share.backend;
    if (status == STATUS_OK)
        log_notice("shot %" PRId64 " resumes from its checkpoint at step %" PRId64, files->shot->id,
                   step);
    if (status == STATUS_OK && manifest.backend != backend)
        log_notice("that checkpoint was made on the %s back end, and this run uses %s; the results "
                   "will differ from an unbroken run's by rounding",
                   backend_name(manifest.backend), backend_name(backend));
    manifest_destroy(&manifest);
    return status;
}

static Status restore_newest(ShotFiles *files, Numbers steps, StartPoint *start, Error *error) {
    const char *folder = files->folder.text;
    for (int64_t i = steps.count - 1; i >= 0; i--) {
        int64_t step = steps.values[i];
        Status status = try_checkpoint(files, step, error);
        if (status == STATUS_OK) {
            start->step = step;
            snprintf(start->path, sizeof start->path, "%s",
                     layout_checkpoint_data(folder, step).text);
        }
        if (status != STATUS_INPUT)
            return status;
        log_warning("shot %" PRId64 ": the checkpoint at step %" PRId64
                    " is damaged; falling back to %s\n  %s",
                    files->shot->id, step, i > 0 ? "the one before" : "the start of the shot",
                    error->fact);
        TRY(remove_checkpoint(folder, step, error));
    }
    return STATUS_OK;
}

Status commit_restore(ShotFiles *files, StartPoint *start, Error *error) {
    Numbers steps;
    *start = (StartPoint){0};
    TRY(layout_list_checkpoints(files->folder.text, &steps, error));
    if (steps.count == 0 && files->store->policy == EXISTING_RESUME &&
        disk_file_bytes(path_in(files->folder.text, RECORD_FILE).text) >= 0)
        log_notice("shot %" PRId64 " has no checkpoint, so it starts from the beginning",
                   files->shot->id);
    Status status = restore_newest(files, steps, start, error);
    free(steps.values);
    return status;
}
