#include "proto/checkpoint.h"
#include "tests/support/domains.h"
#include "tests/support/scratch.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { STEP = 40 };
static Error error;

static const char *write_planes(const Domain *domain, int64_t planes) {
    const char *path = scratch_path("state.bin");
    CheckpointFile file;
    float *record = checkpoint_allocate_record(domain);
    cr_assert_eq(checkpoint_create(path, domain, STEP, &error), STATUS_OK);
    cr_assert_eq(checkpoint_open(&file, path, domain, STEP, true, &error), STATUS_OK);
    for (int64_t x = 0; x < planes; x++) {
        for (int64_t i = 0; i < checkpoint_plane_floats(domain, x); i++)
            record[i] = (float)(x + i);
        cr_assert_eq(checkpoint_write_plane(&file, x, record, &error), STATUS_OK);
    }
    checkpoint_close(&file);
    free(record);
    return path;
}

Test(checkpoint, a_file_that_is_cut_or_altered_anywhere_is_refused) {
    Domain domain = domain_of(3, 1, 2, 2, 1);
    const char *path = write_planes(&domain, 5);
    int64_t size;
    char *bytes = scratch_read(path, &size);
    cr_assert_eq(size, checkpoint_bytes(&domain));
    cr_assert_eq(checkpoint_verify(path, &domain, STEP, &error), STATUS_OK);
    for (int64_t i = 0; i < size; i += 3) {
        scratch_write_bytes(path, bytes, i);
        cr_assert_eq(checkpoint_verify(path, &domain, STEP, &error), STATUS_INPUT);
        bytes[i] ^= 16;
        scratch_write_bytes(path, bytes, size);
        cr_assert_eq(checkpoint_verify(path, &domain, STEP, &error), STATUS_INPUT);
        bytes[i] ^= 16;
    }
}

Test(checkpoint, a_missing_plane_another_step_and_another_grid_are_refused) {
    Domain domain = domain_of(3, 1, 2, 2, 1), turned = domain_of(3, 2, 1, 2, 1);
    cr_assert_eq(checkpoint_verify(write_planes(&domain, 4), &domain, STEP, &error), STATUS_INPUT);
    const char *path = write_planes(&domain, 5);
    cr_assert_eq(checkpoint_verify(path, &domain, STEP + 2, &error), STATUS_INPUT);
    cr_assert_eq(checkpoint_verify(path, &turned, STEP, &error), STATUS_INPUT);
}
