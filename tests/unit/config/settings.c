#include "tests/support/scratch.h"
#include "tests/unit/config/reading.h"

#include <criterion/criterion.h>
#include <stdlib.h>

TestSuite(settings, .timeout = 120);

static bool is(Triple triple, int count, double x, double y, double z) {
    return triple.count == count && triple.value[AXIS_X] == x && triple.value[AXIS_Y] == y &&
           triple.value[AXIS_Z] == z;
}

Test(settings, the_least_run_file_gets_the_documented_defaults) {
    const Settings *s = accepted(LEAST_RUN, NULL);
    cr_expect(is(s->grid.shape, 3, 41, 31, 21) && is(s->grid.spacing_m, 1, 10, 10, 10));
    cr_expect(s->grid.origin_m.count == 0 && s->order == 8);
    cr_expect(s->velocity.kind == VOLUME_CONSTANT && s->velocity.constant == 2000);
    cr_expect_eq(s->density.kind, VOLUME_NONE);
    cr_expect(s->duration_s == 0.5 && s->steps == 0 && s->dt_s == 0);
    cr_expect_eq(s->dispersion_correction, CHOICE_AUTO);
    cr_expect(s->boundary == BOUNDARY_PML && s->boundary_width == 20 && !s->free_surface);
    cr_expect(s->shots.count == 1 && is(s->shots.items[0].from_m, 3, 100, 150, 20));
    cr_expect(s->wavelet.kind == WAVELET_RICKER && s->wavelet.delay_s == 0.15);
    cr_expect(s->wavelet.amplitude == 1 && s->source_mode == SOURCE_ADD);
    cr_expect_str_eq(s->directory, "job/out");
    cr_expect(s->trace_interval_s == 0 && s->trace_formats == TRACES_NPY);
    cr_expect(s->backend == BACKEND_AUTO && s->halo == HALO_AUTO && s->workers == 0);
    cr_expect(s->stall_timeout_s == 60 && s->checkpoint_interval_s == 600 && s->retries == 0);
    cr_expect(s->skip_quiet && !s->verify_halos && !s->notice);
}

Test(settings, two_entries_are_x_and_z) {
    cr_expect(is(accepted(LEAST_RUN, "grid.shape=[41, 21]")->grid.shape, 2, 41, 1, 21));
    cr_expect(is(accepted(LEAST_RUN, "grid.origin=[-5, 7]")->grid.origin_m, 2, -5, 0, 7));
}

Test(settings, a_utm_northing_keeps_every_digit) {
    const Settings *s = accepted(LEAST_RUN, "source.position=[512345.678, 6712345.125, 0.1]");
    cr_expect(is(s->shots.items[0].from_m, 3, 512345.678, 6712345.125, 0.1));
}

Test(settings, a_volume_may_be_layers) {
    const Settings *s =
        accepted(LEAST_RUN, "model.density={unit: g/cm3, layers: "
                            "[{top: 0, value: 1}, {top: 40, value: 2, gradient: 3}]}");
    cr_assert(s->density.kind == VOLUME_LAYERS && s->density.layer_count == 2);
    LayerSpec *layers = s->density.layers;
    cr_expect(layers[0].value == 1 && layers[0].gradient_per_m == 0);
    cr_expect(layers[1].top_m == 40 && layers[1].value == 2 && layers[1].gradient_per_m == 3);
    cr_expect_eq(s->density.unit, UNIT_G_CM3);
}

Test(settings, a_volume_may_be_a_file_with_its_own_layout) {
    const VolumeSpec *v =
        &accepted(LEAST_RUN,
                  "model.velocity={file: m/vp.bin, format: RAW, axes: ZXY, offset: 2048,"
                  " endian: big, dtype: float64, unit: KM/S, shape: [4, 5, 6], spacing: 2,"
                  " origin: [1, 2, 3], headers: {inline: 9, crossline: 21, x: 73, y: 77}}")
             ->velocity;
    cr_expect(v->kind == VOLUME_FILE && v->format == FORMAT_RAW && v->offset_bytes == 2048);
    cr_expect_str_eq(v->path, "job/m/vp.bin");
    cr_expect_str_eq(v->axes, "zxy");
    cr_expect(v->endian == ENDIAN_BIG && v->dtype == DTYPE_FLOAT64 && v->unit == UNIT_KM_S);
    cr_expect(is(v->grid.shape, 3, 4, 5, 6) && is(v->grid.spacing_m, 1, 2, 2, 2));
    cr_expect(is(v->grid.origin_m, 3, 1, 2, 3));
    cr_expect(v->headers.inline_byte == 9 && v->headers.crossline_byte == 21);
    cr_expect(v->headers.x_byte == 73 && v->headers.y_byte == 77 && v->headers.scalar_byte == 0);
}

Test(settings, a_point_list_keeps_its_items_in_order) {
    const Settings *s =
        accepted(LEAST_RUN "receivers:\n"
                           "  - [1, 2, 3]\n"
                           "  - line: {from: [0, 1, 2], to: [3, 4, 5], count: 7}\n"
                           "  - grid: {from: [0, 0, 2], to: [9, 8, 2], count: [4, 3]}\n"
                           "  - file: /data/r.csv\n",
                 NULL);
    const PointsItem *items = s->receivers.items;
    cr_assert_eq(s->receivers.count, 4);
    cr_expect(items[0].kind == POINTS_ONE && is(items[0].from_m, 3, 1, 2, 3));
    cr_expect(items[1].kind == POINTS_LINE && is(items[1].to_m, 3, 3, 4, 5));
    cr_expect(items[1].counts[0] == 7 && items[1].counts[1] == 0 && items[1].where.line == 7);
    cr_expect(items[2].kind == POINTS_GRID && items[2].counts[0] == 4 && items[2].counts[1] == 3);
    cr_expect_eq(items[3].kind, POINTS_FILE);
    cr_expect_str_eq(items[3].path, "/data/r.csv");
}

Test(settings, one_item_stands_for_a_list_of_one) {
    const Settings *s = accepted(LEAST_RUN, "receivers=[1, 2, 3]");
    cr_expect(s->receivers.count == 1 && is(s->receivers.items[0].from_m, 3, 1, 2, 3));
    s = accepted(LEAST_RUN, "streamer={file: s.csv}");
    cr_expect(s->streamer.count == 1 && s->streamer.items[0].kind == POINTS_FILE);
    s = accepted(LEAST_RUN, "run.devices=3");
    cr_expect(s->device_count == 1 && s->devices[0] == 3);
    cr_expect_eq(accepted(LEAST_RUN, "output.traces.formats=segy")->trace_formats, TRACES_SEGY);
}

Test(settings, the_default_delay_follows_the_wavelet) {
    cr_expect_eq(accepted(LEAST_RUN, "source.wavelet.type=gabor")->wavelet.delay_s, 0.3);
    cr_expect_eq(accepted(LEAST_RUN, "source.wavelet.delay=0")->wavelet.delay_s, 0);
    const WaveletSpec *w = &accepted(LEAST_RUN, "source.wavelet={file: w.txt, dt: 0.002}")->wavelet;
    cr_expect(w->kind == WAVELET_FILE && w->delay_s == 0 && w->dt_s == 0.002 && w->amplitude == 1);
}

Test(settings, an_array_element_is_an_offset_with_an_optional_delay_and_amplitude) {
    const Settings *s = accepted(
        LEAST_RUN, "source.array=[[1, 2, 3], {offset: [4, 5, 6], delay: 1, amplitude: -2}]");
    cr_assert_eq(s->array_count, 2);
    cr_expect(is(s->array[0].offset_m, 3, 1, 2, 3) && s->array[0].amplitude == 1);
    cr_expect(s->array[1].delay_s == 1 && s->array[1].amplitude == -2);
}

Test(settings, the_axis_y_is_a_letter_and_not_a_boolean) {
    const Settings *s = accepted(LEAST_RUN, "output.slices=[{name: a, axis: y, at: 8, every: 0.1},"
                                            " {name: 2, steps: [9, 0]}]");
    cr_assert_eq(s->slice_count, 2);
    cr_expect(s->slices[0].axis == AXIS_Y && s->slices[0].at_m == 8 && s->slices[0].every_s == 0.1);
    cr_expect(s->slices[1].axis == -1 && s->slices[1].step_count == 2);
    cr_expect(s->slices[1].steps[0] == 9 && s->slices[1].steps[1] == 0);
}

Test(settings, every_key_of_the_run_section_reaches_its_field) {
    const Settings *s =
        accepted(LEAST_RUN
                 "run: {backend: cuda, workers: 6, devices: [2, 0], threads: 4, team_size: 3,\n"
                 "  halo: staged, verify_halos: true, stall_timeout: 1.5, checkpoint_interval: 0,\n"
                 "  retries: 5, skip_quiet: false, kernel: hopper, steps_per_pass: 2}\n",
                 NULL);
    cr_expect(s->backend == BACKEND_CUDA && s->workers == 6 && s->threads == 4);
    cr_expect(s->device_count == 2 && s->devices[0] == 2 && s->team_size == 3);
    cr_expect(s->halo == HALO_STAGED && s->verify_halos && s->stall_timeout_s == 1.5);
    cr_expect(s->checkpoint_interval_s == 0 && s->retries == 5 && !s->skip_quiet);
    cr_expect(s->kernel == KERNEL_HOPPER && s->steps_per_pass == 2);
}

Test(settings, paths_start_at_the_run_files_folder) {
    const char *path = scratch_write("données (copy 2)/run.yaml", LEAST_RUN);
    const char *override = "output.directory=résultats 1";
    Settings *settings;
    Error error;
    cr_assert_eq(settings_load(path, &override, 1, &settings, &error), STATUS_OK);
    cr_expect_str_eq(settings->directory, scratch_path("données (copy 2)/résultats 1"));
    settings_destroy(settings);

    setenv("HOME", "/home/ana", 1);
    cr_expect_str_eq(accepted(LEAST_RUN, "output.directory=~/out")->directory, "/home/ana/out");
}

Test(settings, a_key_is_placed_at_its_value_or_else_at_its_nearest_parent) {
    const Settings *s = accepted(LEAST_RUN "run:\n  workers: 2\n", "time.dt=0.001");
    Where where = settings_where(s, "run.workers");
    cr_expect(where.line == 6 && where.column == 12);
    cr_expect_eq(settings_where(s, "run.threads").line, 5);
    cr_expect_eq(settings_where(s, "boundary.width").line, 0);
    cr_expect_str_eq(settings_where(s, "boundary.width").file, "job/run.yaml");
    cr_expect_str_eq(settings_where(s, "time.dt").file, "--set time.dt=0.001");
}

TestSuite(overrides, .timeout = 120);

Test(overrides, the_last_of_several_wins_and_null_removes_a_key) {
    const char *overrides[] = {"time.steps=3", "time.duration=null", "Time.Steps=7"};
    Settings *settings;
    Error error;
    cr_assert_eq(
        settings_load(scratch_write("run.yaml", LEAST_RUN), overrides, 3, &settings, &error),
        STATUS_OK);
    cr_expect(settings->steps == 7 && settings->duration_s == 0);
    settings_destroy(settings);
}

Test(overrides, a_key_below_a_plain_value_replaces_that_value) {
    cr_expect_eq(accepted(LEAST_RUN, "model.velocity.file=vp.npy")->velocity.kind, VOLUME_FILE);
}

Test(overrides, a_list_item_is_numbered_from_zero) {
    cr_expect(is(accepted(LEAST_RUN, "grid.shape[1]=9")->grid.shape, 3, 41, 9, 21));
    cr_expect(is(accepted(LEAST_RUN, "grid.shape.2=9")->grid.shape, 3, 41, 31, 9));
    expect_refusal(LEAST_RUN, "grid.shape[3]=9", "no item [3]|length of 3");
}

Test(overrides, a_change_to_an_anchor_leaves_its_alias_alone) {
    const Settings *s =
        accepted(LEAST_RUN "receivers: &r [[1, 2, 3]]\nstreamer: *r\n", "receivers[0][2]=9");
    cr_expect(is(s->receivers.items[0].from_m, 3, 1, 2, 9));
    cr_expect(is(s->streamer.items[0].from_m, 3, 1, 2, 3));
}

Test(overrides, a_malformed_one_is_refused_with_the_right_form) {
    const char *malformed[] = {"run.workers", "=3", "run..workers=3", "run.=3", "grid.shape[0=1"};
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        expect_refusal(LEAST_RUN, malformed[i], "KEY=VALUE");
    expect_refusal(LEAST_RUN, "run.workers=", "--set run.workers=: there is no value");
    expect_refusal(LEAST_RUN, "grid.shape=[1, 2", "--set grid.shape=[1, 2: |close the list");
}
