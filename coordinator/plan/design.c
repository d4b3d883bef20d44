#include "coordinator/plan/design.h"

#include "coordinator/model/band_limit.h"
#include "coordinator/model/stability.h"
#include "coordinator/plan/layer_echo.h"
#include "coordinator/plan/sampling.h"
#include "coordinator/plan/timing.h"
#include "coordinator/signal/dispersion.h"

#include <string.h>

/* The estimate is aimed this far under what is asked, since the truth can be a little above it. */
static const double MARGIN = 0.85;
static const double NEAR_WAVELENGTHS = 2;
/* With density the first is too thin to be stable, and is passed over. */
static const int WIDTHS[] = {8, 10, 12, 14, 16, 18, 20, 24, 28, 32, 40, 50, 64, 80};

/* The time of a cell's update, and the points a wavelength past which an order gains nothing. In 3D
 * memory sets the pace, and the times are an H100's; in 2D it is arithmetic. */
static const struct {
    int order;
    double cost[2], most_points;
} ORDERS[] = {{16, {1.5, 1.46}, 64}, {12, {1.25, 1.37}, 64}, {8, {1, 1}, 64},
              {6, {0.88, 0.95}, 64}, {4, {0.75, 0.92}, 128}, {2, {0.63, 0.92}, 512}};
static const double LAYER_CELL_COST = 2; /* on top, for each axis that it absorbs along */

Settings design_first_settings(const Settings *settings, const Wavelet *wavelet) {
    Settings first = *settings;
    const VolumeSpec *velocity = &settings->velocity;
    first.sampling = SAMPLING_MEAN;
    if (velocity->kind == VOLUME_FILE)
        return first;
    double top_m_s =
        velocity->kind == VOLUME_LAYERS ? velocity->layers[0].value : velocity->constant;
    double cell_m =
        quantity_scale(velocity->unit) * top_m_s / (FEWEST_POINTS * wavelet->highest_hz);
    first.grid.spacing_m.count = settings->grid.size_m.count;
    for (int axis = 0; axis < AXES; axis++) {
        double size_m = settings->grid.size_m.value[axis];
        first.grid.spacing_m.value[axis] = size_m / fmin(fmax(ceil(size_m / cell_m), 4), 1000);
    }
    return first;
}

static double size_along(const Settings *settings, const Grid *first, int axis) {
    return settings->grid.size_m.count ? settings->grid.size_m.value[axis]
                                       : grid_length_m(first, axis);
}

Settings design_final_settings(const Settings *settings, const Model *first, const Design *design) {
    Settings final = *settings;
    final.order = design->stencil.order;
    final.grid.spacing_m.count = final.grid.size_m.count = first->grid.dimensions;
    for (int axis = 0; axis < AXES; axis++) {
        final.grid.spacing_m.value[axis] = design->spacing_m[axis];
        final.grid.size_m.value[axis] = size_along(settings, &first->grid, axis);
    }
    return final;
}

/* A window that is wider in wavenumber has more ripple. It is chosen for the worst place between
 * nodes, so that it does not depend on where the points are. */
static void fit_sinc(const Demands *demands, Design *design) {
    static const double SHAPES[] = {4.5, 5.4, 6.3, 7.5, 9, 11};
    Settings plain = {.components = 1U << COMPONENT_P};
    Demands worst = *demands;
    worst.settings = &plain;
    worst.follows_rays = false;
    worst.rays = (Rays){.off_node = {{0.5, demands->dimensions == 3 ? 0.5 : 0, 0.5}}};
    double least = INFINITY;
    Design trial = *design;
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++) {
        trial.sinc_shape = SHAPES[i];
        double error = trace_error_of_points(&worst, &trial);
        if (error < least) {
            least = error;
            design->sinc_shape = SHAPES[i];
        }
    }
}

static Design design_of(const Demands *demands, const double spacing_m[AXES], int order) {
    const Settings *settings = demands->settings;
    Design design = {.stencil.order = order,
                     .layer_width =
                         settings->boundary == BOUNDARY_PML ? (int)settings->boundary_width : 0};
    memcpy(design.spacing_m, spacing_m, sizeof design.spacing_m);
    if (settings->weights == WEIGHTS_TAYLOR)
        return design;
    design.fitted_m_s = demands->velocity.broad;
    for (int axis = 0; axis < AXES; axis++)
        dispersion_fit(&demands->power, spacing_m[axis] / design.fitted_m_s, axis, &design.stencil);
    fit_sinc(demands, &design);
    return design;
}

typedef struct {
    Demands demands;
    double contrast; /* of density, that the stencil must hold */
    double goal;     /* or 0, to find the least error that can be had */
    double least_error;
    double near_field_m; /* the most that is allowed */
    double cost;         /* of `best`; infinite until something meets the goal */
    Design best;
} Search;

/* Returns 0 where a design cannot be run. */
static double dt_of(const Search *search, const Design *design) {
    const Settings *settings = search->demands.settings;
    Grid grid = {.dimensions = search->demands.dimensions};
    memcpy(grid.spacing_m, design->spacing_m, sizeof grid.spacing_m);
    for (int axis = 0; axis < AXES; axis++)
        if (search->demands.size_m[axis] / grid.spacing_m[axis] >= MAX_AXIS_NODES - 1)
            return 0;
    double dt_s =
        DT_SHARE * stability_uniform_dt_s(&grid, &design->stencil, search->demands.fastest_m_s);
    if (settings->dt_s > dt_s || search->contrast > stability_max_contrast(&design->stencil))
        return 0;
    return settings->dt_s > 0 ? settings->dt_s : dt_s;
}

static double cost_of(const Demands *demands, const Design *design, double cell_cost, double dt_s) {
    const Settings *settings = demands->settings;
    double cells = 1, absorbing = 0;
    for (int axis = 0; axis < AXES; axis++) {
        if (axis == AXIS_Y && demands->dimensions == 2)
            continue;
        double size_m = demands->size_m[axis];
        const Ray *longest = demands->rays.longest;
        if (settings->aperture_m > 0 && axis != AXIS_Z)
            size_m =
                fmin(size_m, 2 * settings->aperture_m + fabs(longest->end_m[END_RECEIVER][axis] -
                                                             longest->end_m[END_SOURCE][axis]));
        int sides = design->layer_width == 0 ? 0 : axis == AXIS_Z && settings->free_surface ? 1 : 2;
        double nodes = size_m / design->spacing_m[axis] + 1 + sides * design->layer_width;
        cells *= nodes;
        absorbing += sides * (design->layer_width + design->stencil.order / 2.0) / nodes;
    }
    return cells * (cell_cost + LAYER_CELL_COST * absorbing) / dt_s;
}

/* Returns the error at this spacing and order, or 0 if no layers could make them the soonest. */
static double try_design(Search *search, const double spacing_m[AXES], int rank) {
    const Demands *demands = &search->demands;
    const Settings *settings = demands->settings;
    Design design = design_of(demands, spacing_m, ORDERS[rank].order);
    double dt_s = dt_of(search, &design), cell_cost = ORDERS[rank].cost[demands->dimensions - 2];
    if (dt_s == 0 || design_near_field_m(&design) > search->near_field_m)
        return INFINITY;
    bool picks_width = design.layer_width > 0 && !settings->has_boundary_width;
    size_t next = demands->has_density;
    if (picks_width)
        design.layer_width = WIDTHS[next];
    if (cost_of(demands, &design, cell_cost, dt_s) >= search->cost)
        return 0;
    TraceError error = {.dispersion = trace_error_of_dispersion(
                            demands, &design, timing_corrects(settings) ? 0 : dt_s),
                        .points = trace_error_of_points(demands, &design),
                        .sampling = trace_error_of_sampling(demands, &design)};
    double rest = trace_error_total(error), total = rest;
    if (rest > search->goal) {
        if (search->goal == 0 && rest < 0.97 * search->least_error) {
            design.layer_width = picks_width ? WIDTHS[COUNT_OF(WIDTHS) - 1] : design.layer_width;
            error.layers = layer_echo_error(demands, &design, dt_s, search->least_error);
            search->least_error = fmin(search->least_error, trace_error_total(error));
        }
        return rest;
    }
    for (double cost; (cost = cost_of(demands, &design, cell_cost, dt_s)) < search->cost;) {
        error.layers = layer_echo_error(demands, &design, dt_s,
                                        sqrt(search->goal * search->goal - rest * rest));
        total = trace_error_total(error);
        if (total <= search->goal) {
            search->cost = cost;
            search->best = design;
        } else if (picks_width && ++next < COUNT_OF(WIDTHS)) {
            design.layer_width = WIDTHS[next];
        } else {
            break;
        }
    }
    return total;
}

/* From coarse to fine, in round numbers, and in long strides while the goal is far. */
static void try_spacings(Search *search, int rank) {
    const Demands *demands = &search->demands;
    double shortest_m = demands->velocity.broad / demands->power.highest_hz;
    double cell_m = sampling_round_down(shortest_m / FEWEST_POINTS, 3);
    while (cell_m * ORDERS[rank].most_points >= shortest_m) {
        double error = try_design(search, (const double[]){cell_m, cell_m, cell_m}, rank);
        if (error == 0)
            return;
        double stride = error > 3 * search->goal ? 0.93 : 0.99;
        cell_m = sampling_round_down(stride * cell_m, 3);
    }
}

/* Returns whether any design meets the goal. */
static bool try_orders(Search *search, const Model *model, double goal) {
    const Settings *settings = search->demands.settings;
    search->goal = goal;
    for (int rank = 0; rank < (int)COUNT_OF(ORDERS); rank++) {
        if (settings->has_order && settings->order != ORDERS[rank].order)
            continue;
        if (!settings_picks_spacing(settings) || settings->velocity.kind == VOLUME_FILE)
            try_design(search, model->grid.spacing_m, rank);
        if (settings_picks_spacing(settings))
            try_spacings(search, rank);
    }
    return isfinite(search->cost);
}

/* Finds the design that comes nearest. Returns an accuracy of two digits that picks it, or infinity
 * if there is none. */
static double try_nearest(Search *search, const Model *model) {
    try_orders(search, model, 0);
    double accuracy = search->least_error / MARGIN;
    for (int tries = 0; tries < 8 && isfinite(accuracy); tries++) {
        double digit = pow(10, floor(log10(accuracy)) - 1);
        accuracy = ceil(1.05 * accuracy / digit) * digit;
        if (try_orders(search, model, MARGIN * accuracy))
            return accuracy;
    }
    return INFINITY;
}

static Status refuse_accuracy(const Settings *settings, double best, Error *error) {
    char given[160];
    snprintf(given, sizeof given, "%s%s%s%s%s", settings->has_order ? ", grid.order" : "",
             settings->weights == WEIGHTS_TAYLOR ? ", grid.weights" : "",
             settings->sampling == SAMPLING_MEAN ? ", model.sampling" : "",
             settings->has_boundary_width ? ", boundary.width" : "",
             settings->dt_s > 0           ? ", time.dt"
             : !timing_corrects(settings) ? ", time.dispersion_correction"
                                          : "");
    Where where = settings_where(settings, "grid.accuracy");
    if (!(best < 0.4)) {
        error_at(error, where, "no spacing that can be run gives a grid.accuracy of %g",
                 settings->accuracy);
        return given[0]
                   ? error_hint(error, "leave more to be chosen, by removing any of: %s", given + 2)
                   : error_hint(error, "check that lengths are in metres, and frequencies in Hz");
    }
    error_at(error, where, "no spacing gives a grid.accuracy of %g; the best that can be had is %g",
             settings->accuracy, best);
    if (!given[0])
        return error_hint(error, "use a grid.accuracy of %g or more", best);
    return error_hint(error,
                      "use a grid.accuracy of %g or more, or leave more to be chosen, by "
                      "removing any of: %s",
                      best, given + 2);
}

static Status refuse_unplaced_file(const Settings *settings, Error *error) {
    error_at(error, settings_where(settings, "model"),
             "a model file takes its spacing or shape from the grid, but grid.accuracy is to pick "
             "those");
    return error_hint(error, "give each file's own `spacing` beside `file`, and a raw file's "
                             "`shape` too; or give grid.spacing");
}

/* What is chosen has to suit every model between the two limits that the settings may give. */
static Demands demands_to_suit(const Settings *settings, const Model *model, const Survey *survey) {
    Model widest = *model;
    Texture *velocity = &widest.velocity_texture;
    if (settings->min_velocity_m_s > 0) {
        velocity->least = velocity->broad = settings->min_velocity_m_s;
        velocity->pocket_m = 0;
    }
    velocity->most =
        fmax(settings->max_velocity_m_s > 0 ? settings->max_velocity_m_s : velocity->most,
             velocity->broad);
    double dt_s =
        settings->dt_s > 0
            ? settings->dt_s
            : DT_SHARE * stability_uniform_dt_s(&model->grid, &model->stencil, velocity->most);
    Demands demands =
        demands_of(settings, &widest, survey,
                   settings->steps ? (double)settings->steps * dt_s : settings->duration_s);
    demands.unfiltered_most_m_s = model->velocity_texture.most;
    for (int axis = 0; settings_picks_spacing(settings) && axis < AXES; axis++) {
        demands.size_m[axis] = size_along(settings, &model->grid, axis);
        for (int end = 0; end < TRACE_ENDS; end++)
            demands.rays.off_node[end][axis] = grid_has_axis(&model->grid, axis) ? 0.5 : 0;
        demands.velocity.moved_cells = demands.velocity.sharpness / 2;
        demands.density.moved_cells = demands.density.sharpness / 2;
    }
    return demands;
}

Status design_choose(const Settings *settings, const Model *model, const Survey *survey,
                     Design *design, Error *error) {
    bool picks_spacing = settings_picks_spacing(settings);
    if (picks_spacing && model->pinning[0])
        return refuse_unplaced_file(settings, error);
    Search search = {.demands = {settings}, .least_error = INFINITY, .cost = INFINITY};
    if (settings->accuracy > 0 || settings->weights == WEIGHTS_OPTIMISED)
        search.demands = demands_to_suit(settings, model, survey);
    *design = design_of(&search.demands, model->grid.spacing_m, (int)settings->order);
    if (settings->accuracy == 0)
        return STATUS_OK;

    const Texture *velocity = &search.demands.velocity, *density = &model->density_texture;
    bool overshoots = picks_spacing && velocity->least < velocity->most;
    search.demands.fastest_m_s =
        overshoots ? band_limit_cap(QUANTITY_VELOCITY, velocity->most, settings->max_velocity_m_s)
                   : fmax(model->velocity.most, settings->max_velocity_m_s);
    /* No grid suits a receiver on its source, so the nearest are given up. */
    double shortest_m = velocity->broad / search.demands.power.highest_hz;
    search.near_field_m = !picks_spacing && settings->has_order
                              ? INFINITY
                              : fmax(search.demands.rays.nearest_m, NEAR_WAVELENGTHS * shortest_m);
    /* Over a whole model the range may be wider than any stencil could hold, or needs to. */
    search.contrast =
        !search.demands.has_density ? 1 : fmin(1.3 * density->most / density->least, 10);
    if (!try_orders(&search, model, MARGIN * settings->accuracy)) {
        double best = try_nearest(&search, model);
        if (picks_spacing && best > settings->accuracy)
            return refuse_accuracy(settings, best, error);
    }
    if (isfinite(search.cost))
        *design = search.best;
    return STATUS_OK;
}
