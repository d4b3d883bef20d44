/* Snapshots every k steps repeat the field's spectrum around each multiple of 1 / k. The filter
 * keeps the band of the scattered waves, and stops at its first image. */
#include "coordinator/plan/snapshot_timing.h"

#include "coordinator/log/log.h"
#include "coordinator/signal/spectrum.h"

#include <inttypes.h>
#include <stdlib.h>

/* The parts of the scattered waves' norm that may lie above the pass band, and above the band's
 * edge. An image for people needs less than a derivative does. */
enum { PASS, EDGE, LIMITS };
static const double DERIVATIVE_TAILS[LIMITS] = {1e-2, 1e-3}, MIGRATION_TAILS[LIMITS] = {3e-2, 2e-2};

/* In a period of the band's edge. What is over 2 leaves the filter room to fall. */
static const double SNAPSHOTS_A_PERIOD = 2.45;

static Status widen_band(const Discretisation *scheme, const float *wavelets, int64_t count,
                         const double tails[LIMITS], double band[LIMITS], Error *error) {
    const Timing *timing = &scheme->timing;
    double recorded = fmin(timing->dt_s / timing->traces.interval_s, 1) / 2;
    for (int64_t i = 0; i < count; i++) {
        double own[LIMITS];
        TRY(spectrum_scattered_band(wavelets + i * (timing->steps + 1), timing->steps + 1, recorded,
                                    tails, LIMITS, own, error));
        for (int limit = 0; limit < LIMITS; limit++)
            band[limit] = fmax(band[limit], own[limit]);
    }
    return STATUS_OK;
}

static Status measure_band(const Discretisation *scheme, const Survey *survey,
                           const double tails[LIMITS], double band[LIMITS], Error *error) {
    int64_t sources = survey_source_count(survey);
    if (scheme->wavelets)
        return widen_band(scheme, scheme->wavelets, sources, tails, band, error);
    Status status = STATUS_OK;
    for (int64_t id = 1; status == STATUS_OK && id <= survey->shots.count; id++) {
        float *wavelets = NULL;
        status = timing_sample_wavelets(&scheme->timing, survey, id, &wavelets, error);
        if (status == STATUS_OK)
            status = widen_band(scheme, wavelets, sources, tails, band, error);
        free(wavelets);
    }
    return status;
}

Status snapshot_timing_choose(const Settings *settings, const Discretisation *scheme,
                              const Survey *survey, TaskKind kind, SnapshotTiming *timing,
                              Error *error) {
    int64_t asked = settings->snapshot_interval;
    if (asked > 1 && asked % 2 != 0) {
        error_write(error, STATUS_INPUT, settings_where(settings, "imaging.snapshot_interval"),
                    "imaging.snapshot_interval is %" PRId64 ", but must be 1 or even", asked);
        return error_hint(error, "remove it to have it chosen, or use %" PRId64, asked - 1);
    }
    double band[LIMITS] = {0};
    TRY(measure_band(scheme, survey, kind == TASK_MIGRATE ? MIGRATION_TAILS : DERIVATIVE_TAILS,
                     band, error));
    double longest = fmin(1 / (SNAPSHOTS_A_PERIOD * band[EDGE]), MAX_SNAPSHOT_INTERVAL);
    int64_t suited = max_i64((int64_t)longest / 2 * 2, 1);
    if (asked > suited)
        log_warning("imaging.snapshot_interval is %" PRId64 ", but the wavelet allows only %" PRId64
                    ": its high frequencies will be lost or aliased\n  hint: remove it to have it "
                    "chosen",
                    asked, suited);
    *timing = (SnapshotTiming){.interval = asked ? asked : suited, .reach = 1};
    if (timing->interval > 1) {
        double repeat = 1 / (double)max_i64(asked, suited);
        timing->pass = fmin(band[PASS], repeat / SNAPSHOTS_A_PERIOD);
        timing->stop = repeat - timing->pass;
        timing->reach = imaging_filter_reach(timing->stop - timing->pass);
    }
    timing->steps = round_up(scheme->timing.steps + timing->reach, max_i64(timing->interval, 2));
    if (timing->steps <= MAX_STEPS)
        return STATUS_OK;
    error_write(error, STATUS_INPUT, settings_where(settings, "time"),
                "imaging needs %" PRId64 " steps, and a run can take %d", timing->steps, MAX_STEPS);
    return error_hint(error, "shorten the record");
}
