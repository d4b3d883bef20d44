#include "worker/propagator/workspace.h"

#include <string.h>

/* No memory is freed while a neighbour still has it open. */
Status workspace_unload(Workspace *workspace, Member *member, Error *error) {
    if (!workspace->slab)
        return STATUS_OK;
    TRY(member_drain(member, STREAM_MAIN, error));
    halo_destroy(workspace->halo);
    member_barrier(member);
    wavefield_destroy(workspace->wave);
    slab_destroy(workspace->slab);
    model_window_destroy(workspace->model);
    *workspace = (Workspace){0};
    return STATUS_OK;
}

static Status check_setup(const Member *member, const Setup *setup, Error *error) {
    const Partition *partition = &setup->partition;
    if (partition->members != member->control->launch.members)
        return error_set(error, STATUS_WORKER, "a job for %d workers came to a team of %d",
                         partition->members, member->control->launch.members);
    const char *obstacle = partition_two_step_obstacle(partition, &member->device);
    if (partition->steps_per_pass == 2 && obstacle)
        return error_set(error, STATUS_WORKER, "cannot take two steps a pass: %s", obstacle);
    return STATUS_OK;
}

static bool has_same_shape(Setup one, Setup other) {
    one.velocity = other.velocity;
    one.density = other.density;
    for (int axis = 0; axis < AXES; axis++)
        one.partition.domain.window_first[axis] = other.partition.domain.window_first[axis];
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a Setup has no padding */
    return memcmp(&one, &other, sizeof one) == 0;
}

/* The arrays and the links stay. The medium is loaded again only if its values may differ. */
static Status move_window(Workspace *workspace, Member *member, const Setup *setup, Error *error) {
    const Domain *domain = &setup->partition.domain;
    bool is_layered =
        setup->velocity.is_profile && (!domain->has_density || setup->density.is_profile);
    bool is_stale = memcmp(&setup->velocity, &workspace->setup.velocity, sizeof(SharedVolume)) ||
                    memcmp(&setup->density, &workspace->setup.density, sizeof(SharedVolume));
    for (int axis = is_layered ? AXIS_Z : AXIS_X; axis < AXES; axis++)
        is_stale |=
            domain->window_first[axis] != workspace->setup.partition.domain.window_first[axis];
    workspace->setup = *setup;
    workspace->slab->partition = setup->partition;
    TRY(model_window_move(workspace->model, setup, error));
    return is_stale ? model_window_load(workspace->model, member, workspace->slab, error)
                    : STATUS_OK;
}

Status workspace_load(Workspace *workspace, Member *member, const Setup *setup, Error *error) {
    member_enter(member, PHASE_LOADING);
    member_expose(member, MOMENT_LOAD, 0);
    if (fault_injection_wants(&member->injection, ACTION_NO_MEMORY, 0))
        TRY(member->backend->device.allocate(INT64_C(1) << 50, false, &(Block){0}, error));
    if (workspace->slab && has_same_shape(workspace->setup, *setup))
        return move_window(workspace, member, setup, error);

    TRY(check_setup(member, setup, error));
    TRY(workspace_unload(workspace, member, error));
    workspace->setup = *setup;
    TRY(model_window_create(member->backend, setup, &workspace->model, error));
    TRY(slab_create(member->backend, &setup->partition, member->index, &workspace->slab, error));
    TRY(wavefield_create(workspace->slab, &workspace->wave, error));
    TRY(model_window_load(workspace->model, member, workspace->slab, error));
    TRY(member->backend->operators.prepare(workspace->slab, workspace->wave, error));
    memcpy(workspace->ready.kernel, workspace->slab->kernel_name, sizeof workspace->ready.kernel);
    TRY(member_drain(member, STREAM_MAIN, error));

    member_enter(member, PHASE_LINKING);
    member_expose(member, MOMENT_LINK, 0);
    if (setup->partition.members > 1)
        TRY(halo_create(member, workspace->wave, setup, &workspace->halo, &workspace->ready,
                        error));
    return STATUS_OK;
}
