#include "coordinator/plan/direct_model.h"

#include "coordinator/plan/sampling.h"

#include <xxhash.h>

static Status check_fit(const Settings *settings, const Discretisation *scheme, const Model *direct,
                        Error *error) {
    const Domain *domain = &scheme->domain;
    if (direct->member_count > 0)
        return error_at(error, settings->direct_velocity.where,
                        "the direct wave takes one model, not a stack");
    if (direct->has_density && !domain->has_density) {
        error_at(error, settings->direct_density.where,
                 "the direct wave's density varies, but the model's does not");
        return error_hint(error, "give output.traces.subtract.density one value, or remove it");
    }
    if (direct->velocity.most > domain->fastest_m_s) {
        error_at(error, settings->direct_velocity.where,
                 "the direct wave's velocity reaches %.9g m/s, but the model's only %.9g m/s",
                 direct->velocity.most, domain->fastest_m_s);
        return error_hint(error, "give the velocity at the source, or set model.max_velocity");
    }
    double stable_dt_s = direct->stable_dt_s * timing_q_dt_factor(&scheme->timing, direct);
    if (stable_dt_s >= domain->dt_s)
        return STATUS_OK;
    double limit_s = sampling_round_down(stable_dt_s, 4);
    error_at(error, settings->direct_velocity.where,
             "the direct wave's model is stable only up to a dt of %g s, but dt is %.9g s", limit_s,
             domain->dt_s);
    return error_hint(error, "set time.dt to %g or less", limit_s);
}

static Status check_q(const Settings *settings, const Model *model, Error *error) {
    bool is_given = settings->direct_q.kind != VOLUME_NONE;
    if (is_given && !model->q.values) {
        error_at(error, settings->direct_q.where,
                 "the direct wave has a Q, but the model has none");
        return error_hint(error, "remove output.traces.subtract.q, or set model.q");
    }
    if (is_given || model->q.least == model->q.most)
        return STATUS_OK;
    error_at(error, settings_where(settings, "output.traces.subtract"),
             "the model's Q varies, and the direct wave's is not given");
    return error_hint(error, "set output.traces.subtract.q to the Q at the source");
}

Status direct_model_create(const Settings *settings, const Model *model, Discretisation *scheme,
                           Model **made, Error *error) {
    TRY(check_q(settings, model, error));
    TRY(model_create_direct(settings, model, made, error));
    const Model *direct = *made;
    notes_log_warnings(&direct->notes);
    TRY(check_fit(settings, scheme, direct, error));
    uint64_t hashes[] = {direct->velocity.hash,
                         direct->has_density ? direct->density.hash
                                             : (uint64_t)(direct->uniform_density_kg_m3 * 1e6)};
    scheme->recording.direct_hash = XXH3_64bits_withSeed(hashes, sizeof hashes, direct->q.hash);
    return STATUS_OK;
}
