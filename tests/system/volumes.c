/* Volumes are checked against slices, which the other suites check against the reference. */
#include "tests/support/program.h"
#include "tests/support/results.h"

#include <math.h>
#include <stdlib.h>

#define TEAM "--set", "run.workers=3", "--set", "run.team_size=3"

enum { NPY_BYTES = 128 };

typedef struct {
    int64_t first[3], count[3], stride[3];
} KeptNodes;

static const float *load_volume(const char *folder, const char *name, int64_t frames,
                                KeptNodes kept) {
    int64_t size;
    const int64_t *count = kept.count;
    const char *bytes =
        scratch_read(scratch_format("%s/shot-0001/volume-%s.npy", folder, name), &size);
    const char *shape = scratch_format("(%d, %d, %d, %d)", (int)frames, (int)count[0],
                                       (int)count[1], (int)count[2]);
    cr_assert_not_null(strstr(bytes + 10, shape), "%.118s", bytes + 10);
    cr_assert_eq(size, NPY_BYTES + 4 * frames * count[0] * count[1] * count[2]);
    return (const void *)(bytes + NPY_BYTES);
}

/* The slice lies across `across`, on the volume's node numbered `index`. */
static void assert_holds_slice(const char *folder, const char *name, KeptNodes kept,
                               const char *slice_name, int across, int64_t index) {
    Tensor slice = tensor_load(scratch_format("out/shot-0001/slice-%s.npy", slice_name));
    const float *values = load_volume(folder, name, slice.shape[0], kept);
    const int64_t *count = kept.count;
    int a = across == 0 ? 1 : 0, b = across == 2 ? 1 : 2;
    int64_t at[3], differing = 0, sounding = 0;
    at[across] = index;
    for (int64_t frame = 0; frame < slice.shape[0]; frame++)
        for (at[a] = 0; at[a] < count[a]; at[a]++)
            for (at[b] = 0; at[b] < count[b]; at[b]++) {
                int64_t row = kept.first[a] + at[a] * kept.stride[a];
                int64_t column = kept.first[b] + at[b] * kept.stride[b];
                float wanted = tensor_row(slice, frame)[row * slice.shape[2] + column];
                float found =
                    values[((frame * count[0] + at[0]) * count[1] + at[1]) * count[2] + at[2]];
                differing += !same_bits(found, wanted) || !isfinite(found);
                sounding += wanted != 0;
            }
    cr_assert(differing == 0 && sounding > 0, "%d values of %s differ from slice %s",
              (int)differing, name, slice_name);
}

static const KeptNodes ALL = {{0, 0, 0}, {40, 13, 18}, {1, 1, 1}};
static const KeptNodes PART = {{4, 1, 3}, {11, 6, 3}, {3, 2, 5}};
static const KeptNodes CORNER = {{19, 7, 8}, {2, 1, 1}, {1, 1, 1}}; /* in one slab of three */

static void write_job(void) {
    scratch_write("run.yaml",
                  "grid: {shape: [40, 13, 18], spacing: 10}\n"
                  "model: {velocity: {layers: [{top: 0, value: 1500}, {top: 95, value: 2500}]}}\n"
                  "time: {steps: 60, dt: 0.001}\n"
                  "boundary: {width: 4}\n"
                  "source: {position: [183, 62, 71], wavelet: {frequency: 12, delay: 0.01}}\n"
                  "output:\n"
                  "  slices:\n"
                  "    - {name: x, axis: x, at: 190, every: 0.015}\n"
                  "    - {name: y, axis: y, at: 70, every: 0.015}\n"
                  "    - {name: z, axis: z, at: 80, every: 0.015}\n"
                  "  volumes:\n"
                  "    - {name: all, every: 0.015}\n"
                  "    - {name: part, every: 0.015, stride: [3, 2, 5], from: [40, 10, 30],\n"
                  "       to: [360, 120, 170]}\n"
                  "    - {name: corner, every: 0.015, from: [190, 70, 80], to: [200, 70, 80]}\n"
                  "run: {workers: 1, threads: 1}\n");
}

static void assert_holds_slices(const char *folder) {
    static const int64_t NODES[] = {19, 7, 8};
    for (int axis = 0; axis < 3; axis++) {
        const char *slice = scratch_format("%c", "xyz"[axis]);
        assert_holds_slice(folder, "all", ALL, slice, axis, NODES[axis]);
        assert_holds_slice(folder, "part", PART, slice, axis,
                           (NODES[axis] - PART.first[axis]) / PART.stride[axis]);
        assert_holds_slice(folder, "corner", CORNER, slice, axis, 0);
    }
}

TestSuite(volumes, .init = write_job);

Test(volumes, a_team_that_fails_and_is_resumed_by_one_worker_has_the_bits_of_slices) {
    coord_ok("run.yaml");
    assert_holds_slices("out");

    setenv("ISOFD_INJECT", "i-am-testing:rank=1,phase=step,step=50,action=kill", 1);
    program_expect(coord_start("run.yaml", "--set", "output.directory=team", TEAM, "--set",
                               "run.checkpoint_interval=1e-6"),
                   3);
    unsetenv("ISOFD_INJECT");
    cr_assert(scratch_exists("team/shot-0001/partial-volume-part.npy"));
    cr_assert_not(scratch_exists("team/shot-0001/volume-part.xdmf"));
    Program *changed = coord_start("run.yaml", "--set", "output.directory=team", "--resume",
                                   "--set", "output.volumes[1].stride=2");
    assert_said(program_expect(changed, 2), "output.volumes was 3 volumes");

    coord_ok("run.yaml", "--set", "output.directory=team", "--resume");
    cr_assert_gt(document_integer(document_load("team/report.json"), "shots.0.resumed_from_step"),
                 0);
    assert_holds_slices("team");
}

#define LONG_Y "--set", "grid.shape=[40, 53, 18]"

Test(volumes, slabs_along_y_record_save_and_resume_as_one_worker_does) {
    coord_ok("run.yaml", LONG_Y);
    const char *rules[] = {"rank=1,phase=step,step=24", "phase=step,step=40",
                           "rank=1,phase=step,step=54"};
    for (int i = 0; i <= (int)COUNT_OF(rules); i++) {
        bool fails = i < (int)COUNT_OF(rules);
        if (fails)
            setenv("ISOFD_INJECT", scratch_format("i-am-testing:%s,action=kill", rules[i]), 1);
        else
            unsetenv("ISOFD_INJECT");
        const char *run =
            scratch_format("run={workers: %d, threads: 1, retries: 0, checkpoint_interval: 1e-6}",
                           (int[]){3, 1, 2, 3}[i]);
        program_expect(coord_start("run.yaml", LONG_Y, "--set", "output.directory=team", "--set",
                                   run, i > 0 ? "--resume" : "--overwrite"),
                       fails ? 3 : 0);
    }
    cr_assert_gt(document_integer(document_load("team/report.json"), "shots.0.resumed_from_step"),
                 0);
    cr_assert_eq(document_length(document_load("team/shot-0001/slice-z.json"), "seams_y"), 2);
    const char *names[] = {"slice-x", "slice-y", "slice-z", "volume-all", "volume-part"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        int64_t size, wanted_size;
        const char *found = scratch_read(scratch_format("team/shot-0001/%s.npy", names[i]), &size);
        const char *wanted =
            scratch_read(scratch_format("out/shot-0001/%s.npy", names[i]), &wanted_size);
        cr_assert(size == wanted_size && memcmp(found, wanted, (size_t)size) == 0, "%s", names[i]);
    }
}

Test(volumes, a_team_records_the_pressure_where_the_density_varies) {
    coord_ok("run.yaml", TEAM, "--set",
             "model.density={layers: [{top: 0, value: 1000}, {top: 75, value: 2000}]}");
    assert_holds_slices("out");
}

Test(volumes, a_plane_larger_than_a_record_arrives_in_pieces) {
    const char *volumes =
        "output.volumes=[{name: all, steps: 5, from: [10, 0, 0], to: [20, 10590, 9990]},"
        " {name: part, steps: 5, stride: [2, 3, 4]}]";
    /* A record holds 1048 rows of 1000, so the cut lies beside the source. */
    coord_ok("run.yaml", "--set", "grid={shape: [3, 1060, 1000], spacing: 10, order: 2}", "--set",
             "model.velocity=1500", "--set", "boundary={type: none}", "--set", "time.steps=5",
             "--set", "source.position=[10, 10480, 5000]", "--set",
             "output.slices={name: z, axis: z, at: 5000, steps: 5}", "--set", volumes);
    assert_holds_slice("out", "all", (KeptNodes){{1, 0, 0}, {2, 1060, 1000}, {1, 1, 1}}, "z", 2,
                       500);
    assert_holds_slice("out", "part", (KeptNodes){{0, 0, 0}, {2, 354, 250}, {2, 3, 4}}, "z", 2,
                       125);
}
