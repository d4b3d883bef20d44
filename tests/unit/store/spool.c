#include "coordinator/store/spool.h"
#include "tests/support/results.h"

#include <criterion/criterion.h>

static float value_at(int64_t level, int64_t receiver) {
    return (float)(level * 7 + receiver % 1001);
}

/* As a worker does: whole levels, or parts of one where it is longer than a record. */
static void send_levels(Spool *spool, int member, const RankJob *rank_job, int64_t first,
                        int64_t end) {
    static Record record = {.kind = RECORD_TRACES};
    int64_t count = rank_job->job.head.receiver_count;
    Error error;
    for (record.first_row = first; record.first_row < end; record.first_row += record.rows) {
        record.rows = clamp_i64(RECORD_FLOATS / count, 1, end - record.first_row);
        for (int64_t column = 0; column < count; column += RECORD_FLOATS) {
            record.first_column = column;
            record.columns = min_i64(RECORD_FLOATS, count - column);
            float *to = record.values;
            for (int64_t row = 0; row < record.rows; row++)
                for (int64_t i = 0; i < record.columns; i++)
                    *to++ = value_at(record.first_row + row, rank_job->receiver_index[column + i]);
            cr_assert_eq(spool_take(spool, member, &record, &error), STATUS_OK, "%s", error.fact);
        }
    }
}

/* Member 1 has every `stride`-th receiver, and sends nothing until member 0 is done. */
static void check_spool(int64_t width, int64_t levels, int64_t stride) {
    RankJob jobs[2] = {0};
    int64_t *index[2];
    for (int member = 0; member < 2; member++)
        jobs[member].receiver_index = index[member] = scratch_alloc(width, sizeof(int64_t));
    for (int64_t i = 0; i < width; i++)
        index[i % stride == 0][jobs[i % stride == 0].job.head.receiver_count++] = i;
    Decomposition decomposition = {.partition.members = 2, .jobs = jobs};
    Partial file;
    Spool *spool;
    Error error;
    cr_assert_eq(partial_create(&file, scratch_path("spool.npy"), 1, &width, &error), STATUS_OK);
    cr_assert_eq(partial_start(&file, &error), STATUS_OK);
    cr_assert_eq(spool_create(&file, levels, &decomposition, &spool, &error), STATUS_OK);

    send_levels(spool, 0, &jobs[0], 0, levels);
    cr_assert(spool_publish(spool, levels - 1, &error) == STATUS_OK && file.published == 0);
    send_levels(spool, 1, &jobs[1], 0, 1);
    cr_assert(spool_publish(spool, levels - 1, &error) == STATUS_OK && file.published == 1);
    send_levels(spool, 1, &jobs[1], 1, levels);
    cr_assert(spool_publish(spool, levels - 1, &error) == STATUS_OK && file.published == levels);

    float *values = scratch_alloc(width, sizeof *values);
    int64_t wrong = 0;
    for (int64_t level = 0; level < levels; level++) {
        cr_assert_eq(partial_read(&file, level * width, width, values, &error), STATUS_OK);
        for (int64_t i = 0; i < width; i++)
            wrong += values[i] != value_at(level, i);
    }
    cr_assert_eq(wrong, 0);
    spool_destroy(spool);
    partial_destroy(&file);
}

Test(spool, interleaved_receivers_come_out_in_order) {
    check_spool(37, 50, 2);
}

Test(spool, a_member_may_lag_by_more_levels_than_memory_holds) {
    check_spool(100000, 180, 997);
}

Test(spool, a_level_may_be_longer_than_a_record) {
    check_spool(RECORD_FLOATS + 5000, 3, 500);
}
