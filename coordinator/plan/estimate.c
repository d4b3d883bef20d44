#include "coordinator/plan/estimate.h"

#include "coordinator/log/log.h"
#include "coordinator/plan/layer_echo.h"
#include "coordinator/plan/sampling.h"

#include <string.h>

/* Without grid.accuracy, this is the error that is warned of. */
static const double SPOILING_ERROR = 0.03;

TraceError estimate_error(const Settings *settings, const Model *model, const Survey *survey,
                          const Design *design, const Timing *timing) {
    Demands demands = demands_of(settings, model, survey, timing->duration_s);
    double dt_s = timing_corrects(settings) ? 0 : timing->dt_s;
    double near_m = design_near_field_m(design);
    return (TraceError){.dispersion = trace_error_of_dispersion(&demands, design, dt_s),
                        .points = trace_error_of_points(&demands, design),
                        .layers = layer_echo_error(&demands, design, timing->dt_s, INFINITY),
                        .sampling = trace_error_of_sampling(&demands, design),
                        .beyond_m = demands.rays.nearest_m < near_m ? near_m : 0};
}

/* To two digits, and never with an exponent. */
static double percent(double share) {
    double digit = pow(10, floor(log10(100 * share)) - 1);
    return round(100 * share / digit) * digit;
}

EstimateText estimate_text(TraceError error) {
    const double parts[] = {error.dispersion, error.sampling, error.layers, error.points};
    static const char *const NAMES[] = {"dispersion", "the model's sampling", "absorbing layers",
                                        "sources and receivers"};
    double total = trace_error_total(error);
    EstimateText out;
    int used = snprintf(out.text, sizeof out.text, "%g%%", percent(total)), listed = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i] >= total / 5)
            used += snprintf(out.text + used, sizeof out.text - (size_t)used, "%s%s %g%%",
                             listed++ ? ", " : " (", NAMES[i], percent(parts[i]));
    snprintf(out.text + used, sizeof out.text - (size_t)used, "%s", listed ? ")" : "");
    return out;
}

/* The change that does most on this grid, or NULL. */
static const char *remedy_for(const Settings *settings, const Model *model, TraceError error) {
    double most = fmax(fmax(error.dispersion, error.sampling), fmax(error.layers, error.points));
    if (most == error.sampling && settings->sampling == SAMPLING_MEAN)
        return "`model.sampling: band-limited`";
    if (most == error.sampling && settings->max_velocity_m_s > 0 &&
        settings->max_velocity_m_s < 1.05 * model->velocity_texture.most)
        return "a model.max_velocity a tenth above the model's fastest";
    if (most == error.layers)
        return "a larger boundary.width";
    if (most == error.dispersion && !timing_corrects(settings))
        return "time.dispersion_correction";
    if (most == error.dispersion && settings->weights == WEIGHTS_TAYLOR)
        return "`grid.weights: optimised`";
    return NULL;
}

/* How to have the spacing picked, with the model staying as it is. */
static void describe_picking(const Settings *settings, const Model *model, char *text,
                             size_t size) {
    const Grid *grid = &model->grid;
    const double size_m[AXES] = {grid_length_m(grid, AXIS_X), grid_length_m(grid, AXIS_Y),
                                 grid_length_m(grid, AXIS_Z)};
    char shape[160] = "";
    if (model->has_given_shape)
        snprintf(shape, sizeof shape, ", with `grid.size: %s` in place of shape",
                 grid_values_text(grid, size_m).text);
    const char *spacing = !settings->grid.spacing_m.count ? ""
                          : settings->accuracy > 0        ? "remove grid.spacing"
                                                          : " in place of grid.spacing";
    const char *steps = settings->steps > 0 ? " and time.duration in place of steps" : "";
    snprintf(text, size, "%s%s%s%s%s", settings->accuracy > 0 ? "" : "give `grid.accuracy: 0.01`",
             spacing, shape, steps, model->pinning);
}

bool estimate_advise(const Settings *settings, const Model *model, const Survey *survey,
                     const Design *design, TraceError error) {
    char picking[640], asked[80] = "", other[120] = "";
    describe_picking(settings, model, picking, sizeof picking);
    EstimateText estimate = estimate_text(error);
    if (settings->accuracy == 0 && design->fitted_m_s == 0 &&
        sampling_advise(model, &survey->wavelet, design->stencil.order, estimate.text))
        return true;
    double limit = settings->accuracy > 0 ? settings->accuracy : SPOILING_ERROR;
    if (trace_error_total(error) <= limit)
        return false;
    if (settings->accuracy > 0)
        snprintf(asked, sizeof asked, ", which misses the grid.accuracy of %g", settings->accuracy);
    const char *remedy = remedy_for(settings, model, error);
    if (remedy)
        snprintf(other, sizeof other, "\n  on this grid, %s would do most", remedy);
    if (settings_picks_spacing(settings))
        log_warning(
            "traces may be off by %s%s\n  hint: give model.min_velocity, for the grid to suit "
            "the slowest model",
            estimate.text, asked);
    else if (settings->source_mode == SOURCE_SET)
        log_warning("waves may be off by %s%s\n  hint: use a finer grid or a shorter time.dt; "
                    "grid.accuracy picks a spacing only with source.mode add",
                    estimate.text, asked);
    else
        log_warning("%s may be off by %s%s\n  hint: to have a spacing picked, %s%s",
                    survey_most_receivers(survey) > 0 ? "traces" : "waves", estimate.text, asked,
                    picking, other);
    return true;
}
