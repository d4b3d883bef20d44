#include "coordinator/task/observed_data.h"

static Status read_item(RecordedData *base, const Task *task, int64_t item, float *traces,
                        TraceWindow *windows, Error *error) {
    return observed_read(((ObservedData *)base)->observed, task_shot_of(task, item),
                         &task->scheme->timing.traces, traces, windows, error);
}

ObservedData observed_data_of(Observed *observed) {
    return (ObservedData){{.read = read_item, .hashes = observed->hashes}, observed};
}
