#include "coordinator/task/imaging.h"

#include "coordinator/log/log.h"
#include "coordinator/plan/snapshot_timing.h"

static const double LONG_WAVELET_PERIODS = 3;

const char *imaging_task_name(TaskKind kind) {
    static const char *const NAMES[TASK_KINDS] = {"forward", "born", "gradient", "migrate",
                                                  "adjoint"};
    return NAMES[kind];
}

static Status check_company(const Task *task, TaskKind kind, Error *error) {
    const Settings *settings = task->settings;
    const struct {
        bool is_given;
        const char *key, *remedy;
    } RIVALS[] = {
        {settings->source_mode != SOURCE_ADD, "source.mode", "use source.mode: add"},
        {settings->reciprocity, "reciprocity", "remove it, and list the nodes as the shots"},
        {(settings->components & ~(1U << COMPONENT_P)) != 0, "output.traces.components",
         "remove it: imaging is of the pressure"},
        {settings->time_zero != ZERO_AT_START, "output.traces.time_zero",
         "remove it, and give traces whose time 0 is that of the wavelet"},
        {recording_subtracts(settings), "output.traces.subtract",
         "remove it: Born data have no direct wave, and imaging.mute drops a recorded one"},
        {settings->slice_count > 0, "output.slices",
         "remove them, or record them in a forward run"},
        {settings->volume_count > 0, "output.volumes",
         "remove them, or record them in a forward run"}};
    for (size_t i = 0; i < sizeof RIVALS / sizeof *RIVALS; i++) {
        if (!RIVALS[i].is_given)
            continue;
        error_write(error, STATUS_INPUT, settings_where(settings, RIVALS[i].key),
                    "%s cannot be combined with this %s", imaging_task_name(kind), RIVALS[i].key);
        return error_hint(error, "%s", RIVALS[i].remedy);
    }
    if (task->scheme->timing.traces.samples > 0)
        return STATUS_OK;
    error_write(error, STATUS_INPUT, settings_where(settings, "task"), "%s needs receivers",
                imaging_task_name(kind));
    return error_hint(error, "add receivers, or a geometry");
}

static void advise_on_mute(const Wavelet *wavelet) {
    double tail_s = wavelet_end_s(wavelet) - wavelet_peak_s(wavelet);
    if (tail_s * wavelet->dominant_hz > LONG_WAVELET_PERIODS)
        log_warning("the wavelet rings for %.2g s after its peak, so the direct wave's mute also "
                    "takes reflections that follow within that time\n  hint: to keep shallow "
                    "reflectors, give a shorter imaging.mute, or shorten the wavelet of the data",
                    tail_s);
}

Status imaging_create(const Task *task, TaskKind kind, Imaging *imaging, Error *error) {
    *imaging = (Imaging){.kind = kind,
                         .misfit = task->settings->misfit,
                         .illuminates = kind == TASK_GRADIENT || kind == TASK_MIGRATE};
    TRY(check_company(task, kind, error));
    if (kind == TASK_MIGRATE && !task->settings->has_mute)
        advise_on_mute(&task->survey->wavelet);
    return snapshot_timing_choose(task->settings, task->scheme, task->survey, kind,
                                  &imaging->snapshots, error);
}

ImagingHead imaging_head(const Task *task) {
    const Imaging *imaging = task->imaging;
    if (!imaging)
        return (ImagingHead){0};
    return (ImagingHead){.task = imaging->kind,
                         .misfit = imaging->misfit,
                         .illuminates = imaging->illuminates,
                         .snapshots = imaging->snapshots};
}
