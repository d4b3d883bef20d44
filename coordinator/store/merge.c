#include "coordinator/store/merge.h"

#include "coordinator/log/log.h"
#include "coordinator/store/foreign.h"
#include "coordinator/store/gather_files.h"
#include "coordinator/store/layout.h"
#include "coordinator/store/shared_file.h"
#include "coordinator/store/shot_record.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { PIECE_FLOATS = 1 << 20 };

/* With several components, all but the pressure have their suffix before the ending. */
static Path merged_path(const Store *store, Component component) {
    const Settings *settings = store->task->settings;
    const char *name = settings->merge_name, *ending = strrchr(name, '.');
    return path_in(store->directory, "%.*s%s%s", (int)(ending - name), name,
                   component_count(settings->components) > 1 ? component_suffix(component) : "",
                   ending);
}

static const char *name_in(const Path *path) {
    return strrchr(path->text, '/') + 1;
}

/* NULL where there is none. */
static json_t *read_list(const Store *store) {
    json_t *list;
    Error why;
    stored_read(path_in(store->directory, MERGE_FILE).text, "merge", &list, &why);
    return list;
}

/* A file that the user has since put in its place has another size. */
static bool is_listed(const json_t *list, const Path *path) {
    const json_t *size = json_object_get(json_object_get(list, "files"), name_in(path));
    return size && json_integer_value(size) == disk_file_bytes(path->text);
}

bool merge_lists(const Store *store, const char *name) {
    json_t *list = read_list(store);
    bool lists = json_object_get(json_object_get(list, "files"), name);
    json_decref(list);
    return lists;
}

Status merge_examine(const Store *store, double *bytes, Error *error) {
    const Settings *settings = store->task->settings;
    *bytes = 0;
    if (!settings->merge_name)
        return STATUS_OK;
    Path path = path_in(store->directory, MERGE_FILE);
    if (stored_is_foreign(path.text))
        return foreign_refuse(path.text, "set another output.directory", error);
    json_t *list = read_list(store);
    Status status = STATUS_OK;
    for (int component = 0; component < COMPONENTS; component++) {
        path = merged_path(store, component);
        if (!component_is_in(settings->components, component))
            continue;
        if (is_listed(list, &path))
            *bytes += (double)disk_file_bytes(path.text);
        else if (foreign_is_in_the_way(path.text))
            status = foreign_refuse(path.text, "give output.traces.merge another name", error);
    }
    json_decref(list);
    return status;
}

Status merge_remove(const Store *store, Error *error) {
    json_t *list = read_list(store), *size;
    if (!list)
        return STATUS_OK;
    Status status = STATUS_OK;
    const char *name;
    json_object_foreach (json_object_get(list, "files"), name, size) {
        Path path = path_in(store->directory, "%s", name);
        if (status == STATUS_OK && !strchr(name, '/') && is_listed(list, &path))
            status = disk_remove(path.text, error);
    }
    json_decref(list);
    TRY(status);
    return disk_remove(path_in(store->directory, MERGE_FILE).text, error);
}

/* The first shot that is not finished as one of this job's, or 0. `*hash` takes in their bytes. */
static int64_t find_unfinished(const Store *store, Scrutiny scrutiny, uint64_t *hash, Error *why) {
    for (int64_t id = 1; id <= store->task->survey->shots.count; id++) {
        Path folder = layout_shot_folder(store->directory, id);
        json_t *record, *checksum;
        record_read(folder.text, &record, why);
        bool is_ok = record_has_status(record, outcome_name(OUTCOME_OK));
        error_set(why, STATUS_INPUT, is_ok ? "results are another job's" : "run has not finished");
        bool is_finished = is_ok && record_is_of_job(store, id, record) &&
                           record_has_files(folder.text, record, scrutiny, why);
        const char *name;
        json_object_foreach (json_object_get(record, "checksums"), name, checksum)
            *hash = XXH3_64bits_withSeed(json_string_value(checksum), json_string_length(checksum),
                                         *hash);
        json_decref(record);
        if (!is_finished)
            return id;
    }
    return 0;
}

typedef struct {
    Store *store;
    const StopRequest *stop;
    json_t *list; /* merge.json, as it is to be */
    Component component;
    Draft draft;
    SegyWriter writer;
    int64_t written, piece_traces;
    float *piece;
} MergedFile;

static Status copy_traces(MergedFile *file, const Shot *shot, const GatherReader *reader,
                          Error *error) {
    for (int64_t first = 0; first < shot->receiver_count; first += file->piece_traces) {
        int64_t count = min_i64(file->piece_traces, shot->receiver_count - first);
        TRY(gather_reader_read(reader, first, count, file->piece, error));
        TRY(segy_headers_write(&file->writer, shot, true, file->written, first, count, file->piece,
                               error));
        file->written += count;
    }
    return STATUS_OK;
}

static Status copy_shot(MergedFile *file, int64_t id, Error *error) {
    const Task *task = file->store->task;
    Shot *shot;
    TRY(shot_create(task, id, &shot, error));
    GatherReader reader;
    Status status = gather_reader_open(&reader, layout_shot_folder(file->store->directory, id).text,
                                       file->component, task->settings->trace_formats,
                                       file->writer.samples, error);
    if (status == STATUS_OK)
        status = copy_traces(file, shot, &reader, error);
    gather_reader_close(&reader);
    shot_destroy(shot);
    return status;
}

/* The file is listed before it takes its name, so that it is never there and unknown. */
static Status write_component(MergedFile *file, bool has_lock, Error *error) {
    const Store *store = file->store;
    Path path = merged_path(store, file->component);
    Path own = has_lock ? path : store_private_path(store, name_in(&path));
    TRY(draft_create(&file->draft, own.text, error));
    file->draft.final_path = path;
    file->written = 0;
    TRY(segy_headers_begin(store->task, &store->fingerprint, 0, file->component, &file->draft,
                           &file->writer, error));
    for (int64_t id = 1; id <= store->task->survey->shots.count; id++) {
        if (file->stop->signal)
            return STATUS_OK;
        TRY(copy_shot(file, id, error));
    }
    FileChecksum checksum;
    TRY(disk_checksum(file->draft.path.text, &checksum, error));
    json_object_set_new(json_object_get(file->list, "files"), name_in(&path),
                        json_integer(disk_file_bytes(file->draft.path.text)));
    json_object_set_new(json_object_get(file->list, "checksums"), name_in(&path),
                        json_string(checksum.text));
    TRY(store_write_shared(store, MERGE_FILE, json_incref(file->list), has_lock, error));
    TRY(draft_commit(&file->draft, SYNCED, error));
    log_notice("merged %s into %s", wording_count(file->written, "trace").text, path.text);
    return STATUS_OK;
}

static bool is_up_to_date(const Store *store, const json_t *wanted) {
    json_t *list = read_list(store);
    Error why;
    bool is_same =
        json_equal(json_object_get(list, "contents"), json_object_get(wanted, "contents")) &&
        (int)json_object_size(json_object_get(list, "files")) ==
            component_count(store->task->settings->components) &&
        record_has_files(store->directory, list, CHECK_BYTES, &why);
    json_decref(list);
    return is_same;
}

static Status write_files(MergedFile *file, bool has_lock, Error *error) {
    Store *store = file->store;
    if (is_up_to_date(store, file->list))
        return STATUS_OK;
    /* This run has written or read the bytes of its own shots. */
    uint64_t hash = 0;
    int64_t changed = store->task->shots->count == store->task->survey->shots.count
                          ? 0
                          : find_unfinished(store, CHECK_BYTES, &hash, error);
    if (changed) {
        Error why = *error;
        error_set(error, STATUS_OUTPUT, "cannot merge shot %" PRId64 ": its %s", changed, why.fact);
        return error_hint(error, "run the job with --resume");
    }
    double bytes;
    TRY(merge_examine(store, &bytes, error));
    TRY(merge_remove(store, error));
    int64_t samples = store->task->scheme->timing.traces.samples;
    file->piece_traces = divide_up(PIECE_FLOATS, samples);
    file->piece = malloc((size_t)(file->piece_traces * samples) * sizeof *file->piece);
    Status status = file->piece ? STATUS_OK : disk_no_memory(store->directory, error);
    for (file->component = 0; status == STATUS_OK && file->component < COMPONENTS;
         file->component++) {
        if (component_is_in(store->task->settings->components, file->component))
            status = write_component(file, has_lock, error);
        draft_destroy(&file->draft);
    }
    free(file->piece);
    return status;
}

Status merge_write(Store *store, const StopRequest *stop, Error *error) {
    const Task *task = store->task;
    const char *name = task->settings->merge_name;
    uint64_t hash = 0;
    if (!name)
        return STATUS_OK;
    int64_t unfinished = find_unfinished(store, CHECK_SIZES, &hash, error);
    if (unfinished) {
        log_notice("%s waits for shot %" PRId64 ", whose %s; the run that finishes the survey "
                   "writes it",
                   name, unfinished, error->fact);
        return STATUS_OK;
    }
    json_t *body =
        json_pack("{s{ss sf sI so} s{} s{}}", "contents", "name", name, "cdp_spacing",
                  task->scheme->midpoints.spacing_m, "shots", (json_int_t)task->survey->shots.count,
                  "checksum", json_sprintf("%016" PRIx64, hash), "files", "checksums");
    MergedFile file = {.store = store, .stop = stop, .list = stored_create("merge", body)};
    bool has_lock = lock_merging(&store->lock, stop);
    Status status = stop->signal ? STATUS_OK : write_files(&file, has_lock, error);
    lock_release_merging(&store->lock);
    json_decref(file.list);
    return status;
}
