#include "coordinator/model/model.h"

#include "coordinator/model/filtered.h"
#include "coordinator/model/grid_choice.h"
#include "coordinator/model/load.h"
#include "coordinator/model/profile.h"
#include "coordinator/model/regrid.h"
#include "coordinator/model/stability.h"
#include "coordinator/model/trend.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static const double DEFAULT_DENSITY_KG_M3 = 1000;

/* Velocity, density or Q on its way from the settings to a volume. */
typedef struct {
    Quantity quantity;
    const VolumeSpec *spec;
    VolumeFile *file; /* NULL unless the spec names one */
    Grid stored;      /* the file's grid */
    Regrid regrid;
    const Settings *settings;
    /* A velocity's density file, where the two are filtered together. */
    const VolumeFile *weighting;
} Property;

/* Puts the part's place in the run file before a failure's message. */
static Status locate(const Property *part, Status status, Error *error) {
    if (status != STATUS_OK)
        error_locate(error, part->spec->where);
    return status;
}

static Status open_part(Property *part, const Triple *shape, Error *error) {
    if (part->spec->kind != VOLUME_FILE)
        return STATUS_OK;
    return locate(part, volume_file_open(part->spec, shape, &part->file, error), error);
}

static void note_pinning(const Property *part, Model *model) {
    const VolumeFile *file = part->file;
    bool takes_spacing = false, takes_shape = !file->has_shape && !part->spec->grid.shape.count;
    for (int axis = 0; axis < AXES; axis++)
        takes_spacing |= grid_has_axis(&part->stored, axis) && !file->has_spacing[axis] &&
                         !part->spec->grid.spacing_m.count;
    if (!takes_spacing && !takes_shape)
        return;
    size_t used = strlen(model->pinning);
    if (takes_spacing && file->has_spacing[AXIS_Z]) { /* which may be a placeholder */
        snprintf(model->pinning + used, sizeof model->pinning - used,
                 " and the %s's true `spacing` beside `file`", quantity_name(part->quantity));
        return;
    }
    const int64_t *nodes = part->stored.shape;
    const double shape[AXES] = {(double)nodes[0], (double)nodes[1], (double)nodes[2]};
    snprintf(model->pinning + used, sizeof model->pinning - used,
             " and `spacing: %s, shape: %s` beside the %s's `file`",
             grid_values_text(&part->stored, part->stored.spacing_m).text,
             grid_values_text(&part->stored, shape).text, quantity_name(part->quantity));
}

static Status place_part(Property *part, Model *model, Error *error) {
    if (!part->file)
        return STATUS_OK;
    TRY(grid_choice_of_file(part->file, &model->grid, quantity_name(part->quantity), &part->stored,
                            &model->notes, error));
    note_pinning(part, model);
    return regrid_plan(&part->regrid, part->settings, part->file, &part->stored, &model->grid,
                       part->quantity, &model->notes, error);
}

/* Returns NULL for what does not affect the choice of a grid. */
static Texture *texture_in(Model *model, Quantity quantity) {
    return quantity == QUANTITY_VELOCITY  ? &model->velocity_texture
           : quantity == QUANTITY_DENSITY ? &model->density_texture
                                          : NULL;
}

static Status read_part(const Property *part, Unit unit, ModelNotes *notes, Volume *volume,
                        Texture *texture, Error *error) {
    TRY(load_volume(part->file, unit, quantity_name(part->quantity), volume, error));
    TRY(quantity_check(part->quantity, part->spec, part->file, volume, &part->stored, notes,
                       error));
    if (part->quantity == QUANTITY_VELOCITY)
        trend_check(part->file, volume, &part->stored, notes);
    if (texture)
        TRY(texture_of_volume(volume, &part->stored, regrid_footprint(&part->regrid),
                              !part->regrid.is_same || settings_picks_spacing(part->settings),
                              texture, error));
    if (part->regrid.is_same)
        return STATUS_OK;
    Volume stored = *volume;
    Status status = part->regrid.is_band_limited && stored.least < stored.most
                        ? filtered_from_file(part->settings, part->quantity, &part->regrid,
                                             part->weighting, &stored, volume, error)
                        : regrid_apply(&part->regrid, part->quantity, &stored, volume, error);
    volume_destroy(&stored);
    return status;
}

static Status fill_part(const Property *part, Model *model, Volume *volume, Error *error) {
    Unit unit = quantity_unit(part->quantity, part->spec, part->file);
    Texture *texture = texture_in(model, part->quantity);
    if (part->file)
        return locate(part, read_part(part, unit, &model->notes, volume, texture, error), error);
    if (texture)
        *texture = texture_of_profile(part->spec, quantity_scale(unit), &model->grid);
    bool is_filtered = texture && texture->least < texture->most &&
                       part->settings->sampling == SAMPLING_BAND_LIMITED;
    TRY(profile_create(part->spec, &model->grid, quantity_scale(unit),
                       quantity_name(part->quantity), is_filtered, volume, &model->notes, error));
    Status status = quantity_check(part->quantity, part->spec, NULL, volume, &model->grid,
                                   &model->notes, error);
    if (status == STATUS_OK && is_filtered) {
        status = filtered_from_layers(part->settings, part->quantity, &model->grid, volume, error);
        notes_tell(&model->notes, quantity_name(part->quantity), "layers of %g to %g, band-limited",
                   texture->least, texture->most);
    }
    return locate(part, status, error);
}

/* The filter needs the product of density and velocity, which is known only on shared nodes. */
static void pair_with_density(Property *velocity, const Property *density, Model *model) {
    const Regrid *own = &velocity->regrid, *other = &density->regrid;
    bool is_paired = velocity->spec->kind == density->spec->kind;
    for (int axis = 0; velocity->file && axis < AXES; axis++)
        is_paired = is_paired && own->first[axis] == other->first[axis] &&
                    own->step[axis] == other->step[axis] &&
                    velocity->stored.shape[axis] == density->stored.shape[axis];
    velocity->weighting = is_paired ? density->file : NULL;
    if (!is_paired && density->spec->kind > VOLUME_CONSTANT &&
        velocity->settings->sampling == SAMPLING_BAND_LIMITED &&
        (own->is_band_limited || velocity->spec->kind == VOLUME_LAYERS))
        notes_tell(&model->notes, "velocity",
                   "band-limited apart from the density; for the best echoes where both step, give "
                   "them as layers, or as files on one grid");
}

static void limit_by_velocity(Model *model) {
    model->stable_dt_s =
        stability_uniform_dt_s(&model->grid, &model->stencil, model->velocity.most);
    model->density_dt_factor = 1;
}

static Status limit_by_density(Model *model, Error *error) {
    double dt_s;
    TRY(stability_density_dt_s(&model->grid, &model->stencil, &model->velocity, &model->density,
                               &dt_s, &model->least_dt_factor, error));
    if (dt_s < model->stable_dt_s * (1 - 1e-12)) {
        model->density_dt_factor = dt_s / model->stable_dt_s;
        model->stable_dt_s = dt_s;
    }
    return STATUS_OK;
}

static Status add_density(const Property *density, Model *model, Error *error) {
    TRY(fill_part(density, model, &model->density, error));
    model->has_density = model->density.least < model->density.most;
    if (!model->has_density) {
        model->uniform_density_kg_m3 = model->density.least;
        notes_tell(&model->notes, "density", "%g kg/m3 everywhere, which does not affect pressure",
                   model->density.least);
        volume_destroy(&model->density);
        return STATUS_OK;
    }
    TRY(locate(density,
               stability_check_contrast(&model->grid, &model->stencil, &model->density, error),
               error));
    return limit_by_density(model, error);
}

Status model_locate_member(int64_t index, Error *error) {
    char name[48];
    snprintf(name, sizeof name, "the model at index %" PRId64, index);
    error_locate(error, (Where){.file = name});
    return error_status(error);
}

static void take_shorter_limit(Model *stack, const Model *member) {
    if (member->stable_dt_s < stack->stable_dt_s) {
        stack->stable_dt_s = member->stable_dt_s;
        stack->density_dt_factor = member->density_dt_factor;
    }
}

/* Reads the model that the file's offset points at into its place in the stack. */
static Status add_member(const Property *velocity, Model *model, Error *error) {
    int64_t index = model->member_count, nodes = grid_nodes(&model->grid);
    ModelNotes repeated = {0};
    Volume volume = VOLUME_EMPTY;
    Unit unit = quantity_unit(QUANTITY_VELOCITY, velocity->spec, velocity->file);
    Texture texture = {0};
    Status status = read_part(velocity, unit, &repeated, &volume, &texture, error);
    float *values = model->stacked.values + index * nodes;
    if (status == STATUS_OK)
        memcpy(values, volume.values, (size_t)nodes * sizeof *values);
    volume_destroy(&volume);
    notes_destroy(&repeated);
    TRY(status);
    texture_merge(&model->velocity_texture, &texture);
    SharedVolume shared = model->stacked.shared;
    shared.array.offset_bytes = index * nodes * (int64_t)sizeof *values;
    TRY(model_with_velocity(model, velocity->spec->path, shared, values, INFINITY,
                            &model->members[index], error));
    const Model *member = model->members[model->member_count++];
    model->velocity.least = fminf(model->velocity.least, member->velocity.least);
    model->velocity.most = fmaxf(model->velocity.most, member->velocity.most);
    model->velocity.hash =
        XXH3_64bits_withSeed(&member->velocity.hash, sizeof(uint64_t), model->velocity.hash);
    take_shorter_limit(model, member);
    return STATUS_OK;
}

static Status add_members(const Property *velocity, Model *model, Error *error) {
    VolumeFile *file = velocity->file;
    Grid all = model->grid;
    all.shape[AXIS_X] *= file->stack_count;
    TRY(volume_create(&all, false, "stacked velocity", &model->stacked, error));
    model->members = calloc((size_t)file->stack_count, sizeof(Model *));
    if (!model->members)
        return error_no_memory(error, "the stack of models");
    for (int64_t index = 0; index < file->stack_count; index++) {
        if (add_member(velocity, model, error) != STATUS_OK)
            return locate(velocity, model_locate_member(index, error), error);
        file->data_offset += grid_nodes(&file->grid) * sample_bytes(file->encoding.type);
    }
    notes_tell(&model->notes, "velocity",
               "a stack of %" PRId64 " models, which share one dt and absorbing profile",
               file->stack_count);
    return STATUS_OK;
}

/* A 3D array in a 2D job may be meant as a stack, or be a mistake. Only the user knows which. */
static Status check_stack(const Settings *settings, const Property *part, Error *error) {
    const VolumeFile *file = part->file;
    const PointsSpec *shots = &settings->shots;
    bool has_flat_grid = settings->grid.shape.count == 2 || settings->grid.size_m.count == 2;
    bool is_flat = has_flat_grid || (shots->count > 0 && shots->items[0].from_m.count == 2);
    if (file && file->stack_count > 0 && part->quantity != QUANTITY_VELOCITY) {
        error_at(error, part->spec->where,
                 "%s is a stack of models, which only the velocity can be", part->spec->path);
        return error_hint(error, "give one %s for all of them", quantity_name(part->quantity));
    }
    if (!file || part->quantity != QUANTITY_VELOCITY || file->format != FORMAT_NPY ||
        file->stack_count > 0 || file->grid.dimensions == 2 || !is_flat)
        return STATUS_OK;
    error_at(error, part->spec->where, "%s is 3D, but the %s 2D", part->spec->path,
             has_flat_grid ? "grid is" : "shots' positions are");
    return error_hint(error, "write shapes and positions as [x, y, z]; or, if its first axis "
                             "counts 2D models, add `stack: true` beside `file`");
}

/* Every file's header is checked before any samples are read, so that a slip is told soon. */
static Status build(const Settings *settings, Property *velocity, Property *density, Property *q,
                    Model *model, Error *error) {
    const Grid *grid = &model->grid;
    TRY(open_part(velocity, &settings->grid.shape, error));
    TRY(check_stack(settings, velocity, error));
    if (grid->dimensions == 0)
        TRY(grid_choice_of_run(settings, velocity->file, &model->grid, &model->notes, error));
    TRY(locate(velocity, place_part(velocity, model, error), error));
    Triple shape = {.count = grid->dimensions};
    for (int axis = 0; axis < AXES; axis++)
        shape.value[axis] = (double)grid->shape[axis];
    Property *const others[] = {density, q};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        TRY(open_part(others[i], &shape, error));
        TRY(check_stack(settings, others[i], error));
        TRY(locate(others[i], place_part(others[i], model, error), error));
    }

    pair_with_density(velocity, density, model);
    TRY(fill_part(velocity, model, &model->velocity, error));
    model->has_given_shape = settings->grid.shape.count > 0;
    model->has_plain_unit = velocity->spec->unit == UNIT_M_S;
    limit_by_velocity(model);
    model->least_dt_factor = 1;
    if (density->spec->kind != VOLUME_NONE)
        TRY(add_density(density, model, error));
    if (q->spec->kind != VOLUME_NONE)
        TRY(fill_part(q, model, &model->q, error));
    bool is_stack = velocity->file && velocity->file->stack_count > 0;
    return is_stack ? add_members(velocity, model, error) : STATUS_OK;
}

/* On `grid`, unless that is zeroed. */
static Status create_on(const Settings *settings, Grid grid, Model **model, Error *error) {
    *model = calloc(1, sizeof **model);
    if (!*model)
        return error_set(error, STATUS_INPUT, "there is not enough memory for the model");
    (*model)->stencil.order = (int)settings->order;
    (*model)->grid = grid;
    (*model)->uniform_density_kg_m3 = DEFAULT_DENSITY_KG_M3;
    (*model)->velocity = (*model)->density = (*model)->q = (*model)->stacked = VOLUME_EMPTY;
    Property velocity = {
        .quantity = QUANTITY_VELOCITY, .spec = &settings->velocity, .settings = settings};
    Property density = {
        .quantity = QUANTITY_DENSITY, .spec = &settings->density, .settings = settings};
    Property q = {.quantity = QUANTITY_Q, .spec = &settings->q, .settings = settings};
    Status status = build(settings, &velocity, &density, &q, *model, error);
    volume_file_close(velocity.file);
    volume_file_close(density.file);
    volume_file_close(q.file);
    if (status != STATUS_OK) {
        model_destroy(*model);
        *model = NULL;
    }
    return status;
}

Status model_create(const Settings *settings, Model **model, Error *error) {
    return create_on(settings, (Grid){0}, model, error);
}

static Status find_limits(Model *model, const StencilWeights *stencil, Error *error) {
    model->stencil = *stencil;
    limit_by_velocity(model);
    return model->has_density ? limit_by_density(model, error) : STATUS_OK;
}

Status model_set_stencil(Model *model, const StencilWeights *stencil, Error *error) {
    bool is_same = stencil->order == model->stencil.order;
    for (int axis = 0; axis < AXES; axis++)
        is_same = is_same && stencil->changes.of[axis][0] == model->stencil.changes.of[axis][0];
    if (is_same)
        return STATUS_OK;
    if (model->has_density)
        TRY(stability_check_contrast(&model->grid, stencil, &model->density, error));
    TRY(find_limits(model, stencil, error));
    for (int64_t i = 0; i < model->member_count; i++) {
        TRY(find_limits(model->members[i], stencil, error));
        take_shorter_limit(model, model->members[i]);
    }
    return STATUS_OK;
}

Status model_create_direct(const Settings *settings, const Model *model, Model **made,
                           Error *error) {
    Settings own = *settings;
    own.velocity = settings->direct_velocity;
    own.density = settings->direct_density;
    own.q = settings->direct_q;
    if (own.q.kind == VOLUME_NONE && model->q.values)
        own.q = (VolumeSpec){.kind = VOLUME_CONSTANT, .constant = model->q.most};
    TRY(create_on(&own, model->grid, made, error));
    Model *direct = *made;
    TRY(model_set_stencil(direct, &model->stencil, error));
    if (own.density.kind == VOLUME_NONE)
        direct->uniform_density_kg_m3 =
            model->has_density ? model->density.values[0] : model->uniform_density_kg_m3;
    if (direct->has_density || !model->has_density)
        return STATUS_OK;
    direct->has_density = true;
    VolumeSpec uniform = {.kind = VOLUME_CONSTANT, .constant = direct->uniform_density_kg_m3};
    return profile_create(&uniform, &direct->grid, 1, "density", false, &direct->density,
                          &direct->notes, error);
}

static Status check_velocity(Model *model, const char *name, double dt_s, Error *error) {
    VolumeSpec spec = {.path = name, .unit = model->has_plain_unit ? UNIT_M_S : UNIT_DEFAULT};
    TRY(quantity_check(QUANTITY_VELOCITY, &spec, NULL, &model->velocity, &model->grid,
                       &model->notes, error));
    limit_by_velocity(model);
    if (model->has_density && dt_s > model->least_dt_factor * model->stable_dt_s)
        return limit_by_density(model, error);
    model->density_dt_factor = model->least_dt_factor;
    model->stable_dt_s *= model->least_dt_factor;
    return STATUS_OK;
}

Status model_with_velocity(const Model *first, const char *name, SharedVolume shared,
                           const float *values, double dt_s, Model **model, Error *error) {
    *model = malloc(sizeof **model);
    if (!*model)
        return error_set(error, STATUS_INPUT, "there is not enough memory for the model");
    **model = *first;
    (*model)->notes = (ModelNotes){0};
    (*model)->members = NULL;
    (*model)->member_count = 0;
    (*model)->stacked = VOLUME_EMPTY;
    (*model)->density.is_borrowed = (*model)->q.is_borrowed = true;
    (*model)->velocity = volume_borrow(&first->grid, shared, values);
    Status status = check_velocity(*model, name, dt_s, error);
    if (status != STATUS_OK) {
        model_destroy(*model);
        *model = NULL;
    }
    return status;
}

void model_destroy(Model *model) {
    if (!model)
        return;
    for (int64_t i = 0; i < model->member_count; i++)
        model_destroy(model->members[i]);
    free(model->members);
    volume_destroy(&model->stacked);
    volume_destroy(&model->velocity);
    volume_destroy(&model->density);
    volume_destroy(&model->q);
    notes_destroy(&model->notes);
    free(model);
}
