/* Gives a shot's files their final names. The shot counts as finished once its record says so, and
 * until then its checkpoints and its spool stay. */
#include "coordinator/log/log.h"
#include "coordinator/store/internal.h"
#include "coordinator/store/layout.h"
#include "coordinator/store/trace_files.h"

#include <string.h>

static void list_file(const ShotOutput *shot, json_t *files, Path path) {
    const char *name = path.text + strlen(shot->folder.text) + 1;
    json_object_set_new(files, name, json_integer(disk_file_bytes(path.text)));
}

static Status finish_traces(const ShotOutput *shot, const PartialOutput *partial, json_t *files,
                            Error *error) {
    const char *folder = shot->folder.text;
    unsigned formats = shot->shot->plan->settings->trace_formats;
    TRY(sidecar_write_traces(shot->shot, folder, false, error));
    TRY(traces_write(shot->shot, &partial->file, folder, shot->finishing_threads,
                     &shot->output->is_cancelled, error));
    list_file(shot, files, path_in(folder, TRACES_NAME ".json"));
    if (formats & TRACES_NPY)
        list_file(shot, files, path_in(folder, TRACES_NAME ".npy"));
    if (formats & TRACES_SEGY)
        list_file(shot, files, path_in(folder, TRACES_NAME ".sgy"));
    return STATUS_OK;
}

static Status finish_slice(const ShotOutput *shot, const PartialOutput *partial, json_t *files,
                           Error *error) {
    const char *folder = shot->folder.text, *name = partial->slice->slice->name;
    Path whole = path_in(folder, SLICE_PREFIX "%s.npy", name);
    TRY(disk_sync(partial->file.fd, partial->file.path, error));
    TRY(sidecar_write_slice(shot->shot, partial->slice, &shot->seams, folder, false, error));
    TRY(disk_rename(partial->file.path, whole.text, error));
    list_file(shot, files, whole);
    list_file(shot, files, path_in(folder, SLICE_PREFIX "%s.json", name));
    return STATUS_OK;
}

static Status make_whole(ShotOutput *shot, json_t *files, Error *error) {
    TRY(background_collect(&shot->background, error));
    TRY(shot_output_publish_through(shot, shot->shot->plan->steps, error));
    spool_destroy(shot->spool);
    shot->spool = NULL;
    /* The traces come first, as they are what may not fit. */
    for (int64_t i = shot->partial_count - 1; i >= 0; i--) {
        const PartialOutput *partial = &shot->partials[i];
        TRY((partial->slice ? finish_slice : finish_traces)(shot, partial, files, error));
    }
    TRY(disk_sync_folder(shot->folder.text, error));
    json_object_set(shot->record, "files", files);
    TRY(record_write(shot->folder.text, shot->record, SYNCED, error));
    return shot->saved_step > 0 ? disk_sync_folder(shot->folder.text, error) : STATUS_OK;
}

static void record_failure(ShotOutput *shot, const Error *error) {
    Output *output = shot->output;
    shot->fault = (Fault){.kind = fault_kind_of(error),
                          .rank = -1,
                          .shot = shot->shot->id,
                          .step = shot->shot->plan->asked_steps,
                          .phase = PHASE_OUTPUT,
                          .error = *error};
    bool is_cancelled = atomic_load(&output->is_cancelled);
    json_object_del(shot->record, "files");
    record_end(shot->record, &output->notes.author,
               is_cancelled ? OUTCOME_INTERRUPTED : OUTCOME_FAILED, NULL,
               is_cancelled ? NULL : &shot->fault);
    lock_release_space(&output->lock);
    /* If this fails too, the record still says `running`, which is as good for a resume. */
    Error unheard;
    (void)!record_write(shot->folder.text, shot->record, UNSYNCED, &unheard);
}

Status finish_shot(void *context, Error *error) {
    ShotOutput *shot = context;
    json_t *files = json_object();
    Status status = make_whole(shot, files, error);
    json_decref(files);
    if (status != STATUS_OK)
        record_failure(shot, error);
    else if (shot_output_remove(shot, OWN_PARTIAL | OWN_CHECKPOINT | OWN_DRAFT, error) != STATUS_OK)
        log_warning_from(error);
    /* Closing a large file that has been removed is slow, so it is done on this thread. */
    for (int64_t i = 0; i < shot->partial_count; i++)
        partial_destroy(&shot->partials[i].file);
    return status;
}
