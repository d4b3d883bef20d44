#include "coordinator/model/filtered.h"

#include "coordinator/model/band_limit.h"
#include "coordinator/model/filtered_layers.h"
#include "coordinator/model/load.h"
#include "coordinator/model/low_pass.h"

/* The density's values are checked later, when it is read for itself. */
static Status filter_with_density(const Settings *settings, const Regrid *regrid,
                                  const VolumeFile *density, Volume *stored, Volume *volume,
                                  Error *error) {
    Unit unit = quantity_unit(QUANTITY_DENSITY, density->spec, density);
    TRY(load_times_root(density, unit, stored, error));
    TRY(low_pass_apply(regrid, settings->free_surface, PASS_INVERSE_SQUARE, stored, volume, error));
    volume_destroy(stored);
    TRY(load_volume(density, unit, "density", stored, error));
    return low_pass_apply(regrid, settings->free_surface, PASS_DIVIDE_BY_INVERSE, stored, volume,
                          error);
}

Status filtered_from_file(const Settings *settings, Quantity quantity, const Regrid *regrid,
                          const VolumeFile *density, Volume *stored, Volume *volume, Error *error) {
    float cap = band_limit_cap(quantity, stored->most, settings->max_velocity_m_s);
    LowPassKind kind = quantity == QUANTITY_VELOCITY ? PASS_INVERSE_SQUARE : PASS_INVERSE_ROOT;
    TRY(volume_create(regrid->to, false, quantity_name(quantity), volume, error));
    volume_prepare_all(volume);
    TRY(density ? filter_with_density(settings, regrid, density, stored, volume, error)
                : low_pass_apply(regrid, settings->free_surface, kind, stored, volume, error));
    volume_destroy(stored);
    return band_limit_finish(volume, regrid->to, quantity, cap, error);
}

static ScaledLayers layers_of(const VolumeSpec *spec) {
    return (ScaledLayers){spec->kind == VOLUME_LAYERS ? spec : NULL, quantity_scale(spec->unit)};
}

Status filtered_from_layers(const Settings *settings, Quantity quantity, const Grid *grid,
                            Volume *volume, Error *error) {
    bool is_velocity = quantity == QUANTITY_VELOCITY;
    ScaledLayers density = layers_of(&settings->density);
    ScaledLayers layers = is_velocity ? layers_of(&settings->velocity) : density;
    double most = texture_of_profile(layers.spec, layers.scale, grid).most;
    volume_destroy(volume);
    TRY(volume_create(grid, true, quantity_name(quantity), volume, error));
    filtered_layers_fill(quantity, layers, is_velocity ? density : (ScaledLayers){0}, grid,
                         settings->free_surface, volume->values);
    return band_limit_finish(volume, grid, quantity,
                             band_limit_cap(quantity, most, settings->max_velocity_m_s), error);
}
