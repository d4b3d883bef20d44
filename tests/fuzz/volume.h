/* Shared by the targets for volume files: each input is inspected, then used as a model and a
 * wavelet. */
#ifndef ISOFD_TESTS_FUZZ_VOLUME_H
#define ISOFD_TESTS_FUZZ_VOLUME_H

#include "coordinator/formats/inspect.h"
#include "coordinator/formats/wavelet_file.h"
#include "coordinator/model/model.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* A shape is always given, so that no header can ask for a large grid. */
static const char *const JOBS[][2] = {
    {"grid={shape: [2, 2], spacing: 7}", "source.position=[0, 0]"},
    {"grid={shape: [2, 2, 2], spacing: 7}", "source.position=[0, 0, 0]"},
    {"grid={shape: [2, 2, 3]}", "source.position=[0, 0, 0]"},
};

static char folder[] = "/tmp/isofd-fuzz-XXXXXX", run_path[64], volume_path[64];
static Settings *jobs[COUNT_OF(JOBS)];

static void remove_folder(void) {
    unlink(run_path);
    unlink(volume_path);
    rmdir(folder);
}

static FILE *create_file(const char *path) {
    unlink(path); /* some file systems write a file out when it is truncated */
    FILE *file = fopen(path, "wb");
    if (!file)
        abort();
    return file;
}

static void set_up(const char *name) {
    if (!mkdtemp(folder))
        abort();
    atexit(remove_folder);
    snprintf(run_path, sizeof run_path, "%s/run.yaml", folder);
    snprintf(volume_path, sizeof volume_path, "%s/%s", folder, name);
    FILE *file = create_file(run_path);
    fprintf(file,
            "model: {velocity: {file: %s}, density: {file: %s}}\n"
            "time: {steps: 1}\n"
            "source: {wavelet: {type: ricker, frequency: 10}}\n"
            "output: {slices: [{name: a, axis: z, at: 0, steps: [1]}]}\n",
            name, name);
    fclose(file);
    Error error;
    for (size_t i = 0; i < COUNT_OF(JOBS); i++)
        if (settings_load(run_path, JOBS[i], 2, &jobs[i], &error) != STATUS_OK) {
            error_print(&error, stderr);
            abort();
        }
}

static void use_as_model(const Settings *settings) {
    Model *model;
    Error error;
    if (model_create(settings, &model, &error) != STATUS_OK)
        return;
    if (!(model->stable_dt_s > 0) || !isfinite(model->stable_dt_s))
        abort();
    for (int64_t i = 0; i < model->velocity.count; i++)
        if (!(model->velocity.values[i] > 0 && model->velocity.values[i] <= model->velocity.most))
            abort();
    model_destroy(model);
}

/* The file is `blanks` spaces and then the bytes. */
static void read_volume(const char *name, int blanks, const uint8_t *bytes, size_t size) {
    if (!jobs[0])
        set_up(name);
    FILE *file = create_file(volume_path);
    fprintf(file, "%*s", blanks, "");
    fwrite(bytes, 1, size, file);
    fclose(file);

    char *json = NULL;
    size_t json_size;
    FILE *stream = open_memstream(&json, &json_size);
    Error error;
    Status status = inspect_file(volume_path, stream, &error);
    fclose(stream);
    free(json);
    if ((status == STATUS_OK) != (json_size > 0))
        abort();
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        use_as_model(jobs[i]);

    WaveletFile wavelets;
    if (wavelet_file_read(&(WaveletSpec){.path = volume_path}, &wavelets, &error) == STATUS_OK &&
        !(wavelets.interval_s > 0 &&
          isfinite(wavelets.samples[wavelets.count * wavelets.sample_count - 1])))
        abort();
    wavelet_file_destroy(&wavelets);
}

#endif
