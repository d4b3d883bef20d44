/* Shots with their own receivers and wavelets, against the same shots run alone. */
#include "tests/support/program.h"
#include "tests/support/results.h"

#include <math.h>

enum { SHOTS = 3, ROWS = 4, SAMPLES = 60 };

static void write_job(void) {
    Tensor receivers = tensor_create(3, SHOTS, ROWS, 2);
    Tensor wavelets = tensor_create(2, SHOTS, SAMPLES, 1);
    for (int shot = 0; shot < SHOTS; shot++) {
        for (int64_t i = 0; i < ROWS; i++) {
            float *row = tensor_row(receivers, shot) + 2 * i;
            bool is_padding = shot == 1 && i >= 2;
            row[0] = is_padding ? NAN : (float)(125 + 200 * shot + 17 * i);
            row[1] = is_padding ? NAN : 33;
        }
        for (int k = 0; k < SAMPLES; k++) {
            double a = pow(M_PI * 15 * (0.004 * k - 0.1), 2);
            tensor_row(wavelets, shot)[k] = ldexpf((float)((1 - 2 * a) * exp(-a)), shot);
        }
    }
    tensor_save("receivers.npy", receivers);
    tensor_save("wavelets.npy", wavelets);
    tensor_save("second.npy", (Tensor){1, {SAMPLES, 1, 1}, SAMPLES, tensor_row(wavelets, 1)});
    scratch_write("run.yaml", "grid: {shape: [80, 20], spacing: 10}\n"
                              "model: {velocity: 2000, aperture: 60}\n"
                              "time: {duration: 0.2}\n"
                              "source: {wavelet: {file: wavelets.npy, dt: 0.004}}\n"
                              "shots: [[100, 20], [300, 20], [500, 20]]\n"
                              "receivers: {file: receivers.npy}\n"
                              "run: {threads: 1}\n");
}

Test(spreads, a_shot_with_its_own_receivers_and_wavelet_has_the_bits_of_that_shot_alone) {
    write_job();
    coord_ok("run.yaml");
    coord_ok("run.yaml", "--set", "output.directory=alone", "--set", "shots=[[300, 20]]", "--set",
             "receivers=[[325, 33], [342, 33]]", "--set", "source.wavelet.file=second.npy");
    assert_same_npy("out/shot-0002/traces.npy", "alone/shot-0001/traces.npy");
    cr_assert_eq(tensor_load("out/shot-0003/traces.npy").shape[0], ROWS);
}

Test(spreads, resuming_notices_a_change_to_one_shot) {
    write_job();
    coord_ok("run.yaml");
    coord_ok("run.yaml", "--resume");
    const char *const changes[][2] = {{"receivers.npy", "shot.receivers"},
                                      {"wavelets.npy", "shot.wavelet"}};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        write_job();
        Tensor changed = tensor_load(changes[i][0]);
        changed.values[changed.count - 1] += i == 0 ? 1 : 1e-9F;
        tensor_save(changes[i][0], changed);
        assert_said(program_expect(coord_start("run.yaml", "--resume"), 2), changes[i][1]);
    }
}

Test(spreads, arrays_must_have_a_row_for_each_shot) {
    write_job();
    assert_said(program_expect(coord_start("run.yaml", "--set", "shots=[[9, 9], [8, 8]]"), 2),
                "has the shape (3, 4, 2), but the job has 2 shots");
    assert_said(program_expect(coord_start("run.yaml", "--set", "shots=[[9, 9], [8, 8]]", "--set",
                                           "receivers=[[5, 5]]"),
                               2),
                "holds 3 wavelets, but the job has 2 shots");
}

Test(spreads, a_merged_file_reads_back_to_the_same_gathers) {
    scratch_write("run.yaml",
                  "grid: {shape: [30, 20, 12], spacing: 10, origin: [451000, 6782000, 0]}\n"
                  "model: {velocity: 2000}\n"
                  "time: {duration: 0.15}\n"
                  "boundary: {width: 6}\n"
                  "source: {wavelet: {frequency: 18}, array: [[0, -7, 0], [4, 7, 2]]}\n"
                  "shots: [[451062.5, 6782100, 17.5], [451200, 6782112.5, 17.5]]\n"
                  "streamer: {line: {from: [-25, 4, 12.25], to: [-100, 4, 12.25], count: 7}}\n"
                  "run: {threads: 1}\n");
    const char *const names[] = {"line.sgy", "line.su"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *merge = scratch_format("output.traces.merge=%s", names[i]);
        coord_ok("run.yaml", "--overwrite", "--set", merge);
        coord_ok("run.yaml", "--overwrite", "--set", merge, "--set", "shots=null", "--set",
                 "streamer=null", "--set", "output.directory=again", "--set",
                 scratch_format("geometry=out/%s", names[i]));
        assert_same_npy("again/shot-0001/traces.npy", "out/shot-0001/traces.npy");
        assert_same_npy("again/shot-0002/traces.npy", "out/shot-0002/traces.npy");
        cr_assert_eq(document_length(document_load("again/shot-0001/traces.json"), "dead"), 3);
        int64_t size, size_again, text = i == 0 ? 3200 : 0;
        const char *file = scratch_read(scratch_format("out/%s", names[i]), &size);
        const char *again = scratch_read(scratch_format("again/%s", names[i]), &size_again);
        cr_assert(size == size_again &&
                  memcmp(file + text, again + text, (size_t)(size - text)) == 0);
    }
}
