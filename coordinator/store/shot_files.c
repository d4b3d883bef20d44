#include "coordinator/store/shot_files.h"

#include "coordinator/store/layout.h"
#include "coordinator/store/shot_record.h"
#include "proto/clock.h"

#include <inttypes.h>
#include <stdlib.h>

static const double PUBLISH_PERIOD_S = 0.5;
/* Many shots may be open at once, so more slices than this hold no descriptors. */
enum { MOST_OPEN_SLICES = 4 };

int64_t shot_files_units_at(const PartialOutput *partial, int64_t step) {
    if (!partial->slice)
        return step + 1;
    const Slice *slice = partial->slice->slice;
    int64_t frames = 0;
    while (frames < slice->step_count && slice->steps[frames] <= step)
        frames++;
    return frames;
}

static Status create_partials(ShotFiles *files, Error *error) {
    const char *folder = files->folder.text;
    int64_t slice_count = files->shot->slice_count, receivers = files->shot->trace_count;
    files->partials = calloc((size_t)slice_count + 1, sizeof *files->partials);
    if (!files->partials)
        return disk_no_memory(folder, error);
    files->partial_count = slice_count + (receivers > 0);
    for (int64_t i = 0; i < slice_count; i++) {
        PartialOutput *partial = &files->partials[i];
        const ShotSlice *slice = partial->slice = &files->shot->slices[i];
        Path path = layout_slice(folder, slice->slice, true, ".npy");
        partial->cells_taken = calloc((size_t)slice->slice->step_count + 1, sizeof(int64_t));
        if (!partial->cells_taken)
            return disk_no_memory(path.text, error);
        TRY(partial_create(&partial->file, path.text, slice->rank, slice->shape, error));
        partial->file.stays_open = slice_count <= MOST_OPEN_SLICES;
    }
    if (receivers == 0)
        return STATUS_OK;
    return partial_create(&files->partials[slice_count].file,
                          path_in(folder, PARTIAL_PREFIX TRACES_NAME ".npy").text, 1, &receivers,
                          error);
}

Status shot_files_remove(const ShotFiles *files, unsigned kinds, Error *error) {
    json_t *names = record_planned_names(files->store);
    Status status = layout_remove(files->folder.text, names, kinds, error);
    json_decref(names);
    return status;
}

static Status write_first_record(ShotFiles *files, Error *error) {
    json_t *earlier;
    record_read(files->folder.text, &earlier, error);
    files->record = record_create(files->store, files->shot, files->step, earlier);
    json_decref(earlier);
    return record_write(files->folder.text, files->record, UNSYNCED, error);
}

Status shot_files_open(ShotFiles *files, int64_t step, Error *error) {
    files->step = files->saved_step = step;
    files->published_s = clock_now_s();
    TRY(disk_make_folder(files->folder.text, error));
    TRY(shot_files_remove(files, OWN_RESULT | OWN_DRAFT, error));
    TRY(write_first_record(files, error));
    for (int64_t i = 0; i < files->partial_count; i++) {
        PartialOutput *partial = &files->partials[i];
        partial->whole_frames = step > 0 ? shot_files_units_at(partial, step) : 0;
        TRY(step > 0 ? partial_cut(&partial->file, partial->whole_frames, error)
                     : partial_start(&partial->file, error));
    }
    return STATUS_OK;
}

Status shot_files_create(Store *store, Shot *shot, ShotFiles **made, Error *error) {
    ShotFiles *files = *made = calloc(1, sizeof *files);
    if (!files)
        return disk_no_memory(store->directory, error);
    files->base = (SinkShot){&store->sink, shot};
    files->store = store;
    files->shot = shot;
    files->folder = layout_shot_folder(store->directory, shot->id);
    return create_partials(files, error);
}

void shot_files_destroy(ShotFiles *files) {
    if (!files)
        return;
    Error unheard; /* failures no longer matter here */
    (void)!background_collect(&files->background, &unheard);
    spool_destroy(files->spool);
    for (int64_t i = 0; i < files->partial_count; i++) {
        partial_destroy(&files->partials[i].file);
        free(files->partials[i].cells_taken);
    }
    free(files->partials);
    json_decref(files->record);
    free(files);
}

static Status describe_partials(void *context, Error *error) {
    const ShotFiles *files = context;
    const Shot *shot = files->shot;
    const char *folder = files->folder.text;
    for (int64_t i = 0; i < shot->slice_count; i++) {
        TRY(sidecar_write_planes(shot->task, &shot->slices[i], folder, error));
        TRY(sidecar_write_slice(shot, &shot->slices[i], &files->seams, folder, true, error));
    }
    return shot->receiver_count > 0 ? sidecar_write_traces(shot, folder, true, error) : STATUS_OK;
}

static Seams find_seams(const Grid *grid, const Partition *partition) {
    const Domain *domain = &partition->domain;
    int axis = partition->axis;
    int64_t to_model = domain->window_first[axis] - domain_window(domain).lo[axis];
    Seams seams = {.axis = axis, .count = partition->members - 1};
    for (int i = 0; i < seams.count; i++) {
        int64_t next_node = partition_slab(partition, i).hi[axis] + to_model;
        seams.at_m[i] = grid_coordinate(grid, axis, next_node) - grid->spacing_m[axis] / 2;
    }
    return seams;
}

Status shot_files_assign(ShotFiles *files, const Decomposition *decomposition, Error *error) {
    const Task *task = files->shot->task;
    files->seams = find_seams(&task->scheme->grid, &decomposition->partition);
    if (files->shot->receiver_count > 0)
        TRY(spool_create(&files->partials[files->shot->slice_count].file,
                         task->scheme->timing.steps + 1, decomposition, &files->spool, error));
    background_start(&files->background, describe_partials, files,
                     files->store->sink.finisher.wake_fd);
    return STATUS_OK;
}

static Status refuse_record(const ShotFiles *files, Error *error) {
    return error_set(error, STATUS_WORKER, "a worker sent output that is no part of shot %" PRId64,
                     files->shot->id);
}

static Status take_slice(ShotFiles *files, const Record *record, Error *error) {
    if (record->slice < 0 || record->slice >= files->shot->slice_count)
        return refuse_record(files, error);
    PartialOutput *partial = &files->partials[record->slice];
    int64_t frames = partial->slice->slice->step_count, frame = record->frame;
    int64_t cells = lattice_cells(partial->slice->nodes);
    int64_t rows = partial->slice->nodes.count[AXIS_X], columns = cells / rows;
    if (frame < partial->whole_frames || frame >= frames || record->first_row < 0 ||
        record->rows < 0 || record->rows > rows - record->first_row || record->first_column < 0 ||
        record->columns < 0 || record->columns > columns - record->first_column ||
        record->rows * record->columns >
            min_i64(RECORD_FLOATS, cells - partial->cells_taken[frame]))
        return refuse_record(files, error);
    int64_t first = frame * cells + record->first_row * columns + record->first_column;
    int64_t at_once = record->columns == columns ? record->rows : 1;
    for (int64_t row = 0; row < record->rows; row += at_once)
        TRY(partial_write(&partial->file, first + row * columns, at_once * record->columns,
                          record->values + row * record->columns, error));
    partial->cells_taken[frame] += record->rows * record->columns;
    while (partial->whole_frames < frames && partial->cells_taken[partial->whole_frames] == cells)
        partial->whole_frames++;
    /* At once, so that a coordinator which is killed leaves every whole frame readable. */
    return partial_publish(&partial->file, partial->whole_frames, error);
}

static Status check_background(ShotFiles *files, Error *error) {
    return background_is_busy(&files->background) ? STATUS_OK
                                                  : background_collect(&files->background, error);
}

Status shot_files_take(SinkShot *base, int member, const Record *record, Error *error) {
    ShotFiles *files = (ShotFiles *)base;
    TRY(check_background(files, error));
    if (record->kind == RECORD_SLICE)
        return take_slice(files, record, error);
    if (!files->spool)
        return refuse_record(files, error);
    return spool_take(files->spool, member, record, error);
}

Status shot_files_publish(ShotFiles *files, int64_t step, Error *error) {
    files->published_s = clock_now_s();
    return files->spool ? spool_publish(files->spool, step, error) : STATUS_OK;
}

Status shot_files_publish_through(ShotFiles *files, int64_t step, Error *error) {
    TRY(shot_files_publish(files, step, error));
    for (int64_t i = 0; i < files->partial_count; i++) {
        const PartialOutput *partial = &files->partials[i];
        if (partial->file.published < shot_files_units_at(partial, step))
            return error_set(error, STATUS_WORKER,
                             "the workers reached step %" PRId64 " without sending all of %s", step,
                             partial->file.path);
    }
    return STATUS_OK;
}

Status shot_files_advance(SinkShot *base, int64_t step, Error *error) {
    ShotFiles *files = (ShotFiles *)base;
    files->step = max_i64(files->step, step);
    TRY(check_background(files, error));
    if (clock_now_s() - files->published_s < PUBLISH_PERIOD_S)
        return STATUS_OK;
    return shot_files_publish(files, files->step, error);
}
