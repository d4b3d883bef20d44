#include "tests/support/program.h"
#include "tests/support/results.h"

#include <stdlib.h>
#include <string.h>

static Program *run_within(double mebibytes) {
    const char *script = scratch_format("ulimit -v %.0f; exec \"$0\" run.yaml --overwrite --set "
                                        "run.backend=cpu",
                                        1024 * mebibytes);
    return program_start(ARGUMENTS("sh", "-c", script, program_path("isofd-coord")));
}

Test(memory_limit, a_job_is_refused_before_it_deletes_and_runs_within_what_it_asks_for) {
#if defined(__SANITIZE_ADDRESS__)
    cr_skip_test("AddressSanitizer cannot run under ulimit -v");
#endif
    scratch_write("run.yaml", "grid: {shape: [21, 21], spacing: 10}\n"
                              "model: {velocity: 2000}\n"
                              "time: {steps: 10}\n"
                              "source: {position: [100, 100], wavelet: {frequency: 20}}\n"
                              "receivers: {line: {from: [0, 50], to: [200, 50], count: 300000}}\n"
                              "run: {threads: 1}\n");
    coord_ok("run.yaml", "--set", "receivers=[[50, 50]]");
    Program *run = program_expect(run_within(300), 2);
    assert_said(run, "`ulimit -v` allows 300 MiB");
    cr_assert(scratch_exists("out/shot-0001/traces.npy"));
    char *unit;
    double needed = strtod(strstr(run->err, "needs up to ") + strlen("needs up to "), &unit);
    program_expect(run_within(1.01 * needed * (unit[1] == 'G' ? 1024 : 1)), 0);
}
