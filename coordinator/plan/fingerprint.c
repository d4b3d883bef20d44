#include "coordinator/log/wording.h"
#include "coordinator/plan/stages.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <xxhash.h>

static PRINTF_LIKE(3, 4) void add(Plan *plan, const char *name, const char *format, ...) {
    FingerprintEntry *fact = &plan->fingerprint[plan->fingerprint_size++];
    fact->name = name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fact->value, sizeof fact->value, format, arguments);
    va_end(arguments);
}

static void add_checksum(Plan *plan, const char *name, int64_t count, const char *noun,
                         uint64_t hash) {
    if (count == 0)
        add(plan, name, "none");
    else
        add(plan, name, "%s with checksum %016" PRIx64, wording_count(count, noun).text, hash);
}

static void add_volume(Plan *plan, const char *name, const Volume *volume, const char *unit) {
    if (!volume->values)
        add(plan, name, "uniform");
    else if (volume->least == volume->most)
        add(plan, name, "%.9g %s", volume->least, unit);
    else
        add(plan, name, "%.9g to %.9g %s with checksum %016" PRIx64, volume->least, volume->most,
            unit, volume->hash);
}

static void add_points(Plan *plan, const char *name, const PointList *list) {
    uint64_t hash = 0;
    for (int64_t i = 0; i < list->count; i++)
        hash = XXH3_64bits_withSeed(list->points[i].position_m, sizeof(double[AXES]), hash);
    add_checksum(plan, name, list->count, "point", hash);
}

/* By its parameters, not its samples, whose last bits may differ from one machine to another. */
static void add_wavelet(Plan *plan) {
    const Wavelet *wavelet = &plan->wavelet;
    if (wavelet->kind != WAVELET_FILE) {
        add(plan, "source.wavelet", "%s of %.15g Hz, delay %.15g s, amplitude %.15g",
            wavelet->kind == WAVELET_RICKER ? "ricker" : "gabor", wavelet->dominant_hz,
            wavelet->delay_s, wavelet->amplitude);
        return;
    }
    add(plan, "source.wavelet",
        "samples with checksum %016" PRIx64 " every %.15g s from %.15g s, amplitude %.15g",
        XXH3_64bits(wavelet->samples, (size_t)wavelet->sample_count * sizeof *wavelet->samples),
        wavelet->interval_s, wavelet->delay_s + wavelet->first_s, wavelet->amplitude);
}

static void add_array(Plan *plan) {
    uint64_t hash = 0;
    for (int64_t i = 0; i < plan->settings->array_count; i++) {
        const ArrayElement *element = &plan->settings->array[i];
        const double firing[] = {element->delay_s, element->amplitude};
        hash = XXH3_64bits_withSeed(element->offset_m.value, sizeof(double[AXES]), hash);
        hash = XXH3_64bits_withSeed(firing, sizeof firing, hash);
    }
    add_checksum(plan, "source.array", plan->settings->array_count, "source", hash);
}

static void add_slices(Plan *plan) {
    uint64_t hash = 0;
    for (int64_t i = 0; i < plan->slice_count; i++) {
        const PlanSlice *slice = &plan->slices[i];
        const int64_t plane[] = {slice->axis, slice->node};
        hash = XXH3_64bits_withSeed(slice->name, strlen(slice->name), hash);
        hash = XXH3_64bits_withSeed(plane, sizeof plane, hash);
        hash = XXH3_64bits_withSeed(slice->steps, (size_t)slice->step_count * sizeof *slice->steps,
                                    hash);
    }
    add_checksum(plan, "output.slices", plan->slice_count, "slice", hash);
}

/* Causes come before what follows from them, as the velocity does before an automatic dt. Names
 * and values are stored with the results: a change to either stops older runs from resuming. */
void fingerprint_fill(Plan *plan) {
    const Settings *settings = plan->settings;
    const Grid *grid = &plan->model->grid;
    add(plan, "grid.shape", "%s", grid_shape_text(grid).text);
    add(plan, "grid.spacing", "%s m", grid_exact_text(grid, grid->spacing_m).text);
    if (grid->is_rotated)
        add(plan, "grid.origin", "%s m, turned by %.9f degrees",
            grid_exact_text(grid, grid->origin_m).text, grid_rotation_degrees(grid));
    else
        add(plan, "grid.origin", "%s m", grid_exact_text(grid, grid->origin_m).text);
    add(plan, "grid.order", "%d", plan->domain.order);
    add_volume(plan, "model.velocity", &plan->model->velocity, "m/s");
    add_volume(plan, "model.density", &plan->model->density, "kg/m3");
    add(plan, "model.aperture", settings->aperture_m > 0 ? "%.15g m" : "none",
        settings->aperture_m);
    add(plan, "boundary.type", "%s", plan->domain.layer_width ? "pml" : "none");
    add(plan, "boundary.width", "%d", plan->domain.layer_width);
    add(plan, "boundary.free_surface", "%s", settings->free_surface ? "true" : "false");
    add_wavelet(plan);
    add(plan, "source.mode", "%s", settings->source_mode == SOURCE_SET ? "set" : "add");
    add_array(plan);
    add_points(plan, "receivers", &plan->receivers);
    add_points(plan, "streamer", &plan->streamer);
    add(plan, "time.dt", "%.15g s", plan->domain.dt_s);
    add(plan, "time.steps", "%" PRId64, plan->asked_steps);
    add(plan, "time.dispersion_correction", "%s",
        plan->timing.correct_dispersion ? "true" : "false");
    add(plan, "output.traces", plan->timing.samples ? "%s at an interval of %.15g s" : "none",
        wording_count(plan->timing.samples, "sample").text, plan->timing.interval_s);
    static const char *const FORMATS[] = {"none", "npy", "segy", "npy, segy"};
    add(plan, "output.traces.formats", "%s",
        FORMATS[plan->timing.samples ? settings->trace_formats & (TRACES_NPY | TRACES_SEGY) : 0]);
    add_slices(plan);
}
