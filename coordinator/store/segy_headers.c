#include "coordinator/store/segy_headers.h"

#include "coordinator/formats/segy/text_header.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char text[4096];
} HeaderText;

PRINTF_LIKE(2, 3) static void append(HeaderText *lines, const char *format, ...) {
    size_t used = strlen(lines->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(lines->text + used, sizeof lines->text - used, format, arguments);
    va_end(arguments);
}

/* A default spacing serves the merged file alone, so that merging changes no shot's files. */
static bool has_cdps(const Task *task, bool is_merged) {
    return is_merged || task->settings->cdp_spacing_m > 0;
}

/* With the true source and receiver, whichever was stepped from. */
static SegyTrace place_trace(const Survey *survey, int64_t id, int64_t index) {
    SegyTrace trace = {0};
    Receiver receiver = survey_receiver(survey, id, index);
    memcpy(survey->is_reciprocal ? trace.receiver_m : trace.source_m,
           survey_shot_position(survey, id), sizeof trace.source_m);
    memcpy(survey->is_reciprocal ? trace.source_m : trace.receiver_m, receiver.position_m,
           sizeof trace.source_m);
    return trace;
}

/* The text header says what decides the samples and nothing of the machine, so that a file is the
 * same wherever it was made. */
static void describe_job(const Task *task, const Fingerprint *job, Component component,
                         bool is_merged, HeaderText *lines) {
    if (component == COMPONENT_P)
        append(lines, "Acoustic pressure modelled by isofd %s\n", ISOFD_VERSION);
    else
        append(lines, "Particle velocity in m/s, positive towards +%c, with z down\n",
               axis_letter(component_axis(component)));
    if (task->settings->time_zero == ZERO_AT_PEAK)
        append(lines, "Time 0 is the peak of the wavelet\n");
    if (recording_subtracts(task->settings))
        append(lines, TEXT_DIRECT_SUBTRACTED "\n");
    const MidpointBins *bins = &task->scheme->midpoints;
    if (has_cdps(task, is_merged))
        append(lines, "CDP in byte 21: bins of %.9g m, the first at x %.3f, y %.3f\n",
               bins->spacing_m, bins->first_m[AXIS_X], bins->first_m[AXIS_Y]);
    for (const FingerprintEntry *entry = job->entries; entry < job->entries + job->count; entry++)
        if (strncmp(entry->name, "output.", strlen("output.")) != 0 &&
            !fingerprint_is_default(entry))
            append(lines, "%s: %s\n", entry->name, entry->value);
    /* EBCDIC's code pages disagree on square brackets. */
    for (char *bracket; (bracket = strpbrk(lines->text, "[]"));)
        *bracket = *bracket == '[' ? '(' : ')';
}

static void describe_file(const Task *task, int64_t id, Component component, int64_t traces,
                          HeaderText *lines) {
    const Survey *survey = task->survey;
    const char *name = component == COMPONENT_P ? "pressure" : component_name(component);
    const char *unit = survey->is_reciprocal ? "node" : "shot";
    if (id == 0) {
        append(lines, "Synthetic %s gathers from isofd %s, %ss 1 to %" PRId64 "\n", name,
               ISOFD_VERSION, unit, survey->shots.count);
    } else {
        const double *at_m = survey_shot_position(survey, id);
        append(lines, "Synthetic %s gather from isofd %s, %s %" PRId64 "\n", name, ISOFD_VERSION,
               unit, id);
        append(lines, "%s at x %.3f, y %.3f, depth %.3f m\n",
               survey->is_reciprocal ? "Receiver" : "Source", at_m[AXIS_X], at_m[AXIS_Y],
               at_m[AXIS_Z]);
    }
    const TraceTiming *timing = &task->scheme->timing.traces;
    append(lines,
           "%" PRId64 " traces of %" PRId64 " samples, %g ms apart from time 0, IEEE float32\n",
           traces, timing->samples, timing->interval_s * 1e3);
}

Status segy_headers_begin(const Task *task, const Fingerprint *job, int64_t id, Component component,
                          const Draft *draft, SegyWriter *writer, Error *error) {
    const Survey *survey = task->survey;
    *writer =
        (SegyWriter){.fd = draft->fd,
                     .path = draft->path.text,
                     .is_su = id == 0 && segy_kind_of_name(task->settings->merge_name) == FORMAT_SU,
                     .dimensions = survey->dimensions,
                     .samples = task->scheme->timing.traces.samples,
                     .interval_s = task->scheme->timing.traces.interval_s,
                     .is_by_receiver = survey->is_reciprocal,
                     .is_velocity = component != COMPONENT_P};
    int64_t traces = 0;
    for (int64_t shot = id ? id : 1; shot <= (id ? id : survey->shots.count); shot++) {
        int64_t count = survey_receiver_count(survey, shot);
        for (int64_t i = 0; i < count; i++) {
            SegyTrace trace = place_trace(survey, shot, i);
            segy_measure(&writer->extent, &trace);
        }
        traces += count;
        writer->gather_traces = max_i64(writer->gather_traces, count);
    }
    HeaderText title = {""}, description = {""};
    describe_file(task, id, component, traces, &title);
    describe_job(task, job, component, id == 0, &description);
    return segy_begin(writer, title.text, description.text, error);
}

Status segy_headers_write(const SegyWriter *writer, const Shot *shot, bool is_merged, int64_t place,
                          int64_t first, int64_t count, const float *samples, Error *error) {
    const Task *task = shot->task;
    SegyTrace *traces = malloc((size_t)count * sizeof *traces);
    if (!traces)
        return disk_no_memory(writer->path, error);
    for (int64_t i = 0; i < count; i++) {
        SegyTrace *trace = &traces[i];
        *trace = place_trace(task->survey, shot->id, first + i);
        TraceNumbers numbers = survey_trace_numbers(task->survey, shot->id, first + i);
        trace->record = numbers.record;
        trace->shot_point = numbers.shot_point;
        trace->channel = numbers.channel;
        trace->is_dead = shot->is_dead[first + i];
        if (!has_cdps(task, is_merged))
            continue;
        MidpointBin bin = midpoints_bin(&task->scheme->midpoints, &task->scheme->grid,
                                        trace->source_m, trace->receiver_m);
        trace->cdp = bin.cdp;
        memcpy(trace->bin, bin.along, sizeof trace->bin);
    }
    Status status = segy_write_traces(writer, place, count, traces, samples, error);
    free(traces);
    return status;
}
