/* The medium of a job: its grid, velocity, density and Q. */
#ifndef ISOFD_COORDINATOR_MODEL_MODEL_H
#define ISOFD_COORDINATOR_MODEL_MODEL_H

#include "config/settings.h"
#include "coordinator/log/notes.h"
#include "coordinator/model/texture.h"

typedef struct Model Model;
struct Model {
    Grid grid;
    Volume velocity;
    Volume density; /* without one, shared.array.fd is -1 and values is NULL */
    Volume q;       /* likewise */
    /* Whether the density varies. A uniform one drops out of the equation, and is not kept. */
    bool has_density;
    double uniform_density_kg_m3; /* where it does not vary; particle velocities depend on it */
    /* Steps grow without bound above stable_dt_s. It is density_dt_factor (1 without density)
     * times the limit that the fastest velocity sets at the settings' order. Q is left out. */
    double stable_dt_s, density_dt_factor;
    /* With this density, the least that density_dt_factor can be for any velocity. */
    double least_dt_factor;
    /* What a change of grid.spacing alone would stretch: a given grid.shape, and files that take
     * their spacing from the grid. `pinning` names the keys that keep those as they are. */
    bool has_given_shape;
    char pinning[256];
    StencilWeights stencil; /* Taylor's at the settings' order, until another is set */
    Texture velocity_texture, density_texture;
    bool has_plain_unit; /* `unit: m/s` vouches for velocities that no ground has */
    ModelNotes notes;

    /* Where the velocity file is a stack, these are its models. This one then stands for them all:
     * it has the first one's values, but the range, the hash and the stability limit of the stack.
     */
    Model **members;
    int64_t member_count;
    Volume stacked; /* holds the members' velocities */
};

/* Settles the grid, then builds or reads, checks and resamples the volumes. Constant and layered
 * ones are profiles, which cost nothing however large the grid. Failures are STATUS_INPUT. */
MUST_CHECK Status model_create(const Settings *settings, Model **model, Error *error);

/* Takes another stencil, and finds the limits on dt for that. Refuses a density that is too sharp
 * for it. */
MUST_CHECK Status model_set_stencil(Model *model, const StencilWeights *stencil, Error *error);

/* The model of output.traces.subtract, on the grid of `model`. Where that has a density, so has
 * this one, though it be uniform: the two then step alike until they differ. */
MUST_CHECK Status model_create_direct(const Settings *settings, const Model *model, Model **direct,
                                      Error *error);

/* Another velocity for `first`: float32 in m/s on its grid, which `shared` names to workers and the
 * caller has mapped at `values`. The new model borrows those, and the density and Q of `first`.
 * `name` is for messages, such as "v[3]". The stability limit is exact if it is under `dt_s`, and
 * otherwise may be a lower bound that saves a second pass. */
MUST_CHECK Status model_with_velocity(const Model *first, const char *name, SharedVolume shared,
                                      const float *values, double dt_s, Model **model,
                                      Error *error);

/* Puts the model's index in its stack before a failure's message, and returns its status. */
Status model_locate_member(int64_t index, Error *error);

void model_destroy(Model *model);

#endif
