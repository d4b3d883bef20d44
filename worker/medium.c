#include "worker/medium.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { BATCH_FLOATS = 1 << 22 };

typedef struct {
    const float *values;
    size_t bytes;
    int64_t plane, row; /* both 0 for a profile */
} Volume;

struct Medium {
    Domain domain;
    Box all, window;
    Volume velocity, density;
};

static Status map_volume(SharedVolume shared, const int64_t shape[AXES], Volume *volume,
                         Error *error) {
    int64_t cells = shape[AXIS_Z] * (shared.is_profile ? 1 : shape[AXIS_X] * shape[AXIS_Y]);
    volume->bytes = (size_t)cells * sizeof(float);
    volume->row = shared.is_profile ? 0 : shape[AXIS_Z];
    volume->plane = volume->row * shape[AXIS_Y];
    struct stat file;
    if (fstat(shared.fd, &file) != 0 || (size_t)file.st_size < volume->bytes)
        return error_set(error, STATUS_WORKER, "the model's shared memory is missing or too short");
    void *memory = mmap(NULL, volume->bytes, PROT_READ, MAP_SHARED, shared.fd, 0);
    if (memory == MAP_FAILED)
        return error_set(error, STATUS_WORKER, "cannot map the model: %s", strerror(errno));
    volume->values = memory;
    return STATUS_OK;
}

Status medium_create(const Setup *setup, Medium **medium, Error *error) {
    const Domain *domain = &setup->partition.domain;
    Medium *made = *medium = calloc(1, sizeof *made);
    if (!made)
        return error_set(error, STATUS_WORKER, "no memory for the model");
    *made = (Medium){*domain, domain_box(domain), domain_window(domain), {0}, {0}};
    TRY(map_volume(setup->velocity, setup->model_shape, &made->velocity, error));
    if (domain->has_density)
        TRY(map_volume(setup->density, setup->model_shape, &made->density, error));
    return STATUS_OK;
}

static void unmap_volume(const Volume *volume) {
    if (volume->values)
        munmap((void *)volume->values, volume->bytes);
}

void medium_destroy(Medium *medium) {
    if (!medium)
        return;
    unmap_volume(&medium->velocity);
    unmap_volume(&medium->density);
    free(medium);
}

void medium_move(Medium *medium, const Domain *domain) {
    medium->domain = *domain;
}

/* The model's node that stands for a cell, which may lie anywhere, even outside the domain. */
static inline int64_t node_of(const Medium *medium, int axis, int64_t cell) {
    return clamp_i64(cell, medium->window.lo[axis], medium->window.hi[axis] - 1) -
           medium->window.lo[axis] + medium->domain.window_first[axis];
}

static const float *row_of(const Medium *medium, const Volume *volume, int64_t x, int64_t y) {
    return volume->values + node_of(medium, AXIS_X, x) * volume->plane +
           node_of(medium, AXIS_Y, y) * volume->row;
}

/* A speed of zero holds the free surface's own nodes at zero. */
static inline double speed_of(const Medium *medium, const float *velocities, int64_t z) {
    double courant = velocities[node_of(medium, AXIS_Z, z)] *
                     (medium->domain.dt_s / medium->domain.spacing_m[AXIS_X]);
    return z == 0 && medium->domain.free_surface ? 0 : courant * courant;
}

double medium_source_scale(const Medium *medium, SourceMode mode, const int32_t at[AXES]) {
    const Domain *domain = &medium->domain;
    const double *h = domain->spacing_m;
    int64_t x = at[AXIS_X], y = at[AXIS_Y], z = at[AXIS_Z];
    double scale = 1;
    if (mode == SOURCE_ADD) { /* (v dt)^2 over the cell's volume */
        double volume = h[AXIS_X] * h[AXIS_Z] * (domain->dimensions == 3 ? h[AXIS_Y] : 1);
        double speed = speed_of(medium, row_of(medium, &medium->velocity, x, y), z);
        scale = speed * h[AXIS_X] * h[AXIS_X] / volume;
    }
    if (domain->has_density)
        scale /= sqrtf(row_of(medium, &medium->density, x, y)[node_of(medium, AXIS_Z, z)]);
    return scale;
}

typedef void FillRow(const Medium *medium, const Weights *weights, int64_t x, int64_t y,
                     float *row);

static void fill_speed(const Medium *medium, const Weights *weights, int64_t x, int64_t y,
                       float *row) {
    (void)weights;
    const float *velocities = row_of(medium, &medium->velocity, x, y);
    for (int64_t z = 0; z < medium->all.hi[AXIS_Z]; z++)
        row[z] = (float)speed_of(medium, velocities, z);
}

static void fill_root_density(const Medium *medium, const Weights *weights, int64_t x, int64_t y,
                              float *row) {
    (void)weights;
    const float *densities = row_of(medium, &medium->density, x, y);
    for (int64_t z = 0; z < medium->all.hi[AXIS_Z]; z++)
        row[z] = sqrtf(densities[node_of(medium, AXIS_Z, z)]);
}

/* Adds weight (sqrt(rho / rho') - 1) to each cell, with rho' from `there`, `shift` cells deeper. */
static void add_contrast(const Medium *medium, const float *here, const float *there, int shift,
                         float weight, float *row) {
    for (int64_t z = 0; z < medium->all.hi[AXIS_Z]; z++) {
        float own = here[node_of(medium, AXIS_Z, z)];
        float other = there[node_of(medium, AXIS_Z, z + shift)];
        if (own != other)
            row[z] += weight * (sqrtf(own / other) - 1);
    }
}

/* The field is q = p / sqrt(rho), whose equation is the plain one less q lap(r) / r, where
 * r = rho^-1/2. That term joins the centre weight, and is exactly zero where density is even. */
static void fill_centre(const Medium *medium, const Weights *weights, int64_t x, int64_t y,
                        float *row) {
    const Volume *density = &medium->density;
    const float *here = row_of(medium, density, x, y);
    memset(row, 0, (size_t)medium->all.hi[AXIS_Z] * sizeof *row);
    for (int shift = -weights->radius; shift <= weights->radius; shift++) {
        int d = abs(shift);
        const float *along_x = row_of(medium, density, x + shift, y);
        const float *along_y = row_of(medium, density, x, y + shift);
        if (along_x != here)
            add_contrast(medium, here, along_x, 0, weights->second[AXIS_X][d], row);
        if (along_y != here)
            add_contrast(medium, here, along_y, 0, weights->second[AXIS_Y][d], row);
        if (shift != 0)
            add_contrast(medium, here, here, shift, weights->second[AXIS_Z][d], row);
    }
    for (int64_t z = 0; z < medium->all.hi[AXIS_Z]; z++)
        row[z] = weights->centre - row[z];
}

/* Makes the array on the host, some planes at a time. A profile's first batch serves for all. */
static Status load_array(const Medium *medium, Member *member, const Slab *slab, const Array *array,
                         FillRow *fill, bool is_profile, Error *error) {
    int64_t ny = medium->all.hi[AXIS_Y], nz = medium->all.hi[AXIS_Z];
    int64_t planes = clamp_i64(BATCH_FLOATS / (ny * nz), 1, box_length(slab->held, AXIS_X));
    float *batch = malloc((size_t)(planes * ny * nz) * sizeof *batch);
    if (!batch)
        return error_set(error, STATUS_WORKER, "no host memory to load the model");
    Status status = STATUS_OK;
    int64_t first = slab->held.lo[AXIS_X];
    for (int64_t x = first; status == STATUS_OK && x < slab->held.hi[AXIS_X]; x += planes) {
        Box box = box_cut(slab->held, AXIS_X, x, x + planes);
        int64_t rows = is_profile && x > first ? 0 : box_length(box, AXIS_X) * ny;
#pragma omp parallel for if (rows * nz > 1 << 18) num_threads(member->host_threads)
        for (int64_t i = 0; i < rows; i++)
            fill(medium, &slab->weights, x + i / ny, i % ny, batch + i * nz);
        status = slab->backend->write(array, box, batch, error);
        member_beat(member);
    }
    free(batch);
    return status;
}

Status medium_load(const Medium *medium, Member *member, Slab *slab, Error *error) {
    TRY(load_array(medium, member, slab, &slab->speed, fill_speed, !medium->velocity.row, error));
    if (!medium->domain.has_density)
        return STATUS_OK;
    bool is_profile = !medium->density.row;
    TRY(load_array(medium, member, slab, &slab->centre, fill_centre, is_profile, error));
    return load_array(medium, member, slab, &slab->root_density, fill_root_density, is_profile,
                      error);
}
