/* Ormsby wavelets, bands, and wavelets from traces. */
#include "coordinator/log/log.h"
#include "coordinator/survey/wavelets.h"
#include "tests/support/messages.h"
#include "tests/support/models.h"

#include <complex.h>

enum { STEPS = 8000 };
static const double DT_S = 0.001;

static Status try_create(const char *wavelet, Wavelets *wavelets, Error *error) {
    const char *path = scratch_write(
        "run.yaml",
        "model: {velocity: 2000}\ntime: {steps: 1}\nsource: {position: [0, 0], wavelet: {%s}}\n",
        wavelet);
    Settings *settings;
    log_mute(true);
    TRY(settings_load(path, NULL, 0, &settings, error));
    Status status = wavelets_create(&settings->wavelet, wavelets, error);
    settings_destroy(settings);
    return status;
}

static float *fired(const char *wavelet, int64_t shot, double dt_s) {
    Wavelets wavelets;
    Error error;
    float *values = scratch_alloc(STEPS + 1, sizeof *values);
    cr_assert_eq(try_create(wavelet, &wavelets, &error), STATUS_OK, "%s", whole_message(&error));
    cr_assert_eq(wavelet_sample(&wavelets.items[shot - 1], (Firing){dt_s, STEPS, 0, 1, false},
                                values, &error),
                 STATUS_OK);
    wavelets_destroy(&wavelets);
    return values;
}

static const char *refused(const char *wavelet) {
    Wavelets wavelets;
    Error error;
    cr_assert_neq(try_create(wavelet, &wavelets, &error), STATUS_OK, "%s was accepted", wavelet);
    return whole_message(&error);
}

/* About a delay of 4 s. */
static double complex spectrum_at(const float *values, double hz) {
    double complex sum = 0;
    for (int n = 0; n <= STEPS; n++)
        sum += values[n] * cexp(-2 * M_PI * I * hz * (n * DT_S - 4)) * DT_S;
    return sum;
}

Test(band, an_ormsby_wavelet_has_a_peak_of_one_and_a_trapezoid_for_its_spectrum) {
    const float *values = fired("type: ormsby, corners: [5, 10, 40, 50], delay: 4", 1, DT_S);
    const double gains[][2] = {{3, 0}, {6, 0.2}, {12, 1}, {38, 1}, {45, 0.5}, {55, 0}};
    cr_assert_eq(values[4000], 1);
    for (size_t i = 0; i < COUNT_OF(gains); i++)
        assert_near(cabs(75 * spectrum_at(values, gains[i][0]) - gains[i][1]), 0, 2e-3);
    assert_near(fired("corners: [5, 10, 40, 50]", 1, DT_S)[0], 0, 0.005);
    cr_assert_null(log_kept_warning(0));
}

Test(band, it_keeps_phase_and_what_is_inside_and_removes_what_is_outside) {
    scratch_write("w.txt", "0\n1\n-0.5\n0.25\n");
    const char *const wavelets[] = {"frequency: 20", "corners: [1, 3, 50, 60]",
                                    "file: w.txt, dt: 0.002"};
    const double gains[][2] = {{3, 0}, {6, 0.5}, {8, 1}, {20, 1}, {30, 1}, {35, 0.5}, {41, 0}};
    for (size_t w = 0; w < COUNT_OF(wavelets); w++) {
        const float *whole = fired(scratch_format("%s, delay: 4", wavelets[w]), 1, DT_S);
        const float *cut =
            fired(scratch_format("%s, delay: 4, band: [4, 8, 30, 40]", wavelets[w]), 1, DT_S);
        for (size_t i = 0; i < COUNT_OF(gains); i++)
            assert_near(
                cabs(spectrum_at(cut, gains[i][0]) / spectrum_at(whole, gains[i][0]) - gains[i][1]),
                0, 2e-3);
    }
    cr_assert_null(log_kept_warning(0));
    fired("file: w.txt, dt: 0.002, band: [0, 0, 30, 40]", 1, DT_S);
    assert_says(log_kept_warning(0), "cut off", "give it a delay");
}

Test(band, bad_corners_are_refused) {
    assert_says(refused("frequency: 10, band: [2, 4, 30]"), "band must be four frequencies");
    assert_says(refused("corners: [4, 2, 30, 40]"), "corners must be four frequencies");
    assert_says(refused("type: ormsby, frequency: 10"), "needs corners");
    assert_says(refused("type: gabor, file: w.txt"), "needs frequency");
    assert_says(refused("frequency: 10, band: [200, 300, 400, 500]"), "leaves nothing");
    assert_says(refused("frequency: 10, band: [0, 1e-9, 30, 40]"), "would ring");
}

static void delay_by_trace(HeaderBytes trace, int64_t x, int64_t y) {
    header_put(trace, 109, 2, 5 * (x + y));
}

Test(band, each_trace_of_segy_or_su_is_a_shots_wavelet_with_its_own_start) {
    const char *const names[] = {"w.sgy", "w.su"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        write_traces(names[i], (Cube){.shape = {3, 1, 4}}, delay_by_trace, BY_INLINE);
        const float wanted[] = {0, 0, 1520, 1620, 1720, 1820, 0};
        cr_assert_arr_eq(fired(scratch_format("file: %s", names[i]), 3, 0.005), wanted,
                         sizeof wanted);
    }
    assert_says(refused("file: w.sgy, dt: 0.004"), "headers of", "0.005 s");
    patch_file("w.sgy", 3600 + 256 + 241, 4, -1);
    assert_says(refused("file: w.sgy"), "sample 1 of wavelet 2");
}

Test(band, the_berlage_wavelet_has_38_samples_at_4_ms) {
    Wavelets wavelets;
    Error error;
    const char *path = scratch_outside_data("geometry/seisunix/berlage.su");
    cr_assert_eq(try_create(scratch_format("file: %s", path), &wavelets, &error), STATUS_OK);
    cr_assert(wavelets.count == 1 && wavelets.items->sample_count == 38 &&
              wavelets.items->interval_s == 0.004);
    wavelets_destroy(&wavelets);
}
