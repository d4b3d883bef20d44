#include "worker/serve.h"

#include "worker/tasks/forward.h"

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

static Status start(Member *member, Error *error) {
    const Launch *launch = &member->control->launch;
    int device = launch->devices[member->index];
    member_enter(member, PHASE_STARTUP);
    TRY(fault_injection_parse(getenv("ISOFD_INJECT"), launch->first_rank + member->index, device,
                              launch->restarts, &member->injection, error));
    TRY(choose_backend(member, error));
    TRY(channel_connect(launch->socket_path, &member->channel, error));

    DeviceList host = {0};
    cpu_list_devices(&host);
    int share = (int)clamp_i64(host.cpu.cores / launch->members, 1, MAX_LOADING_THREADS);
    member->host_threads = launch->backend == BACKEND_CUDA ? share : launch->threads;
    TRY(member->backend->device.open(device, launch->threads, &member->device, error));
    member_expose(member, MOMENT_STARTUP, 0);
    TRY(member->backend->device.lock_host(&member->control->rings[member->index], sizeof(Ring),
                                          error));
    TRY(member_drain(member, STREAM_MAIN, error));
    member_enter(member, PHASE_IDLE);
    return member_send(member, &(Message){.type = MESSAGE_HELLO, .hello = member->device}, error);
}

static Status quit(Member *member, Workspace *workspace, Error *error) {
    member_enter(member, PHASE_SHUTDOWN);
    member_expose(member, MOMENT_SHUTDOWN, INT64_MAX);
    TRY(workspace_unload(workspace, member, error));
    member->backend->device.unlock_host(&member->control->rings[member->index]);
    channel_destroy(member->channel);
    member->channel = NULL;
    return STATUS_OK;
}

/* `*job_storage` stays until the next job, since a SAVE may cross a DONE. */
static Status obey(Member *member, Workspace *workspace, ForwardTask *task, void **job_storage,
                   Error *error) {
    for (;;) {
        Message message;
        TRY(member_receive(member, &message, error));
        if (message.type == MESSAGE_QUIT)
            return quit(member, workspace, error);
        if (message.type == MESSAGE_SAVE) {
            TRY(forward_save(task, &message.save, error));
            member_enter(member, PHASE_IDLE);
        } else if (message.type == MESSAGE_JOB) {
            free(*job_storage);
            *job_storage = message.storage;
            member->injection.job++;
            atomic_store(&member->slot->step, message.job.head.resume_step);
            TRY(workspace_load(workspace, member, &message.job.head.setup, error));
            TRY(forward_run(task, member, workspace, &message.job, error));
        } else {
            return error_set(error, STATUS_WORKER, "message %d came between shots", message.type);
        }
    }
}

Status serve(Member *member, Error *error) {
    TRY(start(member, error));
    Workspace workspace = {0};
    ForwardTask task = {0};
    void *job_storage = NULL;
    Status status = obey(member, &workspace, &task, &job_storage, error);
    free(job_storage);
    return status;
}
