#include "coordinator/solver/solver.h"

#include "coordinator/log/log.h"
#include "coordinator/solver/summary.h"

#include <stdlib.h>

static Status load_inputs(Solver *solver, const char *shots, Error *error) {
    const Settings *settings = solver->settings;
    TRY(survey_load_wavelet(settings, &solver->survey, error));
    TRY(model_create(settings, &solver->model, error));
    const ModelNotes *notes = &solver->model->notes;
    for (int i = 0; i < notes->count; i++)
        if (notes->items[i].is_warning)
            log_warning("%s", notes->items[i].text);
    TRY(survey_load_points(settings, solver->model->grid.dimensions, &solver->survey, error));
    return shot_list_create(shots, solver->survey.shots.count, &solver->chosen, error);
}

static Workload workload_of(const Solver *solver) {
    const Discretisation *scheme = &solver->scheme;
    const Model *model = solver->model;
    int64_t wavelet_values = survey_source_count(&solver->survey) * (scheme->timing.steps + 1);
    return (Workload){.settings = solver->settings,
                      .largest = scheme->aperture.largest,
                      .widths = scheme->aperture.widths,
                      .width_count = scheme->aperture.width_count,
                      .receivers = survey_receiver_count(&solver->survey),
                      .wavelet_bytes = wavelet_values * (int64_t)sizeof(float),
                      .model_bytes =
                          (model->velocity.count + model->density.count) * (int64_t)sizeof(float),
                      .shots = solver->survey.shots.count,
                      .chosen_shots = solver->chosen.count};
}

Status solver_create(const Settings *settings, const Machine *machine, const char *shots,
                     Solver *solver, Error *error) {
    *solver = (Solver){.settings = settings};
    /* The devices come first, since the model may take long to load. */
    DeviceShare share;
    if (machine)
        TRY(devices_choose(settings, machine, &share, error));
    TRY(load_inputs(solver, shots, error));
    TRY(discretisation_create(settings, solver->model, &solver->survey, &solver->chosen,
                              &solver->scheme, error));
    Workload workload = workload_of(solver);
    if (machine)
        TRY(resources_create(&workload, machine, &share, &solver->resources, error));
    Task task = solver_task(solver, &solver->chosen);
    return summary_write(&task, &solver->resources, &solver->plan_text, error);
}

void solver_destroy(Solver *solver) {
    pool_destroy(solver->pool);
    model_destroy(solver->model);
    free(solver->plan_text);
    resources_destroy(&solver->resources);
    discretisation_destroy(&solver->scheme);
    shot_list_destroy(&solver->chosen);
    survey_destroy(&solver->survey);
    *solver = (Solver){0};
}

Status solver_set_model(Solver *solver, Model *model, Error *error) {
    Status status = discretisation_check_model(&solver->scheme, model, error);
    model_destroy(status == STATUS_OK ? solver->model : model);
    if (status == STATUS_OK)
        solver->model = model;
    return status;
}

Task solver_task(const Solver *solver, const ShotList *shots) {
    return (Task){solver->settings, &solver->scheme, &solver->survey, solver->model, shots};
}

Status solver_run(Solver *solver, TaskRun *run, Error *error) {
    if (solver->pool || pool_create(&solver->resources, &solver->pool, error) == STATUS_OK)
        return pool_run(solver->pool, run, error);
    pool_destroy(solver->pool);
    solver->pool = NULL;
    return error_status(error);
}
