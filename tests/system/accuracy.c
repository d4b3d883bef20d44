/* A grid that grid.accuracy picks, with the ways of running a job. */
#include "tests/support/program.h"
#include "tests/support/results.h"

#include <stdlib.h>

#define INTO_OTHER "run.yaml", "--set=output.directory=other"

static void run_plainly(const char *grid, const char *q, const char *points) {
    scratch_write(
        "run.yaml",
        "grid: {%s, accuracy: 0.1}\ntime: {duration: 0.2}\n"
        "model: {velocity: {layers: [{top: 0, value: 2000}, {top: 90, value: 2600}]}, q: %s}\n"
        "source: {wavelet: {frequency: 10}}\nshots: %s\nreceivers: %s\nrun: {threads: 1}\n",
        grid, q, points, points);
    coord_ok("run.yaml", "--set=run.workers=1", "--set=run.batch=1");
}

static void assert_same_as_plain(void) {
    assert_same_npy("other/shot-0001/traces.npy", "out/shot-0001/traces.npy");
    assert_same_npy("other/shot-0002/traces.npy", "out/shot-0002/traces.npy");
    scratch_remove("other");
}

Test(accuracy, teams_kernels_and_two_steps_a_pass_give_the_same_bits_in_3d) {
    run_plainly("size: [900, 70, 120], order: 8", "null", "[[410, 45, 33], [520, 60, 51]]");
    coord_ok(INTO_OTHER, "--set=run.workers=2", "--set=run.team_size=2",
             "--set=run.steps_per_pass=2");
    assert_same_as_plain();
    coord_ok(INTO_OTHER, "--set=run.workers=1", "--set=run.kernel=portable", "--set=run.batch=1");
    assert_same_as_plain();
    coord_ok(INTO_OTHER, "--set=run.workers=1", "--set=run.batch=2");
    assert_same_as_plain();
}

Test(accuracy, batches_and_a_resume_give_the_same_bits_in_2d_with_q) {
    run_plainly("size: [900, 300]", "50", "[[310, 33], [520, 51]]");
    coord_ok(INTO_OTHER, "--set=run.workers=1", "--set=run.batch=2");
    assert_same_as_plain();
    coord_ok(INTO_OTHER, "--shots=1");
    assert_said(program_expect(coord_start(INTO_OTHER, "--resume", "--set=grid.weights=taylor"), 2),
                "grid.");
    coord_ok(INTO_OTHER, "--resume");
    assert_same_as_plain();
}
