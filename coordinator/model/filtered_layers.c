#include "coordinator/model/filtered_layers.h"

#include "coordinator/model/band_limit.h"

/* Walks down a list of layers. */
typedef struct {
    ScaledLayers layers;
    double least;
    int64_t index;
} LayerCursor;

static LayerCursor start_cursor(ScaledLayers layers, const Grid *grid) {
    return (LayerCursor){
        layers,
        .least = layers.spec ? texture_of_profile(layers.spec, layers.scale, grid).least : 1};
}

/* Moves to the layer that holds the depth, and returns where that ends. */
static double descend(LayerCursor *cursor, double depth_m) {
    const VolumeSpec *spec = cursor->layers.spec;
    for (; spec && cursor->index + 1 < spec->layer_count; cursor->index++)
        if (spec->layers[cursor->index + 1].top_m > depth_m)
            return spec->layers[cursor->index + 1].top_m;
    return INFINITY;
}

static double value_at(const LayerCursor *cursor, double depth_m) {
    if (!cursor->layers.spec)
        return 1;
    const LayerSpec *layer = &cursor->layers.spec->layers[cursor->index];
    double value = layer->value + layer->gradient_per_m * (depth_m - layer->top_m);
    return fmax(cursor->layers.scale * value, cursor->least);
}

typedef struct {
    Quantity quantity;
    const Grid *grid;
    bool has_free_surface;
    Kaiser window;
    LayerCursor own, density;
    int64_t node;
    double weight, filtered, inverse_density; /* the node's integrals so far */
} LayerFilter;

/* Over depths that hold no top, by Gauss-Legendre. */
static void integrate(LayerFilter *filter, double from_m, double to_m) {
    static const double PLACES[] = {-0.8611363115940526, -0.3399810435848563, 0.3399810435848563,
                                    0.8611363115940526};
    static const double WEIGHTS[] = {0.3478548451374538, 0.6521451548625461, 0.6521451548625461,
                                     0.3478548451374538};
    const Grid *grid = filter->grid;
    double first_m = grid->origin_m[AXIS_Z], node = (double)filter->node;
    double last_m = grid_coordinate(grid, AXIS_Z, grid->shape[AXIS_Z] - 1);
    for (size_t i = 0; i < COUNT_OF(PLACES); i++) {
        double depth_m = from_m + (1 + PLACES[i]) / 2 * (to_m - from_m);
        double cells = (depth_m - first_m) / grid->spacing_m[AXIS_Z];
        double weight = band_limit_kernel(&filter->window, cells - node);
        if (filter->has_free_surface)
            weight += band_limit_kernel(&filter->window, cells + node);
        weight *= WEIGHTS[i] * (to_m - from_m);
        depth_m = fmin(fmax(depth_m, first_m), last_m);
        double value = value_at(&filter->own, depth_m),
               density = value_at(&filter->density, depth_m);
        filter->weight += weight;
        filter->inverse_density += weight / density;
        filter->filtered +=
            weight /
            (filter->quantity == QUANTITY_VELOCITY ? density * value * value : sqrt(value));
    }
}

static void integrate_cell(LayerFilter *filter, int64_t cell) {
    const Grid *grid = filter->grid;
    int64_t last = grid->shape[AXIS_Z] - 1;
    double from_m = grid_coordinate(grid, AXIS_Z, cell),
           to_m = grid_coordinate(grid, AXIS_Z, cell + 1);
    bool is_outside = cell < 0 || cell >= last;
    double edge_m = grid_coordinate(grid, AXIS_Z, cell < 0 ? 0 : last) + 1e-9 * (to_m - from_m);
    while (from_m < to_m) {
        double at_m = is_outside ? edge_m : from_m;
        double end_m = fmin(descend(&filter->own, at_m), descend(&filter->density, at_m));
        end_m = is_outside ? to_m : fmin(end_m, to_m);
        integrate(filter, from_m, end_m);
        from_m = end_m;
    }
}

/* The absorbing layers repeat it without end, so it takes none of the filter's ripple. */
static float edge_value(LayerFilter *filter) {
    const Grid *grid = filter->grid;
    double depth_m = grid_coordinate(grid, AXIS_Z, filter->node);
    descend(&filter->own, depth_m + 1e-9 * grid->spacing_m[AXIS_Z]);
    return (float)pow(value_at(&filter->own, depth_m),
                      filter->quantity == QUANTITY_VELOCITY ? -2 : -0.5);
}

void filtered_layers_fill(Quantity quantity, ScaledLayers layers, ScaledLayers density,
                          const Grid *grid, bool has_free_surface, float *values) {
    LayerFilter start = {quantity,
                         grid,
                         has_free_surface,
                         band_limit_window(),
                         start_cursor(layers, grid),
                         .density = start_cursor(density, grid)};
    double densest = density.spec ? texture_of_profile(density.spec, density.scale, grid).most : 1;
    for (; start.node < grid->shape[AXIS_Z]; start.node++) {
        int64_t first = start.node - BAND_LIMIT_REACH;
        double top_m = grid_coordinate(grid, AXIS_Z, max_i64(first, 0));
        descend(&start.own, top_m);
        descend(&start.density, top_m);
        LayerFilter filter = start;
        if (start.node == 0 ? !has_free_surface : start.node == grid->shape[AXIS_Z] - 1) {
            values[start.node] = edge_value(&filter);
            continue;
        }
        for (int64_t cell = has_free_surface ? max_i64(first, 0) : first;
             cell < start.node + BAND_LIMIT_REACH; cell++)
            integrate_cell(&filter, cell);
        values[start.node] =
            (float)(filter.filtered / fmax(filter.inverse_density, 0.5 * filter.weight / densest));
    }
}
