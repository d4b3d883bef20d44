#include "coordinator/plan/host_memory.h"

#include "coordinator/log/wording.h"
#include "coordinator/plan/balance.h"
#include "proto/address_space.h"
#include "proto/control.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static const double MIB = 1 << 20;
enum {
    PROGRAM_MIB = 32,      /* code, libraries and small things */
    GPU_WORKER_MIB = 500,  /* mostly the driver's */
    TRACE_BUFFER_MIB = 64, /* the most of the spool's cache, and of a strip being resampled */
    RECEIVER_BYTES = 96,   /* in the survey, and again in each shot */
    MOST_FINISHING = 8,    /* small shots side by side, where the teams are fewer */
    HELPER_THREADS = 4     /* ZeroMQ's, and those that write checkpoints */
};

static double trace_bytes(const Workload *work) {
    return (double)work->receivers * (double)(work->steps + 1 + work->samples) * sizeof(float);
}

/* What the shots of one batch take, at `shot_bytes` each; 0 without batches. */
static double batch_bytes(const Resources *resources, double shot_bytes, double most_bytes) {
    int64_t shots = min_i64(resources->batch.most_shots, resources->workload.chosen_shots);
    return fmin((double)shots * shot_bytes, fmax(most_bytes, shot_bytes));
}

static double message_bytes(const Resources *resources) {
    double job = (double)teams_job_bytes(&resources->workload);
    return fmax(job, batch_bytes(resources, job, MOST_MESSAGE_BYTES));
}

/* One is filled while the last is written out. */
static double gather_buffer_bytes(const Resources *resources) {
    const Workload *work = &resources->workload;
    double gather = (double)(work->receivers * work->samples) * sizeof(float);
    return 2 * batch_bytes(resources, gather, MOST_BUFFER_BYTES);
}

static double shots_finishing(const Resources *resources) {
    return fmin(fmax(resources->team_count, MOST_FINISHING),
                (double)resources->workload.chosen_shots);
}

/* What the coordinator has yet to take once it has planned. A job is built, encoded and queued. */
static double bytes_to_come(const Resources *resources) {
    const Workload *work = &resources->workload;
    double buffer = fmin(trace_bytes(work), TRACE_BUFFER_MIB * MIB);
    double shot = (double)work->receivers * RECEIVER_BYTES + buffer;
    double jobs = 3 * message_bytes(resources) + gather_buffer_bytes(resources);
    return resources->team_count * (shot + jobs + (double)control_bytes(resources->team_size)) +
           shots_finishing(resources) * (shot + buffer);
}

double host_memory_of_coordinator(const Resources *resources) {
    const Workload *work = &resources->workload;
    return PROGRAM_MIB * MIB + (double)(work->model_bytes + work->receivers * RECEIVER_BYTES) +
           bytes_to_come(resources);
}

static double worker_bytes(const Resources *resources, const TeamPlan *team, int member) {
    const Workload *work = &resources->workload;
    double messages = JOBS_HELD * message_bytes(resources);
    double raw_traces = resources->batch.most_shots > 0 ? trace_bytes(work) : 0;
    if (resources->share.backend == BACKEND_CUDA)
        return GPU_WORKER_MIB * MIB + messages + raw_traces +
               (resources->batch.most_shots > 0 ? resources->batch.host_bytes : 0);
    /* One job's messages are in the member's own figure. */
    messages -= JOBS_HELD * (double)teams_job_bytes(work);
    const char *reason;
    Partition partition = fit_partition(work, &resources->machine, team, &work->largest, &reason);
    return balance_member_bytes(work, &resources->machine, team, &partition, member) + messages +
           raw_traces;
}

static double stack_bytes(double threads) {
    pthread_attr_t attributes;
    size_t bytes = 0;
    if (pthread_attr_init(&attributes) == 0) {
        pthread_attr_getstacksize(&attributes, &bytes);
        pthread_attr_destroy(&attributes);
    }
    return threads * (double)bytes;
}

static double mapped_bytes(void) {
    char pages[32] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file)
        return 0;
    bool is_read = fgets(pages, sizeof pages, file);
    fclose(file);
    return is_read ? strtod(pages, NULL) * (double)sysconf(_SC_PAGESIZE) : 0;
}

static Status check_address_space(const Resources *resources, double worker, Error *error) {
    double limit = address_space_limit_bytes();
    double cores = (double)resources->machine.devices.cpu.cores;
    double coordinator = mapped_bytes() + bytes_to_come(resources) +
                         stack_bytes(HELPER_THREADS + cores + shots_finishing(resources));
    worker += PROGRAM_MIB * MIB + gather_buffer_bytes(resources) +
              (double)(resources->workload.model_bytes + control_bytes(resources->team_size)) +
              stack_bytes(HELPER_THREADS + resources->threads);
    if (fmax(coordinator, worker) <= limit)
        return STATUS_OK;
    error_set(error, STATUS_INPUT,
              "the job does not fit: %s needs up to %s of address space, and `ulimit -v` allows %s",
              coordinator > worker ? "the coordinator" : "a worker",
              wording_bytes(fmax(coordinator, worker)).text, wording_bytes(limit).text);
    return error_hint(error, "raise the limit, or use fewer receivers or %s",
                      teams_coarsening(&resources->workload).text);
}

Status host_memory_check(const Resources *resources, Error *error) {
    double workers = 0, largest = 0, coordinator = host_memory_of_coordinator(resources);
    for (int rank = 0; rank < resources->workers; rank++) {
        double bytes = worker_bytes(resources, &resources->teams[rank / resources->team_size],
                                    rank % resources->team_size);
        workers += bytes;
        largest = fmax(largest, bytes);
    }
    TRY(check_address_space(resources, largest, error));
    const Machine *machine = &resources->machine;
    double free_bytes = (double)machine->devices.cpu.free_bytes / machine->peers.host_ranks;
    if (coordinator + workers <= free_bytes)
        return STATUS_OK;
    error_set(error, STATUS_INPUT,
              "the job does not fit: it needs up to %s of host memory, and %s is free%s",
              wording_bytes(coordinator + workers).text, wording_bytes(free_bytes).text,
              machine->peers.host_ranks > 1 ? " for each rank" : "");
    error_write_detail(error, "%s for the coordinator and %s for %s",
                       wording_bytes(coordinator).text, wording_bytes(workers).text,
                       wording_count(resources->workers, "worker").text);
    return error_hint(error,
                      "ask the scheduler or the container for more memory, or use fewer "
                      "receivers, %s or a lower run.workers or run.batch",
                      teams_coarsening(&resources->workload).text);
}
