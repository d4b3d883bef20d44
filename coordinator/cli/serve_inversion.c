/* The requests of isofd-invert: for its settings, and to write its result as SEG-Y. */
#include "coordinator/cli/serve_session.h"

#include "coordinator/cli/launcher.h"
#include "coordinator/formats/segy/volume_writer.h"
#include "coordinator/store/stored.h"
#include "proto/file.h"

#include <fcntl.h>
#include <unistd.h>

static json_t *number_if(bool is_given, double value) {
    return is_given ? json_real(value) : json_null();
}

static json_t *describe_stages(const InversionSpec *inversion) {
    static const StageSpec UNFILTERED = {0};
    json_t *stages = json_array();
    for (int64_t i = 0; i < max_i64(inversion->stage_count, 1); i++) {
        const StageSpec *stage = inversion->stage_count ? &inversion->stages[i] : &UNFILTERED;
        json_int_t iterations = stage->iterations ? stage->iterations : inversion->iterations;
        json_array_append_new(
            stages, json_pack("{so sI sf}", "max_frequency",
                              number_if(stage->max_frequency_hz > 0, stage->max_frequency_hz),
                              "iterations", iterations, "smoothing",
                              stage->has_smoothing ? stage->smoothing_m : inversion->smoothing_m));
    }
    return stages;
}

/* How a message about the key starts. */
static json_t *place_of(const Settings *settings, const char *key) {
    Error message;
    error_write(&message, STATUS_INPUT, settings_where(settings, key), "%s", "");
    return stored_text(message.fact);
}

static json_t *describe_places(const Settings *settings) {
    return json_pack(
        "{so so so so so}", "inversion", place_of(settings, "inversion"), "stages",
        place_of(settings, "inversion.stages"), "bounds", place_of(settings, "inversion.bounds"),
        "mask", place_of(settings, "inversion.mask"), "observed", place_of(settings, "observed"));
}

static json_t *describe_imaging(const Settings *settings) {
    json_int_t interval = settings->snapshot_interval;
    return settings->has_mute
               ? json_sprintf("snapshot_interval %lld, mute at %.15g m/s after %.15g s", interval,
                              settings->mute_velocity_m_s, settings->mute_delay_s)
               : json_sprintf("snapshot_interval %lld, no mute", interval);
}

static Status check_invertible(const Settings *settings, Error *error) {
    if (settings->observed.files.count == 0) {
        error_at(error, (Where){.file = settings->path}, "there is no observed to invert");
        return error_hint(error, "for example, observed: {file: field.sgy}");
    }
    if (settings->inversion.method == METHOD_FWI || settings->misfit == MISFIT_L2)
        return STATUS_OK;
    error_at(error, settings_where(settings, "imaging.misfit"),
             "imaging.misfit is correlation, but inversion.method lsrtm is least squares");
    return error_hint(error, "remove imaging.misfit");
}

Status serve_inversion(Session *session, Error *error) {
    TRY(serve_read_settings(session, error));
    const Settings *settings = session->settings;
    TRY(check_invertible(settings, error));
    const InversionSpec *inversion = &settings->inversion;
    const double *bounds = inversion->bounds_m_s;
    Choice subtracts = inversion->subtract_background;
    json_t *keys = json_pack(
        "{ss so so? so sb sb sb so?}", "method", inversion->method == METHOD_FWI ? "fwi" : "lsrtm",
        "stages", describe_stages(inversion), "bounds",
        inversion->bound_count ? json_pack("[ff]", bounds[0], bounds[1]) : NULL, "fixed_above",
        number_if(inversion->has_fixed_above, inversion->fixed_above_m), "has_mask",
        inversion->mask.kind != VOLUME_NONE, "uses_illumination",
        inversion->preconditioner == PRECONDITIONER_ILLUMINATION, "estimate_wavelet",
        inversion->estimates_wavelet, "subtract_background",
        subtracts == CHOICE_AUTO ? NULL : json_boolean(subtracts == CHOICE_YES));
    json_object_update_new(
        keys,
        json_pack("{so ss so sb sb sb sI so s[ooo] so}", "max_velocity",
                  number_if(settings->max_velocity_m_s > 0, settings->max_velocity_m_s), "misfit",
                  settings->misfit == MISFIT_L2 ? "l2" : "correlation", "imaging",
                  describe_imaging(settings), "writes_segy", settings->image_formats & TRACES_SEGY,
                  "has_mute", settings->has_mute, "needs_min_velocity",
                  settings->accuracy > 0 && settings->min_velocity_m_s == 0, "ranks",
                  (json_int_t)launcher_count_ranks(), "directory", serve_path(settings->directory),
                  "inputs", serve_path(settings->velocity.path), serve_path(inversion->mask.path),
                  serve_path(settings->wavelet.path), "places", describe_places(settings)));
    json_object_set_new(session->reply, "inversion", keys);
    return STATUS_OK;
}

Status serve_segy(Session *session, Error *error) {
    const json_t *options = session->request.options;
    const char *path = json_string_value(json_object_get(options, "path"));
    const char *title = json_string_value(json_object_get(options, "title"));
    if (!session->is_open)
        return request_refuse(error, "there is no solver yet");
    const Grid *grid = &session->solver.scheme.grid;
    TRY(segy_volume_check(grid, error));
    if (!path || !title)
        return STATUS_OK;
    void *values;
    TRY(serve_find_output(session, "volume", ELEMENT_FLOAT32, grid_nodes(grid), &values, error));
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return file_output_error(error, "write", path);
    Status status = segy_volume_write(fd, "the result's SEG-Y file", grid, title, values, error);
    close(fd);
    return status;
}
