#include "coordinator/plan/recording.h"

#include <string.h>

const char *component_name(int component) {
    return (const char *const[]){"p", "vx", "vy", "vz"}[component];
}

const char *component_suffix(int component) {
    return (const char *const[]){"", "-vx", "-vy", "-vz"}[component];
}

ComponentList component_list(unsigned components) {
    ComponentList list = {""};
    for (int component = 0; component < COMPONENTS; component++) {
        size_t used = strlen(list.text);
        if (component_is_in(components, component))
            snprintf(list.text + used, sizeof list.text - used, "%s%s", used ? ", " : "",
                     component_name(component));
    }
    return list;
}

static bool has_velocities(const Settings *settings) {
    return settings->components != 1U << COMPONENT_P;
}

static Status check_stack(const Settings *settings, Error *error) {
    const char *key = has_velocities(settings)        ? "output.traces.components"
                      : recording_subtracts(settings) ? "output.traces.subtract"
                      : settings->merge_name          ? "output.traces.merge"
                      : settings->reciprocity         ? "reciprocity"
                                                      : NULL;
    if (!key)
        return STATUS_OK;
    error_at(error, settings_where(settings, key), "%s does not work with a stack of models", key);
    return error_hint(error, "remove it, or run one model at a time");
}

Status recording_check(const Settings *settings, const Model *model, Error *error) {
    if (model->member_count > 0)
        TRY(check_stack(settings, error));
    Where type = settings_where(settings, "source.type");
    bool is_2d = model->grid.dimensions == 2;
    if (is_2d && component_is_in(settings->components, COMPONENT_VY)) {
        error_at(error, settings_where(settings, "output.traces.components"),
                 "output.traces.components has vy, but the grid is 2D");
        return error_hint(error, "in 2D the components are p, vx and vz");
    }
    if (is_2d && settings->source_type == COMPONENT_VY) {
        error_at(error, type, "source.type is force_y, but the grid is 2D");
        return error_hint(error, "in 2D the forces are force_x and force_z");
    }
    if (settings->source_type != COMPONENT_P && settings->source_mode == SOURCE_SET) {
        error_at(error, type, "a force does not work with source.mode set");
        return error_hint(error, "use source.mode add");
    }
    if (recording_subtracts(settings) && model->has_density && has_velocities(settings) &&
        settings->direct_density.kind == VOLUME_NONE) {
        error_at(error, settings_where(settings, "output.traces.subtract"),
                 "the direct wave's particle velocity depends on its density, which is not given");
        return error_hint(error, "set output.traces.subtract.density to the density at the source");
    }
    return STATUS_OK;
}

Recording recording_of(const Settings *settings) {
    Recording recording = {.source = settings->source_type};
    for (int component = 0; component < COMPONENTS; component++)
        if (component_is_in(settings->components, component))
            recording.components[recording.count++] = component;
    if (settings->reciprocity) {
        recording.count = 1;
        recording.source = recording.components[0];
    }
    return recording;
}

bool recording_is_plain(const Settings *settings) {
    return !has_velocities(settings) && settings->time_zero == ZERO_AT_START &&
           !recording_subtracts(settings);
}
