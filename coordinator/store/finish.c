#include "coordinator/store/finish.h"

#include "coordinator/log/log.h"
#include "coordinator/store/layout.h"
#include "coordinator/store/share_file.h"
#include "coordinator/store/shot_record.h"
#include "coordinator/store/trace_files.h"
#include "coordinator/store/xdmf.h"

static Status finish_traces(const ShotFiles *files, const PartialOutput *partial, Error *error) {
    const char *folder = files->folder.text;
    TRY(sidecar_write_traces(files->shot, folder, false, error));
    return traces_write(files->shot, &files->store->fingerprint, &partial->file, folder,
                        files->finishing.threads, &files->store->sink.finisher.is_cancelled, error);
}

static Status finish_slice(const ShotFiles *files, const PartialOutput *partial, Error *error) {
    const char *folder = files->folder.text;
    const Slice *slice = partial->slice->slice;
    TRY(partial_sync(&partial->file, error));
    TRY(sidecar_write_slice(files->shot, partial->slice, &files->seams, folder, false, error));
    if (slice->is_volume)
        TRY(xdmf_write(files->shot, partial->slice, folder, error));
    return disk_rename(partial->file.path, layout_slice(folder, slice, false, ".npy").text, error);
}

static Status list_results(ShotFiles *files, Error *error) {
    json_t *names = layout_names(files->record), *kind;
    const char *name;
    Status status = STATUS_OK;
    json_object_set_new(files->record, "files", json_object());
    json_object_foreach (names, name, kind) {
        if (status == STATUS_OK && json_integer_value(kind) & (OWN_RESULT | OWN_PLANE))
            status = record_add_file(files->record, files->folder.text, name, error);
    }
    json_decref(names);
    return status;
}

/* A power cut may lose a result's name and keep the record, which a resume sees. So the folder is
 * synced only where checkpoints are about to go. */
static Status make_whole(ShotFiles *files, Error *error) {
    TRY(background_collect(&files->background, error));
    TRY(shot_files_publish_through(files, files->shot->task->scheme->timing.steps, error));
    spool_destroy(files->spool);
    files->spool = NULL;
    /* The traces come first, as they are what may not fit. */
    for (int64_t i = files->partial_count - 1; i >= 0; i--) {
        const PartialOutput *partial = &files->partials[i];
        TRY((partial->slice ? finish_slice : finish_traces)(files, partial, error));
    }
    TRY(list_results(files, error));
    TRY(record_write(files->folder.text, files->record, SYNCED, error));
    return files->saved_step > 0 ? disk_sync_folder(files->folder.text, error) : STATUS_OK;
}

static void record_failure(ShotFiles *files, const Error *error) {
    Store *store = files->store;
    Fault fault = finisher_fault(&store->sink.finisher, files->shot->id, error);
    bool is_cancelled = atomic_load(&store->sink.finisher.is_cancelled);
    json_object_del(files->record, "files");
    json_object_del(files->record, "checksums");
    record_end(files->record, &store->author, is_cancelled ? OUTCOME_INTERRUPTED : OUTCOME_FAILED,
               NULL, is_cancelled ? NULL : &fault);
    lock_release_space(&store->lock);
    /* If this fails too, the record still says `running`, which is as good for a resume. */
    Error unheard;
    (void)!record_write(files->folder.text, files->record, UNSYNCED, &unheard);
}

Status finish_shot(void *context, Error *error) {
    ShotFiles *files = context;
    Status status = make_whole(files, error);
    if (status != STATUS_OK)
        record_failure(files, error);
    else if (shot_files_remove(files, OWN_PARTIAL | OWN_CHECKPOINT | OWN_DRAFT, error) != STATUS_OK)
        log_warning_from(error);
    /* Closing a large file that has been removed is slow, so it is done on this thread. */
    for (int64_t i = 0; i < files->partial_count; i++)
        partial_destroy(&files->partials[i].file);
    return status;
}

/* A shot's traces, or else its share of the images. */
typedef struct {
    const float *traces;
    const ShotShare *share;
} BatchResult;

/* The record comes first here too, since it is what marks the other files as isofd's. */
static Status write_result(ShotFiles *files, BatchResult result, const TeamWork *work,
                           Error *error) {
    const char *folder = files->folder.text;
    TRY(shot_files_open(files, 0, error));
    record_end(files->record, &files->store->author, OUTCOME_OK, work, NULL);
    TRY(shot_files_remove(files, OWN_PARTIAL, error));
    if (result.share) {
        TRY(share_file_write(files->shot, result.share, folder, files->record, error));
    } else {
        TRY(sidecar_write_traces(files->shot, folder, false, error));
        TRY(traces_write_finished(files->shot, &files->store->fingerprint, result.traces, folder,
                                  error));
    }
    TRY(list_results(files, error));
    return record_write(folder, files->record, SYNCED, error);
}

static Status finish_result(Store *store, int64_t id, BatchResult result, const TeamWork *work,
                            Error *error) {
    Shot *shot;
    TRY(shot_create(store->task, id, &shot, error));
    ShotFiles files = {
        .store = store, .shot = shot, .folder = layout_shot_folder(store->directory, id)};
    Status status = write_result(&files, result, work, error);
    if (status != STATUS_OK && files.record)
        record_failure(&files, error);
    json_decref(files.record);
    shot_destroy(shot);
    return status;
}

Status finish_gather(Sink *sink, int64_t id, const float *traces, const TeamWork *work,
                     Error *error) {
    return finish_result((Store *)sink, id, (BatchResult){.traces = traces}, work, error);
}

Status finish_share(Sink *sink, int64_t id, const ShotShare *share, const TeamWork *work,
                    Error *error) {
    return finish_result((Store *)sink, id, (BatchResult){.share = share}, work, error);
}
