#include "coordinator/plan/trace_error.h"

#include "coordinator/model/band_limit.h"
#include "coordinator/signal/dispersion.h"
#include "coordinator/signal/taps.h"

#include <complex.h>
#include <string.h>

static const double LEAST_ERROR = 3e-5, MOST_ERROR = M_SQRT2;
/* Past this ratio to the slowest velocity, no stencil's error grows. */
static const double FASTEST_RATIO = 4;
/* Measured, in reaches of a point's taps: past it a trace's error is that of its path. */
static const double NEAR_FIELD_REACHES = 1.3;
enum { VELOCITIES = 13 };

static bool hears_a_wall(const Demands *demands) {
    for (int side = 0; side < 2 * AXES; side++)
        if ((side / 2 != AXIS_Y || demands->dimensions == 3) &&
            !(side == 2 * AXIS_Z && demands->settings->free_surface) &&
            demands->rays.nearest_echo_m[side] < demands->velocity.most * demands->travel_s)
            return true;
    return false;
}

Demands demands_of(const Settings *settings, const Model *model, const Survey *survey,
                   double duration_s) {
    const Wavelet *wavelet = &survey->wavelet;
    Demands demands = {settings,
                       model->grid.dimensions,
                       .power = power_of_wavelet(wavelet, model->grid.dimensions),
                       .velocity = model->velocity_texture,
                       .density = model->density_texture,
                       .dominant_hz = wavelet->dominant_hz,
                       .has_density = model->has_density ||
                                      model->density_texture.least < model->density_texture.most};
    Texture *velocity = &demands.velocity;
    demands.like_ricker_hz = power_like_ricker_hz(&demands.power);
    demands.fastest_m_s = fmax(model->velocity.most, settings->max_velocity_m_s);
    demands.unfiltered_most_m_s = velocity->most;
    double diagonal_m = 0;
    for (int axis = 0; axis < AXES; axis++)
        diagonal_m = hypot(diagonal_m, demands.size_m[axis] = grid_length_m(&model->grid, axis));

    double period_s = 1 / wavelet->dominant_hz;
    double late_s = settings->time_zero == ZERO_AT_PEAK ? 0 : fmax(wavelet_peak_s(wavelet), 0);
    demands.travel_s = fmax(duration_s - late_s, fmin(duration_s, period_s));
    demands.rays = rays_choose(survey, &model->grid, velocity->most * demands.travel_s,
                               velocity->broad / wavelet->highest_hz);
    bool absorbs = settings->boundary == BOUNDARY_PML;
    if (absorbs) /* by then a wave has crossed the grid, come back, and left */
        demands.travel_s = fmin(demands.travel_s, 2 * diagonal_m / velocity->broad);
    demands.follows_rays = demands.rays.are_found && (absorbs || !hears_a_wall(&demands)) &&
                           !demands.has_density && velocity->least == velocity->most;
    return demands;
}

void design_set_domain(const Design *design, Domain *domain) {
    memcpy(domain->spacing_m, design->spacing_m, sizeof domain->spacing_m);
    domain->order = design->stencil.order;
    domain->weight_changes = design->stencil.changes;
    domain->sinc_shape = design->sinc_shape;
    domain->layer_width = design->layer_width;
}

double design_near_field_m(const Design *design) {
    const double *spacing_m = design->spacing_m;
    double widest_m = fmax(fmax(spacing_m[AXIS_X], spacing_m[AXIS_Y]), spacing_m[AXIS_Z]);
    return NEAR_FIELD_REACHES * taps_reach(design->stencil.order) * widest_m;
}

/* A plane wave on its way to a receiver. */
typedef struct {
    double cosines[AXES], m_s, travel_s;
    double spare_s; /* how much later the record ends; or 0, if that is not known */
    double ghost_s; /* how much later its image in a free surface comes; or 0 */
} PlaneWave;

static PlaneWave wave_on_ray(const Demands *demands, const Ray *ray) {
    PlaneWave wave = {.m_s = demands->velocity.broad};
    wave.travel_s = ray->length_m / wave.m_s;
    wave.spare_s = demands->travel_s - wave.travel_s;
    for (int axis = 0; axis < AXES; axis++)
        wave.cosines[axis] =
            fabs(ray->end_m[END_RECEIVER][axis] - ray->end_m[END_SOURCE][axis]) / ray->length_m;
    if (demands->settings->free_surface)
        wave.ghost_s = rays_ghost_m(ray, ray->length_m) / wave.m_s;
    return wave;
}

static PlaneWave wave_on_axis(const Design *design, double m_s, double travel_s) {
    PlaneWave wave = {.m_s = m_s, .travel_s = travel_s};
    int widest = AXIS_X;
    for (int axis = AXIS_Y; axis < AXES; axis++)
        widest = design->spacing_m[axis] > design->spacing_m[widest] ? axis : widest;
    wave.cosines[widest] = 1;
    return wave;
}

/* The square of one frequency's relative error. */
typedef double SquaredError(const void *context, const PlaneWave *wave, double hz);

static double over_spectrum(const Demands *demands, PlaneWave wave, SquaredError *error,
                            const void *context) {
    const PowerSpectrum *power = &demands->power;
    double sum = 0, total = 0;
    for (int i = 0; i < POWER_BINS; i++) {
        double share = power->share[i];
        if (wave.ghost_s > 0)
            share *= pow(sin(M_PI * power->hz[i] * wave.ghost_s), 2);
        total += share;
        sum += share * error(context, &wave, power->hz[i]);
    }
    return total > 0 ? sqrt(sum / total) : 0;
}

static double worst_on_rays(const Demands *demands, SquaredError *error, const void *context) {
    double worst = 0;
    for (int i = 0; i < LONG_RAYS; i++) {
        PlaneWave wave = wave_on_ray(demands, &demands->rays.longest[i]);
        worst = fmax(worst, over_spectrum(demands, wave, error, context));
    }
    return worst;
}

typedef struct {
    const double *spacing_m;
    StencilSymbol symbols[AXES];
    double dt_s;
} Slowing;

static double phase_lag(const Slowing *slowing, const PlaneWave *wave, double hz) {
    double wavenumber = 2 * M_PI * hz / wave->m_s, squared = 0;
    for (int axis = 0; axis < AXES; axis++) {
        double cell = wavenumber * slowing->spacing_m[axis];
        if (wave->cosines[axis] > 0)
            squared += dispersion_squared(&slowing->symbols[axis], cell * wave->cosines[axis]) /
                       (cell * cell);
    }
    double ratio = sqrt(squared), half_step = M_PI * hz * slowing->dt_s;
    if (half_step > 0)
        ratio = asin(fmin(half_step * ratio, 1)) / half_step;
    return 2 * M_PI * hz * wave->travel_s * (1 - ratio);
}

/* A frequency that is far out of step is missing from its place, and is wrong once more where it
 * does arrive, unless the record has ended by then. */
static double phase_error(const void *context, const PlaneWave *wave, double hz) {
    double lag = phase_lag(context, wave, hz);
    if (lag > 1 && wave->spare_s > 0) {
        double delay_s = (phase_lag(context, wave, 1.01 * hz) - lag) / (2 * M_PI * 0.01 * hz);
        if (delay_s > wave->spare_s)
            return 1;
    }
    return fmin(lag * lag, MOST_ERROR * MOST_ERROR);
}

double trace_error_of_dispersion(const Demands *demands, const Design *design,
                                 double uncorrected_dt_s) {
    Slowing slowing = {design->spacing_m, .dt_s = uncorrected_dt_s};
    for (int axis = 0; axis < AXES; axis++)
        slowing.symbols[axis] = dispersion_symbol(&design->stencil, axis);
    if (demands->follows_rays)
        return worst_on_rays(demands, phase_error, &slowing);
    const Texture *velocity = &demands->velocity;
    /* Down through a pocket, and up again. */
    double pocket_s = fmin(2 * velocity->pocket_m / velocity->least, demands->travel_s);
    double worst = over_spectrum(demands, wave_on_axis(design, velocity->least, pocket_s),
                                 phase_error, &slowing);
    double range = fmin(velocity->most / velocity->broad, FASTEST_RATIO);
    for (int i = 0; i < (range > 1 ? VELOCITIES : 1); i++) {
        double m_s = velocity->broad * pow(range, (double)i / (VELOCITIES - 1));
        worst = fmax(worst, over_spectrum(demands, wave_on_axis(design, m_s, demands->travel_s),
                                          phase_error, &slowing));
    }
    return worst;
}

typedef struct {
    const double *spacing_m;
    SincTaps taps[TRACE_ENDS][AXES];
    int slope_radius; /* of the derivative that a particle velocity or a force takes; or 0 */
} Spreading;

static double tap_error(const void *context, const PlaneWave *wave, double hz) {
    const Spreading *spreading = context;
    double complex response = 1;
    double steepest = 0;
    for (int axis = 0; axis < AXES; axis++) {
        double angle = 2 * M_PI * hz / wave->m_s * spreading->spacing_m[axis] * wave->cosines[axis];
        for (int end = 0; end < TRACE_ENDS; end++)
            if (spreading->taps[end][axis].count > 1)
                response *= taps_response(&spreading->taps[end][axis], angle);
        steepest = fmax(steepest, angle);
    }
    double slope = 0;
    for (int d = 1; d <= spreading->slope_radius; d++)
        slope += 2 * taylor_first(2 * spreading->slope_radius, d) * sin(d * steepest) / steepest;
    return pow(cabs(response - 1), 2) + (spreading->slope_radius ? pow(slope - 1, 2) : 0);
}

double trace_error_of_points(const Demands *demands, const Design *design) {
    const Settings *settings = demands->settings;
    int order = design->stencil.order;
    Spreading spreading = {.spacing_m = design->spacing_m};
    if (settings->components != 1U << COMPONENT_P || settings->source_type != COMPONENT_P)
        spreading.slope_radius = (int)min_i64(taps_reach(order), (MAX_TAPS - 1) / 2);
    for (int end = 0; end < TRACE_ENDS; end++)
        for (int axis = 0; axis < AXES; axis++)
            spreading.taps[end][axis] =
                taps_along_axis(order, design->sinc_shape, demands->rays.off_node[end][axis]);
    if (demands->follows_rays)
        return worst_on_rays(demands, tap_error, &spreading);
    return over_spectrum(demands, wave_on_axis(design, demands->velocity.broad, 0), tap_error,
                         &spreading);
}

/* The error of a flat step's echo at normal incidence, wherever it lies in a cell. */
static double band_limited_echo(double points, bool is_density) {
    static const double POINTS[] = {2, 2.8, 3.2, 4, 5.5, 8, 16, 32};
    static const double ERRORS[][COUNT_OF(POINTS)] = {
        {0.6, 0.17, 0.08, 0.024, 0.0046, 0.0025, 0.0008, 0.0003},
        {0.6, 0.20, 0.11, 0.050, 0.0140, 0.0071, 0.0025, 0.0008}};
    size_t i = 1;
    while (i + 1 < COUNT_OF(POINTS) && points > POINTS[i])
        i++;
    const double *errors = ERRORS[is_density];
    double along = log(points / POINTS[i - 1]) / log(POINTS[i] / POINTS[i - 1]);
    return errors[i - 1] * pow(errors[i] / errors[i - 1], along);
}

/* The same at salt, where model.max_velocity leaves the filter no room to overshoot. */
static double capped_echo(const Demands *demands, const Texture *texture, double points) {
    if (texture != &demands->velocity)
        return 0;
    double limit_m_s = demands->settings->max_velocity_m_s;
    double room = band_limit_cap(QUANTITY_VELOCITY, demands->unfiltered_most_m_s, limit_m_s);
    double wanted = band_limit_cap(QUANTITY_VELOCITY, demands->unfiltered_most_m_s, 0);
    return (wanted - room) / (wanted - demands->unfiltered_most_m_s) * 0.64 / (points * points);
}

static double contrast_error(const Demands *demands, const Design *design, const Texture *texture) {
    double cell_m = texture->kind == VOLUME_LAYERS ? design->spacing_m[AXIS_Z] : 0;
    for (int axis = 0; texture->kind == VOLUME_FILE && axis < AXES; axis++)
        if (design->spacing_m[axis] > 1.001 * texture->file_spacing_m[axis] &&
            (axis != AXIS_Y || demands->dimensions == 3))
            cell_m = fmax(cell_m, design->spacing_m[axis]);
    if (cell_m == 0)
        return 0;
    double shortest_m = demands->velocity.broad / demands->like_ricker_hz,
           points = shortest_m / cell_m;
    /* Most of a file's contrasts are weak, or met at an angle, which halves their error. */
    if (demands->settings->sampling == SAMPLING_BAND_LIMITED)
        return texture->sharpness *
               fmax(band_limited_echo(points, texture == &demands->density),
                    capped_echo(demands, texture, points)) *
               (texture->kind == VOLUME_FILE ? 0.5 : 1);
    if (texture->kind == VOLUME_FILE)
        return texture->sharpness * 3 / (points * points);
    /* A top that moves delays its echo by twice that, at a root mean square wavelength of 2.24
     * times the shortest. */
    return hypot(texture->sharpness * 1.5 / (points * points),
                 4 * M_PI * texture->moved_cells * cell_m / (2.24 * shortest_m));
}

double trace_error_of_sampling(const Demands *demands, const Design *design) {
    return fmin(fmax(contrast_error(demands, design, &demands->velocity),
                     contrast_error(demands, design, &demands->density)),
                MOST_ERROR);
}

double trace_error_total(TraceError error) {
    double total =
        hypot(hypot(error.dispersion, error.points), hypot(error.layers, error.sampling));
    return fmin(hypot(total, LEAST_ERROR), MOST_ERROR);
}
