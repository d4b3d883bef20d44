#include "coordinator/plan/discretisation.h"

#include "coordinator/formats/segy/gather.h"
#include "coordinator/formats/segy/volume_writer.h"
#include "coordinator/log/log.h"
#include "coordinator/log/wording.h"
#include "coordinator/plan/point_checks.h"
#include "coordinator/plan/sampling.h"

#include <stdlib.h>

enum { USEFUL_LAYER_WIDTH = 5, SAFE_LAYER_WIDTH = 10 };

static Domain whole_domain(const Settings *settings, const Model *model, const Wavelet *wavelet,
                           const Design *design, const Timing *timing) {
    Domain domain = {.dt_s = timing->dt_s,
                     .fastest_m_s = timing->fastest_m_s,
                     .frequency_hz = wavelet->dominant_hz,
                     .q_frequency_hz = timing->q_frequency_hz,
                     .q_top_hz = timing->q_top_hz,
                     .dimensions = model->grid.dimensions,
                     .free_surface = settings->free_surface,
                     .has_density = model->has_density,
                     .sources_times_density =
                         settings->reciprocity || settings->source_type != COMPONENT_P,
                     .receivers_over_density = settings->reciprocity};
    design_set_domain(design, &domain);
    for (int axis = 0; axis < AXES; axis++)
        domain.window_shape[axis] = model->grid.shape[axis];
    return domain;
}

static void advise_on_layers(const Domain *domain) {
    if (domain->has_density && domain->order > 2 && domain->layer_width > 0 &&
        domain->layer_width < SAFE_LAYER_WIDTH)
        log_warning("absorbing layers of %s can grow without bound where the density "
                    "varies near the edge\n  hint: use a boundary.width of %d or more",
                    wording_count(domain->layer_width, "cell").text, SAFE_LAYER_WIDTH);
    else if (domain->layer_width > 0 && domain->layer_width < USEFUL_LAYER_WIDTH)
        log_warning("absorbing layers of %s are too thin to keep the edges from reflecting\n"
                    "  hint: use a boundary.width of %d or more",
                    wording_count(domain->layer_width, "cell").text, SAFE_LAYER_WIDTH);
}

static Status check_merge(const Settings *settings, const Survey *survey, Error *error) {
    Where where = settings_where(settings, "output.traces.merge");
    if (segy_kind_of_name(settings->merge_name) == FORMAT_AUTO) {
        error_at(error, where, "output.traces.merge is '%s', which names no format",
                 settings->merge_name);
        return error_hint(error, "end it in .sgy or .segy for SEG-Y, or in .su");
    }
    double traces = 0;
    for (int64_t id = 1; id <= survey->shots.count; id++)
        traces += (double)survey_receiver_count(survey, id);
    if (traces >= 1 && traces <= INT32_MAX)
        return STATUS_OK;
    error_at(error, where, "the job has %.0f traces, and a merged file takes 1 to %d", traces,
             INT32_MAX);
    return error_hint(error, "%s, or remove output.traces.merge",
                      traces < 1 ? "add receivers" : "split the shots among several run files");
}

static Status check_segy(const Settings *settings, const Survey *survey,
                         const Discretisation *scheme, Error *error) {
    const TraceTiming *traces = &scheme->timing.traces;
    if (settings->merge_name)
        TRY(check_merge(settings, survey, error));
    else if (!(settings->trace_formats & TRACES_SEGY) || traces->samples == 0)
        return STATUS_OK;
    Status status = segy_check_sampling(traces->samples, traces->interval_s, error);
    if (status != STATUS_OK) {
        error_locate(error, settings_where(settings, "output.traces.interval"));
        return status;
    }
    if (!segy_has_ebcdic())
        log_warning("SEG-Y text headers will be in ASCII, since the C library here lacks EBCDIC\n"
                    "  hint: on Rocky, RHEL and Fedora, install glibc-gconv-extra");
    return point_checks_segy(survey, &scheme->aperture, error);
}

static Status check_images(const Settings *settings, const Grid *grid, Error *error) {
    if (!task_makes_images(settings->task) || !(settings->image_formats & TRACES_SEGY) ||
        segy_volume_check(grid, error) == STATUS_OK)
        return STATUS_OK;
    error_locate(error, settings_where(settings, "output.images.formats"));
    return error_status(error);
}

Status discretisation_create(const Settings *settings, const Model *model, const Survey *survey,
                             const Design *design, const ShotList *chosen, Discretisation *scheme,
                             Error *error) {
    const Grid *grid = &model->grid;
    *scheme = (Discretisation){
        .grid = *grid, .design = *design, .has_max_velocity = settings->max_velocity_m_s > 0};
    TRY(recording_check(settings, model, error));
    scheme->recording = recording_of(settings);
    TRY(point_checks_placement(survey, grid, settings->free_surface, error));
    TRY(timing_choose(settings, model, survey, &scheme->timing, error));
    if (survey_shares_wavelets(survey))
        TRY(timing_sample_wavelets(&scheme->timing, survey, 1, &scheme->wavelets, error));
    scheme->domain = whole_domain(settings, model, &survey->wavelet, design, &scheme->timing);
    TRY(slices_create(settings, grid, &scheme->timing, &scheme->slices, error));
    TRY(aperture_create(grid, &scheme->domain, settings->aperture_m, survey, chosen,
                        &scheme->aperture, error));
    TRY(check_segy(settings, survey, scheme, error));
    TRY(check_images(settings, grid, error));
    TRY(midpoints_plan(settings, grid, survey, &scheme->midpoints, error));

    aperture_advise(&scheme->aperture, survey, chosen, &scheme->slices);
    timing_advise(settings, &scheme->timing, &survey->wavelet);
    scheme->error = estimate_error(settings, model, survey, design, &scheme->timing);
    scheme->has_warned_of_error = estimate_advise(settings, model, survey, design, scheme->error);
    advise_on_layers(&scheme->domain);
    if (survey_most_receivers(survey) == 0 && scheme->slices.count == 0)
        log_warning("the run records nothing\n  hint: add receivers or output.slices");
    return STATUS_OK;
}

void discretisation_destroy(Discretisation *scheme) {
    aperture_destroy(&scheme->aperture);
    slices_destroy(&scheme->slices);
    free(scheme->wavelets);
}

static bool is_same_grid(const Grid *a, const Grid *b) {
    bool is_same = a->dimensions == b->dimensions;
    for (int axis = 0; axis < AXES; axis++)
        is_same = is_same && a->shape[axis] == b->shape[axis] &&
                  a->spacing_m[axis] == b->spacing_m[axis] &&
                  a->origin_m[axis] == b->origin_m[axis];
    return is_same;
}

Status discretisation_check_model(const Discretisation *scheme, const Model *model, Error *error) {
    const Domain *domain = &scheme->domain;
    if (!is_same_grid(&model->grid, &scheme->grid) || model->has_density != domain->has_density) {
        error_set(error, STATUS_INPUT,
                  "this model of %s nodes, %s density, is not on the solver's grid of %s nodes, %s "
                  "density",
                  grid_shape_text(&model->grid).text, model->has_density ? "with" : "without",
                  grid_shape_text(&scheme->grid).text, domain->has_density ? "with" : "without");
        return error_hint(
            error, "give it the first model's shape, spacing and origin, or make another solver");
    }
    TRY(timing_check_velocity(model, domain->fastest_m_s, scheme->has_max_velocity, error));
    double limit_s = model->stable_dt_s * timing_q_dt_factor(&scheme->timing, model);
    if (limit_s < domain->dt_s) {
        error_set(error, STATUS_INPUT,
                  "this model is stable only up to a dt of %g s, but the solver's is %.9g s",
                  sampling_round_down(limit_s, 4), domain->dt_s);
        return error_hint(error, "make a solver with a smaller time.dt");
    }
    return STATUS_OK;
}

bool discretisation_advise_on_model(const Discretisation *scheme, const Settings *settings,
                                    const Survey *survey, const Model *model) {
    Model measured = *model; /* which has the first one's textures */
    const Grid *grid = &model->grid;
    Error unmeasured;
    if (!model->velocity.is_borrowed ||
        model->velocity.least >= 0.95 * model->velocity_texture.least ||
        texture_of_volume(&model->velocity, grid, grid_box(grid), false, &measured.velocity_texture,
                          &unmeasured) != STATUS_OK)
        return false;
    TraceError error =
        estimate_error(settings, &measured, survey, &scheme->design, &scheme->timing);
    return estimate_advise(settings, &measured, survey, &scheme->design, error);
}
