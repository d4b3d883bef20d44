#include "coordinator/solver/imaging_summary.h"

#include "coordinator/task/imaging.h"

#include <inttypes.h>

ImagingLine imaging_summary_task(const Workload *work) {
    const ImagingHead *imaging = &work->imaging;
    const SnapshotTiming *timing = &imaging->snapshots;
    const char *note = "";
    if (imaging->task == TASK_GRADIENT)
        note = imaging->misfit == MISFIT_L2 ? " of the l2 misfit" : " of the correlation misfit";
    else if (imaging->task == TASK_MIGRATE && !work->settings->has_mute)
        note = ", with the direct wave muted";
    ImagingLine line;
    snprintf(line.text, sizeof line.text,
             "%s%s: two runs of %" PRId64 " steps a shot, and a snapshot every %s",
             imaging_task_name(imaging->task), note, timing->steps,
             timing->interval > 1 ? wording_count(timing->interval, "step").text : "step");
    return line;
}

ImagingLine imaging_summary_storage(const Resources *resources, const StoragePlan *plan) {
    const SnapshotStorage *storage = &plan->storage;
    int64_t count = snapshot_count(&resources->workload.imaging.snapshots);
    int64_t kept = storage->device_snapshots + storage->host_snapshots;
    int64_t most = min_i64(segments_longest(plan->segments), count);
    int64_t states = storage->device_states + storage->host_states;
    bool is_gpu = resources->share.backend == BACKEND_CUDA;
    ImagingLine line = {""};
    FILE *out = fmemopen(line.text, sizeof line.text - 1, "w");
    if (!out)
        return line;
    if (kept < most)
        fprintf(out, "%" PRId64 " to ", kept);
    if (kept >= count)
        fprintf(out, "all %" PRId64 " kept", count);
    else
        fprintf(out, "%" PRId64 " of %" PRId64 " kept at a time, and %s", most, count,
                wording_count(states, "whole state").text);
    if (storage->shots_together > 1)
        fprintf(out, " for up to %" PRId64 " shots at once", storage->shots_together);
    if (plan->device_bytes > 0)
        fprintf(out, ": %s %s", wording_bytes(plan->device_bytes).text,
                is_gpu ? "on the device" : "in memory");
    if (plan->host_bytes > 0)
        fprintf(out, "%s %s on the host", plan->device_bytes > 0 ? " and" : ":",
                wording_bytes(plan->host_bytes).text);
    if (plan->recomputed > 0)
        fprintf(out, "; the rest are recomputed, which adds %.0f%% to the steps",
                100 * plan->recomputed / 2);
    fclose(out);
    return line;
}
