/* Fields that grow by themselves, and fields that only seem to. */
#include "tests/system/fault_drill.h"

#define set(setting) "--set", setting

static void write_unstable_job(void) {
    scratch_write("run.yaml",
                  "grid: {shape: [21, 21], spacing: 10}\n"
                  "model:\n"
                  "  velocity: 2000\n"
                  "  density: {layers: [{top: 0, value: 1000}, {top: 195, value: 2600}]}\n"
                  "boundary: {width: 3}\n"
                  "time: {duration: 20}\n"
                  "source: {position: [100, 100], wavelet: {frequency: 10}}\n"
                  "receivers: [[100, 100]]\n");
}

static int64_t step_of_verdict(Program *run) {
    assert_said(program_expect(run, 4), "boundary.width");
    json_t *report = drill_report("out");
    cr_assert_str_eq(document_text(report, "fault.kind"), "numerical");
    return document_integer(report, "fault.step");
}

Test(growth, unstable_layers_end_the_run_at_one_step_however_it_is_run) {
    write_unstable_job();
    int64_t step = step_of_verdict(coord_start("run.yaml"));
    cr_assert_eq(step_of_verdict(coord_start("run.yaml", "--overwrite", set("run.workers=2"))),
                 step);
    cr_assert_eq(step_of_verdict(coord_start("run.yaml", "--overwrite", DRILL_CHECKPOINTS)), step);
    cr_assert_gt(drill_checkpoint_step("out", 1), 0);
    cr_assert_eq(step_of_verdict(coord_start("run.yaml", "--resume")), step);
    cr_assert_eq(step_of_verdict(coord_start("run.yaml", "--overwrite", set("source.position=null"),
                                             set("shots=[[100, 100], [100, 100], [100, 100]]"))),
                 step);
    coord_ok("run.yaml", "--overwrite", set("boundary.width=20"));
}

Test(growth, sources_that_come_late_ring_or_focus_are_no_growth) {
    write_unstable_job();
    const char *ring = "source.array=[{offset: [60, 0]}, {offset: [-60, 0]}, {offset: [0, 60]}, "
                       "{offset: [0, -60]}, {offset: [0, 0], delay: 3, amplitude: 1e6}]";
    const char *cases[] = {"source.wavelet={frequency: 10, delay: 3.9, amplitude: 1e20}",
                           "source.wavelet={frequency: 10, delay: 0}",
                           "source.wavelet={frequency: 0.2}",
                           "source.mode=set",
                           ring,
                           "model.density={layers: [{top: 0, value: 300}, {top: 65, value: 2700}, "
                           "{top: 135, value: 300}]}",
                           "model.velocity={layers: [{top: 0, value: 6000}, {top: 95, value: 300}, "
                           "{top: 105, value: 6000}]}",
                           "grid.spacing=[100, 5]",
                           "boundary={type: none}"};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        coord_ok("run.yaml", "--overwrite", set("boundary={width: 20, free_surface: true}"),
                 set("model.density=1000"), set("time.duration=4"), set(cases[i]));
}
