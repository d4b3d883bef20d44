/* A solver in this process, with real workers. */
#include "coordinator/solver/solver.h"
#include "coordinator/log/log.h"
#include "coordinator/pool/probe.h"
#include "coordinator/task/memory_sink.h"
#include "tests/support/messages.h"
#include "tests/support/program.h"
#include "tests/support/results.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SHOTS = 3, RECEIVERS = 9 };

/* Every model here has the same fastest velocity, and so the same dt and absorbing profile. */
static const char *model_with_top(int top_m, int value) {
    return scratch_format("model.velocity={layers: [{top: 0, value: 1500}, {top: %d, value: %d}, "
                          "{top: 250, value: 3000}]}",
                          top_m, value);
}

typedef struct {
    Settings *settings;
    Solver solver;
    int workers;
    pid_t pids[MAX_WORKERS]; /* in the last task */
    Error error;
} Client;

static Settings *load_settings(const char *model) {
    Settings *settings;
    Error error;
    cr_assert_eq(settings_load(scratch_path("run.yaml"), &model, 1, &settings, &error), STATUS_OK,
                 "%s", error.fact);
    return settings;
}

static void open_client(Client *client, int workers, int team_size) {
    /* Workers are looked for beside the running program. */
    cr_assert(symlink("../bin/isofd-worker", program_path("../tests/isofd-worker")) == 0 ||
              errno == EEXIST);
    scratch_write("run.yaml",
                  "grid: {shape: [80, 30], spacing: 10}\n"
                  "time: {duration: 0.4}\n"
                  "source: {wavelet: {frequency: 15}}\n"
                  "shots: {line: {from: [105, 22], to: [695, 22], count: %d}}\n"
                  "receivers: {line: {from: [785, 13], to: [5, 13], count: %d}}\n"
                  "run: {backend: %s, workers: %d, team_size: %d, threads: 1}\n",
                  SHOTS, RECEIVERS, test_backend_name(), workers, team_size);
    log_mute(true);
    *client = (Client){.settings = load_settings(model_with_top(100, 2000)), .workers = workers};
    Machine machine = {.peers = LONE_PEER};
    cr_assert_eq(probe_devices(client->settings, &machine.devices, &client->error), STATUS_OK);
    cr_assert_eq(solver_create(client->settings, &machine, NULL, &client->solver, &client->error),
                 STATUS_OK, "%s", client->error.fact);
}

static void close_client(Client *client) {
    solver_destroy(&client->solver);
    settings_destroy(client->settings);
    for (int rank = 0; rank < client->workers; rank++)
        cr_assert_not(pid_is_alive(client->pids[rank]));
}

static Model *load_model(const char *text) {
    Settings *settings = load_settings(text);
    Model *model;
    Error error;
    cr_assert_eq(model_create(settings, &model, &error), STATUS_OK);
    settings_destroy(settings);
    return model;
}

static Status set_model(Client *client, const char *text) {
    return solver_set_models(&client->solver, (Model *[]){load_model(text)}, 1, &client->error);
}

static Status run_forward(Client *client, Tensor *traces) {
    Solver *solver = &client->solver;
    Task task = solver_task(solver, &solver->chosen);
    *traces =
        tensor_create(3, task_item_count(&task), RECEIVERS, solver->scheme.timing.traces.samples);
    size_t bytes = (size_t)traces->count * sizeof(float);
    int fd = memfd_create("traces", MFD_CLOEXEC);
    cr_assert_eq(ftruncate(fd, (off_t)bytes), 0);
    traces->values = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    memset(traces->values, 0xff, bytes);
    MemorySink memory;
    cr_assert_eq(memory_sink_create(&task, &solver->resources, shared_array_name(getpid(), fd),
                                    traces->values, &memory, &client->error),
                 STATUS_OK);
    StopRequest stop = {.wake_fd = -1};
    TaskRun run = {.task = &task, .sink = &memory.sink, .stop = &stop};
    Status status = solver_run(solver, &run, &client->error);
    for (int rank = 0; rank < client->workers; rank++)
        client->pids[rank] = memory.workers[rank].pid;
    memory_sink_destroy(&memory);
    return status;
}

static void assert_is_as_a_run(Tensor traces, int index, const char *model) {
    coord_ok("run.yaml", "--overwrite", "--set", model);
    for (int shot = 0; shot < SHOTS; shot++) {
        Tensor wanted = tensor_load(scratch_format("out/shot-%04d/traces.npy", shot + 1));
        cr_assert(wanted.count * traces.shape[0] == traces.count && tensor_peak(wanted) > 0);
        cr_assert_arr_eq(tensor_row(traces, index * SHOTS + shot), wanted.values,
                         wanted.count * sizeof(float));
    }
}

static void assert_forward_is_as_a_run(Client *client, const char *model) {
    Tensor traces;
    cr_assert_eq(run_forward(client, &traces), STATUS_OK, "%s", client->error.fact);
    assert_is_as_a_run(traces, 0, model);
}

static void check_two_models(int workers, int team_size) {
    Client client;
    open_client(&client, workers, team_size);
    assert_forward_is_as_a_run(&client, model_with_top(100, 2000));
    pid_t first_pids[MAX_WORKERS];
    memcpy(first_pids, client.pids, sizeof first_pids);

    cr_assert_eq(set_model(&client, model_with_top(60, 2600)), STATUS_OK);
    assert_forward_is_as_a_run(&client, model_with_top(60, 2600));
    for (int rank = 0; rank < workers; rank++)
        cr_assert(client.pids[rank] == first_pids[rank] && pid_is_alive(first_pids[rank]));
    close_client(&client);
}

Test(solver, two_models_go_through_the_same_workers_and_give_the_bits_of_two_runs) {
    check_two_models(1, 1);
    check_two_models(4, 2);
}

Test(solver, a_model_that_is_too_fast_is_refused_and_the_last_one_stays) {
    Client client;
    open_client(&client, 1, 1);
    cr_assert_eq(set_model(&client, model_with_top(60, 3001)), STATUS_INPUT);
    assert_has(whole_message(&client.error), "3001 m/s");
    assert_forward_is_as_a_run(&client, model_with_top(100, 2000));
    close_client(&client);
}

Test(solver, after_a_worker_has_died_the_next_task_runs_on_new_ones) {
    Client client;
    Tensor traces;
    setenv("ISOFD_INJECT", "i-am-testing:rank=1,step=20,action=kill,attempts=1", 1);
    open_client(&client, 2, 2);
    cr_assert_eq(run_forward(&client, &traces), STATUS_WORKER);
    assert_has(client.error.fact, "rank 1");
    unsetenv("ISOFD_INJECT");
    assert_forward_is_as_a_run(&client, model_with_top(100, 2000));
    close_client(&client);
}

Test(solver, a_stack_of_models_runs_as_one_task) {
    Client client;
    Tensor traces;
    open_client(&client, 2, 1);
    const char *texts[] = {model_with_top(60, 2600), model_with_top(150, 1800)};
    Model *models[] = {load_model(texts[0]), load_model(texts[1])};
    cr_assert_eq(solver_set_models(&client.solver, models, 2, &client.error), STATUS_OK);
    cr_assert_eq(run_forward(&client, &traces), STATUS_OK, "%s", client.error.fact);
    for (int i = 0; i < 2; i++)
        assert_is_as_a_run(traces, i, texts[i]);
    close_client(&client);
}
