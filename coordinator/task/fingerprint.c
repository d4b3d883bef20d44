#include "coordinator/task/fingerprint.h"

#include "coordinator/log/wording.h"
#include "coordinator/task/imaging.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <xxhash.h>

void fingerprint_add(Fingerprint *fingerprint, const char *name, const char *by_default,
                     const char *format, ...) {
    FingerprintEntry *entry = &fingerprint->entries[fingerprint->count++];
    *entry = (FingerprintEntry){.name = name, .by_default = by_default};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(entry->value, sizeof entry->value, format, arguments);
    va_end(arguments);
}

bool fingerprint_is_default(const FingerprintEntry *entry) {
    return entry->by_default && strcmp(entry->value, entry->by_default) == 0;
}

/* For the entries of format 1, which every stored run has. A new one takes fingerprint_add. */
#define add(fingerprint, name, ...) fingerprint_add(fingerprint, name, NULL, __VA_ARGS__)

static void add_checksum(Fingerprint *fingerprint, const char *name, int64_t count,
                         const char *noun, uint64_t hash) {
    if (count == 0)
        add(fingerprint, name, "none");
    else
        add(fingerprint, name, "%s with checksum %016" PRIx64, wording_count(count, noun).text,
            hash);
}

static void add_volume(Fingerprint *fingerprint, const char *name, const Volume *volume,
                       const char *unit) {
    if (!volume->values)
        add(fingerprint, name, "uniform");
    else if (volume->least == volume->most)
        add(fingerprint, name, "%.9g %s", volume->least, unit);
    else
        add(fingerprint, name, "%.9g to %.9g %s with checksum %016" PRIx64, volume->least,
            volume->most, unit, volume->hash);
}

static void add_q(Fingerprint *fingerprint, const Task *task) {
    const Volume *q = &task->model->q;
    fingerprint_add(fingerprint, "model.q", "none",
                    !q->values            ? "none"
                    : q->least == q->most ? "%.9g"
                                          : "%.9g to %.9g with checksum %016" PRIx64,
                    q->least, q->most, q->hash);
    fingerprint_add(fingerprint, "model.q_frequency", "none", q->values ? "%.6g Hz" : "none",
                    task->scheme->domain.q_frequency_hz);
}

static void add_points(Fingerprint *fingerprint, const char *name, const PointList *list) {
    uint64_t hash = 0;
    for (int64_t i = 0; i < list->count; i++)
        hash = XXH3_64bits_withSeed(list->points[i].position_m, sizeof(double[AXES]), hash);
    add_checksum(fingerprint, name, list->count, "point", hash);
}

/* By its parameters, not its samples, whose last bits may differ from one machine to another. */
static void add_wavelet(Fingerprint *fingerprint, const Task *task) {
    const Wavelet *wavelet = task->survey->wavelets.items;
    const double *hz = wavelet->corners_hz;
    if (!survey_shares_wavelets(task->survey))
        add(fingerprint, "source.wavelet", "one for each shot, the widest of %.6g Hz",
            task->survey->wavelet.dominant_hz);
    else if (wavelet->kind == WAVELET_FILE)
        add(fingerprint, "source.wavelet",
            "samples with checksum %016" PRIx64 " every %.15g s from %.15g s, amplitude %.15g",
            wavelet->hash, wavelet->interval_s, wavelet->delay_s + wavelet->given_first_s,
            wavelet->amplitude);
    else if (wavelet->kind == WAVELET_ORMSBY)
        add(fingerprint, "source.wavelet",
            "ormsby of [%.9g, %.9g, %.9g, %.9g] Hz, delay %.9g s, amplitude %.15g", hz[0], hz[1],
            hz[2], hz[3], wavelet->delay_s, wavelet->amplitude);
    else
        add(fingerprint, "source.wavelet", "%s of %.15g Hz, delay %.15g s, amplitude %.15g",
            wavelet->kind == WAVELET_RICKER ? "ricker" : "gabor", wavelet->frequency_hz,
            wavelet->delay_s, wavelet->amplitude);
    hz = wavelet->band_hz;
    fingerprint_add(fingerprint, "source.wavelet.band", "none",
                    hz[3] > 0 ? "[%.15g, %.15g, %.15g, %.15g] Hz" : "none", hz[0], hz[1], hz[2],
                    hz[3]);
}

static void add_array(Fingerprint *fingerprint, const Task *task) {
    uint64_t hash = 0;
    for (int64_t i = 0; i < task->survey->array.count; i++) {
        const SourceElement *element = &task->survey->array.elements[i];
        const double firing[] = {element->delay_s, element->amplitude};
        hash = XXH3_64bits_withSeed(element->offset_m, sizeof(double[AXES]), hash);
        hash = XXH3_64bits_withSeed(firing, sizeof firing, hash);
    }
    add_checksum(fingerprint, "source.array", task->survey->array.count, "source", hash);
    hash = source_array_hash_wavelets(&task->survey->array);
    fingerprint_add(fingerprint, "source.array.wavelets", "none",
                    hash ? "checksum %016" PRIx64 : "none", hash);
}

static void add_slices(Fingerprint *fingerprint, const Task *task) {
    uint64_t hashes[2] = {0}; /* of the slices, and of the volumes */
    int64_t counts[2] = {0};
    for (int64_t i = 0; i < task->scheme->slices.count; i++) {
        const Slice *slice = &task->scheme->slices.items[i];
        uint64_t hash =
            XXH3_64bits_withSeed(slice->name, strlen(slice->name), hashes[slice->is_volume]);
        if (slice->is_volume) {
            hash = XXH3_64bits_withSeed(&slice->nodes, sizeof slice->nodes, hash);
        } else {
            const int64_t plane[] = {slice->axis, slice->nodes.first[slice->axis]};
            hash = XXH3_64bits_withSeed(plane, sizeof plane, hash);
        }
        hashes[slice->is_volume] = XXH3_64bits_withSeed(
            slice->steps, (size_t)slice->step_count * sizeof *slice->steps, hash);
        counts[slice->is_volume]++;
    }
    add_checksum(fingerprint, "output.slices", counts[0], "slice", hashes[0]);
    fingerprint_add(fingerprint, "output.volumes", "none",
                    counts[1] > 0 ? "%s with checksum %016" PRIx64 : "none",
                    wording_count(counts[1], "volume").text, hashes[1]);
}

static void add_recording(Fingerprint *fingerprint, const Task *task) {
    static const char *const TYPES[] = {"pressure", "force_x", "force_y", "force_z"};
    const Settings *settings = task->settings;
    const Model *model = task->model;
    fingerprint_add(fingerprint, "source.type", "pressure", "%s", TYPES[settings->source_type]);
    fingerprint_add(fingerprint, "reciprocity", "false", settings->reciprocity ? "true" : "false");
    fingerprint_add(fingerprint, "output.traces.components", "p", "%s",
                    component_list(settings->components).text);
    bool has_effect = settings->components != 1U << COMPONENT_P && !model->has_density;
    fingerprint_add(fingerprint, "model.uniform_density", "unused",
                    has_effect ? "%.9g kg/m3" : "unused", model->uniform_density_kg_m3);
    fingerprint_add(fingerprint, "output.traces.time_zero", "start",
                    settings->time_zero == ZERO_AT_PEAK ? "peak" : "start");
    fingerprint_add(fingerprint, "output.traces.subtract", "none",
                    recording_subtracts(settings) ? "a model with checksum %016" PRIx64 : "none",
                    task->scheme->recording.direct_hash);
    const MidpointBins *bins = &task->scheme->midpoints;
    bool has_cdps = settings->trace_formats & TRACES_SEGY && settings->cdp_spacing_m > 0;
    fingerprint_add(fingerprint, "output.traces.cdp_spacing", "none",
                    has_cdps ? "%.15g m from [%.12g, %.12g], in rows of %" PRId64 : "none",
                    bins->spacing_m, bins->first_m[0], bins->first_m[1],
                    bins->count[1] > 1 ? bins->count[0] : 0);
}

static void add_imaging(Fingerprint *fingerprint, const Task *task) {
    const Settings *settings = task->settings;
    const Imaging *imaging = task->imaging;
    TaskKind kind = imaging ? imaging->kind : TASK_FORWARD;
    fingerprint_add(fingerprint, "imaging.perturbation", "none",
                    kind == TASK_BORN ? "values with checksum %016" PRIx64 : "none",
                    imaging ? imaging->input_hash : 0);
    fingerprint_add(fingerprint, "imaging.misfit", "l2",
                    kind == TASK_GRADIENT && imaging->misfit == MISFIT_CORRELATION ? "correlation"
                                                                                   : "l2");
    fingerprint_add(fingerprint, "imaging.mute", "none",
                    imaging && settings->has_mute ? "%.15g m/s, delay %.9g s" : "none",
                    settings->mute_velocity_m_s, settings->mute_delay_s);
    fingerprint_add(fingerprint, "imaging.snapshot_interval", "none", imaging ? "%" PRId64 : "none",
                    imaging ? imaging->snapshots.interval : 0);
}

/* Causes come before what follows from them, as the velocity does before an automatic dt. */
void fingerprint_of_task(const Task *task, Fingerprint *fingerprint) {
    fingerprint->count = 0;
    const Settings *settings = task->settings;
    const Grid *grid = &task->scheme->grid;
    TaskKind kind = task->imaging ? task->imaging->kind : TASK_FORWARD;
    fingerprint_add(fingerprint, "task", "forward", "%s", imaging_task_name(kind));
    add(fingerprint, "grid.shape", "%s", grid_shape_text(grid).text);
    add(fingerprint, "grid.spacing", "%s m", grid_exact_text(grid, grid->spacing_m).text);
    if (grid->is_rotated)
        add(fingerprint, "grid.origin", "%s m, turned by %.9f degrees",
            grid_exact_text(grid, grid->origin_m).text, grid_rotation_degrees(grid));
    else
        add(fingerprint, "grid.origin", "%s m", grid_exact_text(grid, grid->origin_m).text);
    add(fingerprint, "grid.order", "%d", task->scheme->domain.order);
    add_volume(fingerprint, "model.velocity", &task->model->velocity, "m/s");
    add_volume(fingerprint, "model.density", &task->model->density, "kg/m3");
    fingerprint_add(fingerprint, "model.max_velocity", "none",
                    settings->max_velocity_m_s > 0 ? "%.9g m/s" : "none",
                    settings->max_velocity_m_s);
    fingerprint_add(fingerprint, "grid.weights", "taylor",
                    task->scheme->design.fitted_m_s > 0 ? "optimised for %.9g m/s" : "taylor",
                    task->scheme->design.fitted_m_s);
    add(fingerprint, "model.aperture", settings->aperture_m > 0 ? "%.15g m" : "none",
        settings->aperture_m);
    add(fingerprint, "boundary.type", "%s", task->scheme->domain.layer_width ? "pml" : "none");
    add(fingerprint, "boundary.width", "%d", task->scheme->domain.layer_width);
    add(fingerprint, "boundary.free_surface", "%s", settings->free_surface ? "true" : "false");
    add_wavelet(fingerprint, task);
    add_q(fingerprint, task);
    add(fingerprint, "source.mode", "%s", settings->source_mode == SOURCE_SET ? "set" : "add");
    add_array(fingerprint, task);
    add_points(fingerprint, "receivers", &task->survey->receivers);
    add_points(fingerprint, "streamer", &task->survey->streamer);
    add(fingerprint, "time.dt", "%.15g s", task->scheme->domain.dt_s);
    add(fingerprint, "time.steps", "%" PRId64, task->scheme->timing.asked_steps);
    add(fingerprint, "time.dispersion_correction", "%s",
        task->scheme->timing.traces.correct_dispersion ? "true" : "false");
    add(fingerprint, "output.traces",
        task->scheme->timing.traces.samples ? "%s at an interval of %.15g s" : "none",
        wording_count(task->scheme->timing.traces.samples, "sample").text,
        task->scheme->timing.traces.interval_s);
    static const char *const FORMATS[] = {"none", "npy", "segy", "npy, segy"};
    add(fingerprint, "output.traces.formats", "%s",
        FORMATS[task->scheme->timing.traces.samples && !task_makes_images(kind)
                    ? settings->trace_formats & (TRACES_NPY | TRACES_SEGY)
                    : 0]);
    add_slices(fingerprint, task);
    add_recording(fingerprint, task);
    add_imaging(fingerprint, task);
}

void fingerprint_add_shot(const Task *task, int64_t id, Fingerprint *fingerprint) {
    add(fingerprint, "source.position", "%s",
        grid_exact_text(&task->scheme->grid, survey_shot_position(task->survey, id)).text);
    const Course *course = task->survey->courses ? &task->survey->courses[id - 1] : NULL;
    fingerprint_add(fingerprint, "heading", "fixed",
                    course ? "%.9f degrees east of north" : "fixed",
                    course ? atan2(course->east, course->north) * 180 / M_PI : 0);
    uint64_t receivers = survey_hash_receivers(task->survey, id);
    uint64_t wavelet = survey_hash_wavelet(task->survey, id);
    fingerprint_add(fingerprint, "shot.receivers", "shared",
                    receivers ? "%s with checksum %016" PRIx64 : "shared",
                    wording_count(survey_receiver_count(task->survey, id), "point").text,
                    receivers);
    fingerprint_add(fingerprint, "shot.wavelet", "shared",
                    wavelet ? "samples with checksum %016" PRIx64 : "shared", wavelet);
    const RecordedData *data = task->imaging ? task->imaging->data : NULL;
    if (data && data->hashes && data->hashes[id - 1])
        fingerprint_add(fingerprint, "observed", "none", "samples with checksum %016" PRIx64,
                        data->hashes[id - 1]);
}
