#include "coordinator/store/trace_files.h"
#include "tests/unit/store/mock.h"

static void fill_spool(Mock *mock, Partial *spool) {
    int64_t receivers = survey_most_receivers(&mock->solver.survey),
            levels = mock->solver.scheme.timing.steps + 1;
    assert_ok(mock, shot_create(&mock->task, 1, &mock->shot, &mock->error));
    assert_ok(mock, partial_create(spool, scratch_path("spool"), 1, &receivers, &mock->error));
    assert_ok(mock, partial_start(spool, &mock->error));
    float *row = scratch_alloc(receivers, sizeof *row);
    for (int64_t level = 0; level < levels; level++) {
        for (int64_t i = 0; i < receivers; i++)
            row[i] = (float)(level * 1024 + i % 1021);
        assert_ok(mock, partial_write(spool, level * receivers, receivers, row, &mock->error));
    }
}

static void clean_up(Mock *mock, Partial *spool) {
    partial_destroy(spool);
    shot_destroy(mock->shot);
    mock_destroy(mock);
}

Test(traces, a_spool_wider_than_one_strip_is_transposed_into_both_formats) {
    enum { RECEIVERS = 4300, SAMPLES = 4001, SEGY_HEADERS = 3600, TRACE_HEADER = 240 };
    Mock *mock = mock_create("1", "time.steps=4000", "output.traces.formats=[npy, segy]",
                             "receivers=[{line: {from: [1000, 20], to: [1600, 20], count: 4300}}]");
    Partial spool;
    atomic_bool cancel = false;
    fill_spool(mock, &spool);
    assert_ok(mock, traces_write(mock->shot, &mock->store.fingerprint, &spool, scratch_folder(), 3,
                                 &cancel, &mock->error));
    clean_up(mock, &spool);

    Tensor traces = tensor_load("traces.npy");
    cr_assert(traces.shape[0] == RECEIVERS && traces.shape[1] == SAMPLES);
    const char *segy = scratch_read("traces.sgy", NULL) + SEGY_HEADERS;
    int64_t wrong = 0;
    for (int64_t i = 0; i < RECEIVERS; i++) {
        segy += TRACE_HEADER;
        for (int64_t k = 0; k < SAMPLES; k++, segy += sizeof(float)) {
            float wanted = (float)(k * 1024 + i % 1021);
            uint32_t bits[2];
            memcpy(&bits[0], segy, sizeof wanted);
            memcpy(&bits[1], &wanted, sizeof wanted);
            wrong +=
                traces.values[i * SAMPLES + k] != wanted || __builtin_bswap32(bits[0]) != bits[1];
        }
    }
    cr_assert_eq(wrong, 0);
}

Test(traces, a_cancelled_conversion_leaves_no_file) {
    Mock *mock = mock_plain("1");
    Partial spool;
    atomic_bool cancel = true;
    fill_spool(mock, &spool);
    cr_assert_eq(traces_write(mock->shot, &mock->store.fingerprint, &spool, scratch_folder(), 2,
                              &cancel, &mock->error),
                 STATUS_OUTPUT);
    clean_up(mock, &spool);
    cr_assert(!scratch_exists("traces.npy") && !scratch_exists("traces.npy.tmp"));
}
