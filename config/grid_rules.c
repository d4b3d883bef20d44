#include "config/grid_rules.h"

static const double LOOSEST_ACCURACY = 0.5;

static const Node *given(const Entry *root, const char *section, const char *key) {
    return node_given(node_given(root->node, section), key);
}

/* What would change its meaning with the spacing cannot leave that open. */
static Status check_open_spacing(const Entry *root, const Settings *settings, Error *error) {
    const Node *shape = given(root, "grid", "shape"), *steps = given(root, "time", "steps");
    if (shape) {
        error_at(error, shape->where,
                 "grid.shape counts nodes, but grid.accuracy is to pick their spacing");
        return error_hint(error, "give grid.size, in metres, in place of shape; or give "
                                 "grid.spacing too");
    }
    if (steps && settings->dt_s == 0) {
        error_at(error, steps->where,
                 "time.steps leaves the record's length to dt, which follows from the spacing that "
                 "grid.accuracy picks");
        return error_hint(error, "give time.duration in place of steps");
    }
    if (settings->source_mode != SOURCE_SET)
        return STATUS_OK;
    error_at(error, given(root, "source", "mode")->where,
             "what source.mode set radiates depends on the spacing, so grid.accuracy cannot pick "
             "that");
    return error_hint(error, "use source.mode add, or give grid.spacing");
}

static Status check_ranges(const Entry *root, const Settings *settings, Error *error) {
    if (settings->accuracy > LOOSEST_ACCURACY) {
        error_at(error, given(root, "grid", "accuracy")->where,
                 "grid.accuracy is %g, but it is a trace's relative error, of at most %g",
                 settings->accuracy, LOOSEST_ACCURACY);
        return error_hint(error, "write 0.01 for 1%%; the stencil's order is grid.order");
    }
    if (settings->max_velocity_m_s > 0 && settings->min_velocity_m_s > settings->max_velocity_m_s)
        return error_at(error, given(root, "model", "min_velocity")->where,
                        "model.min_velocity is %g m/s, which is above model.max_velocity, %g m/s",
                        settings->min_velocity_m_s, settings->max_velocity_m_s);
    return STATUS_OK;
}

Status grid_rules_apply(const Entry *root, Settings *settings, Error *error) {
    const Node *size = given(root, "grid", "size");
    if (size && given(root, "grid", "shape")) {
        error_at(error, size->where, "grid.size and grid.shape are both given");
        return error_hint(error, "remove one; on the command line, --set grid.shape=null or --set "
                                 "grid.size=null");
    }
    TRY(check_ranges(root, settings, error));
    settings->has_order = given(root, "grid", "order");
    settings->has_boundary_width = given(root, "boundary", "width");
    if (settings->accuracy == 0)
        return STATUS_OK;
    if (!given(root, "grid", "weights"))
        settings->weights = WEIGHTS_OPTIMISED;
    if (!given(root, "model", "sampling"))
        settings->sampling = SAMPLING_BAND_LIMITED;
    return settings_picks_spacing(settings) ? check_open_spacing(root, settings, error) : STATUS_OK;
}
