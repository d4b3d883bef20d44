#include "coordinator/cli/run.h"

#include "coordinator/cli/passes.h"
#include "coordinator/cli/run_imaging.h"
#include "coordinator/cli/signals.h"
#include "coordinator/log/log.h"
#include "coordinator/log/wording.h"
#include "coordinator/pool/probe.h"
#include "coordinator/solver/solver.h"
#include "coordinator/store/existing.h"
#include "coordinator/store/images.h"
#include "coordinator/store/merge.h"
#include "coordinator/store/preview.h"
#include "coordinator/store/store.h"

#include <unistd.h>

typedef struct {
    const Arguments *arguments;
    Cluster *cluster;
    bool is_first; /* rank 0, which speaks for all until the shots start */
    RunClient *client;
    Settings *loaded; /* NULL with a client */
    const Settings *settings;
    Machine machine;
    Solver solver;
    Task task;
    RunImaging imaging;
    Store store;
    RunPass *earlier; /* passes */
    bool is_open;     /* the store */
} Run;

static Status read_inputs(Run *run, Error *error) {
    const Arguments *arguments = run->arguments;
    if (!run->client)
        TRY(settings_load(arguments->path, arguments->overrides, arguments->override_count,
                          &run->loaded, error));
    run->settings = run->client ? run->client->settings : run->loaded;
    if (run->settings->notice)
        log_notice("%s", run->settings->notice);
    if (arguments->command == COMMAND_PREVIEW)
        return STATUS_OK;
    return probe_devices(run->settings, &run->machine.devices, error);
}

/* The back ends round differently, and a CPU would hold the GPUs up with its last shot. */
static Status check_backends(Run *run, Error *error) {
    const DeviceShare *share = &run->solver.resources.share;
    if (!cluster_most(run->cluster, share->backend == BACKEND_CUDA) || !share->reason[0])
        return STATUS_OK;
    char host[64] = "";
    gethostname(host, sizeof host - 1);
    error_set(error, STATUS_INPUT, "other MPI ranks have GPUs, but on %s %s", host, share->reason);
    return error_hint(error,
                      "run isofd-coord --devices there, and start the job without that rank; "
                      "or set run.backend to cpu for all");
}

static Status make_plan(Run *run, Error *error) {
    TRY(cluster_agree(run->cluster, read_inputs(run, error), error));
    run->machine.peers = cluster_meet(run->cluster, &run->machine.devices);
    const Machine *machine = run->arguments->command == COMMAND_PREVIEW ? NULL : &run->machine;
    Status status =
        solver_create(run->settings, machine, run->arguments->shots, &run->solver, error);
    TRY(cluster_agree(run->cluster, status, error));
    TRY(cluster_agree(run->cluster, check_backends(run, error), error));
    run->task = solver_task(&run->solver, &run->solver.chosen);
    bool checks_data = run->is_first && machine;
    bool resumes = run->arguments->policy == EXISTING_RESUME;
    status = run_imaging_attach(&run->solver, &run->imaging, &run->task, error);
    if (status == STATUS_OK && checks_data)
        status = run_imaging_check_data(&run->solver, resumes, error);
    TRY(cluster_agree(run->cluster, status, error));
    return cluster_check_tasks(run->cluster, &run->task, error);
}

static Status create_store(const Run *run, const Task *task, Store *store, Error *error) {
    StoreOptions options = {.policy = run->arguments->policy,
                            .plan_text = run->solver.plan_text,
                            .launch = cluster_launch(run->cluster)};
    return store_create(task, &run->solver.resources, &options, store, error);
}

static Status open_store(Run *run, Error *error) {
    TRY(signals_catch(error));
    TRY(create_store(run, &run->task, &run->store, error));
    TRY(passes_create(&run->solver, &run->task, &run->earlier, error));
    TRY(store_open(&run->store, error));
    run->is_open = true;
    for (RunPass *pass = run->earlier; pass; pass = pass->next) {
        TRY(create_store(run, &pass->task, &pass->store, error));
        TRY(store_open(&pass->store, error));
        pass->store.next_pass = pass->next ? &pass->next->store : &run->store;
    }
    return STATUS_OK;
}

/* Rank 0 refuses or clears existing results for all, so the others wait for it. */
static Status open_stores_in_order(Run *run, Error *error) {
    TRY(cluster_agree(run->cluster, run->is_first ? open_store(run, error) : STATUS_OK, error));
    return cluster_agree(run->cluster, run->is_first ? STATUS_OK : open_store(run, error), error);
}

static void introduce_rank(const Resources *resources) {
    char label[32], host[64] = "";
    snprintf(label, sizeof label, "MPI rank %d", resources->machine.peers.rank);
    gethostname(host, sizeof host - 1);
    log_set_label(label);
    log_mute(false);
    if (resources->machine.peers.rank > 0)
        devices_tell_of_left_out(&resources->machine, &resources->share);
    const TeamPlan *last = &resources->teams[resources->team_count - 1];
    int first_device = resources->teams[0].devices[0],
        last_device = last->devices[last->members - 1];
    log_notice("%s on %s, using %s%s%s", wording_count(resources->workers, "worker").text, host,
               wording_device(machine_device(&resources->machine, first_device)).text,
               first_device == last_device ? "" : " to ",
               first_device == last_device
                   ? ""
                   : wording_device(machine_device(&resources->machine, last_device)).text);
}

/* The run's own failure comes before one of the report's. */
static Status write_report(Store *store, Status status, Error *error) {
    Outcome outcome = status != STATUS_OK         ? OUTCOME_FAILED
                      : signals_request()->signal ? OUTCOME_INTERRUPTED
                                                  : OUTCOME_OK;
    log_progress("");
    Error unwritten;
    if (store_write_report(store, outcome, status != STATUS_OK ? error : NULL, &unwritten) ==
        STATUS_OK)
        return status;
    if (status != STATUS_OK)
        log_warning_from(&unwritten);
    else
        *error = unwritten;
    return error_status(error);
}

/* Every rank ends it alike. */
static Status run_pass(Run *run, Store *store, int *signal, Error *error) {
    TaskRun shots = {.task = store->task,
                     .sink = &store->sink,
                     .stop = signals_request(),
                     .show_progress = run->client ? run->client->show_progress : progress_log,
                     .is_last = store == &run->store};
    Status status = cluster_open_queue(run->cluster, &shots.queue, error);
    if (status == STATUS_OK)
        status = solver_run(&run->solver, &shots, error);
    int own_signal = signals_request()->signal;
    /* Where it can, a report that says `ok` waits for the images. */
    if (status != STATUS_OK || own_signal || run->machine.peers.ranks > 1 ||
        !task_makes_images(run->settings->task))
        status = write_report(store, status, error);
    if (status != STATUS_OK && run->machine.peers.ranks > 1)
        log_notice("takes no more shots, and waits for the other ranks: %s", error->fact);
    cluster_close_queue(run->cluster);
    *signal = cluster_most(run->cluster, own_signal);
    return cluster_agree(run->cluster, status, error);
}

/* The report is written again if the run no longer ends as that says, or may have new warnings. */
static Status merge_shots(Run *run, int *signal, Error *error) {
    bool makes_images = task_makes_images(run->settings->task);
    if (!run->settings->merge_name && !makes_images)
        return STATUS_OK;
    Status status = STATUS_OK;
    if (run->is_first)
        status = makes_images
                     ? images_write(&run->store, &run->solver.observed, signals_request(), error)
                     : merge_write(&run->store, signals_request(), error);
    int own_signal = run->is_first ? signals_request()->signal : 0;
    if (status != STATUS_OK || own_signal || (makes_images && run->is_first))
        status = write_report(&run->store, status, error);
    *signal = cluster_most(run->cluster, own_signal);
    return cluster_agree(run->cluster, status, error);
}

static Status run_shots(Run *run, int *signal, Error *error) {
    if (run->client)
        log_notice("%s", run->solver.plan_text);
    else if (run->is_first)
        fputs(run->solver.plan_text, stderr);
    Status status = open_stores_in_order(run, error);
    if (status != STATUS_OK)
        return run->is_first && run->is_open ? write_report(&run->store, status, error) : status;
    if (run->machine.peers.ranks > 1)
        introduce_rank(&run->solver.resources);

    for (RunPass *pass = run->earlier; pass && status == STATUS_OK && !*signal; pass = pass->next) {
        if (run->is_first)
            log_notice("a pass for %s comes first, into %s", pass->purpose, pass->directory.text);
        status = run_pass(run, &pass->store, signal, error);
        if (!run->store.fault)
            run->store.fault = json_incref(pass->store.fault);
    }
    if (status != STATUS_OK || *signal)
        TRY(cluster_agree(run->cluster, write_report(&run->store, status, error), error));
    else
        TRY(run_pass(run, &run->store, signal, error));
    if (!*signal)
        TRY(merge_shots(run, signal, error));

    if (run->is_first && *signal)
        log_notice("interrupted; --resume goes on from what is in %s", run->settings->directory);
    else if (run->is_first)
        log_notice("done: the results are in %s", run->settings->directory);
    return STATUS_OK;
}

static Status obey(Run *run, int *signal, Error *error) {
    TRY(make_plan(run, error));
    if (run->arguments->command == COMMAND_RUN)
        return run_shots(run, signal, error);
    if (!run->is_first)
        return STATUS_OK;
    if (run->arguments->command == COMMAND_PREVIEW)
        return preview_write(&run->task, run->solver.plan_text, run->arguments->folder, error);
    fputs(run->solver.plan_text, stdout);
    TRY(create_store(run, &run->task, &run->store, error));
    /* Only a warning: the run may be made elsewhere, or replace what now fills the disk. */
    Error shortage;
    if (existing_check_room(&run->store, &(ExistingResults){0}, &shortage) != STATUS_OK)
        log_warning_from(&shortage);
    return STATUS_OK;
}

Status run_job(const Arguments *arguments, Cluster *cluster, RunClient *client, int *signal,
               Error *error) {
    Run run = {.arguments = arguments,
               .cluster = cluster,
               .client = client,
               .is_first = cluster_rank(cluster) == 0};
    log_mute(!run.is_first);
    *signal = 0;
    Status status = obey(&run, signal, error);
    if (client)
        client->fault = json_incref(run.store.fault);
    passes_destroy(run.earlier);
    store_destroy(&run.store);
    solver_destroy(&run.solver);
    settings_destroy(run.loaded);
    return status;
}
