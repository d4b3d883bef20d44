#include "coordinator/plan/direct_model.h"

#include "coordinator/plan/sampling.h"

#include <xxhash.h>

static Status check_fit(const Settings *settings, const Domain *domain, const Model *direct,
                        Error *error) {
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
    if (direct->stable_dt_s >= domain->dt_s)
        return STATUS_OK;
    double limit_s = sampling_round_down(direct->stable_dt_s, 4);
    error_at(error, settings->direct_velocity.where,
             "the direct wave's model is stable only up to a dt of %g s, but dt is %.9g s", limit_s,
             domain->dt_s);
    return error_hint(error, "set time.dt to %g or less", limit_s);
}

Status direct_model_create(const Settings *settings, const Model *model, Discretisation *scheme,
                           Model **made, Error *error) {
    TRY(model_create_direct(settings, model, made, error));
    const Model *direct = *made;
    notes_log_warnings(&direct->notes);
    TRY(check_fit(settings, &scheme->domain, direct, error));
    uint64_t hashes[] = {direct->velocity.hash,
                         direct->has_density ? direct->density.hash
                                             : (uint64_t)(direct->uniform_density_kg_m3 * 1e6)};
    scheme->recording.direct_hash = XXH3_64bits(hashes, sizeof hashes);
    return STATUS_OK;
}
