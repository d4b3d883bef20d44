#include "tests/support/messages.h"
#include "tests/support/program.h"
#include "tests/support/results.h"

static void write_job(void) {
    scratch_write("run.yaml", "grid: {shape: [41, 31], spacing: 10}\n"
                              "model: {velocity: 2000}\n"
                              "time:\n"
                              "  duration: 0.2\n"
                              "source: {position: [200, 100], wavelet: {frequency: 15}}\n"
                              "receivers:\n"
                              "  - [100, 100]\n");
}

static void assert_printed(const Program *program, const char *text) {
    assert_has(program->out, text);
}

static void assert_refused(Program *program, const char *text) {
    assert_said(program_expect(program, 2), text);
    cr_assert_str_eq(program->out, "");
    cr_assert_not(scratch_exists("out"));
}

Test(command_line, help_lists_the_flags_the_keys_and_the_exit_statuses) {
    const Program *help = coord_ok("--help");
    static const char *const WORDS[] = {"Usage:",      "--set",   "--check",    "--resume",
                                        "--overwrite", "--shots", "--devices",  "--inspect",
                                        "--init",      "time.dt", "Exit status"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        assert_printed(help, WORDS[i]);
    cr_assert_str_eq(coord_ok("missing.yaml", "-h")->out, help->out);
    cr_assert_str_eq(coord_ok("--version")->out, "isofd-coord " ISOFD_VERSION "\n");
}

Test(command_line, a_bad_command_line_exits_with_2_and_says_what_is_wrong) {
    write_job();
    assert_refused(coord_start_list((const char *const[]){NULL}), "no run file");
    assert_refused(coord_start("run.yaml", "--chek"), "did you mean --check?");
    assert_refused(coord_start("run.yaml", "--shots"), "--shots needs a value");
    assert_refused(coord_start("run.yaml", "--shots", "--resume"), "--shots needs a value");
    assert_refused(coord_start("run.yaml", "--over"), "unknown option --over");
    assert_refused(coord_start("run.yaml", "--check=yes"), "takes no value");
    assert_refused(coord_start("run.yaml", "--resume", "--overwrite"), "cannot be used together");
    assert_refused(coord_start("run.yaml", "--check", "--devices"), "cannot be used together");
    assert_refused(coord_start("run.yaml", "other.yaml"), "there are two");
    assert_refused(coord_start("run.yaml", "--set", "a=1", "b=2"), "needs its own --set");
    assert_refused(coord_start("--devices", "--resume"), "cannot be used with --devices");
    assert_refused(coord_start("--schema", "run.yaml"), "takes no file");
    assert_refused(coord_start("run.yaml", "--shots=2"), "from 1 to 1");
    assert_refused(coord_start("missing.yaml"), "missing.yaml");
    assert_refused(coord_start("--inspect", "missing.npy"), "missing.npy");
}

Test(command_line, bad_input_exits_with_2_and_names_its_place_before_anything_is_written) {
    write_job();
    assert_refused(coord_start("run.yaml", "--set", "time.dt=0.01"), "stable only up to");
    assert_refused(coord_start("run.yaml", "--set", "time.duraton=1"), "duration");
    assert_refused(coord_start("run.yaml", "--set", "grid.origin=[150, 0]"),
                   "run.yaml:7:5: receiver 1 at [100, 100] is outside the grid");
    assert_refused(coord_start("run.yaml", "--set", "run.workers=40"), "too many");
    assert_refused(coord_start("run.yaml", "--set", "grid.shape=[1000000, 1000000]"), "is free");
    assert_refused(coord_start("run.yaml", "--set", "model.velocity=2.5"), "km/s");
    scratch_write("short.bin", "1234");
    assert_refused(
        coord_start("run.yaml", "--set", "model.velocity={file: short.bin, format: raw, axes: xz}"),
        "5084");
}

Test(command_line, check_prints_the_plan_that_a_run_then_follows_and_writes_nothing) {
    write_job();
    const Program *check = coord_ok("run.yaml", "--check", "--set=run.workers=2");
    cr_assert_not(scratch_exists("out"));
    static const char *const WORDS[] = {"slabs", "memory", "disk", "points per wavelength"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        assert_printed(check, WORDS[i]);

    const Program *run = coord_ok("run.yaml", "--set=run.workers=2");
    cr_assert_str_eq(run->out, "");
    json_t *report = document_load("out/report.json");
    assert_printed(check, scratch_format("dt %g s", document_number(report, "dt")));
    assert_printed(check, scratch_format(" %d steps", (int)document_integer(report, "steps")));
    assert_printed(check, scratch_format("back end   %s", document_text(report, "backend")));
    cr_assert_eq(document_length(report, "workers"), 2);
}

Test(command_line, check_warns_of_results_that_no_disk_would_hold) {
    write_job();
    assert_said(coord_ok("run.yaml", "--check", "--set", "source.position=null", "--set",
                         "shots={line: {from: [0, 9], to: [9, 9], count: 100000}}", "--set",
                         "receivers={line: {from: [0, 9], to: [9, 9], count: 100000}}", "--set",
                         "output.traces.interval=1e-7"),
                "not enough disk space");
}

Test(command_line, init_writes_a_run_file_that_is_valid_and_never_replaces_one) {
    coord_ok("--init", "new.yaml");
    cr_assert_str_eq(scratch_read("new.yaml", NULL), coord_ok("--init")->out);
    cr_assert_str_eq(coord_ok("new.yaml", "--check")->err, "");
    scratch_write("new.yaml", "mine");
    assert_refused(coord_start("--init", "new.yaml"), "exists");
    cr_assert_str_eq(scratch_read("new.yaml", NULL), "mine");
}

Test(command_line, inspect_and_schema_print_json) {
    Tensor cube = tensor_create(3, 2, 3, 4);
    cube.values[5] = 7;
    tensor_save("cube.npy", cube);
    json_t *facts = document_load(coord_ok("--inspect", "cube.npy")->out_path);
    cr_assert_eq(document_integer(facts, "shape.2"), 4);
    cr_assert_eq(document_number(facts, "max"), 7);
    cr_assert_not_null(
        document_find(document_load(coord_ok("--schema")->out_path), "properties.grid"));
}

Test(command_line, devices_lists_the_cpu_and_any_gpu) {
    const Program *devices = coord_ok("--devices");
    assert_printed(devices, "CPU: ");
    assert_printed(devices, test_backend_is_cuda() ? "peer access" : " free of ");
}

Test(command_line, preview_writes_its_folder_and_runs_nothing) {
    write_job();
    coord_ok("run.yaml", "--preview", "look", "--set", "run.workers=40");
    cr_assert_eq(tensor_load("look/velocity-xz.npy").values[0], 2000);
    cr_assert_not(scratch_exists("out"));
}

Test(command_line, output_that_cannot_be_printed_exits_with_5) {
    const char *command = "exec \"$0\" --schema > /dev/full";
    Program *shell = program_start(ARGUMENTS("sh", "-c", command, program_path("isofd-coord")));
    program_expect(shell, 5);
}

Test(command_line, a_run_with_its_standard_streams_closed_gives_the_same_traces) {
    write_job();
    coord_ok("run.yaml", "--set", "output.directory=open");
    const char *command = scratch_format("exec \"$0\" run.yaml --set run.backend=%s <&- >&- 2>&-",
                                         test_backend_name());
    program_expect(program_start(ARGUMENTS("sh", "-c", command, program_path("isofd-coord"))), 0);
    assert_same_npy("out/shot-0001/traces.npy", "open/shot-0001/traces.npy");
}
