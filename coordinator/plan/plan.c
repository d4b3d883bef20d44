#include "coordinator/plan/plan.h"

#include "coordinator/formats/segy/gather.h"
#include "coordinator/log/log.h"
#include "coordinator/log/wording.h"
#include "coordinator/plan/sampling.h"
#include "coordinator/plan/stages.h"
#include "proto/checkpoint.h"

#include <stdlib.h>

enum { USEFUL_LAYER_WIDTH = 5, SAFE_LAYER_WIDTH = 10 };

/* All but dt, which depends on the rest. */
static Domain whole_domain(const Plan *plan) {
    const Settings *settings = plan->settings;
    const Model *model = plan->model;
    Domain domain = {.fastest_m_s = model->velocity.most,
                     .frequency_hz = plan->wavelet.dominant_hz,
                     .dimensions = model->grid.dimensions,
                     .order = (int32_t)settings->order,
                     .layer_width =
                         settings->boundary == BOUNDARY_PML ? (int32_t)settings->boundary_width : 0,
                     .free_surface = settings->free_surface,
                     .has_density = model->has_density};
    for (int axis = 0; axis < AXES; axis++) {
        domain.window_shape[axis] = model->grid.shape[axis];
        domain.spacing_m[axis] = model->grid.spacing_m[axis];
    }
    return domain;
}

static DiskNeed count_disk(const Plan *plan) {
    const Domain *largest = &plan->windows.largest;
    const int64_t value_bytes = sizeof(float), receivers = plan->receiver_count;
    DiskNeed disk = {.spool_bytes = receivers * (plan->steps + 1) * value_bytes,
                     .checkpoint_bytes = checkpoint_bytes(largest)};
    if (plan->settings->trace_formats & TRACES_NPY)
        disk.result_bytes += receivers * plan->timing.samples * value_bytes;
    if (plan->settings->trace_formats & TRACES_SEGY && receivers > 0)
        disk.result_bytes += segy_gather_bytes(receivers, plan->timing.samples);
    for (int64_t i = 0; i < plan->slice_count; i++) {
        int axis = plan->slices[i].axis;
        /* The model's plane is stored beside the frames. */
        disk.result_bytes += (plan->slices[i].step_count + 1) *
                             largest->window_shape[axis_of_rows(axis)] *
                             largest->window_shape[axis_of_columns(axis)] * value_bytes;
    }
    return disk;
}

static void advise(const Plan *plan) {
    const Domain *domain = &plan->domain;
    timing_advise(plan);
    sampling_advise(plan);
    if (domain->has_density && domain->order > 2 && domain->layer_width > 0 &&
        domain->layer_width < SAFE_LAYER_WIDTH)
        log_warning("absorbing layers of %s can grow without bound where the density "
                    "varies near the edge\n  hint: use a boundary.width of %d or more",
                    wording_count(domain->layer_width, "cell").text, SAFE_LAYER_WIDTH);
    else if (domain->layer_width > 0 && domain->layer_width < USEFUL_LAYER_WIDTH)
        log_warning("absorbing layers of %s are too thin to keep the edges from reflecting\n"
                    "  hint: use a boundary.width of %d or more",
                    wording_count(domain->layer_width, "cell").text, SAFE_LAYER_WIDTH);
    if (plan->receiver_count == 0 && plan->slice_count == 0)
        log_warning("the run records nothing\n  hint: add receivers or output.slices");
}

static Status plan_physics(Plan *plan, const char *shots, Error *error) {
    TRY(wavelet_create(&plan->settings->wavelet, &plan->wavelet, error));
    TRY(model_create(plan->settings, &plan->model, error));
    const ModelNotes *notes = &plan->model->notes;
    for (int i = 0; i < notes->count; i++)
        if (notes->items[i].is_warning)
            log_warning("%s", notes->items[i].text);
    plan->domain = whole_domain(plan);
    TRY(geometry_create(plan, error));
    TRY(shot_list_create(shots, plan->shots.count, &plan->chosen, error));
    TRY(timing_choose(plan, error));
    TRY(slices_create(plan, error));
    TRY(windows_measure(plan, error));
    TRY(geometry_check_segy(plan, error));
    advise(plan);
    fingerprint_fill(plan);
    return STATUS_OK;
}

static Status fill(Plan *plan, const PlanRequest *request, Error *error) {
    DeviceShare share = {0};
    if (request->geometry_only) {
        TRY(plan_physics(plan, request->shots, error));
        return summary_write(plan, &share, error);
    }
    /* The devices come first, since the model may take long to load. */
    plan->devices = *request->devices;
    TRY(devices_choose(plan, &share, error));
    TRY(plan_physics(plan, request->shots, error));
    TRY(teams_form(plan, &share, error));
    plan->disk = count_disk(plan);
    return summary_write(plan, &share, error);
}

Status plan_create(const PlanRequest *request, Plan **made, Error *error) {
    Plan *plan = *made = calloc(1, sizeof *plan);
    if (!plan)
        return plan_out_of_memory(error, "the plan");
    plan->settings = request->settings;
    plan->peers = request->peers.ranks > 1 ? request->peers : LONE_PEER;
    Status status = fill(plan, request, error);
    if (status != STATUS_OK) {
        plan_destroy(plan);
        *made = NULL;
    }
    return status;
}

void plan_destroy(Plan *plan) {
    if (!plan)
        return;
    for (int64_t i = 0; i < plan->slice_count; i++)
        free(plan->slices[i].steps);
    free(plan->slices);
    free(plan->text);
    free(plan->teams);
    free(plan->windows.widths);
    free(plan->wavelets);
    points_destroy(&plan->streamer);
    points_destroy(&plan->receivers);
    points_destroy(&plan->shots);
    shot_list_destroy(&plan->chosen);
    wavelet_destroy(&plan->wavelet);
    model_destroy(plan->model);
    free(plan);
}
