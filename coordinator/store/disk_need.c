#include "coordinator/store/disk_need.h"

#include "coordinator/formats/segy/gather.h"
#include "proto/checkpoint.h"

DiskNeed disk_need_of(const Task *task) {
    const Domain *largest = &task->scheme->aperture.largest;
    const int64_t value_bytes = sizeof(float), receivers = survey_most_receivers(task->survey);
    DiskNeed disk = {.spool_bytes = receivers * (task->scheme->timing.steps + 1) * value_bytes,
                     .checkpoint_bytes = checkpoint_bytes(largest)};
    if (task->settings->trace_formats & TRACES_NPY)
        disk.result_bytes += receivers * task->scheme->timing.traces.samples * value_bytes;
    if (task->settings->trace_formats & TRACES_SEGY && receivers > 0)
        disk.result_bytes += segy_gather_bytes(receivers, task->scheme->timing.traces.samples);
    for (int64_t i = 0; i < task->scheme->slices.count; i++) {
        int axis = task->scheme->slices.items[i].axis;
        /* The model's plane is stored beside the frames. */
        disk.result_bytes += (task->scheme->slices.items[i].step_count + 1) *
                             largest->window_shape[axis_of_rows(axis)] *
                             largest->window_shape[axis_of_columns(axis)] * value_bytes;
    }
    return disk;
}
