/* Direct copies that hang, fault or crawl, as under an IOMMU, and host memory that cannot be
 * pinned.
 */
#include "tests/support/devices.h"
#include "tests/system/fault_drill.h"

static void need_direct_copies(void) {
    if (test_backend_is_cuda() && test_device()[1].name[0] && !test_device()[1].peers)
        cr_skip_test("the GPUs have no peer access");
}

static json_t *expect_staged_restart(Program *run, const char *folder, const char *deed) {
    drill_expect(run, 0);
    assert_said(run, scratch_format("a direct copy between workers %s", deed));
    assert_said(run, "now staged through host memory");
    cr_assert_not(program_has_said(run, "rank 1"), "%s", run->err);
    json_t *report = drill_report(folder);
    cr_assert_str_eq(document_text(report, "halo.0"), "staged");
    cr_assert_eq(document_length(report, "recovered"), 1);
    cr_assert(json_is_null(document_find(report, "recovered.0.rank")));
    drill_assert_whole(folder);
    return report;
}

Test(link, a_copy_that_hangs_or_faults_restarts_the_team_staged_without_retries) {
    need_direct_copies();
    drill_prepare(2);
    Program *early =
        drill_start("early", "rank=1,phase=copy,action=hang", "--set", drill_stall_setting());
    Program *late = drill_start("late", "rank=1,phase=copy,step=100,action=hang", "--set",
                                drill_stall_setting(), DRILL_CHECKPOINTS);
    Program *forced = drill_start("forced", "rank=1,phase=copy,action=hang", "--set",
                                  drill_stall_setting(), "--set", "run.halo=direct");
    Program *crash = drill_start_list("crash", "rank=1,phase=copy,action=crash", NULL);
    expect_staged_restart(crash, "crash", "failed");
    expect_staged_restart(early, "early", "hung");
    json_t *report = expect_staged_restart(late, "late", "hung");
    cr_assert_gt(document_integer(report, "shots.0.resumed_from_step"), 0);
    drill_expect_blame(forced, "forced", 1, "stall");
    assert_said(forced, "set run.halo to auto");
}

Test(link, the_restart_leaves_the_shot_its_retries) {
    need_direct_copies();
    drill_prepare(1);
    Program *run =
        drill_start("out", "rank=1,phase=copy,action=crash;step=50,action=kill,attempts=2", "--set",
                    "run.retries=1");
    assert_said(drill_expect(run, 0), "(retry 1 of 1)");
    drill_assert_whole("out");
}

Test(link, a_copy_that_crawls_is_staged_from_the_start) {
    drill_prepare(1);
    Program *run = drill_start("out", "rank=0,phase=copy,action=crawl,seconds=0.05", "--set",
                               "run.backend=cpu");
    assert_said(drill_expect(run, 0),
                "between ranks 0 and 1 are staged through host memory: a direct copy of one plane");
    json_t *report = drill_report("out");
    cr_assert_str_eq(document_text(report, "halo.1"), "direct");
    cr_assert_eq(document_length(report, "recovered"), 0);
}

Test(link, memory_that_cannot_be_pinned_costs_a_warning_and_no_bit) {
    drill_prepare(1);
    Program *run = drill_start("out", "action=no-pinning", "--set", "run.halo=staged");
    assert_said(drill_expect(run, 0), "cannot pin host memory");
    drill_assert_whole("out");
}
