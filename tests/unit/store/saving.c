#include "coordinator/store/manifest.h"
#include "tests/unit/store/mock.h"

#include <unistd.h>

#define NEWEST MOCK_SHOT "checkpoint-00000012"

/* Leaves checkpoints at steps 6 and 12, and output up to step 17. */
static void break_off_shot(int64_t id) {
    Mock *mock = mock_open(mock_plain(id == 1 ? "1" : "2"), EXISTING_OVERWRITE);
    mock_begin(mock, id);
    mock_save(mock, 6);
    mock_save(mock, 12);
    mock_step(mock, 17);
    cr_assert_eq(mock_stop(mock, NULL), 12);
    mock_destroy(mock);
}

/* Resumes with two workers instead of three, checks the results, and gives the starting step. */
static int64_t resume(void) {
    Mock *mock = mock_create("1", "run.workers=2", "run.team_size=2");
    json_t *report = mock_end(mock_run(mock_open(mock, EXISTING_RESUME)), OUTCOME_OK);
    assert_mock_results(1);
    return document_integer(report, "shots.0.resumed_from_step");
}

/* A negative offset counts from the end. */
static void flip_bit(const char *name, int64_t offset) {
    int64_t size;
    char *bytes = scratch_read(name, &size);
    bytes[offset < 0 ? size + offset : offset] ^= 1;
    scratch_write_bytes(name, bytes, size);
}

static void assert_falls_back(const char *reason) {
    cr_assert_eq(resume(), 6);
    cr_assert(has_warned("the checkpoint at step 12 is damaged") && has_warned(reason));
}

Test(saving, a_resume_goes_on_from_the_newest_checkpoint_and_drops_later_output) {
    break_off_shot(1);
    cr_assert_eq(resume(), 12);
    cr_assert(!has_warned("damaged"));
}

Test(saving, only_the_two_newest_checkpoints_are_kept) {
    Mock *mock = mock_open(mock_plain("1"), EXISTING_REFUSE);
    mock_begin(mock, 1);
    for (int step = 2; step <= 8; step += 2)
        mock_save(mock, step);
    mock_stop(mock, NULL);
    mock_destroy(mock);
    for (int step = 2; step <= 8; step += 2) {
        cr_assert_eq(scratch_exists(scratch_format(MOCK_SHOT "checkpoint-%08d.bin", step)),
                     step > 4);
        cr_assert_eq(scratch_exists(scratch_format(MOCK_SHOT "checkpoint-%08d.json", step)),
                     step > 4);
    }
}

Test(saving, a_checkpoint_that_was_not_committed_does_not_count) {
    Mock *mock = mock_open(mock_plain("1"), EXISTING_REFUSE);
    mock_begin(mock, 1);
    mock_save(mock, 6);
    mock_write_checkpoint(mock, 12);
    cr_assert_eq(mock_stop(mock, NULL), 6);
    mock_destroy(mock);
    cr_assert(!scratch_exists(NEWEST ".bin") && !scratch_exists(NEWEST ".bin.tmp"));
    cr_assert_eq(resume(), 6);
}

Test(saving, a_checkpoint_at_the_step_resumed_from_leaves_that_one_whole) {
    break_off_shot(1);
    Mock *mock = mock_open(mock_plain("1"), EXISTING_RESUME);
    Save save;
    mock_begin(mock, 1);
    assert_ok(mock, MOCK_SINK(mock)->checkpoints->begin(mock->files, 12, &save, &mock->error));
    cr_assert_eq(mock_stop(mock, NULL), 12);
    mock_destroy(mock);
    cr_assert_eq(resume(), 12);
}

Test(saving, an_altered_data_file_falls_back) {
    break_off_shot(1);
    flip_bit(NEWEST ".bin", 1000);
    assert_falls_back("fails its checksum");
}

Test(saving, a_data_file_cut_short_falls_back) {
    break_off_shot(1);
    cr_assert_eq(truncate(scratch_path(NEWEST ".bin"), 3000), 0);
    assert_falls_back("has 3000 bytes");
}

Test(saving, the_data_file_of_another_shot_falls_back) {
    break_off_shot(1);
    break_off_shot(2);
    int64_t size;
    const char *other = scratch_read("out/shot-0002/checkpoint-00000012.bin", &size);
    scratch_write_bytes(NEWEST ".bin", other, size);
    assert_falls_back("does not match its manifest");
}

Test(saving, an_altered_manifest_falls_back) {
    break_off_shot(1);
    flip_bit(NEWEST ".json", -20);
    assert_falls_back("00000012.json does not match its checksum");
}

Test(saving, a_missing_manifest_falls_back) {
    break_off_shot(1);
    scratch_remove(NEWEST ".json");
    assert_falls_back("00000012.json");
}

Test(saving, traces_altered_after_the_older_checkpoint_fall_back_to_it) {
    break_off_shot(1);
    flip_bit(MOCK_SHOT "partial-traces.npy", 128 + 9LL * MOCK_RECEIVERS * 4);
    assert_falls_back("partial-traces.npy does not match its checksum");
}

Test(saving, frames_altered_before_both_checkpoints_start_the_shot_again) {
    break_off_shot(1);
    flip_bit(MOCK_SHOT "partial-slice-field.npy", 200);
    cr_assert_eq(resume(), 0);
    cr_assert(has_warned("falling back to the start of the shot"));
}

Test(saving, a_slice_renamed_just_before_a_kill_is_taken_back) {
    break_off_shot(1);
    cr_assert_eq(rename(scratch_path(MOCK_SHOT "partial-slice-field.npy"),
                        scratch_path(MOCK_SHOT "slice-field.npy")),
                 0);
    cr_assert_eq(resume(), 12);
}

Test(saving, checkpoints_outlive_a_damaged_record_and_still_tell_a_changed_job) {
    break_off_shot(1);
    scratch_write(MOCK_SHOT "shot.json", "{");
    Mock *mock = mock_create("1", "model.velocity=1800");
    cr_assert_eq(mock_try_open(mock, EXISTING_RESUME), STATUS_INPUT);
    assert_has(mock->error.detail, "model.velocity");
    mock_destroy(mock);
    cr_assert_eq(resume(), 12);
}

Test(saving, a_checkpoint_of_a_later_format_is_refused_and_left_alone) {
    break_off_shot(1);
    int64_t size;
    char *text = scratch_read(NEWEST ".json", &size);
    strstr(text, "\"format\": 1")[strlen("\"format\": ")] = '2';
    manifest_seal(text, (size_t)size);
    scratch_write_bytes(NEWEST ".json", text, size);
    Mock *mock = mock_plain("1");
    cr_assert_eq(mock_try_open(mock, EXISTING_RESUME), STATUS_INPUT);
    assert_has(mock->error.fact, "has format 2");
    mock_destroy(mock);
    cr_assert(scratch_exists(NEWEST ".bin"));
}

Test(saving, a_manifest_cut_or_altered_at_any_byte_is_refused) {
    break_off_shot(1);
    int64_t size, accepted = 0;
    char *text = scratch_read(NEWEST ".json", &size);
    Manifest manifest;
    Error why;
    for (int64_t at = 0; at < size; at++) {
        accepted += manifest_parse(text, (size_t)at, "m", &manifest, &why) != FOUND_DAMAGED;
        for (int bit = 0; bit < 8; bit++) {
            ((unsigned char *)text)[at] ^= 1 << bit;
            accepted += manifest_parse(text, (size_t)size, "m", &manifest, &why) != FOUND_DAMAGED;
            ((unsigned char *)text)[at] ^= 1 << bit;
        }
    }
    cr_assert_eq(accepted, 0);
    cr_assert_eq(manifest_parse(text, (size_t)size, "m", &manifest, &why), FOUND_WHOLE);
    cr_assert(manifest.shot == 1 && manifest.step == 12 && manifest.backend == BACKEND_CPU);
    manifest_destroy(&manifest);
}
