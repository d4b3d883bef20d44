#include "coordinator/task/memory_sink.h"

#include "coordinator/task/trace_feeds.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    SinkShot base;
    TraceFeeds feeds;
    float *levels; /* [level][receiver] */
    Finishing finishing;
} MemoryShot;

static bool is_kept(const Sink *sink, int64_t id) {
    (void)sink, (void)id;
    return false;
}

static Status begin(Sink *sink, const Decomposition *decomposition, SinkShot **made,
                    StartPoint *start, Error *error) {
    (void)start;
    MemoryShot *shot = calloc(1, sizeof *shot);
    if (!shot)
        return error_no_memory(error, "a shot");
    *made = &shot->base;
    shot->base = (SinkShot){sink, decomposition->shot};
    trace_feeds_start(&shot->feeds, decomposition, 0,
                      decomposition->shot->task->scheme->timing.steps + 1);
    shot->levels = calloc((size_t)(shot->feeds.levels * decomposition->shot->receiver_count) + 1,
                          sizeof *shot->levels);
    return shot->levels ? STATUS_OK : error_no_memory(error, "a shot's traces at every step");
}

static Status take(SinkShot *base, int member, const Record *record, Error *error) {
    MemoryShot *shot = (MemoryShot *)base;
    TRY(trace_feeds_accept(&shot->feeds, member, record, error));
    for (int64_t row = 0; row < record->rows; row++)
        trace_feeds_scatter(&shot->feeds, member, record, row,
                            shot->levels + (record->first_row + row) * base->shot->receiver_count);
    return STATUS_OK;
}

static Status advance(SinkShot *shot, int64_t step, Error *error) {
    (void)shot, (void)step, (void)error;
    return STATUS_OK;
}

static int64_t first_value(const MemorySink *memory, int64_t item) {
    const Task *task = memory->task;
    int64_t place = task_model_of(task, item) * task->shots->count +
                    memory->places[task_shot_of(task, item) - 1];
    return place * survey_most_receivers(task->survey) * task->scheme->timing.traces.samples;
}

static Status make_traces(void *context, Error *error) {
    const MemoryShot *own = context;
    const MemorySink *memory = (const MemorySink *)own->base.sink;
    const Shot *shot = own->base.shot;
    if (trace_feeds_whole_levels(&own->feeds) < own->feeds.levels)
        return error_set(error, STATUS_WORKER,
                         "the workers ended shot %" PRId64 " without sending all of its traces",
                         shot->id);
    int64_t receivers = shot->receiver_count;
    float *traces = memory->traces + first_value(memory, shot->item);
    int64_t samples = memory->task->scheme->timing.traces.samples;
    int64_t left_over = survey_most_receivers(memory->task->survey) - receivers;
    memset(traces + receivers * samples, 0, (size_t)(left_over * samples) * sizeof *traces);
    TRY(resampler_run(memory->resampler, own->levels, receivers, receivers, own->finishing.threads,
                      traces, error));
    return shot_check_traces(shot, traces, receivers, error);
}

static void destroy_finished(void *context) {
    MemoryShot *shot = context;
    shot_destroy(shot->base.shot);
    free(shot->levels);
    free(shot);
}

static void finish(SinkShot *base, const TeamWork *work) {
    (void)work;
    MemoryShot *shot = (MemoryShot *)base;
    shot->finishing = (Finishing){.work = make_traces,
                                  .destroy = destroy_finished,
                                  .context = shot,
                                  .shot = base->shot->item};
    finisher_add(&base->sink->finisher, &shot->finishing);
}

static Status stop(SinkShot *base, const TeamWork *work, const Fault *fault, int64_t *saved_step,
                   Error *error) {
    (void)work, (void)fault, (void)error;
    *saved_step = 0;
    free(((MemoryShot *)base)->levels);
    free(base);
    return STATUS_OK;
}

static void note_worker(Sink *sink, const WorkerInfo *worker) {
    ((MemorySink *)sink)->workers[worker->rank] = *worker;
}

static void note_fault(Sink *sink, const Fault *fault, bool was_overcome) {
    MemorySink *memory = (MemorySink *)sink;
    if (was_overcome)
        return;
    memory->has_failed = true;
    memory->fault = *fault;
}

static const SinkOperations OPERATIONS = {.is_kept = is_kept,
                                          .begin = begin,
                                          .take = take,
                                          .advance = advance,
                                          .finish = finish,
                                          .stop = stop,
                                          .note_worker = note_worker,
                                          .note_fault = note_fault};

Status memory_sink_create(const Task *task, const Resources *resources, SharedArray shared,
                          float *traces, MemorySink *memory, Error *error) {
    const Timing *timing = &task->scheme->timing;
    *memory = (MemorySink){.sink.operations = &OPERATIONS, .task = task, .shared = shared};
    memory->traces = traces;
    if (task->scheme->slices.count > 0 || timing->traces.samples == 0)
        return error_set(error, STATUS_INPUT,
                         "results in memory need receivers, and cannot hold output.slices");
    memory->places = calloc((size_t)task->survey->shots.count, sizeof *memory->places);
    if (!memory->places)
        return error_no_memory(error, "the list of shots");
    for (int32_t place = 0; place < task->shots->count; place++)
        memory->places[task->shots->ids[place] - 1] = place;
    TRY(finisher_create(task, resources, &memory->sink.finisher, error));
    return resampler_create(timing->traces, timing->steps + 1, &memory->resampler, error);
}

void memory_sink_destroy(MemorySink *memory) {
    finisher_destroy(&memory->sink.finisher);
    free(memory->places);
    resampler_destroy(memory->resampler);
}
