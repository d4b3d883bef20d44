/* isofd-bench: times the kernels on random fields and velocities, beside a kernel that only moves
 * a step's bytes (three reads and a write).
 *
 *     isofd-bench [--cpu] [CASE ...]
 *
 * A case is a shape, then any of order=N, steps=2, layer=N, receivers=N, density, surface and
 * portable, joined by commas: 512x512x512,steps=2,layer=20. */
#include "kernels/backend.h"
#include "proto/clock.h"

#include <stdlib.h>
#include <string.h>

static const char *const GPU_CASES[] = {"704x608x384,steps=2",
                                        "704x608x384",
                                        "704x608x384,portable",
                                        "512x512x512,steps=2,layer=20",
                                        "512x512x512,layer=20",
                                        "704x608x384,order=2,steps=2",
                                        "704x608x384,order=4,steps=2",
                                        "704x608x384,order=6,steps=2",
                                        "704x608x384,order=12",
                                        "704x608x384,order=16",
                                        "704x608x384,density",
                                        "16384x8192",
                                        "851x176,layer=20"};
static const char *const CPU_CASES[] = {"384x384x384,steps=2",
                                        "384x384x384",
                                        "384x384x384,portable",
                                        "384x384x384,steps=2,layer=20",
                                        "384x384x384,order=2,steps=2",
                                        "384x384x384,order=4,steps=2",
                                        "384x384x384,order=6,steps=2",
                                        "384x384x384,order=12",
                                        "384x384x384,order=16",
                                        "384x384x384,density",
                                        "8192x4096",
                                        "851x176,layer=20"};

enum { SAMPLES = 5, RANDOM_PLANES = 7, TRACE_ROWS = 100, SINC_TAPS = 8 };
static const double SAMPLE_S = 0.03;

typedef struct {
    Partition partition;
    int64_t receivers;
} BenchCase;

static bool read_option(const char *word, BenchCase *job) {
    Domain *domain = &job->partition.domain;
    const char *equals = strchr(word, '=');
    int number = equals ? (int)strtol(equals + 1, NULL, 10) : 0;
    if (strncmp(word, "order=", 6) == 0)
        domain->order = number;
    else if (strcmp(word, "steps=2") == 0)
        job->partition.steps_per_pass = 2;
    else if (strncmp(word, "layer=", 6) == 0)
        domain->layer_width = number;
    else if (strncmp(word, "receivers=", 10) == 0 && number > 0)
        job->receivers = number;
    else if (strcmp(word, "density") == 0)
        domain->has_density = true;
    else if (strcmp(word, "surface") == 0)
        domain->free_surface = true;
    else if (strcmp(word, "portable") == 0)
        job->partition.kernel = KERNEL_PORTABLE;
    else
        return false;
    return true;
}

static Status read_case(const char *text, BenchCase *job, Error *error) {
    Domain domain = {.spacing_m = {10, 10, 10},
                     .dt_s = 0.001,
                     .fastest_m_s = 3900,
                     .frequency_hz = 10,
                     .order = 8};
    char copy[256], *rest = copy;
    snprintf(copy, sizeof copy, "%s", text);
    char *shape = strsep(&rest, ",");
    while (shape && domain.dimensions < AXES)
        domain.window_shape[domain.dimensions++] = strtol(strsep(&shape, "x"), NULL, 10);
    if (domain.dimensions == 2) {
        domain.window_shape[AXIS_Z] = domain.window_shape[AXIS_Y];
        domain.window_shape[AXIS_Y] = 1;
    }
    *job = (BenchCase){{.domain = domain, .members = 1, .steps_per_pass = 1}, 0};
    bool valid = !shape;
    while (valid && rest)
        valid = read_option(strsep(&rest, ","), job);
    if (valid && domain_is_valid(&job->partition.domain))
        return STATUS_OK;
    error_set(error, STATUS_INPUT, "cannot understand the case %s", text);
    return error_hint(error, "give a shape, then any of order=N, steps=2, layer=N, receivers=N, "
                             "density, surface and portable: 512x512x512,steps=2,layer=20");
}

/* Makes a few planes of random values on the host, and repeats them along x. As in a model, they
 * repeat the edge of `window` all around it. */
static Status fill(const Slab *slab, const Array *array, Box window, float least, float most,
                   Error *error) {
    Box box = box_cut(slab->held, AXIS_X, 0, slab->held.lo[AXIS_X] + RANDOM_PLANES);
    int64_t rows = box.hi[AXIS_Y], depth = box.hi[AXIS_Z];
    float *values = calloc((size_t)box_cells(box) + 1, sizeof *values);
    if (!values)
        return error_set(error, STATUS_WORKER, "no host memory");
    for (int64_t i = 0; i < box_cells(box); i++)
        values[i] = least + (most - least) * (float)drand48();
    for (int64_t row = 0; row < box_length(box, AXIS_X) * rows; row++) {
        int64_t y = row % rows;
        int64_t like = row - y + clamp_i64(y, window.lo[AXIS_Y], window.hi[AXIS_Y] - 1);
        for (int64_t z = 0; z < depth; z++)
            values[row * depth + z] =
                values[like * depth + clamp_i64(z, window.lo[AXIS_Z], window.hi[AXIS_Z] - 1)];
    }
    Status status = slab->backend->device.write(array, box, values, error);
    free(values);
    int64_t first = box.lo[AXIS_X], start = max_i64(window.lo[AXIS_X], first);
    for (int64_t x = slab->held.hi[AXIS_X] - 1; x > first; x--) {
        int64_t like = first + (clamp_i64(x, start, window.hi[AXIS_X] - 1) - start) % RANDOM_PLANES;
        if (like < x)
            slab->backend->device.copy(STREAM_MAIN, array_cell(array, x, 0, 0),
                                       array_cell(array, like, 0, 0),
                                       array->plane * (int64_t)sizeof(float));
    }
    return status;
}

/* Off-grid receivers, spread evenly over a plane near the top. */
static Status lay_receivers(Wavefield *wave, int64_t count, Error *error) {
    const Slab *slab = wave->slab;
    Taps *taps = calloc((size_t)count + 1, sizeof *taps);
    if (!taps)
        return error_set(error, STATUS_WORKER, "no host memory");
    int64_t across = 1;
    while (slab->partition.domain.dimensions == 3 && across * across < count)
        across++;
    for (int64_t i = 0; i < count; i++) {
        int64_t line = i / across;
        double shares[AXES] = {(double)(line * across) / (double)count,
                               (double)(i % across) / (double)across, 0.05};
        for (int axis = 0; axis < AXES; axis++) {
            int64_t length = slab->own.hi[axis], width = min_i64(SINC_TAPS, length);
            taps[i].first[axis] = (int32_t)(shares[axis] * (double)(length - width));
            taps[i].count[axis] = (int32_t)width;
            for (int k = 0; k < width; k++)
                taps[i].weight[axis][k] = (float)drand48();
        }
    }
    Status status = wavefield_set_points(wave, &(Sources){0}, 0, 0,
                                         &(Receivers){count, taps, NULL, TRACE_ROWS}, error);
    free(taps);
    return status;
}

static Status load(Slab *slab, Wavefield *wave, const BenchCase *job, Error *error) {
    Box window = domain_window(&slab->partition.domain);
    TRY(fill(slab, &slab->medium.speed, window, 0.02F, 0.15F, error));
    if (slab->medium.centre.data) {
        TRY(fill(slab, &slab->medium.centre, window, 1.01F * slab->weights.centre, slab->weights.centre,
                 error));
        TRY(fill(slab, &slab->medium.root_density, window, 30, 50, error));
    }
    TRY(slab->backend->operators.prepare(slab, wave, error));
    TRY(fill(slab, &wave->fields[0], slab->held, -1, 1, error));
    TRY(fill(slab, &wave->fields[1], slab->held, -1, 1, error));
    return lay_receivers(wave, job->receivers, error);
}

/* Each of these takes some steps, leaves the newest levels in fields 0 and 1, and says how many. */
typedef int Round(const Wavefield *wave);

static int triad_round(const Wavefield *wave) {
    wave->slab->backend->operators.triad(wave, 1, 0);
    return 1;
}

static int step_round(const Wavefield *wave) {
    const Slab *slab = wave->slab;
    const Backend *backend = slab->backend;
    if (slab->runs_resident) {
        backend->operators.run_resident(wave, (Pass){0, TRACE_ROWS, 0, 1, NO_FIELD, NO_FIELD}, 0);
        return TRACE_ROWS;
    }
    if (wavefield_steps_in_place(wave)) {
        backend->operators.take_two_steps(wave, (Pass){0, 2, 0, 1, 0, 1}, slab->own);
        backend->operators.sample(wave, STREAM_MAIN, 0, 0);
        backend->operators.sample(wave, STREAM_MAIN, 1, 1);
        return 2;
    }
    bool is_double = slab->partition.steps_per_pass == 2;
    for (int from = 0; from < wave->field_count; from += 2) {
        int middle = is_double ? from ^ 2 : from, last = middle + 1;
        backend->operators.advance(wave, STREAM_MAIN,
                                   (Pass){0, is_double ? 2 : 1, from, from + 1, middle, last},
                                   slab->own);
        if (!is_double)
            backend->operators.advance(wave, STREAM_MAIN, (Pass){1, 1, last, middle, 0, 0},
                                       slab->own);
        backend->operators.sample(wave, STREAM_MAIN, middle, 0);
        backend->operators.absorb_between(wave, middle, last, slab->own);
        backend->operators.sample(wave, STREAM_MAIN, last, 1);
    }
    return wave->field_count;
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median seconds a step. The first sample warms up and sets the length of the others. */
static Status time_rounds(const Wavefield *wave, Round *round, double *step_s, Error *error) {
    double samples[SAMPLES + 2];
    int64_t rounds = 1;
    for (int i = 0; i < SAMPLES + 2; i++) {
        bool drained;
        int64_t steps = 0;
        double began_s = clock_now_s();
        for (int64_t k = 0; k < rounds; k++)
            steps += round(wave);
        TRY(wave->slab->backend->device.finish(STREAM_MAIN, 60, &drained, error));
        if (!drained)
            return error_set(error, STATUS_WORKER, "the device did not finish within a minute");
        double took_s = clock_now_s() - began_s;
        samples[i] = took_s / (double)steps;
        if (i == 1)
            rounds = 1 + (int64_t)(SAMPLE_S / took_s);
    }
    qsort(samples + 2, SAMPLES, sizeof *samples, compare_doubles);
    *step_s = samples[2 + SAMPLES / 2];
    return STATUS_OK;
}

static Status measure(Slab *slab, Wavefield *wave, const BenchCase *job, const char *text,
                      Error *error) {
    double step_s = 0, triad_s = 0, cells = (double)box_cells(slab->own);
    Scan scan;
    TRY(load(slab, wave, job, error));
    TRY(time_rounds(wave, step_round, &step_s, error));
    TRY(slab->backend->operators.scan(wave, (int[]){1}, 1, slab->own, (Box){{0}, {0}}, &scan,
                                      error));
    if (scan.bad_cell >= 0 || box_is_empty(scan.nonzero))
        return error_set(error, STATUS_NUMERICAL, "%s left a field that is zero or not finite",
                         text);
    TRY(time_rounds(wave, triad_round, &triad_s, error));
    printf("%-36s %8.2f %8.2f %6.2f %10.1f  %s\n", text, cells / step_s * 1e-9,
           cells / triad_s * 1e-9, triad_s / step_s, step_s * 1e6, slab->kernel_name);
    return STATUS_OK;
}

static Status run_case(const Backend *backend, const Device *device, const char *text,
                       Error *error) {
    BenchCase job;
    TRY(read_case(text, &job, error));
    const char *obstacle = job.partition.steps_per_pass == 2
                               ? partition_two_step_obstacle(&job.partition, device)
                               : NULL;
    if (!obstacle && partition_bytes(&job.partition, 0, device, job.receivers) > device->free_bytes)
        obstacle = "it does not fit in memory";
    if (obstacle) {
        printf("%-36s skipped: %s\n", text, obstacle);
        return STATUS_OK;
    }
    Slab *slab;
    Wavefield *wave = NULL;
    Status status = slab_create(backend, &job.partition, 0, &slab, error);
    if (status == STATUS_OK)
        status = wavefield_create(slab, &wave, error);
    if (status == STATUS_OK)
        status = measure(slab, wave, &job, text, error);
    wavefield_destroy(wave);
    slab_destroy(slab);
    return status;
}

static Status run(bool wants_cpu, const char *const *cases, size_t count, Error *error) {
    static DeviceList list;
    const Backend *backend = &cpu_backend;
    cpu_list_devices(&list);
#if ISOFD_CUDA
    if (!wants_cpu)
        cuda_list_devices(&list);
    if (list.gpu_count > 0)
        backend = &cuda_backend;
#endif
    bool is_cpu = backend == &cpu_backend;
    if (is_cpu && !wants_cpu)
        puts("No GPU can be used, so the CPU is timed.");
    if (count == 0) {
        cases = is_cpu ? CPU_CASES : GPU_CASES;
        count = is_cpu ? COUNT_OF(CPU_CASES) : COUNT_OF(GPU_CASES);
    }
    Device device;
    TRY(backend->device.open(is_cpu ? -1 : 0, (int)list.cpu.cores, &device, error));
    printf("%s\n%-36s %8s %8s %6s %10s  %s\n", device.name, "case", "GPt/s", "stream", "ratio",
           "us a step", "kernel");
    for (size_t i = 0; i < count; i++) {
        TRY(run_case(backend, &device, cases[i], error));
        fflush(stdout);
    }
    return STATUS_OK;
}

int main(int count, char **words) {
    bool wants_cpu = count > 1 && strcmp(words[1], "--cpu") == 0;
    int first = 1 + wants_cpu;
    Error error;
    Status status =
        run(wants_cpu, (const char *const *)words + first, (size_t)(count - first), &error);
    if (status != STATUS_OK)
        error_print(&error, stderr);
    return (int)status;
}
