/* The medium of a job: its grid, and velocity and density in memory that workers can map. */
#ifndef ISOFD_COORDINATOR_MODEL_MODEL_H
#define ISOFD_COORDINATOR_MODEL_MODEL_H

#include "config/settings.h"
#include "coordinator/model/grid.h"

/* One property at every node of the grid, in m/s or kg/m3. All values are finite and positive. */
typedef struct {
    SharedVolume shared; /* close-on-exec, and sealed against change */
    const float *values; /* the same memory, mapped: [x][y][z], or [z] for a profile */
    int64_t count;       /* of values */
    float least, most;
    uint64_t hash; /* of the values alone, so the same whatever kind of file they came from */
} Volume;

enum { MAX_MODEL_NOTES = 24 };

/* A line for the plan: what was taken from a file, converted or resampled, or what looks wrong. */
typedef struct {
    bool is_warning;
    char text[640];
} ModelNote;

typedef struct {
    ModelNote items[MAX_MODEL_NOTES];
    int count;
} ModelNotes;

typedef struct {
    Grid grid;
    Volume velocity;
    Volume density; /* without one, shared.fd is -1 and values is NULL */
    /* Whether the density varies. A uniform one drops out of the equation, and is not kept. */
    bool has_density;
    /* Steps grow without bound above stable_dt_s. It is density_dt_factor (1 without density)
     * times the limit that the fastest velocity sets at the settings' order. */
    double stable_dt_s, density_dt_factor;
    ModelNotes notes;
} Model;

/* Settles the grid, then builds or reads, checks and resamples the volumes. Constant and layered
 * ones are profiles, which cost nothing however large the grid. Failures are STATUS_INPUT. */
MUST_CHECK Status model_create(const Settings *settings, Model **model, Error *error);
void model_destroy(Model *model);

/* The values under node (x, y), from the top down. */
static inline const float *volume_column(const Volume *volume, const Grid *grid, int64_t x,
                                         int64_t y) {
    int64_t column = volume->shared.is_profile ? 0 : x * grid->shape[AXIS_Y] + y;
    return volume->values + column * grid->shape[AXIS_Z];
}

#endif
