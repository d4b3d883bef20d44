#include "coordinator/solver/solver.h"

#include "coordinator/log/log.h"
#include "coordinator/model/perturbation.h"
#include "coordinator/plan/design.h"
#include "coordinator/plan/direct_model.h"
#include "coordinator/plan/host_memory.h"
#include "coordinator/plan/point_checks.h"
#include "coordinator/solver/imaging_summary.h"
#include "coordinator/solver/summary.h"
#include "coordinator/survey/reciprocity.h"

#include <stdlib.h>

static Status open_observed(Solver *solver, Error *error) {
    return observed_create(solver->settings, &solver->survey, &solver->model->grid,
                           &solver->observed, error);
}

Status solver_open_observed(Solver *solver, Error *error) {
    Imaging unused;
    Task task = solver_task(solver, &solver->chosen);
    TRY(imaging_create(&task, TASK_GRADIENT, &unused, error));
    if (solver->observed.hashes)
        return STATUS_OK;
    observed_destroy(&solver->observed);
    return open_observed(solver, error);
}

/* Traces that are modelled at the observed times need no resampling to be compared with those. */
static Status complete_settings(Solver *solver, Error *error) {
    Settings *settings = &solver->completed;
    bool makes_images = task_makes_images(settings->task);
    bool lacks_time = settings->duration_s == 0 && settings->steps == 0;
    if (makes_images) {
        settings->trace_formats = TRACES_NPY;
        settings->merge_name = NULL;
    }
    if (settings->observed.files.count == 0 ||
        !(makes_images || lacks_time || settings_observed_gives_points(settings)))
        return STATUS_OK;
    const Observed *observed = &solver->observed;
    TRY(open_observed(solver, error));
    if (settings->steps == 0)
        settings->duration_s =
            lacks_time ? observed->end_s : settings->duration_s + observed->latest_zero_s;
    if (settings->trace_interval_s == 0)
        settings->trace_interval_s = observed->interval_s;
    if (makes_images) { /* the observed traces are moved instead */
        settings->time_zero = ZERO_AT_START;
        settings->mute_delay_s += observed->latest_zero_s;
    }
    return STATUS_OK;
}

/* Where the spacing is to be picked, a first model tells what it must suit. */
static Status load_model(Solver *solver, Design *design, Error *error) {
    const Settings *settings = solver->settings;
    bool picks_spacing = settings_picks_spacing(settings);
    Settings own =
        picks_spacing ? design_first_settings(settings, &solver->survey.wavelet) : *settings;
    TRY(model_create(&own, &solver->model, error));
    if (!picks_spacing)
        notes_log_warnings(&solver->model->notes);
    TRY(survey_load_points(settings, solver->model->grid.dimensions, &solver->survey, error));
    TRY(complete_settings(solver, error));
    TRY(design_choose(settings, solver->model, &solver->survey, design, error));
    if (picks_spacing) {
        own = design_final_settings(settings, solver->model, design);
        model_destroy(solver->model);
        TRY(model_create(&own, &solver->model, error));
        notes_log_warnings(&solver->model->notes);
    }
    Status status = model_set_stencil(solver->model, &design->stencil, error);
    if (status != STATUS_OK)
        error_locate(error, settings->density.where);
    return status;
}

static Status load_inputs(Solver *solver, const char *shots, Design *design, Error *error) {
    const Settings *settings = solver->settings;
    TRY(survey_load_wavelet(settings, &solver->survey, error));
    TRY(load_model(solver, design, error));
    if (settings->task == TASK_BORN && settings->perturbation.kind != VOLUME_NONE)
        TRY(perturbation_create(settings, solver->model, &solver->perturbation, error));
    if (settings->reciprocity) {
        /* First as they were given, so that a message speaks of the true points. */
        TRY(point_checks_placement(&solver->survey, &solver->model->grid, settings->free_surface,
                                   error));
        TRY(reciprocity_swap(settings, &solver->survey, error));
    }
    return shot_list_create(shots, solver->survey.shots.count, &solver->chosen, error);
}

static Workload workload_of(const Solver *solver) {
    const Discretisation *scheme = &solver->scheme;
    const Model *model = solver->model;
    int64_t wavelet_values = survey_source_count(&solver->survey) * (scheme->timing.steps + 1);
    return (Workload){
        .settings = solver->settings,
        .largest = scheme->aperture.largest,
        .widths = scheme->aperture.widths,
        .width_count = scheme->aperture.width_count,
        .narrowest_y = scheme->aperture.narrowest_y,
        .receivers = scheme->recording.count * survey_most_receivers(&solver->survey),
        .steps = scheme->timing.steps,
        .samples = scheme->timing.traces.samples,
        .batch_obstacle =
            solver->settings->slice_count > 0    ? "the job records slices"
            : solver->settings->volume_count > 0 ? "the job records volumes"
            : scheme->timing.traces.samples == 0 ? "the job has no receivers"
            : !recording_is_plain(solver->settings)
                ? "the job has particle velocities, a time_zero or a direct wave to subtract"
                : NULL,
        .wavelet_bytes = wavelet_values * (int64_t)sizeof(float),
        .model_bytes =
            (model->velocity.count + model->stacked.count + model->density.count + model->q.count +
             (solver->direct ? solver->direct->velocity.count + solver->direct->density.count +
                                   solver->direct->q.count
                             : 0)) *
            (int64_t)sizeof(float),
        .pinning = model->pinning,
        .shots = solver->survey.shots.count * max_i64(model->member_count, 1),
        .chosen_shots = solver->chosen.count * max_i64(model->member_count, 1)};
}

Status solver_create(const Settings *settings, const Machine *machine, const char *shots,
                     Solver *solver, Error *error) {
    *solver = (Solver){.settings = &solver->completed, .completed = *settings};
    settings = solver->settings;
    /* The devices come first, since the model may take long to load. */
    DeviceShare share;
    if (machine)
        TRY(devices_choose(settings, machine, &share, error));
    Design design;
    TRY(load_inputs(solver, shots, &design, error));
    TRY(discretisation_create(settings, solver->model, &solver->survey, &design, &solver->chosen,
                              &solver->scheme, error));
    if (recording_subtracts(settings))
        TRY(direct_model_create(settings, solver->model, &solver->scheme, &solver->direct, error));
    Workload workload = workload_of(solver);
    Task task = solver_task(solver, &solver->chosen);
    if (settings->task != TASK_FORWARD) {
        TRY(imaging_create(&task, settings->task, &solver->imaging, error));
        task.imaging = &solver->imaging;
        workload.imaging = imaging_head(&task);
    }
    if (machine) {
        TRY(resources_create(&workload, machine, &share, &solver->resources, error));
        TRY(host_memory_check(&solver->resources, error));
    }
    return summary_write(&task, &solver->observed, &solver->resources, &solver->plan_text, error);
}

static void destroy_models(Model *const *models, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        model_destroy(models[i]);
}

void solver_destroy(Solver *solver) {
    pool_destroy(solver->pool);
    destroy_models(solver->models, solver->model_count);
    free(solver->models);
    model_destroy(solver->model);
    model_destroy(solver->direct);
    free(solver->plan_text);
    resources_destroy(&solver->resources);
    discretisation_destroy(&solver->scheme);
    shot_list_destroy(&solver->chosen);
    if (solver->perturbation.values)
        volume_destroy(&solver->perturbation);
    observed_destroy(&solver->observed);
    survey_destroy(&solver->survey);
    *solver = (Solver){0};
}

Status solver_set_models(Solver *solver, Model *const *models, int64_t count, Error *error) {
    Model **list = count > 0 ? malloc((size_t)count * sizeof(Model *)) : NULL;
    Status status = list || count == 0 ? STATUS_OK : error_no_memory(error, "the models");
    for (int64_t i = 0; status == STATUS_OK && i < count; i++) {
        list[i] = models[i];
        status = discretisation_check_model(&solver->scheme, models[i], error);
        if (status != STATUS_OK && count > 1)
            model_locate_member(i, error);
    }
    if (status != STATUS_OK) {
        destroy_models(models, count);
        free(list);
        return status;
    }
    destroy_models(solver->models, solver->model_count);
    free(solver->models);
    solver->models = list;
    solver->model_count = count;
    return STATUS_OK;
}

Task solver_task(const Solver *solver, const ShotList *shots) {
    const Model *first = solver->model;
    Model *const *models = solver->models   ? solver->models
                           : first->members ? first->members
                                            : &solver->model;
    return (Task){.settings = solver->settings,
                  .scheme = &solver->scheme,
                  .survey = &solver->survey,
                  .model = solver->models ? models[0] : first,
                  .models = (const Model *const *)models,
                  .model_count =
                      solver->models ? solver->model_count : max_i64(first->member_count, 1),
                  .shots = shots};
}

bool solver_grow(Solver *solver, const Task *task) {
    Resources *old = &solver->resources, grown = {0};
    Workload workload = old->workload;
    if (task_item_count(task) <= workload.chosen_shots)
        return false;
    old->workload.chosen_shots = workload.chosen_shots = workload.shots = task_item_count(task);
    DeviceShare share;
    Error unfit; /* the workers that there are can do any number of items */
    char *text = NULL;
    log_mute(true); /* the first plan has said what there is to say of the devices */
    Task first = solver_task(solver, &solver->chosen);
    bool is_new = devices_choose(solver->settings, &old->machine, &share, &unfit) == STATUS_OK &&
                  resources_create(&workload, &old->machine, &share, &grown, &unfit) == STATUS_OK &&
                  grown.team_count > old->team_count &&
                  summary_write(&first, &solver->observed, &grown, &text, &unfit) == STATUS_OK;
    log_mute(false);
    if (!is_new) {
        free(text);
        resources_destroy(&grown);
        return false;
    }
    pool_destroy(solver->pool);
    solver->pool = NULL;
    resources_destroy(old);
    free(solver->plan_text);
    solver->resources = grown;
    solver->plan_text = text;
    return true;
}

/* For a task that the plan did not foresee. A slower way than the usual one is announced once. */
static Status check_imaging(Solver *solver, const Task *task, Error *error) {
    TaskKind kind = task->imaging->kind;
    Resources resources = imaging_resources(task, &solver->resources);
    StoragePlan plan;
    TRY(snapshot_storage_check(&resources, &plan, error));
    if ((plan.recomputed > 0 || plan.host_bytes > 0) && !solver->has_told_of_storage[kind]) {
        log_notice("the snapshots of %s: %s", imaging_task_name(kind),
                   imaging_summary_storage(&resources, &plan).text);
        solver->has_told_of_storage[kind] = true;
    }
    return STATUS_OK;
}

Status solver_run(Solver *solver, TaskRun *run, Error *error) {
    const Imaging *imaging = run->task->imaging;
    if (imaging && (int32_t)imaging->kind != solver->resources.workload.imaging.task)
        TRY(check_imaging(solver, run->task, error));
    if (solver->pool || pool_create(&solver->resources, &solver->pool, error) == STATUS_OK)
        return pool_run(solver->pool, run, error);
    pool_destroy(solver->pool);
    solver->pool = NULL;
    return error_status(error);
}
