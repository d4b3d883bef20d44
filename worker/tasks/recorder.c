#include "worker/tasks/recorder.h"

#include "proto/clock.h"

static const double FULL_RING_NAP_S = 200e-6;
static const double LONGEST_HOLD_S = 1; /* the traces that a worker's death can lose */

/* The first of a slice's frames at or after `step`; frame_count if there is none. */
static int64_t frame_from(const Job *job, const SlicePlane *slice, int64_t step) {
    int64_t lo = 0, hi = slice->frame_count;
    while (lo < hi) {
        int64_t middle = (lo + hi) / 2;
        if (job->frame_steps[slice->first_frame + middle] < step)
            lo = middle + 1;
        else
            hi = middle;
    }
    return lo;
}

static int64_t step_of_frame(const Job *job, const SlicePlane *slice, int64_t frame) {
    return frame < slice->frame_count ? job->frame_steps[slice->first_frame + frame] : INT64_MAX;
}

static int64_t slice_step_from(const Job *job, int64_t step) {
    int64_t soonest = INT64_MAX;
    for (int64_t i = 0; i < job->head.slice_count; i++) {
        const SlicePlane *slice = &job->slices[i];
        soonest = min_i64(soonest, step_of_frame(job, slice, frame_from(job, slice, step)));
    }
    return soonest;
}

/* The steps are drained first, so that their time and their faults are not put down to output. */
static Status begin_output(Member *member, Error *error) {
    TRY(member_drain(member, STREAM_MAIN, error));
    member_spend(member, SPENT_OUTPUT);
    member_enter(member, PHASE_OUTPUT);
    member->backend->device.mark("output");
    return STATUS_OK;
}

static void end_output(Member *member) {
    member->backend->device.mark(NULL);
    member_enter(member, PHASE_STEPPING);
    member_spend(member, SPENT_COMPUTE);
}

static Record *claim(Member *member, RecordKind kind) {
    Record *record;
    while (!(record = ring_claim(&member->control->rings[member->index]))) {
        member_heartbeat(member);
        clock_sleep(FULL_RING_NAP_S);
    }
    record->kind = kind;
    return record;
}

static void publish(Member *member) {
    ring_publish(&member->control->rings[member->index]);
    member_ring_doorbell(member);
}

static Status send_frame(const Recorder *recorder, int64_t index, int64_t frame, int field,
                         Error *error) {
    const Wavefield *wave = recorder->propagator->stepper.wave;
    const Slab *slab = wave->slab;
    const SlicePlane *slice = &recorder->job->slices[index];
    int down = axis_of_rows((int)slice->axis), across = axis_of_columns((int)slice->axis);
    Box window = domain_window(&slab->partition.domain);
    Box part =
        box_cut(box_intersect(window, slab->own), (int)slice->axis, slice->index, slice->index + 1);
    if (box_is_empty(part))
        return STATUS_OK;

    int64_t columns = box_length(part, across), most_rows = RECORD_FLOATS / columns;
    for (int64_t row = part.lo[down]; row < part.hi[down]; row += most_rows) {
        Box piece = box_cut(part, down, row, row + most_rows);
        Record *record = claim(recorder->member, RECORD_SLICE);
        record->slice = index;
        record->frame = frame;
        record->first_row = row - window.lo[down];
        record->rows = box_length(piece, down);
        record->first_column = 0;
        record->columns = columns;
        const Array *scale = slab->medium.root_density.data ? &slab->medium.root_density : NULL;
        TRY(slab->backend->device.read(&wave->fields[field], scale, piece, record->values, error));
        publish(recorder->member);
    }
    return STATUS_OK;
}

static Status send_frames(void *context, int field, Error *error) {
    Recorder *recorder = context;
    int64_t step = recorder->frame_level;
    const Job *job = recorder->job;
    TRY(begin_output(recorder->member, error));
    for (int64_t i = 0; i < job->head.slice_count; i++) {
        int64_t frame = frame_from(job, &job->slices[i], step);
        if (step_of_frame(job, &job->slices[i], frame) == step)
            TRY(send_frame(recorder, i, frame, field, error));
    }
    end_output(recorder->member);
    recorder->frame_level = slice_step_from(job, step + 1);
    return STATUS_OK;
}

/* A piece is whole rows of the block, or part of one row where a row is longer than a record. */
static Status send_traces(const Recorder *recorder, Error *error) {
    const Propagator *propagator = recorder->propagator;
    const Receivers *receivers = &propagator->stepper.wave->points.receivers;
    int64_t rows = propagator->next_level - propagator->block_level;
    Member *member = recorder->member;
    int64_t most_rows = max_i64(RECORD_FLOATS / receivers->count, 1);
    TRY(begin_output(member, error));
    for (int64_t row = 0; row < rows; row += most_rows)
        for (int64_t column = 0; column < receivers->count; column += RECORD_FLOATS) {
            Record *record = claim(member, RECORD_TRACES);
            record->slice = record->frame = 0;
            record->first_row = propagator->block_level + row;
            record->rows = min_i64(most_rows, rows - row);
            record->first_column = column;
            record->columns = min_i64(RECORD_FLOATS, receivers->count - column);
            member->backend->device.copy(STREAM_MAIN, record->values,
                                         receivers->block + row * receivers->count + column,
                                         record->rows * record->columns * (int64_t)sizeof(float));
            TRY(member_drain(member, STREAM_MAIN, error));
            publish(member);
        }
    end_output(member);
    return STATUS_OK;
}

static void restart_block(Recorder *recorder) {
    Propagator *propagator = recorder->propagator;
    propagator->block_level = propagator->next_level;
    recorder->full_level =
        propagator->next_level + propagator->stepper.wave->points.receivers.rows - 1;
    recorder->flushed_s = clock_now_s();
}

Status recorder_flush(Recorder *recorder, Error *error) {
    const Propagator *propagator = recorder->propagator;
    if (propagator->next_level > propagator->block_level && recorder->job->head.receiver_count > 0)
        TRY(send_traces(recorder, error));
    restart_block(recorder);
    return STATUS_OK;
}

Status recorder_flush_old(Recorder *recorder, Error *error) {
    bool is_old = clock_now_s() - recorder->flushed_s > LONGEST_HOLD_S;
    return is_old ? recorder_flush(recorder, error) : STATUS_OK;
}

static Status flush_full_block(void *recorder, int field, Error *error) {
    (void)field;
    return recorder_flush(recorder, error);
}

void recorder_start(Recorder *recorder, Propagator *propagator, const Job *job) {
    *recorder = (Recorder){propagator->stepper.member, propagator, job,
                           .frame_level = slice_step_from(job, propagator->next_level)};
    restart_block(recorder);
    propagator->hooks[0] = (Hook){send_frames, recorder, &recorder->frame_level};
    propagator->hooks[1] = (Hook){flush_full_block, recorder, &recorder->full_level};
}
