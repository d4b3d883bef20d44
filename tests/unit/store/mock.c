#include "tests/unit/store/mock.h"

#include "coordinator/log/log.h"
#include "proto/checkpoint.h"

#include <dirent.h>
#include <poll.h>
#include <stdlib.h>

static const char JOB[] =
    "grid: {shape: [64, 12], spacing: 10, origin: [1000, 0], order: 4}\n"
    "model: {velocity: {layers: [{top: 0, value: 1500}, {top: 55, value: 2500}]}}\n"
    "time: {steps: 20, dt: 0.001, dispersion_correction: false}\n"
    "boundary: {type: none}\n"
    "source: {wavelet: {type: ricker, frequency: 10}}\n"
    "shots: [[1100, 50], [1200, 50], [1300, 50]]\n"
    "receivers: [[1600, 20], [1010, 30], [1320, 40], [1020, 20]]\n"
    "output:\n"
    "  traces: {interval: 0.001}\n"
    "  slices: [{name: field, every: 0.005}]\n"
    "run: {backend: cpu, workers: 3, team_size: 3}\n";

Mock *mock_create_list(const char *shots, int rank, int ranks, const char *const *overrides) {
    static const DeviceList devices = {.cpu = {.index = -1,
                                               .kernels = 1 << KERNEL_PORTABLE,
                                               .total_bytes = 1LL << 40,
                                               .free_bytes = 1LL << 40,
                                               .cores = 3,
                                               .name = "test processor"}};
    Mock *mock = scratch_alloc(1, sizeof *mock);
    int count = 0;
    while (overrides[count])
        count++;
    log_mute(true);
    assert_ok(mock, settings_load(scratch_write("run.yaml", "%s", JOB), overrides, count,
                                  &mock->settings, &mock->error));
    Peers peers = LONE_PEER;
    peers.rank = rank;
    peers.ranks = ranks;
    assert_ok(mock, solver_create(mock->settings, &(Machine){devices, peers}, shots, &mock->solver,
                                  &mock->error));
    mock->task = solver_task(&mock->solver, &mock->solver.chosen);
    StoreOptions options = {.plan_text = mock->solver.plan_text,
                            .launch = ranks > 1 ? "one launch" : NULL};
    assert_ok(mock, store_create(&mock->task, &mock->solver.resources, &options, &mock->store,
                                 &mock->error));
    return mock;
}

void mock_destroy(Mock *mock) {
    store_destroy(&mock->store);
    solver_destroy(&mock->solver);
    settings_destroy(mock->settings);
}

Status mock_try_open(Mock *mock, ExistingPolicy policy) {
    mock->store.policy = policy;
    return store_open(&mock->store, &mock->error);
}

Mock *mock_open(Mock *mock, ExistingPolicy policy) {
    assert_ok(mock, mock_try_open(mock, policy));
    return mock;
}

void mock_begin(Mock *mock, int64_t id) {
    mock->start = (StartPoint){0};
    assert_ok(mock, shot_create(&mock->task, id, &mock->shot, &mock->error));
    assert_ok(mock, decomposition_create(mock->shot, &mock->solver.resources,
                                         &mock->solver.resources.teams[0], &mock->decomposition,
                                         &mock->error));
    assert_ok(mock, MOCK_SINK(mock)->begin(&mock->store.sink, mock->decomposition, &mock->files,
                                           &mock->start, &mock->error));
    mock->step = mock->start.step > 0 ? mock->start.step : -1;
    mock->work = (TeamWork){.loop_start_s = 100.0 * (double)id,
                            .loop_end_s = 100.0 * (double)id + 2,
                            .members = mock->decomposition->partition.members};
    for (int i = 0; i < mock->work.members; i++)
        mock->work.member[i] =
            (MemberWork){.worker = {i, 500 + i, mock->solver.resources.machine.devices.cpu},
                         .ready = {i == 0 ? HALO_DIRECT : HALO_STAGED, "", "fake"},
                         .cells_updated = 1000000000,
                         .spent_s = {1, 0.5, 0.25, 0.125}};
}

float mock_sample(int64_t shot, int64_t step, int64_t receiver) {
    return (float)(1000000 * shot + 20000 * step + receiver);
}

float mock_cell(int64_t shot, int64_t step, int64_t row, int64_t column) {
    return (float)(1000000 * shot + 10000 * step + 100 * row + column);
}

static void send_traces(Mock *mock, int member, int64_t step, Record *record) {
    const RankJob *rank_job = &mock->decomposition->jobs[member];
    record->kind = RECORD_TRACES;
    record->columns = rank_job->job.head.receiver_count;
    for (int64_t first = mock->step + 1; record->columns > 0 && first <= step;
         first += 3 + member) {
        record->first_row = first;
        record->rows = min_i64(3 + member, step + 1 - first);
        for (int64_t i = 0; i < record->rows * record->columns; i++)
            record->values[i] = mock_sample(mock->shot->id, first + i / record->columns,
                                            rank_job->receiver_index[i % record->columns]);
        assert_ok(mock, MOCK_SINK(mock)->take(mock->files, member, record, &mock->error));
    }
}

/* Only slices whose rows run along x. */
static void send_frames(Mock *mock, int member, int64_t step, Record *record) {
    Box window = domain_window(&mock->shot->domain);
    Box own = box_intersect(window, partition_slab(&mock->decomposition->partition, member));
    record->kind = RECORD_SLICE;
    record->first_row = own.lo[AXIS_X] - window.lo[AXIS_X];
    record->rows = box_length(own, AXIS_X);
    for (record->slice = 0; record->slice < mock->shot->slice_count; record->slice++) {
        const ShotSlice *slice = &mock->shot->slices[record->slice];
        record->columns = slice->shape[1];
        for (record->frame = 0; record->frame < slice->slice->step_count; record->frame++) {
            int64_t at = slice->slice->steps[record->frame];
            if (at <= mock->step || at > step)
                continue;
            for (int64_t i = 0; i < record->rows * record->columns; i++)
                record->values[i] =
                    mock_cell(mock->shot->id, at, record->first_row + i / record->columns,
                              i % record->columns);
            assert_ok(mock, MOCK_SINK(mock)->take(mock->files, member, record, &mock->error));
        }
    }
}

void mock_step(Mock *mock, int64_t step) {
    static Record record;
    for (int member = mock->work.members - 1; member >= 0; member--) {
        send_traces(mock, member, step, &record);
        send_frames(mock, member, step, &record);
    }
    mock->work.step = mock->step = step;
    assert_ok(mock, MOCK_SINK(mock)->advance(mock->files, step, &mock->error));
}

void mock_write_checkpoint(Mock *mock, int64_t step) {
    const Domain *domain = &mock->shot->domain;
    Save save;
    CheckpointFile file;
    mock_step(mock, step);
    assert_ok(mock, MOCK_SINK(mock)->checkpoints->begin(mock->files, step, &save, &mock->error));
    assert_ok(mock, checkpoint_open(&file, save.path, domain, save.step, true, &mock->error));
    float *plane = checkpoint_allocate_record(domain);
    for (int64_t x = 0; x < domain_box(domain).hi[AXIS_X]; x++) {
        for (int64_t i = 0; i < checkpoint_plane_floats(domain, x); i++)
            plane[i] = mock_cell(mock->shot->id, step, x, i);
        assert_ok(mock, checkpoint_write_plane(&file, x, plane, &mock->error));
    }
    free(plane);
    checkpoint_close(&file);
}

void mock_save(Mock *mock, int64_t step) {
    mock_write_checkpoint(mock, step);
    assert_ok(mock, MOCK_SINK(mock)->checkpoints->commit(mock->files, &mock->error));
}

static void drop_shot(Mock *mock) {
    decomposition_destroy(mock->decomposition);
    shot_destroy(mock->shot);
}

int64_t mock_stop(Mock *mock, const Fault *fault) {
    int64_t saved_step;
    assert_ok(mock,
              MOCK_SINK(mock)->stop(mock->files, &mock->work, fault, &saved_step, &mock->error));
    drop_shot(mock);
    return saved_step;
}

Status mock_try_finish(Mock *mock, Fault *fault) {
    MOCK_SINK(mock)->finish(mock->files, &mock->work);
    mock->shot = NULL;
    drop_shot(mock);
    for (;;) {
        TRY(finisher_poll(&mock->store.sink.finisher, fault));
        if (finisher_is_idle(&mock->store.sink.finisher))
            return STATUS_OK;
        struct pollfd wake = {.fd = mock->store.sink.finisher.wake_fd, .events = POLLIN};
        cr_assert_eq(poll(&wake, 1, 120000), 1, "the output's descriptor never became readable");
    }
}

void mock_finish(Mock *mock) {
    Fault fault;
    mock_step(mock, mock->solver.scheme.timing.steps);
    cr_assert_eq(mock_try_finish(mock, &fault), STATUS_OK, "%s", fault.error.fact);
}

Mock *mock_run(Mock *mock) {
    for (int64_t i = 0; i < mock->solver.chosen.count; i++) {
        if (MOCK_SINK(mock)->is_kept(&mock->store.sink, mock->solver.chosen.ids[i]))
            continue;
        mock_begin(mock, mock->solver.chosen.ids[i]);
        mock_finish(mock);
    }
    return mock;
}

json_t *mock_end(Mock *mock, Outcome outcome) {
    assert_ok(mock, store_write_report(&mock->store, outcome, NULL, &mock->error));
    mock_destroy(mock);
    return document_load("out/report.json");
}

void assert_mock_results(int64_t shot) {
    const char *folder = scratch_format("out/shot-%04d", (int)shot);
    Tensor traces = tensor_load(scratch_format("%s/traces.npy", folder));
    cr_assert(traces.shape[0] == MOCK_RECEIVERS && traces.shape[1] == MOCK_STEPS + 1);
    int64_t wrong = 0;
    for (int64_t i = 0; i < traces.count; i++)
        wrong += traces.values[i] != mock_sample(shot, i % (MOCK_STEPS + 1), i / (MOCK_STEPS + 1));
    Tensor frames = tensor_load(scratch_format("%s/slice-field.npy", folder));
    cr_assert(frames.shape[0] == MOCK_FRAMES && frames.shape[1] == 64 && frames.shape[2] == 12);
    for (int64_t i = 0; i < frames.count; i++)
        wrong += frames.values[i] != mock_cell(shot, i / 12 / 64 * 5, i / 12 % 64, i % 12);
    cr_assert_eq(wrong, 0);

    DIR *entries = opendir(scratch_path(folder));
    cr_assert_not_null(entries);
    for (const struct dirent *entry; (entry = readdir(entries));)
        cr_assert(!strstr(entry->d_name, "partial-") && !strstr(entry->d_name, "checkpoint-") &&
                      !strstr(entry->d_name, ".tmp"),
                  "%s is left", entry->d_name);
    closedir(entries);
}

bool has_warned(const char *text) {
    for (int i = 0; log_kept_warning(i); i++)
        if (strstr(log_kept_warning(i), text))
            return true;
    return false;
}
