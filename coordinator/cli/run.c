#include "coordinator/cli/run.h"

#include "coordinator/log/log.h"
#include "coordinator/log/wording.h"
#include "coordinator/pool/interrupt.h"
#include "coordinator/pool/pool.h"
#include "coordinator/pool/probe.h"
#include "coordinator/store/existing.h"
#include "coordinator/store/preview.h"

#include <unistd.h>

typedef struct {
    const Arguments *arguments;
    Cluster *cluster;
    bool is_first; /* rank 0, which speaks for all until the shots start */
    Settings *settings;
    DeviceList devices;
    Plan *plan;
    Output *output;
} Run;

static Status read_inputs(Run *run, Error *error) {
    const Arguments *arguments = run->arguments;
    TRY(settings_load(arguments->path, arguments->overrides, arguments->override_count,
                      &run->settings, error));
    if (run->settings->notice)
        log_notice("%s", run->settings->notice);
    if (arguments->command == COMMAND_PREVIEW)
        return STATUS_OK;
    return probe_devices(run->settings->backend, &run->devices, error);
}

static Status make_plan(Run *run, Error *error) {
    TRY(cluster_agree(run->cluster, read_inputs(run, error), error));
    PlanRequest request = {.settings = run->settings,
                           .devices = &run->devices,
                           .shots = run->arguments->shots,
                           .peers = cluster_meet(run->cluster, &run->devices),
                           .geometry_only = run->arguments->command == COMMAND_PREVIEW};
    TRY(cluster_agree(run->cluster, plan_create(&request, &run->plan, error), error));
    return cluster_check_plans(run->cluster, run->plan, error);
}

static Status open_output(Run *run, Error *error) {
    OutputOptions options = {.policy = run->arguments->policy,
                             .launch = cluster_launch(run->cluster)};
    TRY(interrupt_catch(error));
    return output_open(run->plan, &options, &run->output, error);
}

/* Rank 0 refuses or clears earlier results for all, so the others wait for it. */
static Status open_outputs_in_order(Run *run, Error *error) {
    TRY(cluster_agree(run->cluster, run->is_first ? open_output(run, error) : STATUS_OK, error));
    return cluster_agree(run->cluster, run->is_first ? STATUS_OK : open_output(run, error), error);
}

static void introduce_rank(const Plan *plan) {
    char label[32], host[64] = "";
    snprintf(label, sizeof label, "MPI rank %d", plan->peers.rank);
    gethostname(host, sizeof host - 1);
    log_set_label(label);
    log_mute(false);
    const TeamPlan *last = &plan->teams[plan->team_count - 1];
    int first_device = plan->teams[0].devices[0], last_device = last->devices[last->members - 1];
    log_notice("%s on %s, using %s%s%s", wording_count(plan->workers, "worker").text, host,
               wording_device(plan_device(plan, first_device)).text,
               first_device == last_device ? "" : " to ",
               first_device == last_device ? ""
                                           : wording_device(plan_device(plan, last_device)).text);
}

/* The run's own failure comes before one of the report's. */
static Status write_report(Run *run, Status status, Error *error) {
    Outcome outcome = status != STATUS_OK  ? OUTCOME_FAILED
                      : interrupt_signal() ? OUTCOME_INTERRUPTED
                                           : OUTCOME_OK;
    Error unwritten;
    if (output_write_report(run->output, outcome, status != STATUS_OK ? error : NULL, &unwritten) ==
        STATUS_OK)
        return status;
    if (status != STATUS_OK)
        log_warning_from(&unwritten);
    else
        *error = unwritten;
    return error_status(error);
}

static Status run_shots(Run *run, int *signal, Error *error) {
    const Plan *plan = run->plan;
    if (run->is_first)
        fputs(plan->text, stderr);
    Status status = open_outputs_in_order(run, error);
    if (status != STATUS_OK)
        return run->is_first && run->output ? write_report(run, status, error) : status;
    if (plan->peers.ranks > 1)
        introduce_rank(plan);

    ShotQueue queue = {.list = &plan->chosen};
    status = cluster_open_queue(run->cluster, &queue, error);
    if (status == STATUS_OK)
        status = supervise_run(plan, &queue, run->output, error);
    int own_signal = interrupt_signal();
    status = write_report(run, status, error);
    if (status != STATUS_OK && plan->peers.ranks > 1)
        log_notice("takes no more shots, and waits for the other ranks: %s", error->fact);
    cluster_close_queue(run->cluster);
    *signal = cluster_most(run->cluster, own_signal);
    TRY(cluster_agree(run->cluster, status, error));

    if (run->is_first && *signal)
        log_notice("interrupted; --resume goes on from what is in %s", plan->settings->directory);
    else if (run->is_first)
        log_notice("done: the results are in %s", plan->settings->directory);
    return STATUS_OK;
}

static Status obey(Run *run, int *signal, Error *error) {
    TRY(make_plan(run, error));
    if (run->arguments->command == COMMAND_RUN)
        return run_shots(run, signal, error);
    if (!run->is_first)
        return STATUS_OK;
    if (run->arguments->command == COMMAND_PREVIEW)
        return preview_write(run->plan, run->arguments->folder, error);
    fputs(run->plan->text, stdout);
    /* Only a warning: the run may be made elsewhere, or replace what now fills the disk. */
    Error shortage;
    if (existing_check_room(run->plan, &(ExistingResults){0}, &shortage) != STATUS_OK)
        log_warning_from(&shortage);
    return STATUS_OK;
}

Status run_job(const Arguments *arguments, Cluster *cluster, int *signal, Error *error) {
    Run run = {.arguments = arguments, .cluster = cluster, .is_first = cluster_rank(cluster) == 0};
    log_mute(!run.is_first);
    *signal = 0;
    Status status = obey(&run, signal, error);
    output_destroy(run.output);
    plan_destroy(run.plan);
    settings_destroy(run.settings);
    return status;
}
