#include "worker/propagator/workspace.h"

#include <string.h>

/* No memory is freed while a neighbour still has it open. */
Status rig_unload(Rig *rig, Member *member, Error *error) {
    if (!rig->slab)
        return STATUS_OK;
    TRY(member_drain(member, LANE_MAIN, error));
    halo_destroy(rig->halo);
    member_barrier(member);
    slab_destroy(rig->slab);
    medium_destroy(rig->medium);
    *rig = (Rig){0};
    return STATUS_OK;
}

static Status check_setup(const Member *member, const Setup *setup, Error *error) {
    const Partition *partition = &setup->partition;
    if (partition->members != member->board->launch.members)
        return error_set(error, STATUS_WORKER, "a job for %d workers came to a team of %d",
                         partition->members, member->board->launch.members);
    const char *obstacle = partition_two_step_obstacle(partition, &member->device);
    if (partition->steps_per_pass == 2 && obstacle)
        return error_set(error, STATUS_WORKER, "cannot take two steps a pass: %s", obstacle);
    return STATUS_OK;
}

static bool differs_only_in_place(Setup one, Setup other) {
    for (int axis = 0; axis < AXES; axis++)
        one.partition.domain.window_first[axis] = other.partition.domain.window_first[axis];
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a Setup has no padding */
    return memcmp(&one, &other, sizeof one) == 0;
}

/* The arrays and the links stay. The model is loaded again only if the window shows other values.
 */
static Status move_window(Rig *rig, Member *member, const Setup *setup, Error *error) {
    const Domain *domain = &setup->partition.domain;
    bool is_layered =
        setup->velocity.is_profile && (!domain->has_density || setup->density.is_profile);
    bool is_stale = false;
    for (int axis = is_layered ? AXIS_Z : AXIS_X; axis < AXES; axis++)
        is_stale |= domain->window_first[axis] != rig->setup.partition.domain.window_first[axis];
    rig->setup = *setup;
    rig->slab->partition = setup->partition;
    medium_move(rig->medium, domain);
    return is_stale ? medium_load(rig->medium, member, rig->slab, error) : STATUS_OK;
}

Status rig_load(Rig *rig, Member *member, const Setup *setup, Error *error) {
    member_enter(member, PHASE_LOADING);
    member_expose(member, MOMENT_LOAD, 0);
    if (sabotage_wants(&member->sabotage, HARM_NO_MEMORY, 0))
        TRY(member->backend->allocate(INT64_C(1) << 50, false, &(Block){0}, error));
    if (rig->slab && differs_only_in_place(rig->setup, *setup))
        return move_window(rig, member, setup, error);

    TRY(check_setup(member, setup, error));
    TRY(rig_unload(rig, member, error));
    rig->setup = *setup;
    TRY(medium_create(member->backend, setup, &rig->medium, error));
    TRY(slab_create(member->backend, &setup->partition, member->index, &rig->slab, error));
    TRY(medium_load(rig->medium, member, rig->slab, error));
    TRY(member->backend->prepare(rig->slab, error));
    memcpy(rig->ready.kernel, rig->slab->kernel_name, sizeof rig->ready.kernel);
    TRY(member_drain(member, LANE_MAIN, error));

    member_enter(member, PHASE_LINKING);
    member_expose(member, MOMENT_LINK, 0);
    if (setup->partition.members > 1)
        TRY(halo_create(member, rig->slab, setup, &rig->halo, &rig->ready, error));
    return STATUS_OK;
}
