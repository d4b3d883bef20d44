#include "config/document.h"
#include "tests/support/scratch.h"
#include "tests/unit/config/reading.h"

#include <criterion/criterion.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(refusals, .timeout = 120);

typedef struct {
    const char *given, *message;
} RefusalCase;

static void expect_each_override(const RefusalCase *cases, size_t count) {
    for (size_t i = 0; i < count; i++)
        expect_refusal(LEAST_RUN, cases[i].given, cases[i].message);
}

/* Each case starts on line 5. */
static void expect_each_ending(const RefusalCase *cases, size_t count) {
    for (size_t i = 0; i < count; i++)
        expect_refusal(scratch_format(LEAST_RUN "%s", cases[i].given), NULL, cases[i].message);
}

static char *repeat(const char *text, int64_t count) {
    char *whole = scratch_alloc(count + 1, (int64_t)strlen(text)), *end = whole;
    for (int64_t i = 0; i < count; i++)
        end = stpcpy(end, text);
    return whole;
}

Test(refusals, an_unknown_key_comes_with_what_was_meant) {
    static const RefusalCase CASES[] = {
        {"run:\n  wokrers: 2\n", "job/run.yaml:6:3: unknown key 'wokrers' in run|mean workers?"},
        {"recievers: []\n", ":5:1:|did you mean receivers?"},
        {"boundary: {nbl: 3}\n", "did you mean width?"},
        {"boundary: {free-surface: true}\n", "did you mean free_surface?"},
        {"run:\nworkers: 2\n", ":6:1:|workers belongs under run"},
        {"run:\n  output: {}\n", "output belongs at the top level"},
        {"boundary: {top: free}\n", "did you mean free_surface?"},
        {"boundary: {gradient: 1}\n", "remove it"},
        {"boundary: {thickness: 200}\n", "did you mean width?|in cells"},
        {"run.workers: 2\n", "dots are for --set"},
        {"colour: red\n", "the keys there are task, grid, model|remove it"},
        {"\"a\\e[2J\": 1\n", "'a\\x1b[2J'"},
    };
    expect_each_ending(CASES, COUNT_OF(CASES));
}

Test(refusals, a_duplicate_key_names_both_lines) {
    expect_refusal(LEAST_RUN "time: {steps: 1}\n", NULL, ":5:1: duplicate key: time|line 3");
    expect_refusal(LEAST_RUN "run:\n  halo: auto\n  HALO: auto\n", "run.halo=staged",
                   ":7:3:|run.halo is given twice");
}

Test(refusals, a_bad_value_is_shown_with_what_would_do) {
    static const RefusalCase CASES[] = {
        {"run.workers=0", "run.workers is '0'|auto, or a whole number from 1 to 64"},
        {"run.workers=2.5", "'2.5'|whole number"},
        {"run.workers=99999999999999999999", "from 1 to 64"},
        {"run.workers=[2]", "is a list of 1"},
        {"run.skip_quiet=maybe", "true or false"},
        {"run.backend=cdua", "auto, cuda or cpu|did you mean cuda?"},
        {"run.backend=ｃｐｕ", "outside ASCII"},
        {"grid.order=10", "2, 4, 6, 8, 12 or 16"},
        {"grid.shape=[4, 0, 4]", "grid.shape[1] is '0'"},
        {"grid.shape=41", "[x, y, z]"},
        {"grid.spacing=-10", "above 0"},
        {"model.velocity=0", "model.velocity is '0'|above 0"},
        {"model.velocity=.nan", "'.nan'"},
        {"model.velocity=nan", "'nan'"},
        {"model.velocity=1e999", "'1e999'"},
        {"model.velocity=vp.sgy", "{file: vp.sgy}"},
        {"model.velocity={file: a, axes: xxz}", "'xxz'|xyz in any order"},
        {"model.velocity={value: 2, unit: g/cm3}", "m/s, km/s or ft/s"},
        {"model.density={value: 2, unit: km/s}", "kg/m3 or g/cm3"},
        {"time.dt=4 ms", "the number alone, in s"},
        {"time=3", "a map of keys|duration, steps"},
        {"source.position=1 2 3", "square brackets"},
        {"source.wavelet.frequency=1e-320", "so low"},
        {"receivers=[[1, 2, 3], [4, five, 6]]", "receivers[1][1] is 'five'"},
        {"output.traces.formats=[npy, su]", "formats[1] is 'su'|npy or segy"},
        {"output.traces.formats=[]", "one or more of"},
        {"output.directory=''", "a path"},
    };
    expect_each_override(CASES, COUNT_OF(CASES));
}

Test(refusals, keys_that_do_not_go_together_are_never_ignored) {
    static const RefusalCase CASES[] = {
        {"time.steps=3", "both duration and steps|--set time.duration=null"},
        {"time={dt: 0.001}", "time needs duration or steps"},
        {"shots=[[1, 2, 3]]", "source.position and shots"},
        {"shots=[]", "at least one"},
        {"source.position=null", "source.position is missing"},
        {"model=null", "model.velocity is missing"},
        {"model.velocity={value: 2, offset: 8}", "offset needs file"},
        {"model.velocity={layers: [{top: 5, value: 1}, {top: 5, value: 2}]}", "from the top down"},
        {"source.wavelet.dt=0.001", "dt needs file"},
        {"source.wavelet={type: gabor, file: w.txt}", "type needs frequency"},
        {"output.slices=[{name: a, axis: y, every: 1}]", "axis needs at"},
        {"output.slices=[{name: a, steps: 1, every: 1}]", "both every and steps"},
        {"output.slices=[{name: a, steps: 1}, {name: a, steps: 2}]", "two slices are named 'a'"},
        {"output.volumes=[{name: a, steps: 1}, {name: a, steps: 2}]", "two volumes are named 'a'"},
        {"output.volumes=[{name: a, steps: 1, stride: 0}]", "output.volumes[0].stride"},
        {"receivers=[{line: {from: [1, 2], count: 2}}]", "receivers[0].line.to is missing"},
        {"boundary.width=0", "boundary.type to none"},
        {"run.devices=[1, 0, 1]", "GPU 1 twice"},
    };
    expect_each_override(CASES, COUNT_OF(CASES));
}

Test(refusals, a_slice_name_cannot_leave_the_output_folder) {
    const char *names[] = {"../up", "a/b", "'a b'", "é", "\"a\\n\"", "''", repeat("n", 65)};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        expect_refusal(LEAST_RUN, scratch_format("output.slices=[{name: %s, steps: 1}]", names[i]),
                       "output.slices[0].name|letters, digits");
}

Test(refusals, a_slip_in_yaml_names_its_cause) {
    static const RefusalCase CASES[] = {
        {"run:\n\tworkers: 2\n", ":6:1:|tab|indent with spaces"},
        {"run:\n  halo: auto\n\tworkers: 2\n", ":7:1:|tab"},
        {"run:\n  workers:2\n", "space after the colon"},
        {"run:\n  workers:2\n  # why\n  halo: auto\n", ":6:3:|space after the colon"},
        {"run:\n  halo: auto\n  workers:2\n", ":7:3:|space after the colon"},
        {"run: {workers:2}\n", "space after the colon"},
        {"run:\n  halo: auto\n  workers = 2\n", ":7:3:|in place of the ="},
        {"run:\n    halo: auto\n  workers: 2\n", ":7:3:|line up"},
        {"receivers: [[1, 2, 3]\nrun: {}\n", "line 5|close the list"},
        {"output: {directory: \"out}\n", "line 5|close the quote"},
        {"output: {directory: \"C:\\data\"}\n", ":5:|backslash"},
        {"output: {directory: \"a\\new\"}\n", "control character|backslash"},
        {"output: {directory: \"a\\0\"}\n", "zero byte"},
        {"output: {directory: 'C:\\data'}\n", "Windows drive"},
        {"output: {directory: “out”}\n", "curly quotes"},
        {"receivers: {file: tables\\r.csv}\n", "write / for the backslash"},
        {"run:\n  workers:\n", ":6:|is empty|remove the key"},
        {"run:\n  halo: \a\n", ":6:9:|invisible character"},
        {"run: !include run.yaml\n", "the tag !include"},
        {"run: {{workers: 2}}\n", "a key must be a name"},
        {"---\nrun: {workers: 2}\n", ":5:1: a second document"},
        {"run: *missing\n", "no anchor &missing"},
        {"receivers: &r [*r]\n", "inside the value that it repeats"},
    };
    expect_each_ending(CASES, COUNT_OF(CASES));
}

Test(refusals, a_comma_inside_a_number_is_never_guessed_at) {
    static const RefusalCase CASES[] = {
        {"grid.spacing=12,5", "decimal point"},
        {"model.velocity=2,000", "thousands"},
        {"model.velocity=2 000", "thousands"},
        {"grid={spacing: 12,5}", "decimal point"},
        {"source.position=[1,000, 20]", "comma before 000"},
        {"source.position=[1,500, 800, 20]", "a list of 4|thousands"},
        {"output.slices=[{name: a, steps: [1,000]}]", "comma before 000"},
    };
    expect_each_override(CASES, COUNT_OF(CASES));
}

Test(refusals, a_file_that_is_no_run_file_points_to_init) {
    expect_refusal("", NULL, "is empty|--init");
    expect_refusal("# nothing\n---\n", NULL, "is empty");
    expect_refusal("x,y,z\n1,2,3\n", NULL, "not a run file|--init");
}

Test(refusals, a_path_that_cannot_be_read_is_refused_without_waiting) {
    const char *pipe = scratch_path("pipe"), *large = scratch_write("large", "#");
    cr_assert(mkfifo(pipe, 0600) == 0 && truncate(large, MAX_RUN_FILE_BYTES + 1) == 0);
    const RefusalCase cases[] = {{scratch_path("absent.yaml"), "absent.yaml: No such file"},
                                 {scratch_folder(), "Is a directory"},
                                 {pipe, "is empty"},
                                 {large, "larger than the limit"},
                                 {"/dev/zero", "larger than the limit"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Settings *settings;
        Error error;
        expect_message(settings_load(cases[i].given, NULL, 0, &settings, &error), &error,
                       cases[i].message);
    }
}

Test(refusals, input_past_a_limit_is_refused) {
    expect_refusal(scratch_format("grid: %s", repeat("[", 80000)), NULL, "more than 32 deep");
    expect_refusal(scratch_format("grid: %s", repeat("a", 4001)), NULL, "the limit is 4000");
    expect_refusal(LEAST_RUN, scratch_format("run.devices=[%s]", repeat("0, ", 65)),
                   "65 items; the limit is 64");

    const char *laughs = "a0: &a0 [x, x, x, x]\n";
    for (int i = 1; i < 40; i++)
        laughs = scratch_format("%sa%d: &a%d [*a%d, *a%d]\n", laughs, i, i, i - 1, i - 1);
    expect_refusal(laughs, NULL, "more than 5000000 values");
}

Test(refusals, a_hundred_thousand_written_points_are_within_the_limits) {
    const char *text = scratch_format(LEAST_RUN "receivers:\n%s", repeat("- [1, 2, 3]\n", 100000));
    cr_expect_eq(accepted(text, NULL)->receivers.count, 100000);
}

Test(refusals, a_flood_of_tag_directives_is_refused_before_it_is_parsed) {
    const char *text = "";
    for (int i = 0; i < 101; i++)
        text = scratch_format("%s%%TAG !t%d! tag:a\n", text, i);
    Settings *settings;
    Error error;
    cr_assert_neq(
        settings_parse("run.yaml", text, (int64_t)strlen(text), NULL, 0, &settings, &error),
        STATUS_OK);
    cr_assert_str_eq(error.fact, "run.yaml:101:1: there are more than 100 %TAG lines");
}

Test(refusals, an_accuracy_needs_keys_that_mean_the_same_at_any_spacing) {
    static const RefusalCase CASES[] = {
        {"grid.accuracy=8", "write 0.01 for 1%|grid.order"},
        {"grid.accuracy=0", "grid.accuracy"},
        {"grid.size=[400, 300, 200]", "grid.size and grid.shape are both given"},
        {"grid={shape: [41, 31, 21], accuracy: 0.01}", "give grid.size"},
        {"model={velocity: 2000, min_velocity: 3000, max_velocity: 2500}", "which is above"}};
    expect_each_override(CASES, COUNT_OF(CASES));
    const char *picked = "grid: {size: [400, 300], accuracy: 0.01}\nmodel: {velocity: 2000}\n"
                         "time: {duration: 0.5}\n"
                         "source: {position: [100, 20], wavelet: {frequency: 10}}\n";
    expect_refusal(picked, "time={steps: 100}", "give time.duration");
    expect_refusal(picked, "source.mode=set", "use source.mode add");
}
