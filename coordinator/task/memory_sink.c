#include "coordinator/task/memory_sink.h"

#include <stdlib.h>
#include <string.h>

bool memory_sink_is_kept(const Sink *sink, int64_t item) {
    (void)sink, (void)item;
    return false;
}

static SharedArray locate(Sink *sink, int64_t item, float **traces) {
    const MemorySink *memory = (const MemorySink *)sink;
    const Task *task = memory->task;
    int64_t id = task_shot_of(task, item), samples = task->scheme->timing.traces.samples;
    int64_t place = task_model_of(task, item) * task->shots->count + memory->places[id - 1];
    int64_t most = survey_most_receivers(task->survey),
            own = survey_receiver_count(task->survey, id);
    int64_t first = place * task_gather_values(task);
    *traces = memory->traces + first;
    for (int i = 0; i < task->scheme->recording.count; i++)
        memset(*traces + (i * most + own) * samples, 0,
               (size_t)((most - own) * samples) * sizeof **traces);
    SharedArray shared = memory->shared;
    shared.offset_bytes += first * (int64_t)sizeof **traces;
    return shared;
}

void memory_sink_note_worker(Sink *sink, const WorkerInfo *worker) {
    ((MemorySink *)sink)->workers[worker->rank] = *worker;
}

void memory_sink_note_fault(Sink *sink, const Fault *fault, bool was_overcome) {
    MemorySink *memory = (MemorySink *)sink;
    if (was_overcome)
        return;
    memory->has_failed = true;
    memory->fault = *fault;
}

Status memory_sink_start(const Task *task, const Resources *resources,
                         const SinkOperations *operations, MemorySink *memory, Error *error) {
    const Timing *timing = &task->scheme->timing;
    *memory = (MemorySink){.sink.operations = operations, .task = task};
    if (task->scheme->slices.count > 0 || timing->traces.samples == 0)
        return error_set(
            error, STATUS_INPUT,
            "results in memory need receivers, and cannot hold output.slices or output.volumes");
    memory->places = calloc((size_t)task->survey->shots.count, sizeof *memory->places);
    if (!memory->places)
        return error_no_memory(error, "the list of shots");
    for (int32_t place = 0; place < task->shots->count; place++)
        memory->places[task->shots->ids[place] - 1] = place;
    return finisher_create(task, resources, &memory->sink.finisher, error);
}

static const SinkOperations OPERATIONS = {MEMORY_SINK_OPERATIONS, .gathers.locate = locate};

Status memory_sink_create(const Task *task, const Resources *resources, SharedArray shared,
                          float *traces, MemorySink *memory, Error *error) {
    TRY(memory_sink_start(task, resources, &OPERATIONS, memory, error));
    memory->shared = shared;
    memory->traces = traces;
    return STATUS_OK;
}

void memory_sink_destroy(MemorySink *memory) {
    finisher_destroy(&memory->sink.finisher);
    free(memory->places);
}
