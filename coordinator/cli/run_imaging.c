#include "coordinator/cli/run_imaging.h"

#include "coordinator/log/log.h"

static const double MOST_CHECKED_BYTES = 4e9;

static Status check_inputs(const Solver *solver, Error *error) {
    const Settings *settings = solver->settings;
    const char *name = imaging_task_name(settings->task);
    bool is_born = settings->task == TASK_BORN;
    if (is_born ? !solver->perturbation.values : !solver->observed.hashes)
        return error_at(error, settings_where(settings, "task"), "task is %s, which needs %s", name,
                        is_born ? "imaging.perturbation" : "observed");
    if (is_born || !solver->model->members)
        return STATUS_OK;
    error_at(error, settings->velocity.where,
             "%s is a stack of models, which task: %s cannot write to a results folder",
             settings->velocity.path, name);
    return error_hint(error, "give one model, or pass the stack to isofd.Solver.%s in Python",
                      name);
}

Status run_imaging_attach(Solver *solver, RunImaging *inputs, Task *task, Error *error) {
    TaskKind kind = solver->settings->task;
    if (solver->settings->idle_key)
        log_warning("%s is given but no task, so this run models traces and makes no image\n"
                    "  hint: set task: migrate, gradient or born, or run isofd-invert; "
                    "task: forward says that traces are meant",
                    solver->settings->idle_key);
    if (kind == TASK_FORWARD)
        return STATUS_OK;
    TRY(check_inputs(solver, error));
    Imaging *imaging = &inputs->imaging;
    *imaging = solver->imaging;
    if (kind == TASK_BORN) {
        imaging->perturbation = solver->perturbation.shared.array;
        imaging->input_hash = solver->perturbation.hash;
    } else {
        inputs->data = observed_data_of(&solver->observed);
        imaging->data = &inputs->data.base;
    }
    task->imaging = imaging;
    return STATUS_OK;
}

Status run_imaging_check_data(Solver *solver, bool resumes, Error *error) {
    Observed *observed = &solver->observed;
    double share = (double)solver->chosen.count / (double)solver->survey.shots.count;
    if (solver->settings->task == TASK_GRADIENT)
        observed_advise_on_misfit(observed, solver->settings);
    if (!task_makes_images(solver->settings->task) ||
        (observed->bytes * share > MOST_CHECKED_BYTES && !resumes))
        return STATUS_OK;
    int64_t live_count;
    TRY(observed_scan(observed, &solver->chosen, &live_count, error));
    if (live_count == 0)
        log_warning("every observed trace of the chosen shots is dead or all zero, in %s",
                    solver->settings->observed.files.items[0].path);
    return STATUS_OK;
}
