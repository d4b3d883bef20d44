#include "coordinator/log/log.h"
#include "coordinator/survey/wavelets.h"
#include "tests/support/results.h"

#include <criterion/criterion.h>
#include <math.h>

static void mute(void) {
    log_mute(true);
}

TestSuite(wavelet, .init = mute);

static const WaveletSpec RICKER = {
    .kind = WAVELET_RICKER, .frequency_hz = 10, .delay_s = 0.15, .amplitude = 1};

static float *sample(WaveletSpec spec, Firing firing) {
    Wavelets made;
    Error error;
    float *values = scratch_alloc(firing.steps + 1, sizeof *values);
    cr_assert_eq(wavelets_create(&spec, &made, &error), STATUS_OK, "%s", error.fact);
    cr_assert_eq(wavelet_sample(made.items, firing, values, &error), STATUS_OK);
    wavelets_destroy(&made);
    return values;
}

static WaveletSpec file_spec(const char *path, double dt_s) {
    return (WaveletSpec){.kind = WAVELET_FILE, .path = path, .dt_s = dt_s, .amplitude = 1};
}

static WaveletSpec ricker_as_npy(double interval_s) {
    int64_t steps = llround(0.3 / interval_s);
    Tensor tensor = {1, {steps + 1, 1, 1}, steps + 1, NULL};
    tensor.values = sample(RICKER, (Firing){interval_s, steps, 0, 1, false});
    tensor_save("w.npy", tensor);
    return file_spec(scratch_path("w.npy"), interval_s);
}

static void assert_refused(WaveletSpec spec, const char *words) {
    Wavelets made;
    Error error = {0};
    cr_assert_eq(wavelets_create(&spec, &made, &error), STATUS_INPUT, "wanted \"%s\"", words);
    cr_assert(strstr(error.fact, words), "no \"%s\" in: %s", words, error.fact);
}

Test(wavelet, the_formulas_take_their_known_values) {
    float *ricker = sample(RICKER, (Firing){0.01, 30, 0.02, -2, false});
    cr_assert_eq(ricker[17], -2);
    cr_assert_float_eq(ricker[22], -2 * (1 - M_PI * M_PI / 2) * exp(-M_PI * M_PI / 4), 1e-7);
    WaveletSpec spec = {.kind = WAVELET_GABOR, .frequency_hz = 10, .delay_s = 0.3, .amplitude = 3};
    float *gabor = sample(spec, (Firing){0.01, 60, 0, 1, false});
    cr_assert_eq(gabor[30], 3);
    cr_assert_float_eq(gabor[25], -3 * exp(-0.5), 1e-6);
    cr_assert_null(log_kept_warning(0));
}

Test(wavelet, a_file_at_any_sampling_gives_what_its_formula_gives) {
    const double intervals_s[] = {0.008, 0.002, 0.0007, 0.0001};
    for (size_t i = 0; i < 2 * COUNT_OF(intervals_s); i++) {
        Firing firing = {0.0007, 1000, 0.0123, 2, i % 2};
        float *values = sample(ricker_as_npy(intervals_s[i / 2]), firing);
        cr_assert_lt(relative_l2(values, sample(RICKER, firing), 1001), 5e-5);
    }
}

Test(wavelet, a_file_at_the_runs_own_sampling_is_fired_as_it_is) {
    const char *path = scratch_write("w.txt", "0\n1\n-0.3\n0.7\n");
    const float wanted[] = {0, 1, -0.3F, 0.7F, 0, 0};
    float *values = sample(file_spec(path, 0.0007), (Firing){0.0007, 5, 0, 1, false});
    cr_assert_arr_eq(values, wanted, sizeof wanted);
}

Test(wavelet, a_files_frequencies_are_measured) {
    WaveletSpec spec = ricker_as_npy(0.002);
    Wavelets made;
    Error error;
    cr_assert_eq(wavelets_create(&spec, &made, &error), STATUS_OK);
    cr_assert_float_eq(made.items->dominant_hz, 10, 0.1);
    cr_assert_float_eq(made.items->highest_hz, 25, 0.1);
    wavelets_destroy(&made);
}

Test(wavelet, the_default_interval_is_round) {
    const double cases[][2] = {{25, 0.004},  {37.5, 0.002}, {62.5, 0.002}, {75, 0.001},
                               {12.5, 0.01}, {2500, 4e-5},  {0.05, 2}};
    for (size_t c = 0; c < COUNT_OF(cases); c++)
        cr_assert_eq(wavelet_default_interval_s(&(Wavelet){.highest_hz = cases[c][0]}),
                     cases[c][1]);
}

Test(wavelet, the_warped_one_ends_and_does_not_depend_on_the_length_of_the_run) {
    float *whole = sample(RICKER, (Firing){0.002, 5000, 0, 1, true});
    cr_assert_lt(relative_l2(sample(RICKER, (Firing){0.002, 80, 0, 1, true}), whole, 81), 1e-6);
    for (int n = 1000; n <= 5000; n++)
        cr_assert_eq(whole[n], 0);
}

Test(wavelet, a_time_column_gives_the_interval_and_the_start) {
    const char *const texts[] = {
        "0.002 1\n0.003 -2\n0.004 0.5\n",
        "Time (ms);Amplitude\r\n2;1\r\n3;-2\r\n4;0,5\r\n",
        "Airgun 3\n\nsample,Value (bar m),t [s]\n1,1,0.002\n2,-2,0.003\n3,0.5,0.004\n",
        "# t ricker\n2e-3 1\n3e-3 -2\n4e-3 .5\n",
    };
    const float wanted[] = {0, 0, 1, -2, 0.5F, 0};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        WaveletSpec spec = file_spec(scratch_write("w.txt", "%s", texts[i]), 0);
        float *values = sample(spec, (Firing){0.001, 5, 0, 1, false});
        cr_assert_arr_eq(values, wanted, sizeof wanted, "%s", texts[i]);
    }
}

Test(wavelet, times_rounded_in_print_give_their_interval) {
    for (int count = 50; count < 53; count++) {
        const char *text = "";
        for (int i = 1; i <= count; i++)
            text = scratch_format("%s%.4f %d\n", text, i / 3000.0, i % 3);
        WaveletSpec spec = file_spec(scratch_write("w.txt", "%s", text), 0);
        Wavelets made;
        Error error;
        cr_assert_eq(wavelets_create(&spec, &made, &error), STATUS_OK, "%s", error.fact);
        cr_assert_float_eq(made.items->interval_s * 3000, 1, 2.5e-3);
        wavelets_destroy(&made);
    }
}

Test(wavelet, a_lone_column_may_have_a_heading_and_decimal_commas) {
    const char *const texts[] = {"0\n0,5\n-1,25\n", "amplitude\n0,0\n0,5\n-1,25\n",
                                 "My wavelet at 2 ms\n0\n0.5\n-1.25", "w\n0\n5D-1\n-1.250\n"};
    const float wanted[] = {0, 0.5F, -1.25F};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        WaveletSpec spec = file_spec(scratch_write("w.txt", "%s", texts[i]), 0.002);
        float *values = sample(spec, (Firing){0.002, 2, 0, 1, false});
        cr_assert_arr_eq(values, wanted, sizeof wanted, "%s", texts[i]);
    }
}

Test(wavelet, a_bad_file_is_refused_with_its_cause) {
    const struct {
        const char *text;
        double dt_s;
        const char *words;
    } cases[] = {
        {"0\n1\n0\n", 0, "does not say how far apart"},
        {"0\n0\n", 0.001, "every sample of the wavelet is zero"},
        {"0\nnan\n1\n", 0.001, "w.txt:2: amplitude is \"nan\""},
        {"0.O\n1\n1\n", 0.001, "w.txt:1:"},
        {"0\n1e39\n", 0.001, "w.txt:2: sample 2"},
        {"0 0\n0.1 1\n0.2 1\n0.4 1\n0.5 0\n", 0, "w.txt:4: the wavelet's times do not rise evenly"},
        {"0 0\n2 1\n4 0\n", 0.002, "are 2 s apart"},
        {"0 1 2 3 4\n", 0.001, "w.txt:1: this row has 5 numbers"},
        {"9\n0\n0\n0\n1\n0\n-1\n0\n0\n0\n", 0.001, "w.txt:1: 9 could be a sample"},
        {"", 0.001, "no rows of numbers"},
    };
    for (size_t c = 0; c < COUNT_OF(cases); c++)
        assert_refused(file_spec(scratch_write("w.txt", "%s", cases[c].text), cases[c].dt_s),
                       cases[c].words);
    tensor_save("w.npy", tensor_create(3, 3, 3, 3));
    assert_refused(file_spec(scratch_path("w.npy"), 0.001), "is not a wavelet");
    assert_refused(file_spec(scratch_path("absent.txt"), 0.001), "absent.txt");
}

Test(wavelet, one_that_starts_before_time_zero_gets_a_warning) {
    WaveletSpec spec = RICKER;
    spec.delay_s = 0.05;
    sample(spec, (Firing){0.001, 1, 0, 1, false});
    cr_assert_not_null(log_kept_warning(0));
    cr_assert(strstr(log_kept_warning(0), "cut off"));
}
