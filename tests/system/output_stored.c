/* Folders that earlier releases wrote must still open. Each of tests/system/stored/format-N was
 * made by the release that brought in that format, and is never made again: it holds a finished
 * shot, and one that was broken off after a checkpoint. */
#include "tests/support/program.h"
#include "tests/support/results.h"

#include <limits.h>
#include <stdlib.h>

/* Another release or back end rounds differently. */
static const double TOLERANCE = 1e-4;

static void assert_close_to_fresh(const char *file) {
    Tensor found = tensor_load(scratch_format("stored/out/%s", file));
    Tensor fresh = tensor_load(scratch_format("stored/fresh/%s", file));
    cr_assert_eq(found.count, fresh.count);
    cr_assert_lt(relative_l2(found.values, fresh.values, fresh.count), TOLERANCE, "%s", file);
}

Test(output_stored, format_1_results_are_kept_and_its_checkpoint_is_resumed) {
    char source[PATH_MAX];
    cr_assert_not_null(realpath("tests/system/stored/format-1", source),
                       "run the tests from the root of the repository");
    program_expect(program_start(ARGUMENTS("cp", "-R", source, "stored")), 0);
    program_expect(program_start(ARGUMENTS("chmod", "-R", "u+w", "stored")), 0);
    const char *record = scratch_read("stored/out/shot-0001/shot.json", NULL);

    Program *run = coord_ok("stored/run.yaml", "--resume");
    json_t *report = document_load("stored/out/report.json");
    cr_assert_str_eq(document_text(report, "status"), "ok");
    cr_assert_str_eq(scratch_read("stored/out/shot-0001/shot.json", NULL), record, "%s", run->err);
    cr_assert_eq(document_integer(report, "shots.1.resumed_from_step"), 80, "%s", run->err);
    cr_assert_eq(program_has_said(run, "made on the cpu back end"), test_backend_is_cuda());

    coord_ok("stored/run.yaml", "--set", "output.directory=fresh");
    for (int shot = 1; shot <= 2; shot++) {
        assert_close_to_fresh(scratch_format("shot-%04d/traces.npy", shot));
        assert_close_to_fresh(scratch_format("shot-%04d/slice-xz.npy", shot));
    }
}
