#include "worker/serve.h"

#include "worker/tasks/batch_task.h"
#include "worker/tasks/forward.h"
#include "worker/visible_gpus.h"

#include <stdlib.h>

enum { MAX_LOADING_THREADS = 8 };

static Status choose_backend(Member *member, Error *error) {
    member->backend = &cpu_backend;
    if (member->control->launch.backend != BACKEND_CUDA)
        return STATUS_OK;
#if ISOFD_CUDA
    (void)error;
    member->backend = &cuda_backend;
    return STATUS_OK;
#else
    return error_set(error, STATUS_WORKER, "this isofd-worker was built without CUDA");
#endif
}

/* Leaves CUDA the team's GPUs alone, and returns its number for this member's. */
static int keep_team_gpus(const Launch *launch, int device) {
    if (launch->backend != BACKEND_CUDA)
        return device;
    uint64_t gpus = 0;
    for (int i = 0; i < launch->members; i++)
        gpus |= UINT64_C(1) << launch->devices[i];
    visible_gpus_keep(gpus);
    return visible_gpus_ordinal(gpus, device);
}

static Status start(Member *member, Error *error) {
    const Launch *launch = &member->control->launch;
    int device = launch->devices[member->index], ordinal = keep_team_gpus(launch, device);
    member_enter(member, PHASE_STARTUP);
    for (int axis = 0; axis < AXES; axis++)
        member->slot->fault_cell[axis] = -1;
    TRY(fault_injection_parse(getenv("ISOFD_INJECT"), launch->first_rank + member->index, device,
                              launch->restarts, &member->injection, error));
    TRY(choose_backend(member, error));
    TRY(channel_connect(launch->socket_path, &member->channel, error));

    DeviceList host = {0};
    cpu_list_devices(&host);
    int share = (int)clamp_i64(host.cpu.cores / launch->members, 1, MAX_LOADING_THREADS);
    member->host_threads = launch->backend == BACKEND_CUDA ? share : launch->threads;
    TRY(member->backend->device.open(ordinal, launch->threads, &member->device, error));
    member->device.index = launch->backend == BACKEND_CUDA ? device : -1;
    member_expose(member, MOMENT_STARTUP, 0);
    member_pin(member, &member->control->rings[member->index], sizeof(Ring));
    TRY(member_drain(member, STREAM_MAIN, error));
    member_enter(member, PHASE_IDLE);
    return member_send(member, &(Message){.type = MESSAGE_HELLO, .hello = member->device}, error);
}

/* What a worker keeps between messages. */
typedef struct {
    Workspace workspace;
    ForwardTask forward;
    BatchTask batch;
    void *storage; /* of the latest job or batch. It stays, since a SAVE may cross a DONE */
} WorkerState;

static void release_mappings(Member *member, WorkerState *state) {
    model_window_unmap(&state->workspace.mappings);
    result_memory_release(&state->batch.results, member);
    imaging_memory_unmap(&state->batch.imaging, member);
}

static Status quit(Member *member, WorkerState *state, Error *error) {
    member_enter(member, PHASE_SHUTDOWN);
    member_expose(member, MOMENT_SHUTDOWN, INT64_MAX);
    TRY(workspace_unload(&state->workspace, member, error));
    batch_task_unload(&state->batch, member);
    release_mappings(member, state);
    member->backend->device.unlock_host(&member->control->rings[member->index]);
    channel_destroy(member->channel);
    member->channel = NULL;
    return STATUS_OK;
}

static Status run_job(Member *member, WorkerState *state, const Job *job, Error *error) {
    member->injection.job++;
    atomic_store(&member->slot->step, job->head.resume_step);
    batch_task_unload(&state->batch, member); /* the plan counts on that memory */
    TRY(workspace_load(&state->workspace, member, &job->head.setup, error));
    return forward_run(&state->forward, member, &state->workspace, job, error);
}

static Status obey(Member *member, WorkerState *state, const Message *message, Error *error) {
    if (message->storage) {
        free(state->storage);
        state->storage = message->storage;
        state->forward = (ForwardTask){0};
    }
    switch (message->type) {
    case MESSAGE_JOB:
        return run_job(member, state, &message->job, error);
    case MESSAGE_BATCH:
        return batch_task_run(&state->batch, member, &state->workspace, &message->batch, error);
    case MESSAGE_SAVE:
        TRY(forward_save(&state->forward, &message->save, error));
        member_enter(member, PHASE_IDLE);
        return STATUS_OK;
    case MESSAGE_RELEASE:
        release_mappings(member, state);
        return STATUS_OK;
    case MESSAGE_QUIT:
        return quit(member, state, error);
    default:
        return error_set(error, STATUS_WORKER, "message %d came between shots", message->type);
    }
}

Status serve(Member *member, Error *error) {
    WorkerState state = {0};
    Status status = start(member, error);
    for (Message message = {0}; status == STATUS_OK && message.type != MESSAGE_QUIT;)
        if ((status = member_receive(member, &message, error)) == STATUS_OK)
            status = obey(member, &state, &message, error);
    free(state.storage);
    return status;
}
