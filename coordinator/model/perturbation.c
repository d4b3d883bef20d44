#include "coordinator/model/perturbation.h"

#include "coordinator/model/grid_choice.h"
#include "coordinator/model/load.h"
#include "coordinator/model/profile.h"
#include "coordinator/model/regrid.h"

#include <string.h>

/* Sets the range, or refuses the first value that is not finite. */
static Status measure(const Grid *grid, const char *name, const char *path, Volume *volume,
                      Error *error) {
    float least = INFINITY, most = -INFINITY;
    for (int64_t i = 0; i < volume->count; i++) {
        float value = volume->values[i];
        if (!isfinite(value)) {
            int64_t node[AXES];
            volume_node(grid, i, node);
            error_set(error, STATUS_INPUT, "the %s%s%s is %s at node %s", name, path ? " in " : "",
                      path ? path : "", isnan(value) ? "NaN" : "infinite",
                      grid_node_text(grid, node).text);
            return error_hint(error, "give finite values, and 0 where nothing changes");
        }
        least = value < least ? value : least;
        most = value > most ? value : most;
    }
    volume->least = least;
    volume->most = most;
    return STATUS_OK;
}

static Status from_file(const Settings *settings, const char *name, const VolumeFile *file,
                        Model *model, Volume *volume, Error *error) {
    const VolumeSpec *spec = file->spec;
    Unit unit = quantity_unit(QUANTITY_PERTURBATION, spec, file);
    if (file->stack_count > 0 || quantity_is_slowness(unit)) {
        error_set(error, STATUS_INPUT, "%s is %s, which a %s cannot be", spec->path,
                  file->stack_count > 0 ? "a stack" : "a slowness", name);
        return error_hint(error, "give one volume; a change of velocity is in m/s, km/s or ft/s");
    }
    Grid stored;
    Regrid regrid;
    TRY(grid_choice_of_file(file, &model->grid, name, &stored, &model->notes, error));
    TRY(regrid_plan(&regrid, settings, file, &stored, &model->grid, QUANTITY_PERTURBATION,
                    &model->notes, error));
    TRY(load_volume(file, unit, name, volume, error));
    TRY(measure(&stored, name, spec->path, volume, error));
    if (regrid.is_same)
        return STATUS_OK;
    Volume loaded = *volume;
    Status status = regrid_apply(&regrid, QUANTITY_PERTURBATION, &loaded, volume, error);
    volume_destroy(&loaded);
    return status == STATUS_OK ? measure(&model->grid, name, spec->path, volume, error) : status;
}

static Status spread_profile(const Grid *grid, const char *name, Volume *profile, Volume *volume,
                             Error *error) {
    TRY(measure(grid, name, NULL, profile, error));
    TRY(volume_create(grid, false, name, volume, error));
    VolumeDigest digest = DIGEST_EMPTY;
    for (int64_t column = 0; column < volume->count / profile->count; column++) {
        memcpy(volume->values + column * profile->count, profile->values,
               (size_t)profile->count * sizeof(float));
        volume_digest_column(&digest, column, profile->values, profile->count);
    }
    volume_seal(volume, &digest);
    volume->least = profile->least;
    volume->most = profile->most;
    return STATUS_OK;
}

static Status from_profile(const VolumeSpec *spec, const char *name, Model *model, Volume *volume,
                           Error *error) {
    Volume profile;
    Status status = profile_create_signed(spec, &model->grid, quantity_scale(spec->unit), name,
                                          &profile, &model->notes, error);
    if (status == STATUS_OK)
        status = spread_profile(&model->grid, name, &profile, volume, error);
    volume_destroy(&profile);
    return status;
}

static Status fill(const Settings *settings, const VolumeSpec *spec, const char *name, Model *model,
                   Volume *volume, Error *error) {
    if (spec->kind != VOLUME_FILE)
        return from_profile(spec, name, model, volume, error);
    Triple shape = {.count = model->grid.dimensions};
    for (int axis = 0; axis < AXES; axis++)
        shape.value[axis] = (double)model->grid.shape[axis];
    VolumeFile *file = NULL;
    Status status = volume_file_open(spec, &shape, &file, error);
    if (status == STATUS_OK)
        status = from_file(settings, name, file, model, volume, error);
    volume_file_close(file);
    if (status != STATUS_OK)
        error_locate(error, spec->where);
    return status;
}

Status perturbation_create(const Settings *settings, Model *model, Volume *volume, Error *error) {
    *volume = VOLUME_EMPTY;
    int told = model->notes.count;
    TRY(fill(settings, &settings->perturbation, "perturbation", model, volume, error));
    if (volume->least == 0 && volume->most == 0)
        notes_warn(&model->notes, NULL, "the perturbation is all zero, and so the traces will be");
    else if (volume->least >= model->velocity.least / 2)
        notes_warn(&model->notes, NULL,
                   "the perturbation is %g m/s or more everywhere, which looks like a whole model\n"
                   "  hint: give the difference from model.velocity",
                   volume->least);
    notes_tell(&model->notes, "perturbation", "%g to %g m/s", volume->least, volume->most);
    notes_log_warnings(&(ModelNotes){model->notes.items + told, model->notes.count - told});
    return STATUS_OK;
}

Status perturbation_create_mask(const Settings *settings, Model *model, Volume *volume,
                                Error *error) {
    *volume = VOLUME_EMPTY;
    int told = model->notes.count;
    TRY(fill(settings, &settings->inversion.mask, "mask", model, volume, error));
    notes_log_warnings(&(ModelNotes){model->notes.items + told, model->notes.count - told});
    return STATUS_OK;
}
