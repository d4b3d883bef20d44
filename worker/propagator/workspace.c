#include "worker/propagator/workspace.h"

#include <stdlib.h>
#include <string.h>

enum { BUFFER_FLOATS = 1 << 22, PAGE_BYTES = 4096 };

/* No memory is freed while a neighbour still has it open. */
Status workspace_unload(Workspace *workspace, Member *member, Error *error) {
    if (!workspace->slab)
        return STATUS_OK;
    TRY(member_drain(member, STREAM_MAIN, error));
    halo_destroy(workspace->halo);
    member_barrier(member);
    wavefield_destroy(workspace->wave);
    slab_destroy(workspace->slab);
    member->backend->device.unlock_host(workspace->buffer);
    free(workspace->buffer);
    *workspace = (Workspace){.mappings = workspace->mappings};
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

static Status make_buffer(Workspace *workspace, Member *member, Error *error) {
    Box all = workspace->model.all;
    int64_t plane = max_i64(all.hi[AXIS_Y] * all.hi[AXIS_Z], 1);
    workspace->buffer_planes = clamp_i64(BUFFER_FLOATS / plane, 1, all.hi[AXIS_X]);
    int64_t bytes = round_up(workspace->buffer_planes * plane * (int64_t)sizeof(float), PAGE_BYTES);
    if (!(workspace->buffer = aligned_alloc(PAGE_BYTES, (size_t)bytes)))
        return error_set(error, STATUS_WORKER, "no host memory to load the model");
    member_pin(member, workspace->buffer, bytes);
    return STATUS_OK;
}

static bool is_made_of_profiles(const Setup *setup, ArrayKind kind) {
    bool q_is_flat = !domain_has_q(&setup->partition.domain) || setup->q.is_profile;
    return kind == ARRAY_SPEED       ? setup->velocity.is_profile && q_is_flat
           : kind == ARRAY_INVERSE_Q ? q_is_flat
                                     : setup->density.is_profile;
}

/* Makes each array on the host, some planes at a time. A profile's first planes serve for all. */
static Status load_medium(const Workspace *workspace, Member *member, Error *error) {
    const Slab *slab = workspace->slab;
    const Setup *setup = &workspace->setup;
    ArrayList list =
        partition_arrays(&slab->partition, slab->member, (LayoutRules){0}, GROUP_MEDIUM);
    int64_t first = slab->held.lo[AXIS_X], planes = workspace->buffer_planes;
    for (const ArrayPlace *place = list.items; place < list.items + list.count; place++) {
        bool is_profile = is_made_of_profiles(setup, place->kind);
        for (int64_t x = first; x < slab->held.hi[AXIS_X]; x += planes) {
            Box box = box_cut(slab->held, AXIS_X, x, x + planes);
            if (x == first || !is_profile)
                model_window_fill(&workspace->model, &slab->weights, place->kind, box,
                                  member->host_threads, workspace->buffer);
            TRY(slab->backend->device.write(slab_medium_array(slab, place->kind), box,
                                            workspace->buffer, error));
            member_heartbeat(member);
        }
    }
    return STATUS_OK;
}

static bool has_same_shape(Setup one, Setup other) {
    one.velocity = other.velocity;
    one.density = other.density;
    one.q = other.q;
    for (int axis = 0; axis < AXES; axis++)
        one.partition.domain.window_first[axis] = other.partition.domain.window_first[axis];
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a Setup has no padding */
    return memcmp(&one, &other, sizeof one) == 0;
}

static bool differ(SharedVolume one, SharedVolume other) {
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): it has no padding */
    return memcmp(&one, &other, sizeof one) != 0;
}

/* The arrays and the links stay. The medium is loaded again only if its values may differ. */
static Status move_window(Workspace *workspace, Member *member, const Setup *setup, Error *error) {
    const Domain *domain = &setup->partition.domain;
    bool is_layered = is_made_of_profiles(setup, ARRAY_SPEED) &&
                      (!domain->has_density || setup->density.is_profile);
    bool is_stale = differ(setup->velocity, workspace->setup.velocity) ||
                    differ(setup->density, workspace->setup.density) ||
                    differ(setup->q, workspace->setup.q);
    for (int axis = is_layered ? AXIS_Z : AXIS_X; axis < AXES; axis++)
        is_stale |=
            domain->window_first[axis] != workspace->setup.partition.domain.window_first[axis];
    workspace->setup = *setup;
    workspace->slab->partition = setup->partition;
    workspace->model = model_window_of(&workspace->mappings, setup);
    return is_stale ? load_medium(workspace, member, error) : STATUS_OK;
}

Status workspace_load(Workspace *workspace, Member *member, const Setup *setup, Error *error) {
    member_enter(member, PHASE_LOADING);
    member_expose(member, MOMENT_LOAD, 0);
    if (fault_injection_wants(&member->injection, ACTION_NO_MEMORY, 0))
        TRY(member->backend->device.allocate(INT64_C(1) << 50, false, &(Block){0}, error));
    TRY(model_window_map(&workspace->mappings, setup, error));
    if (workspace->slab && has_same_shape(workspace->setup, *setup))
        return move_window(workspace, member, setup, error);

    TRY(check_setup(member, setup, error));
    TRY(workspace_unload(workspace, member, error));
    workspace->setup = *setup;
    workspace->model = model_window_of(&workspace->mappings, setup);
    TRY(make_buffer(workspace, member, error));
    TRY(slab_create(member->backend, &setup->partition, member->index, &workspace->slab, error));
    TRY(wavefield_create(workspace->slab, &workspace->wave, error));
    TRY(load_medium(workspace, member, error));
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
