/* Many shots at a time, from the command line. On the CPU, run.batch asks for what a GPU does by
 * itself. */
#include "tests/support/messages.h"
#include "tests/system/survey_job.h"

#include <signal.h>

#define ALONE "--set", "run.batch=1", "--set", "output.directory=alone"
#define BATCHED "--set", "run.batch=4", "--set", "run.workers=1"
#define TRACE_FORMATS "--set", "output.traces.formats=[npy, segy]"

static void run_alone(void) {
    survey_job_write();
    coord_ok("survey.yaml", ALONE);
}

static void inject(const char *rule) {
    setenv("ISOFD_INJECT", scratch_format("i-am-testing:%s", rule), 1);
}

static void assert_statuses(const char *wanted) {
    json_t *report = document_load("out/report.json");
    const char *found = "";
    for (int i = 0; i < document_length(report, "shots"); i++)
        found = scratch_format("%s%s ", found,
                               document_text(report, scratch_format("shots.%d.status", i)));
    cr_assert_str_eq(found, wanted);
}

static void assert_same_file(const char *name) {
    int64_t size, wanted_size;
    const char *bytes = scratch_read(scratch_format("out/shot-0002/%s", name), &size);
    const char *wanted = scratch_read(scratch_format("alone/shot-0002/%s", name), &wanted_size);
    cr_assert(size == wanted_size && memcmp(bytes, wanted, (size_t)size) == 0, "%s", name);
}

Test(batch, each_shot_has_the_files_and_the_bits_that_it_has_alone) {
    survey_job_write();
    static const char *const APERTURES[] = {"model.aperture=null", "model.aperture=30"};
    for (size_t i = 0; i < COUNT_OF(APERTURES); i++) {
        coord_ok("survey.yaml", "--overwrite", ALONE, TRACE_FORMATS, "--set", APERTURES[i]);
        assert_said(
            coord_ok("survey.yaml", "--overwrite", BATCHED, TRACE_FORMATS, "--set", APERTURES[i]),
            "of up to 4 shots");
        survey_job_assert_same("out", "alone");
        assert_same_file("traces.sgy");
        assert_same_file("traces.json");
        cr_assert_gt(document_number(document_load("out/report.json"), "gpoints_per_second"), 0);
    }
}

Test(batch, teams_share_the_shots_out) {
    run_alone();
    coord_ok("survey.yaml", "--set", "run.batch=2", "--set", "run.workers=2");
    survey_job_assert_same("out", "alone");
}

Test(batch, a_death_fails_one_shot_keeps_those_before_it_and_a_resume_does_the_rest) {
    run_alone();
    inject("job=3,step=20,action=kill");
    assert_said(program_expect(coord_start("survey.yaml", BATCHED), 3), "in shot 3");
    assert_statuses("ok ok failed ");
    cr_assert_eq(document_integer(document_load("out/report.json"), "fault.shot"), 3);
    unsetenv("ISOFD_INJECT");
    assert_said(coord_ok("survey.yaml", "--resume", BATCHED), "keeping 2 of the 4");
    survey_job_assert_same("out", "alone");
}

Test(batch, a_death_costs_one_retry_of_one_shot) {
    run_alone();
    inject("job=2,step=20,action=kill,attempts=1");
    assert_said(coord_ok("survey.yaml", BATCHED, "--set", "run.retries=1"), "shot 2 starts again");
    survey_job_assert_same("out", "alone");
    cr_assert_eq(document_length(document_load("out/report.json"), "recovered"), 1);
}

Test(batch, a_worker_that_dies_at_its_start_loses_no_shot) {
    run_alone();
    inject("phase=startup,action=kill,attempts=1");
    coord_ok("survey.yaml", BATCHED, "--set", "run.retries=1");
    survey_job_assert_same("out", "alone");
}

Test(batch, a_field_that_blows_up_names_its_shot_and_its_cell) {
    survey_job_write();
    inject("job=2,step=20,action=nan");
    Program *run = program_expect(coord_start("survey.yaml", BATCHED), 4);
    assert_said(run, "in shot 2");
    assert_said(run, "one such cell is at");
    assert_statuses("ok failed ");
}

Test(batch, a_signal_keeps_the_finished_shots) {
    run_alone();
    inject("job=3,step=20,action=slow,seconds=100");
    Program *run = coord_start("survey.yaml", BATCHED);
    WAIT_UNTIL(scratch_exists("out/shot-0002/traces.npy"));
    kill(run->pid, SIGTERM);
    program_expect(run, 128 + SIGTERM);
    assert_statuses("ok ok interrupted ");
    unsetenv("ISOFD_INJECT");
    coord_ok("survey.yaml", "--resume", BATCHED);
    survey_job_assert_same("out", "alone");
}

Test(batch, a_shot_with_a_checkpoint_goes_on_from_it_alone) {
    run_alone();
    inject("job=1,action=delay,seconds=0.004;job=1,step=70,action=kill");
    program_expect(coord_start("survey.yaml", "--set", "run.batch=1", "--set", "run.workers=1",
                               "--set", "run.checkpoint_interval=0.01"),
                   3);
    unsetenv("ISOFD_INJECT");
    assert_said(coord_ok("survey.yaml", "--resume", BATCHED), "shot 1 resumes from its checkpoint");
    survey_job_assert_same("out", "alone");
}

Test(batch, what_cannot_be_batched_is_refused_by_name) {
    survey_job_write();
    Program *run = coord_start("survey.yaml", BATCHED, "--set",
                               "output.slices={name: a, axis: z, at: 0, steps: [1]}");
    assert_said(program_expect(run, 2), "run.batch is 4, but the job records slices");
}
