/* A shot's files while it runs. */
#include "coordinator/log/log.h"
#include "coordinator/store/internal.h"
#include "coordinator/store/layout.h"
#include "proto/clock.h"

#include <inttypes.h>
#include <stdlib.h>

static const double PUBLISH_PERIOD_S = 0.5;

int64_t partial_units_at(const PartialOutput *partial, int64_t step) {
    if (!partial->slice)
        return step + 1;
    const PlanSlice *slice = partial->slice->slice;
    int64_t frames = 0;
    while (frames < slice->step_count && slice->steps[frames] <= step)
        frames++;
    return frames;
}

static Status create_partials(ShotOutput *shot, Error *error) {
    const char *folder = shot->folder.text;
    int64_t slice_count = shot->shot->slice_count, receivers = shot->shot->receiver_count;
    shot->partials = calloc((size_t)slice_count + 1, sizeof *shot->partials);
    if (!shot->partials)
        return disk_no_memory(folder, error);
    shot->partial_count = slice_count + (receivers > 0);
    for (int64_t i = 0; i < slice_count; i++) {
        PartialOutput *partial = &shot->partials[i];
        const ShotSlice *slice = partial->slice = &shot->shot->slices[i];
        Path path = path_in(folder, PARTIAL_PREFIX SLICE_PREFIX "%s.npy", slice->slice->name);
        partial->rows_taken = calloc((size_t)slice->slice->step_count + 1, sizeof(int32_t));
        if (!partial->rows_taken)
            return disk_no_memory(path.text, error);
        TRY(partial_create(&partial->file, path.text, 3, slice->shape[0], slice->shape[1], error));
    }
    if (receivers == 0)
        return STATUS_OK;
    return partial_create(&shot->partials[slice_count].file,
                          path_in(folder, PARTIAL_PREFIX TRACES_NAME ".npy").text, 2, receivers, 1,
                          error);
}

Status shot_output_remove(const ShotOutput *shot, unsigned kinds, Error *error) {
    json_t *slices = record_slice_names(shot->shot->plan, NULL);
    Status status = layout_remove(shot->folder.text, slices, kinds, error);
    json_decref(slices);
    return status;
}

static Status write_first_record(ShotOutput *shot, Error *error) {
    json_t *earlier;
    record_read(shot->folder.text, &earlier, error);
    shot->record = record_create(&shot->output->notes.author, shot->shot, shot->step, earlier);
    json_decref(earlier);
    return record_write(shot->folder.text, shot->record, UNSYNCED, error);
}

static Status open_files(ShotOutput *shot, int64_t id, StartPoint *start, Error *error) {
    const Plan *plan = shot->output->plan;
    shot->folder = layout_shot_folder(plan->settings->directory, id);
    TRY(shot_create(plan, id, &shot->shot, error));
    TRY(disk_make_folder(shot->folder.text, error));
    TRY(create_partials(shot, error));
    TRY(saving_restore(shot, start, error));
    shot->step = shot->saved_step = start->step;
    TRY(shot_output_remove(shot, OWN_RESULT | OWN_DRAFT, error));
    TRY(write_first_record(shot, error));
    for (int64_t i = 0; i < shot->partial_count; i++) {
        PartialOutput *partial = &shot->partials[i];
        if (start->step == 0) {
            TRY(partial_start(&partial->file, error));
            continue;
        }
        partial->whole_frames = partial_units_at(partial, start->step);
        TRY(partial_cut(&partial->file, partial->whole_frames, error));
    }
    return STATUS_OK;
}

Status output_begin_shot(Output *output, int64_t id, ShotOutput **made, StartPoint *start,
                         Error *error) {
    *made = NULL;
    ShotOutput *shot = calloc(1, sizeof *shot);
    if (!shot)
        return disk_no_memory(output->plan->settings->directory, error);
    shot->output = output;
    Status status = open_files(shot, id, start, error);
    if (status != STATUS_OK) {
        shot_output_destroy(shot);
        return status;
    }
    shot->published_s = clock_now_s();
    output->progress.steps_done += shot->step;
    *made = shot;
    return STATUS_OK;
}

void shot_output_destroy(ShotOutput *shot) {
    Error unheard;
    /* In this order, since the first waits for the second. Failures no longer matter here. */
    (void)!background_collect(&shot->finishing, &unheard);
    (void)!background_collect(&shot->background, &unheard);
    spool_destroy(shot->spool);
    for (int64_t i = 0; i < shot->partial_count; i++) {
        partial_destroy(&shot->partials[i].file);
        free(shot->partials[i].rows_taken);
    }
    free(shot->partials);
    json_decref(shot->record);
    shot_destroy(shot->shot);
    free(shot);
}

static Status describe_partials(void *context, Error *error) {
    const ShotOutput *output = context;
    const Shot *shot = output->shot;
    const char *folder = output->folder.text;
    for (int64_t i = 0; i < shot->slice_count; i++) {
        TRY(sidecar_write_planes(shot->plan, &shot->slices[i], folder, error));
        TRY(sidecar_write_slice(shot, &shot->slices[i], &output->seams, folder, true, error));
    }
    return shot->receiver_count > 0 ? sidecar_write_traces(shot, folder, true, error) : STATUS_OK;
}

static Seams find_seams(const Grid *grid, const Partition *partition) {
    const Domain *domain = &partition->domain;
    int64_t to_model = domain->window_first[AXIS_X] - domain_window(domain).lo[AXIS_X];
    Seams seams = {.count = partition->members - 1};
    for (int i = 0; i < seams.count; i++) {
        int64_t next_node = partition_slab(partition, i).hi[AXIS_X] + to_model;
        seams.x_m[i] = grid_coordinate(grid, AXIS_X, next_node) - grid->spacing_m[AXIS_X] / 2;
    }
    return seams;
}

Status output_assign_shot(ShotOutput *shot, const Decomposition *decomposition, Error *error) {
    const Plan *plan = shot->shot->plan;
    shot->members = decomposition->partition.members;
    shot->seams = find_seams(&plan->model->grid, &decomposition->partition);
    if (shot->shot->receiver_count > 0)
        TRY(spool_create(&shot->partials[shot->shot->slice_count].file, plan->steps + 1,
                         decomposition, &shot->spool, error));
    background_start(&shot->background, describe_partials, shot, shot->output->wake_fd);
    return STATUS_OK;
}

static Status refuse_record(const ShotOutput *shot, Error *error) {
    return error_set(error, STATUS_WORKER, "a worker sent output that is no part of shot %" PRId64,
                     shot->shot->id);
}

static Status take_slice(ShotOutput *shot, const Record *record, Error *error) {
    if (record->slice < 0 || record->slice >= shot->shot->slice_count)
        return refuse_record(shot, error);
    PartialOutput *partial = &shot->partials[record->slice];
    int64_t frames = partial->slice->slice->step_count, frame = record->frame;
    int64_t rows = partial->slice->shape[0], columns = partial->slice->shape[1];
    if (frame < partial->whole_frames || frame >= frames || record->first_column != 0 ||
        record->columns != columns || record->first_row < 0 || record->rows < 0 ||
        record->rows > rows - max_i64(record->first_row, partial->rows_taken[frame]) ||
        record->rows * columns > RECORD_FLOATS)
        return refuse_record(shot, error);
    TRY(partial_write(&partial->file, (frame * rows + record->first_row) * columns,
                      record->rows * columns, record->values, error));
    partial->rows_taken[frame] += (int32_t)record->rows;
    while (partial->whole_frames < frames && partial->rows_taken[partial->whole_frames] == rows)
        partial->whole_frames++;
    /* At once, so that a coordinator which is killed leaves every whole frame readable. */
    return partial_publish(&partial->file, partial->whole_frames, error);
}

static Status check_background(ShotOutput *shot, Error *error) {
    return background_is_busy(&shot->background) ? STATUS_OK
                                                 : background_collect(&shot->background, error);
}

Status output_take(ShotOutput *shot, int member, const Record *record, Error *error) {
    TRY(check_background(shot, error));
    if (record->kind == RECORD_SLICE)
        return take_slice(shot, record, error);
    if (record->kind != RECORD_TRACES || !shot->spool || member < 0 || member >= shot->members)
        return refuse_record(shot, error);
    return spool_take(shot->spool, member, record, error);
}

static Status publish_traces(ShotOutput *shot, int64_t step, Error *error) {
    shot->published_s = clock_now_s();
    return shot->spool ? spool_publish(shot->spool, step, error) : STATUS_OK;
}

Status shot_output_publish_through(ShotOutput *shot, int64_t step, Error *error) {
    TRY(publish_traces(shot, step, error));
    for (int64_t i = 0; i < shot->partial_count; i++) {
        const PartialOutput *partial = &shot->partials[i];
        if (partial->file.published < partial_units_at(partial, step))
            return error_set(error, STATUS_WORKER,
                             "the workers reached step %" PRId64 " without sending all of %s", step,
                             partial->file.path);
    }
    return STATUS_OK;
}

Status output_advance(ShotOutput *shot, int64_t step, int64_t cells_updated, Error *error) {
    Progress *progress = &shot->output->progress;
    double now_s = clock_now_s();
    progress_start(progress, now_s);
    if (step > shot->step) {
        progress->steps_done += step - shot->step;
        progress->steps_taken += step - shot->step;
        progress->cells_updated += max_i64(cells_updated - shot->cells_updated, 0);
        shot->step = step;
        shot->cells_updated = cells_updated;
    }
    TRY(check_background(shot, error));
    if (now_s - shot->published_s < PUBLISH_PERIOD_S)
        return STATUS_OK;
    return publish_traces(shot, shot->step, error);
}

Status output_stop_shot(ShotOutput *shot, const TeamWork *work, const Fault *fault,
                        int64_t *saved_step, Error *error) {
    Output *output = shot->output;
    Status status = background_collect(&shot->background, error);
    bool disk_has_failed = status != STATUS_OK || (fault && fault->kind == FAULT_IO);
    *saved_step = shot->saved_step;

    /* Each of these is worth trying whatever became of the one before. */
    Error trouble;
    bool is_tidy = publish_traces(shot, shot->step, &trouble) == STATUS_OK;
    is_tidy &= shot_output_remove(shot, OWN_DRAFT, &trouble) == STATUS_OK;
    if (disk_has_failed)
        lock_release_space(&output->lock);
    record_end(shot->record, &output->notes.author, fault ? OUTCOME_FAILED : OUTCOME_INTERRUPTED,
               work, fault);
    is_tidy &= record_write(shot->folder.text, shot->record, UNSYNCED, &trouble) == STATUS_OK;
    if (!is_tidy && !disk_has_failed)
        log_warning_from(&trouble);
    output->progress.steps_done -= shot->step;
    shot_output_destroy(shot);
    return status;
}
