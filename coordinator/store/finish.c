#include "coordinator/store/finish.h"

#include "coordinator/log/log.h"
#include "coordinator/store/layout.h"
#include "coordinator/store/shot_record.h"
#include "coordinator/store/trace_files.h"

#include <string.h>

static void list_file(const ShotFiles *files, json_t *list, Path path) {
    const char *name = path.text + strlen(files->folder.text) + 1;
    json_object_set_new(list, name, json_integer(disk_file_bytes(path.text)));
}

static Status finish_traces(const ShotFiles *files, const PartialOutput *partial, json_t *list,
                            Error *error) {
    const char *folder = files->folder.text;
    unsigned formats = files->shot->task->settings->trace_formats;
    TRY(sidecar_write_traces(files->shot, folder, false, error));
    TRY(traces_write(files->shot, &files->store->fingerprint, &partial->file, folder,
                     files->finishing.threads, &files->store->sink.finisher.is_cancelled, error));
    list_file(files, list, path_in(folder, TRACES_NAME ".json"));
    if (formats & TRACES_NPY)
        list_file(files, list, path_in(folder, TRACES_NAME ".npy"));
    if (formats & TRACES_SEGY)
        list_file(files, list, path_in(folder, TRACES_NAME ".sgy"));
    return STATUS_OK;
}

static Status finish_slice(const ShotFiles *files, const PartialOutput *partial, json_t *list,
                           Error *error) {
    const char *folder = files->folder.text, *name = partial->slice->slice->name;
    Path whole = path_in(folder, SLICE_PREFIX "%s.npy", name);
    TRY(disk_sync(partial->file.fd, partial->file.path, error));
    TRY(sidecar_write_slice(files->shot, partial->slice, &files->seams, folder, false, error));
    TRY(disk_rename(partial->file.path, whole.text, error));
    list_file(files, list, whole);
    list_file(files, list, path_in(folder, SLICE_PREFIX "%s.json", name));
    return STATUS_OK;
}

static Status make_whole(ShotFiles *files, json_t *list, Error *error) {
    TRY(background_collect(&files->background, error));
    TRY(shot_files_publish_through(files, files->shot->task->scheme->timing.steps, error));
    spool_destroy(files->spool);
    files->spool = NULL;
    /* The traces come first, as they are what may not fit. */
    for (int64_t i = files->partial_count - 1; i >= 0; i--) {
        const PartialOutput *partial = &files->partials[i];
        TRY((partial->slice ? finish_slice : finish_traces)(files, partial, list, error));
    }
    TRY(disk_sync_folder(files->folder.text, error));
    json_object_set(files->record, "files", list);
    TRY(record_write(files->folder.text, files->record, SYNCED, error));
    return files->saved_step > 0 ? disk_sync_folder(files->folder.text, error) : STATUS_OK;
}

static void record_failure(ShotFiles *files, const Error *error) {
    Store *store = files->store;
    Fault fault = finisher_fault(&store->sink.finisher, files->shot->id, error);
    bool is_cancelled = atomic_load(&store->sink.finisher.is_cancelled);
    json_object_del(files->record, "files");
    record_end(files->record, &store->author, is_cancelled ? OUTCOME_INTERRUPTED : OUTCOME_FAILED,
               NULL, is_cancelled ? NULL : &fault);
    lock_release_space(&store->lock);
    /* If this fails too, the record still says `running`, which is as good for a resume. */
    Error unheard;
    (void)!record_write(files->folder.text, files->record, UNSYNCED, &unheard);
}

Status finish_shot(void *context, Error *error) {
    ShotFiles *files = context;
    json_t *list = json_object();
    Status status = make_whole(files, list, error);
    json_decref(list);
    if (status != STATUS_OK)
        record_failure(files, error);
    else if (shot_files_remove(files, OWN_PARTIAL | OWN_CHECKPOINT | OWN_DRAFT, error) != STATUS_OK)
        log_warning_from(error);
    /* Closing a large file that has been removed is slow, so it is done on this thread. */
    for (int64_t i = 0; i < files->partial_count; i++)
        partial_destroy(&files->partials[i].file);
    return status;
}
