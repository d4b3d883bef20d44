#include "worker/propagator/model_window.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static Status map_volume(SharedVolume shared, const int64_t shape[AXES], SharedMapping *mapping,
                         Error *error) {
    int64_t cells = shape[AXIS_Z] * (shared.is_profile ? 1 : shape[AXIS_X] * shape[AXIS_Y]);
    return shared_array_map(shared.array, cells * (int64_t)sizeof(float), false, "model", mapping,
                            error);
}

Status model_window_map(ModelMappings *mappings, const Setup *setup, Error *error) {
    TRY(map_volume(setup->velocity, setup->model_shape, &mappings->velocity, error));
    if (setup->partition.domain.has_density)
        TRY(map_volume(setup->density, setup->model_shape, &mappings->density, error));
    if (domain_has_q(&setup->partition.domain))
        TRY(map_volume(setup->q, setup->model_shape, &mappings->q, error));
    return STATUS_OK;
}

void model_window_unmap(ModelMappings *mappings) {
    shared_array_unmap(&mappings->velocity);
    shared_array_unmap(&mappings->density);
    shared_array_unmap(&mappings->q);
}

MappedVolume model_window_volume(const SharedMapping *mapping, SharedVolume shared,
                                 const int64_t shape[AXES]) {
    int64_t row = shared.is_profile ? 0 : shape[AXIS_Z];
    return (MappedVolume){(const float *)(mapping->base + shared.array.offset_bytes),
                          row * shape[AXIS_Y], row};
}

ModelWindow model_window_of(const ModelMappings *mappings, const Setup *setup) {
    const Domain *domain = &setup->partition.domain;
    ModelWindow model = {
        *domain, domain_box(domain), domain_window(domain),
        model_window_volume(&mappings->velocity, setup->velocity, setup->model_shape),
        .speed_factor = attenuation_fit_speed_factor(domain)};
    if (domain->has_density)
        model.density = model_window_volume(&mappings->density, setup->density, setup->model_shape);
    if (domain_has_q(domain))
        model.q = model_window_volume(&mappings->q, setup->q, setup->model_shape);
    return model;
}

/* The model's node that stands for a cell, which may lie anywhere, even outside the domain. */
static inline int64_t node_of(const ModelWindow *model, int axis, int64_t cell) {
    return clamp_i64(cell, model->window.lo[axis], model->window.hi[axis] - 1) -
           model->window.lo[axis] + model->domain.window_first[axis];
}

static const float *row_of(const ModelWindow *model, const MappedVolume *volume, int64_t x,
                           int64_t y) {
    return volume->values + node_of(model, AXIS_X, x) * volume->plane +
           node_of(model, AXIS_Y, y) * volume->row;
}

static inline double speed_of(const ModelWindow *model, float velocity) {
    double courant = velocity * (model->domain.dt_s / model->domain.spacing_m[AXIS_X]);
    return courant * courant;
}

static inline double factor_of(const ModelWindow *model, float q) {
    return attenuation_speed_factor(&model->speed_factor, 1 / q);
}

/* A speed of zero holds these nodes at zero. */
static bool is_surface(const ModelWindow *model, int64_t z) {
    return z == 0 && model->domain.free_surface;
}

double model_window_source_scale(const ModelWindow *model, const JobHead *job,
                                 const int32_t at[AXES]) {
    const Domain *domain = &model->domain;
    const double *h = domain->spacing_m;
    int64_t x = at[AXIS_X], y = at[AXIS_Y], z = at[AXIS_Z];
    double scale = 1;
    if (job->source_mode == SOURCE_ADD) { /* (v dt)^2 over the cell's volume */
        double volume = h[AXIS_X] * h[AXIS_Z] * (domain->dimensions == 3 ? h[AXIS_Y] : 1);
        float velocity = row_of(model, &model->velocity, x, y)[node_of(model, AXIS_Z, z)];
        scale =
            is_surface(model, z) ? 0 : speed_of(model, velocity) * h[AXIS_X] * h[AXIS_X] / volume;
        if (domain_has_q(domain))
            scale *= factor_of(model, row_of(model, &model->q, x, y)[node_of(model, AXIS_Z, z)]);
    }
    if (!domain->has_density)
        return scale;
    float root = sqrtf(row_of(model, &model->density, x, y)[node_of(model, AXIS_Z, z)]);
    return job->setup.partition.domain.sources_times_density ? scale * root : scale / root;
}

typedef void FillRow(const ModelWindow *model, const Weights *weights, int64_t x, int64_t y,
                     float *row);

const float *model_window_row(const ModelWindow *model, const MappedVolume *volume, int64_t x,
                              int64_t y) {
    return row_of(model, volume, x, y) + model->domain.window_first[AXIS_Z];
}

/* Continues the window's first and last values through the layers. */
static void extend_row(const ModelWindow *model, float *row) {
    int64_t first = model->window.lo[AXIS_Z], end = model->window.hi[AXIS_Z];
    for (int64_t z = 0; z < first; z++)
        row[z] = row[first];
    for (int64_t z = end; z < model->all.hi[AXIS_Z]; z++)
        row[z] = row[end - 1];
}

static void fill_speed(const ModelWindow *model, const Weights *weights, int64_t x, int64_t y,
                       float *row) {
    (void)weights;
    const float *velocities = model_window_row(model, &model->velocity, x, y);
    float *inside = row + model->window.lo[AXIS_Z];
    int64_t depth = model->domain.window_shape[AXIS_Z];
    if (domain_has_q(&model->domain)) {
        const float *qs = model_window_row(model, &model->q, x, y);
        for (int64_t k = 0; k < depth; k++)
            inside[k] = (float)(speed_of(model, velocities[k]) * factor_of(model, qs[k]));
    } else {
#pragma omp simd
        for (int64_t k = 0; k < depth; k++)
            inside[k] = (float)speed_of(model, velocities[k]);
    }
    extend_row(model, row);
    if (is_surface(model, 0))
        row[0] = 0;
}

static void fill_inverse_q(const ModelWindow *model, const Weights *weights, int64_t x, int64_t y,
                           float *row) {
    (void)weights;
    const float *qs = model_window_row(model, &model->q, x, y);
    for (int64_t k = 0; k < model->domain.window_shape[AXIS_Z]; k++)
        row[model->window.lo[AXIS_Z] + k] = 1 / qs[k];
    extend_row(model, row);
}

static void fill_root_density(const ModelWindow *model, const Weights *weights, int64_t x,
                              int64_t y, float *row) {
    (void)weights;
    const float *densities = model_window_row(model, &model->density, x, y);
    for (int64_t k = 0; k < model->domain.window_shape[AXIS_Z]; k++)
        row[model->window.lo[AXIS_Z] + k] =
            model->domain.receivers_over_density ? 1 / sqrtf(densities[k]) : sqrtf(densities[k]);
    extend_row(model, row);
}

/* Adds weight (sqrt(rho / rho') - 1) to each cell, with rho' from `there`, `shift` cells deeper. */
static void add_contrast(const ModelWindow *model, const float *here, const float *there, int shift,
                         float weight, float *row) {
    for (int64_t z = 0; z < model->all.hi[AXIS_Z]; z++) {
        float own = here[node_of(model, AXIS_Z, z)];
        float other = there[node_of(model, AXIS_Z, z + shift)];
        if (own != other)
            row[z] += weight * (sqrtf(own / other) - 1);
    }
}

/* The field is q = p / sqrt(rho), whose equation is the plain one less q lap(r) / r, where
 * r = rho^-1/2. That term joins the centre weight, and is exactly zero where density is even. */
static void fill_centre(const ModelWindow *model, const Weights *weights, int64_t x, int64_t y,
                        float *row) {
    const MappedVolume *density = &model->density;
    const float *here = row_of(model, density, x, y);
    memset(row, 0, (size_t)model->all.hi[AXIS_Z] * sizeof *row);
    for (int shift = -weights->radius; shift <= weights->radius; shift++) {
        int d = abs(shift);
        const float *along_x = row_of(model, density, x + shift, y);
        const float *along_y = row_of(model, density, x, y + shift);
        if (along_x != here)
            add_contrast(model, here, along_x, 0, weights->second[AXIS_X][d], row);
        if (along_y != here)
            add_contrast(model, here, along_y, 0, weights->second[AXIS_Y][d], row);
        if (shift != 0)
            add_contrast(model, here, here, shift, weights->second[AXIS_Z][d], row);
    }
    for (int64_t z = 0; z < model->all.hi[AXIS_Z]; z++)
        row[z] = weights->centre - row[z];
}

void model_window_fill(const ModelWindow *model, const Weights *weights, ArrayKind kind, Box planes,
                       int threads, float *values) {
    static FillRow *const FILLS[ARRAY_KINDS] = {[ARRAY_SPEED] = fill_speed,
                                                [ARRAY_CENTRE] = fill_centre,
                                                [ARRAY_ROOT_DENSITY] = fill_root_density,
                                                [ARRAY_INVERSE_Q] = fill_inverse_q};
    int64_t ny = box_length(planes, AXIS_Y), nz = model->all.hi[AXIS_Z],
            rows = box_length(planes, AXIS_X) * ny;
    int64_t work = rows * nz * (kind == ARRAY_CENTRE ? 32 : 1);
#pragma omp parallel for if (work > 1 << 18) num_threads(threads)
    for (int64_t i = 0; i < rows; i++)
        FILLS[kind](model, weights, planes.lo[AXIS_X] + i / ny, planes.lo[AXIS_Y] + i % ny,
                    values + i * nz);
}
