/* An echo comes from the source's image in a layer, and is as strong as the layer's reflection of a
 * plane wave in that direction. It is held against the direct wave, with the ghosts of both. */
#include "coordinator/plan/layer_echo.h"

#include "coordinator/signal/pml_reflection.h"

/* Where the model varies, traces also hold its echoes, taken to be this share of a mirror's. */
static const double MODEL_ECHO = 0.1;
enum { BINS_A_BAND = 10 };

typedef struct {
    double length_m, cosine; /* the cosine is to the layer's normal */
    /* A free surface multiplies the wave by 2 sin(k d) for each of these that is not 0. */
    double ghost_m[TRACE_ENDS];
} WavePath;

static WavePath path_along(const Demands *demands, const Ray *ray, double length_m) {
    WavePath path = {.length_m = length_m};
    if (demands->settings->free_surface)
        path.ghost_m[0] = rays_ghost_m(ray, length_m) / 2;
    return path;
}

/* By way of a mirror this far outside the model. */
static WavePath path_by_side(const Demands *demands, const Ray *ray, int side, double depth_m) {
    double across_m = rays_clearance_m(ray, END_SOURCE, side, demands->size_m) +
                      rays_clearance_m(ray, END_RECEIVER, side, demands->size_m);
    double offset_m = fabs(ray->end_m[END_RECEIVER][side / 2] - ray->end_m[END_SOURCE][side / 2]);
    if (demands->settings->aperture_m > 0 && side / 2 != AXIS_Z) /* the nearest that it can be */
        across_m = fmin(across_m, 2 * demands->settings->aperture_m + offset_m);
    across_m += 2 * depth_m;
    WavePath path = path_along(demands, ray, hypot(across_m, rays_run_m(ray, side)));
    path.cosine = across_m / path.length_m;
    for (int end = 0; side / 2 == AXIS_Z && demands->settings->free_surface && end < TRACE_ENDS;
         end++)
        path.ghost_m[end] = ray->end_m[end][AXIS_Z] * path.cosine;
    return path;
}

static double energy_of(const Demands *demands, const WavePath *path, double wavenumber) {
    double energy = pow(path->length_m, 1 - demands->dimensions);
    for (int end = 0; end < TRACE_ENDS; end++)
        if (path->ghost_m[end] > 0)
            energy *= pow(2 * sin(wavenumber * path->ghost_m[end]), 2);
    return energy;
}

typedef struct {
    const Demands *demands;
    const double *spacing_m;
    PmlLine lines[AXES];
} Sides;

typedef struct {
    double error, length_m;
} Echo;

static Echo echo_of_side(const Sides *sides, const Ray *ray, int side) {
    const Demands *demands = sides->demands;
    const PmlLine *line = &sides->lines[side / 2];
    double cell_m = sides->spacing_m[side / 2];
    if (line->width == 0 || (side == 2 * AXIS_Z && demands->settings->free_surface))
        return (Echo){0};
    /* What grazes goes through to the wall. What is steep turns back from the profile. */
    WavePath direct = path_along(demands, ray, ray->length_m);
    WavePath wall = path_by_side(demands, ray, side, (line->width + 1) * cell_m);
    WavePath echo = path_by_side(demands, ray, side, line->width * cell_m / 2);
    WavePath bottom = path_by_side(demands, ray, 2 * AXIS_Z + 1, 0);
    if (echo.length_m > demands->velocity.most * demands->travel_s)
        return (Echo){0};
    const PowerSpectrum *power = &demands->power;
    double wrong = 0, right = 0;
    for (int first = 0; first < POWER_BINS; first += BINS_A_BAND) {
        double share = 0, moment = 0;
        for (int i = first; i < first + BINS_A_BAND; i++) {
            share += power->share[i];
            moment += power->share[i] * power->hz[i];
        }
        if (share < 1e-9)
            continue;
        double hz = moment / share, wavenumber = 2 * M_PI * hz / demands->velocity.broad;
        double angle = wavenumber * cell_m * wall.cosine;
        wrong +=
            share * pow(pml_reflection(line, hz, angle), 2) * energy_of(demands, &echo, wavenumber);
        right += share * energy_of(demands, &direct, wavenumber);
        if (!demands->follows_rays)
            right += share * MODEL_ECHO * MODEL_ECHO * energy_of(demands, &bottom, wavenumber);
    }
    return (Echo){right > 0 ? sqrt(wrong / right) : 0, echo.length_m};
}

/* Echoes that come together, as in the middle of a box, add in phase. */
static double echo_of_all_sides(const Sides *sides, const Ray *ray) {
    double wavenumber = 2 * M_PI * sides->demands->dominant_hz / sides->demands->velocity.broad;
    Echo echoes[2 * AXES];
    double energy = 0;
    for (int side = 0; side < 2 * AXES; side++) {
        Echo own = echoes[side] = echo_of_side(sides, ray, side);
        energy += own.error * own.error;
        for (int other = 0; other < side; other++)
            energy += 2 * own.error * echoes[other].error *
                      exp(-pow(wavenumber * (own.length_m - echoes[other].length_m), 2) / 2);
    }
    return sqrt(energy);
}

/* On the ray to which a layer across this axis does most harm. */
static double echo_of_axis(const Sides *sides, int axis, double enough) {
    const Ray *worst_ray = NULL;
    double worst = 0;
    for (int side = 2 * axis; side < 2 * axis + 2; side++) {
        const Ray *rays = sides->demands->rays.by_side[side];
        for (int i = 0; i < SIDE_RAYS; i++) {
            if (i > 0 && rays[i].length_m == rays[i - 1].length_m)
                continue;
            double error = echo_of_side(sides, &rays[i], side).error;
            if (error > enough)
                return error;
            worst_ray = error > worst ? &rays[i] : worst_ray;
            worst = fmax(worst, error);
        }
    }
    return worst_ray ? echo_of_all_sides(sides, worst_ray) : 0;
}

double layer_echo_error(const Demands *demands, const Design *design, double dt_s, double enough) {
    if (design->layer_width == 0 || !demands->rays.are_found)
        return 0;
    Domain domain = {.window_shape = {1, 1, 1},
                     .dt_s = dt_s,
                     .fastest_m_s = demands->fastest_m_s,
                     .frequency_hz = demands->dominant_hz,
                     .dimensions = demands->dimensions,
                     .has_density = demands->has_density};
    design_set_domain(design, &domain);
    Sides sides = {demands, .spacing_m = design->spacing_m};
    for (int axis = 0; axis < AXES; axis++)
        if (domain_has_axis(&domain, axis))
            sides.lines[axis] = pml_line(&domain, axis);
    double worst = 0;
    for (int axis = AXIS_Z; axis >= AXIS_X && worst <= enough; axis--)
        worst = fmax(worst, echo_of_axis(&sides, axis, enough));
    return worst;
}
