#include "coordinator/store/shot_record.h"
#include "tests/unit/plan/planning.h"

static Fingerprint fingerprint_of(const Solver *solver) {
    Fingerprint fingerprint;
    Task task = solver_task(solver, &solver->chosen);
    fingerprint_of_task(&task, &fingerprint);
    return fingerprint;
}

static const char *imaging_value_of(const Solver *solver, const Imaging *imaging,
                                    const char *name) {
    Fingerprint fingerprint;
    Task task = solver_task(solver, &solver->chosen);
    task.imaging = imaging;
    fingerprint_of_task(&task, &fingerprint);
    for (int i = 0; i < fingerprint.count; i++)
        if (strcmp(fingerprint.entries[i].name, name) == 0)
            return scratch_format("%s", fingerprint.entries[i].value);
    cr_assert_fail("there is no entry %s", name);
    return "";
}

static const char *value_of(const Solver *solver, const char *name) {
    return imaging_value_of(solver, NULL, name);
}

static const Imaging GRADIENT = {.kind = TASK_GRADIENT, .snapshots.interval = 4};
static const struct {
    const char *name, *setting;
    Imaging imaging;
} IMAGING_CHANGES[] = {
    {"task", AS_IT_IS, {.kind = TASK_MIGRATE}},
    {"imaging.perturbation", AS_IT_IS, {.kind = TASK_BORN, .input_hash = 1}},
    {"imaging.misfit", AS_IT_IS, {.kind = TASK_GRADIENT, .misfit = MISFIT_CORRELATION}},
    {"imaging.mute", "imaging.mute.velocity=1500", {.kind = TASK_GRADIENT}},
    {"imaging.snapshot_interval", AS_IT_IS, {.kind = TASK_GRADIENT, .snapshots.interval = 6}}};

Test(fingerprint, each_change_to_an_imaging_task_shows_under_its_own_name) {
    for (size_t i = 0; i < COUNT_OF(IMAGING_CHANGES); i++) {
        const char *name = IMAGING_CHANGES[i].name;
        const char *before = imaging_value_of(planned(AS_IT_IS), &GRADIENT, name);
        cr_assert_str_neq(imaging_value_of(planned(IMAGING_CHANGES[i].setting),
                                           &IMAGING_CHANGES[i].imaging, name),
                          before, "%s", name);
    }
}

Test(fingerprint, each_change_to_the_results_shows_under_its_own_name) {
    static const char *const CHANGES[][3] = {
        {"grid.shape", AS_IT_IS, "grid.shape=[101, 101, 102]"},
        {"grid.spacing", AS_IT_IS, "grid.spacing=[10, 10.000001, 10]"},
        {"grid.origin", AS_IT_IS, "grid.origin=[0, 0.001, 0]"},
        {"grid.order", AS_IT_IS, "grid.order=4"},
        {"model.velocity", "model.velocity.layers=[{top: 0, value: 2000}, {top: 50, value: 3000}]",
         "model.velocity.layers=[{top: 0, value: 2000}, {top: 60, value: 3000}]"},
        {"model.density", AS_IT_IS, "model.density={layers: {top: 0, value: 1000, gradient: 1}}"},
        {"model.q", "model.q=50", "model.q=51"},
        {"model.q_frequency", "model={velocity: 2000, q: 50}",
         "model={velocity: 2000, q: 50, q_frequency: 3}"},
        {"model.max_velocity", AS_IT_IS, "model.max_velocity=2500"},
        {"grid.weights", "grid.weights=optimised", "grid.weights=taylor"},
        {"model.aperture", AS_IT_IS, "model.aperture=100"},
        {"boundary.type", AS_IT_IS, "boundary.type=none"},
        {"boundary.width", AS_IT_IS, "boundary.width=21"},
        {"boundary.free_surface", AS_IT_IS, "boundary.free_surface=true"},
        {"source.wavelet", AS_IT_IS, "source.wavelet.delay=0.2"},
        {"source.wavelet.band", AS_IT_IS, "source.wavelet.band=[0, 0, 15, 20]"},
        {"source.mode", AS_IT_IS, "source.mode=set"},
        {"source.array", "source.array=[[0, 0, 0]]", "source.array={offset: [0, 0, 0], delay: 1}"},
        {"source.array.wavelets", "source.array=[[0, 0, 0]]",
         "source.array={offset: [0, 0, 0], wavelet: {frequency: 9}}"},
        {"receivers", "receivers=[[1, 1, 1], [2, 2, 2]]", "receivers=[[2, 2, 2], [1, 1, 1]]"},
        {"streamer", "streamer=[[1, 1, 1]]", "streamer=[[1, 1, 2]]"},
        {"time.dt", AS_IT_IS, "time.dt=0.001"},
        {"time.steps", AS_IT_IS, "time.duration=2"},
        {"time.dispersion_correction", AS_IT_IS, "time.dispersion_correction=false"},
        {"output.traces", AS_IT_IS, "output.traces.interval=0.001"},
        {"output.traces.formats", AS_IT_IS, "output.traces.formats=segy"},
        {"source.type", AS_IT_IS, "source.type=force_z"},
        {"reciprocity", AS_IT_IS, "reciprocity=true"},
        {"output.traces.components", AS_IT_IS, "output.traces.components=[p, vz]"},
        {"model.uniform_density", AS_IT_IS, "output.traces.components=vx"},
        {"output.traces.time_zero", AS_IT_IS, "output.traces.time_zero=peak"},
        {"output.traces.subtract", "output.traces.subtract={velocity: 1500}",
         "output.traces.subtract={velocity: 1501}"},
        {"output.traces.cdp_spacing", "output.traces={formats: segy, cdp_spacing: 5}",
         "output.traces={formats: segy, cdp_spacing: 6}"},
        {"output.volumes", "output.volumes={name: a, steps: [1]}",
         "output.volumes={name: a, steps: [1], from: [0, 10, 0]}"},
        {"output.slices", "output.slices={name: a, axis: x, at: 0, steps: [1]}",
         "output.slices={name: a, axis: x, at: 0, steps: [2]}"}};
    const char *receiver = "receivers=[[5, 5, 5]]",
               *model = "model.velocity={layers: {top: 0, value: 2000}}";
    for (size_t i = 0; i < COUNT_OF(CHANGES); i++) {
        const char *before = value_of(planned(receiver, model, CHANGES[i][1]), CHANGES[i][0]);
        const Solver *after = planned(receiver, model, CHANGES[i][2]);
        cr_assert_str_neq(value_of(after, CHANGES[i][0]), before, "%s", CHANGES[i][0]);
        cr_assert_eq(fingerprint_of(after).count, COUNT_OF(CHANGES) + COUNT_OF(IMAGING_CHANGES));
    }
}

Test(fingerprint, how_a_job_is_run_changes_none_of_them) {
    Fingerprint one = fingerprint_of(planned(MANY_SHOTS(9), "model.aperture=50"));
    machine_add_gpus(2, 8 * GIB);
    machine()->shots = "4";
    const Solver *solver = planned(MANY_SHOTS(9), "model.aperture=50", "run.skip_quiet=false");
    Fingerprint other = fingerprint_of(solver);
    for (int i = 0; i < one.count; i++)
        cr_assert_str_eq(other.entries[i].value, one.entries[i].value);
}

Test(fingerprint, an_entry_that_a_stored_run_lacks_counts_as_its_default) {
    Fingerprint job = fingerprint_of(planned(AS_IT_IS)), same = job, changed = job;
    json_t *before = record_job(&job);
    fingerprint_add(&same, "new.key", "none", "none");
    fingerprint_add(&changed, "new.key", "none", "%d", 60);
    json_t *after = record_job(&changed);
    char text[200];
    cr_assert_eq(record_compare_jobs(&same, before, text, sizeof text), 0);
    cr_assert_eq(record_compare_jobs(&changed, before, text, sizeof text), 1);
    cr_assert_str_eq(text, "new.key was none, and is now 60");
    cr_assert_eq(record_compare_jobs(&same, after, text, sizeof text), 1);
    json_decref(before);
    json_decref(after);
}

Test(fingerprint, every_entry_since_format_1_has_a_default_which_a_plain_job_keeps) {
    enum { FORMAT_1_ENTRIES = 21 };
    Fingerprint job = fingerprint_of(planned(AS_IT_IS));
    int without_default = 0;
    for (int i = 0; i < job.count; i++)
        without_default += !fingerprint_is_default(&job.entries[i]);
    cr_assert_eq(without_default, FORMAT_1_ENTRIES);
}
