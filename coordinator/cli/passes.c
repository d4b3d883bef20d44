#include "coordinator/cli/passes.h"

#include "coordinator/store/layout.h"

#include <stdlib.h>

/* Puts a pass before `*first` that is like `later`, but records these components in `model`. */
static Status add_pass(const Task *later, Path directory, const Model *model, unsigned components,
                       RunPass **first, Error *error) {
    RunPass *pass = malloc(sizeof *pass);
    if (!pass)
        return error_no_memory(error, "a pass");
    *pass = (RunPass){.directory = directory,
                      .settings = *later->settings,
                      .scheme = *later->scheme,
                      .model = model,
                      .task = *later,
                      .next = *first};
    *first = pass;
    Settings *settings = &pass->settings;
    settings->directory = pass->directory.text;
    settings->components = components;
    settings->trace_formats = TRACES_NPY;
    settings->direct_velocity.kind = VOLUME_NONE;
    settings->merge_name = NULL;
    settings->slice_count = settings->volume_count = pass->scheme.slices.count = 0;
    pass->scheme.recording = recording_of(settings);
    pass->task.settings = settings;
    pass->task.scheme = &pass->scheme;
    pass->task.model = model;
    pass->task.models = &pass->model;
    return STATUS_OK;
}

static Status add_components(const Task *task, const char *wave, RunPass **first, Error *error) {
    const Settings *settings = task->settings;
    int own = task->scheme->recording.components[0];
    for (int component = COMPONENTS - 1; settings->reciprocity && component > own; component--) {
        if (!component_is_in(settings->components, component))
            continue;
        TRY(add_pass(task, layout_component_pass(settings->directory, component), task->model,
                     1U << component, first, error));
        snprintf((*first)->purpose, sizeof(*first)->purpose, "%s%s", component_name(component),
                 wave);
    }
    return STATUS_OK;
}

Status passes_create(const Solver *solver, const Task *task, RunPass **first, Error *error) {
    const Settings *settings = task->settings;
    *first = NULL;
    TRY(add_components(task, "", first, error));
    if (!solver->direct || task->scheme->timing.traces.samples == 0)
        return STATUS_OK;
    TRY(add_pass(task, layout_direct_pass(settings->directory), solver->direct,
                 settings->components, first, error));
    snprintf((*first)->purpose, sizeof(*first)->purpose, "the direct wave");
    return add_components(&(*first)->task, " of the direct wave", first, error);
}

void passes_destroy(RunPass *first) {
    while (first) {
        RunPass *next = first->next;
        store_destroy(&first->store);
        free(first);
        first = next;
    }
}
