#include "worker/tasks/recorder.h"

#include "proto/clock.h"

static const double FULL_RING_NAP_S = 200e-6;
static const double LONGEST_HOLD_S = 1; /* the traces that a worker's death can lose */

/* The first of a slice's frames at or after `step`; frame_count if there is none. */
static int64_t frame_from(const Job *job, const JobSlice *slice, int64_t step) {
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

static int64_t step_of_frame(const Job *job, const JobSlice *slice, int64_t frame) {
    return frame < slice->frame_count ? job->frame_steps[slice->first_frame + frame] : INT64_MAX;
}

static int64_t slice_step_from(const Job *job, int64_t step) {
    int64_t soonest = INT64_MAX;
    for (int64_t i = 0; i < job->head.slice_count; i++) {
        const JobSlice *slice = &job->slices[i];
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

/* Reads the box that `piece` spans, and closes the gaps between its cells. */
static Status read_cells(const Wavefield *wave, int field, Lattice piece, float *values,
                         Error *error) {
    const Slab *slab = wave->slab;
    const Array *scale = slab->medium.root_density.data ? &slab->medium.root_density : NULL;
    Box span = lattice_span(piece);
    TRY(slab->backend->device.read(&wave->fields[field], scale, span, values, error));
    if (box_cells(span) == lattice_cells(piece))
        return STATUS_OK;
    const int64_t *stride = piece.stride;
    int64_t row = box_length(span, AXIS_Z), plane = row * box_length(span, AXIS_Y);
    float *kept = values;
    for (int64_t x = 0; x < piece.count[AXIS_X]; x++)
        for (int64_t y = 0; y < piece.count[AXIS_Y]; y++) {
            const float *read = values + x * stride[AXIS_X] * plane + y * stride[AXIS_Y] * row;
            for (int64_t z = 0; z < piece.count[AXIS_Z]; z++)
                *kept++ = read[z * stride[AXIS_Z]];
        }
    return STATUS_OK;
}

/* How many cells along `axis` a record has room to span, if each cell there takes `floats`. */
static int64_t cells_that_fit(Lattice cells, int axis, int64_t floats) {
    return max_i64(divide_up(RECORD_FLOATS / floats, cells.stride[axis]), 1);
}

/* A piece is whole x planes, or rows of one plane where that is larger than a record. */
static Status send_frame(const Recorder *recorder, int64_t index, int64_t frame, int field,
                         Error *error) {
    const Wavefield *wave = recorder->propagator->stepper.wave;
    const JobSlice *slice = &recorder->job->slices[index];
    Lattice own = lattice_within(slice->cells, wave->slab->own);
    if (lattice_cells(own) == 0)
        return STATUS_OK;

    Box span = lattice_span(own);
    int64_t row_floats = box_length(span, AXIS_Z);
    int64_t planes = cells_that_fit(own, AXIS_X, box_length(span, AXIS_Y) * row_floats);
    int64_t rows = cells_that_fit(own, AXIS_Y, row_floats);
    for (int64_t x = 0; x < own.count[AXIS_X]; x += planes)
        for (int64_t y = 0; y < own.count[AXIS_Y]; y += rows) {
            Lattice piece = lattice_part(lattice_part(own, AXIS_X, x, planes), AXIS_Y, y, rows);
            Record *record = claim(recorder->member, RECORD_SLICE);
            record->slice = index;
            record->frame = frame;
            record->first_row = lattice_index(slice->cells, AXIS_X, piece.first[AXIS_X]);
            record->rows = piece.count[AXIS_X];
            record->first_column =
                lattice_index(slice->cells, AXIS_Y, piece.first[AXIS_Y]) * piece.count[AXIS_Z];
            record->columns = piece.count[AXIS_Y] * piece.count[AXIS_Z];
            TRY(read_cells(wave, field, piece, record->values, error));
            publish(recorder->member);
            member_heartbeat(recorder->member);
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
