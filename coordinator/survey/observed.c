#include "coordinator/survey/observed.h"

#include "coordinator/formats/geometry/gather_samples.h"
#include "coordinator/log/log.h"
#include "coordinator/log/wording.h"
#include "coordinator/signal/retiming.h"

#include <inttypes.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { VALUES_A_THREAD = 1 << 20, MOST_THREADS = 8 };

static bool has_same_files(const GeometrySpec *a, const GeometrySpec *b) {
    bool is_same = a->files.count == b->files.count;
    for (int64_t i = 0; is_same && i < a->files.count; i++)
        is_same = strcmp(a->files.items[i].path, b->files.items[i].path) == 0;
    return is_same;
}

static double zero_s(const Observed *observed, int64_t id) {
    return observed->starts_at_peak ? wavelet_peak_s(survey_shot_wavelet(observed->survey, id)) : 0;
}

static Status measure_times(Observed *observed, Error *error) {
    const Geometry *geometry = observed->geometry;
    double shift_s = observed->starts_at_peak ? observed->latest_zero_s : 0;
    observed->interval_s = INFINITY;
    for (const GeometryFile *file = geometry->files; file < geometry->files + geometry->file_count;
         file++) {
        if (!(file->layout.interval_us > 0)) {
            error_set(error, STATUS_INPUT, "the headers of %s give no sample interval", file->path);
            return error_hint(error, "write it in microseconds at byte 117 of the trace headers");
        }
        observed->interval_s = fmin(observed->interval_s, file->layout.interval_us / 1e6);
        observed->bytes += (double)file->layout.size;
    }
    for (int64_t id = 1; id <= geometry->shot_count; id++) {
        GatherSampling sampling = gather_sampling(geometry, id);
        observed->end_s =
            fmax(observed->end_s,
                 shift_s + sampling.delay_s + (double)(sampling.samples - 1) * sampling.interval_s);
    }
    if (observed->end_s > 0)
        return STATUS_OK;
    error_set(error, STATUS_INPUT, "the traces of %s have no sample after time 0",
              geometry->files[0].path);
    return error_hint(error, "check their delay, in milliseconds at byte 109");
}

static void describe(Observed *observed) {
    const Geometry *geometry = observed->geometry;
    const PointsSpec *files = &geometry->spec->files;
    notes_tell(&observed->notes, NULL, "%s%s%s: %s at %.9g s, up to %.9g s%s", files->items[0].path,
               files->count > 1 ? " and " : "",
               files->count > 1 ? wording_count(files->count - 1, "more file").text : "",
               wording_count(geometry->trace_count - geometry->dead_count, "trace").text,
               observed->interval_s, observed->end_s,
               observed->starts_at_peak ? " into the run; their time 0 is the wavelet's peak" : "");
}

static void advise_on_unit(Observed *observed) {
    const Geometry *geometry = observed->geometry;
    for (int64_t i = 0; i < geometry->file_count; i++) {
        const GeometryFile *file = &geometry->files[i];
        if (file->format != GEOMETRY_SEGY ||
            segy_get(file->layout.first_header, TRACE_VALUE_UNIT,
                     file->layout.encoding.is_big_endian) != SEGY_METRES_A_SECOND)
            continue;
        notes_warn(&observed->notes, NULL,
                   "%s holds particle velocity, in m/s by byte 203, but is taken as pressure\n"
                   "  hint: give observed the traces of the pressure",
                   file->path);
        return;
    }
}

void observed_advise_on_misfit(Observed *observed, const Settings *settings) {
    const Geometry *geometry = observed->geometry;
    for (int64_t i = 0; i < geometry->file_count && !observed->has_advised && !settings->has_mute;
         i++) {
        observed->has_advised = geometry->files[i].lacks_direct_wave;
        if (observed->has_advised)
            log_warning(
                "%s holds scattered waves alone, but the misfit compares it with whole "
                "traces\n  hint: give data with their direct wave, or drop the modelled one "
                "with imaging.mute; task: migrate and inversion.method: lsrtm take these",
                geometry->files[i].path);
    }
}

Status observed_create(const Settings *settings, const Survey *survey, const Grid *grid,
                       Observed *observed, Error *error) {
    const GeometrySpec *spec = &settings->observed;
    *observed = (Observed){.survey = survey, .geometry = &survey->geometry};
    bool is_surveys = survey->geometry.spec && has_same_files(survey->geometry.spec, spec) &&
                      geometry_format_has_samples(survey->geometry.files[0].format);
    if (!is_surveys) {
        observed->geometry = &observed->own;
        TRY(geometry_read(spec, survey->dimensions, &observed->own, error));
        notes_log_warnings(&observed->own.notes);
    }
    bool counts_from_peak =
        settings->time_zero == ZERO_AT_PEAK && task_makes_images(settings->task);
    for (int64_t i = 0; counts_from_peak && i < survey->wavelets.count; i++)
        observed->latest_zero_s =
            fmax(observed->latest_zero_s, wavelet_peak_s(&survey->wavelets.items[i]));
    /* A results folder says itself when its traces start. */
    observed->starts_at_peak =
        counts_from_peak && geometry_format_has_headers(observed->geometry->files[0].format);
    if (measure_times(observed, error) != STATUS_OK) {
        error_locate(error, spec->where);
        return error_status(error);
    }
    describe(observed);
    if (settings->task != TASK_BORN && !(settings->components & ~(1U << COMPONENT_P)))
        advise_on_unit(observed);
    if (!is_surveys)
        TRY(matching_create(&observed->own, survey, grid, &observed->matching, &observed->notes,
                            error));
    notes_log_warnings(&observed->notes);
    observed->hashes = calloc((size_t)survey->shots.count, sizeof *observed->hashes);
    return observed->hashes ? STATUS_OK : error_no_memory(error, "the observed shots");
}

void observed_destroy(Observed *observed) {
    geometry_destroy(&observed->own);
    matching_destroy(&observed->matching);
    notes_destroy(&observed->notes);
    free(observed->hashes);
    *observed = (Observed){0};
}

/* One shot's reading. Without `timing` it is a scan, which keeps no trace. */
typedef struct {
    const Observed *observed;
    int64_t id;
    const TraceTiming *timing;
    float *traces;
    TraceWindow *windows;
} ShotReading;

/* One thread's part of that. */
typedef struct {
    TraceCursor cursor;
    Retiming retiming;
    uint64_t hash;
    int64_t live_count;
} TraceReading;

/* 0 for a receiver with no live trace. */
static int64_t place_of(const Observed *observed, int64_t id, int64_t receiver) {
    const Matching *matching = &observed->matching;
    if (matching->places)
        return matching->places[matching->firsts[id - 1] + receiver];
    const GeometryTrace *trace = geometry_traces(observed->geometry, id) + receiver;
    return trace->is_dead ? 0 : trace->place;
}

static bool has_signal(const TraceCursor *cursor) {
    for (int64_t k = cursor->sampling.samples - 1; k >= 0; k--)
        if (cursor->values[k] != 0)
            return true;
    return false;
}

static Status read_trace(const ShotReading *shot, TraceReading *reading, int64_t receiver,
                         Error *error) {
    const Observed *observed = shot->observed;
    const TraceCursor *cursor = &reading->cursor;
    int64_t place = place_of(observed, shot->id, receiver);
    if (place && gather_trace_read(&reading->cursor, place, error) != STATUS_OK) {
        Receiver at = survey_receiver(observed->survey, shot->id, receiver);
        return error_detail(
            error, "it is that of receiver %" PRId64 " of shot %" PRId64 ", at %s", receiver + 1,
            shot->id,
            grid_exact_text(&(Grid){.dimensions = observed->survey->dimensions}, at.position_m)
                .text);
    }
    bool is_live = place && has_signal(cursor);
    SampleTimes from = {cursor->sampling.samples, cursor->sampling.interval_s,
                        cursor->sampling.delay_s + zero_s(observed, shot->id)};
    if (is_live) {
        /* A sum does not depend on the order of the traces, and the seed ties each to its place. */
        const float times[] = {(float)from.interval_s, (float)from.first_s};
        uint64_t seed = XXH3_64bits_withSeed(times, sizeof times, (uint64_t)receiver);
        reading->hash +=
            XXH3_64bits_withSeed(cursor->values, (size_t)from.count * sizeof(float), seed);
        reading->live_count++;
    }
    if (!shot->timing)
        return STATUS_OK;
    SampleTimes to = {shot->timing->samples, shot->timing->interval_s, 0};
    float *trace = shot->traces + receiver * to.count;
    TraceWindow *window = &shot->windows[receiver];
    if (!is_live) {
        memset(trace, 0, (size_t)to.count * sizeof *trace);
        window->end = 0;
        return STATUS_OK;
    }
    const Retiming *retiming = &reading->retiming;
    TRY(retiming_plan(&reading->retiming, from, to, error));
    retiming_apply(retiming, cursor->values, trace);
    window->end =
        (int32_t)min_i64(window->end, retiming->first < retiming->end ? retiming->end : 0);
    if (retiming->first > 0)
        window->start = fmaxf(window->start, (float)retiming->first);
    return STATUS_OK;
}

static int threads_for(const Observed *observed, int64_t receivers) {
    return (int)clamp_i64(receivers * observed->geometry->files[0].layout.samples / VALUES_A_THREAD,
                          1, min_i64(omp_get_num_procs(), MOST_THREADS));
}

static Status read_shot(Observed *observed, const ShotReading *shot, int64_t *live_count,
                        Error *error) {
    int64_t receivers = survey_receiver_count(observed->survey, shot->id), first_bad = receivers;
    uint64_t hash = 0;
#pragma omp parallel num_threads(threads_for(observed, receivers))
    {
        TraceReading reading = {.cursor.geometry = observed->geometry};
        int64_t bad = receivers;
        Error failure;
#pragma omp for schedule(static) nowait
        for (int64_t i = 0; i < receivers; i++)
            if (bad == receivers && read_trace(shot, &reading, i, &failure) != STATUS_OK)
                bad = i;
        gather_cursor_close(&reading.cursor);
        retiming_destroy(&reading.retiming);
#pragma omp critical
        {
            hash += reading.hash;
            *live_count += reading.live_count;
            if (bad < first_bad) {
                first_bad = bad;
                *error = failure;
            }
        }
    }
    if (first_bad < receivers)
        return error_status(error);
    /* Other threads may be looking at one that is known. */
    if (observed->hashes[shot->id - 1] == 0)
        observed->hashes[shot->id - 1] = hash | OBSERVED_DEAD_HASH;
    if (observed->hashes[shot->id - 1] == (hash | OBSERVED_DEAD_HASH))
        return STATUS_OK;
    error_set(error, STATUS_INPUT, "the observed traces of shot %" PRId64 " have changed in %s",
              shot->id, observed->geometry->spec->files.items[0].path);
    return error_hint(error, "leave the files as they are during a run, and start it again");
}

Status observed_read(Observed *observed, int64_t id, const TraceTiming *timing, float *traces,
                     TraceWindow *windows, Error *error) {
    int64_t live_count = 0;
    return read_shot(observed, &(ShotReading){observed, id, timing, traces, windows}, &live_count,
                     error);
}

Status observed_scan(Observed *observed, const ShotList *shots, int64_t *live_count, Error *error) {
    *live_count = 0;
    for (int64_t i = 0; i < (shots ? shots->count : observed->survey->shots.count); i++) {
        ShotReading shot = {.observed = observed, .id = shots ? shots->ids[i] : i + 1};
        if (observed->hashes[shot.id - 1] == 0)
            TRY(read_shot(observed, &shot, live_count, error));
    }
    return STATUS_OK;
}
