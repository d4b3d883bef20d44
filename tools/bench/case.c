#include "tools/bench/case.h"

#include "proto/clock.h"

#include <stdlib.h>
#include <string.h>

enum { SAMPLES = 5, RANDOM_PLANES = 7, SINC_TAPS = 8 };
static const double SAMPLE_S = 0.03;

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
    else if (strcmp(word, "trial") == 0)
        job->partition.is_long_job = true;
    else if (strcmp(word, "portable") == 0)
        job->partition.kernel = KERNEL_PORTABLE;
    else
        return false;
    return true;
}

Status bench_read_case(const char *text, BenchCase *job, Error *error) {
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
    *job = (BenchCase){text, {.domain = domain, .members = 1, .steps_per_pass = 1}, 0};
    bool valid = !shape;
    while (valid && rest)
        valid = read_option(strsep(&rest, ","), job);
    if (valid && domain_is_valid(&job->partition.domain))
        return STATUS_OK;
    error_set(error, STATUS_INPUT, "cannot understand the case %s", text);
    return error_hint(error, "give a shape, then any of order=N, steps=2, layer=N, receivers=N, "
                             "density, surface, portable and trial: "
                             "512x512x512,steps=2,layer=20");
}

/* Makes a few planes of random values on the host, and repeats them along x. As in a model, they
 * repeat the edge of `window` all around it. */
static Status fill(const Slab *slab, const Array *array, Box window, float least, float most,
                   Error *error) {
    Box box = box_cut(slab->held, AXIS_X, 0, slab->held.lo[AXIS_X] + RANDOM_PLANES);
    int64_t rows = box_length(box, AXIS_Y), depth = box.hi[AXIS_Z];
    float *values = calloc((size_t)box_cells(box) + 1, sizeof *values);
    if (!values)
        return error_set(error, STATUS_WORKER, "no host memory");
    for (int64_t i = 0; i < box_cells(box); i++)
        values[i] = least + (most - least) * (float)drand48();
    for (int64_t row = 0; row < box_length(box, AXIS_X) * rows; row++) {
        int64_t y = box.lo[AXIS_Y] + row % rows;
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
            slab->backend->device.copy(STREAM_MAIN, array_cell(array, x, box.lo[AXIS_Y], 0),
                                       array_cell(array, like, box.lo[AXIS_Y], 0),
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
            int64_t length = box_length(slab->own, axis), width = min_i64(SINC_TAPS, length);
            taps[i].first[axis] =
                (int32_t)(slab->own.lo[axis] + (int64_t)(shares[axis] * (double)(length - width)));
            taps[i].count[axis] = (int32_t)width;
            for (int k = 0; k < width; k++)
                taps[i].weight[axis][k] = (float)drand48();
        }
    }
    Status status = wavefield_set_points(wave, &(Sources){.mode = SOURCE_ADD}, 0, 0,
                                         &(Receivers){count, taps, NULL, TRACE_ROWS}, error);
    free(taps);
    return status;
}

static Status load(Slab *slab, Wavefield *wave, const BenchCase *job, Error *error) {
    Box window = domain_window(&slab->partition.domain);
    TRY(fill(slab, &slab->medium.speed, window, 0.02F, 0.15F, error));
    if (slab->medium.centre.data) {
        TRY(fill(slab, &slab->medium.centre, window, 1.01F * slab->weights.centre,
                 slab->weights.centre, error));
        TRY(fill(slab, &slab->medium.root_density, window, 30, 50, error));
    }
    TRY(slab->backend->operators.prepare(slab, wave, error));
    TRY(fill(slab, &wave->fields[0], slab->held, -1, 1, error));
    TRY(fill(slab, &wave->fields[1], slab->held, -1, 1, error));
    return lay_receivers(wave, job->receivers, error);
}

Status bench_check_field(const Wavefield *wave, const BenchCase *job, Error *error) {
    Scan scan;
    TRY(wave->slab->backend->operators.scan(wave, (int[]){1}, 1, wave->slab->own, (Box){{0}, {0}},
                                            &scan, error));
    if (scan.bad_cell >= 0 || box_is_empty(scan.nonzero))
        return error_set(error, STATUS_NUMERICAL, "%s left a field that is zero or not finite",
                         job->text);
    return STATUS_OK;
}

Status bench_with_slab(const Backend *backend, const BenchCase *job, int member, BenchBody *body,
                       void *context, Error *error) {
    Slab *slab;
    Wavefield *wave = NULL;
    Status status = slab_create(backend, &job->partition, member, &slab, error);
    if (status == STATUS_OK)
        status = wavefield_create(slab, &wave, error);
    if (status == STATUS_OK)
        status = load(slab, wave, job, error);
    if (status == STATUS_OK)
        status = body(wave, job, context, error);
    wavefield_destroy(wave);
    slab_destroy(slab);
    return status;
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The first sample warms up, and the second sets the length of the others. */
Status bench_time(const Wavefield *wave, BenchRound *round, void *context, double *step_s,
                  Error *error) {
    double samples[SAMPLES + 2];
    int64_t rounds = 1;
    for (int i = 0; i < SAMPLES + 2; i++) {
        int64_t steps = 0;
        double began_s = clock_now_s();
        for (int64_t k = 0; k < rounds; k++)
            TRY(round(context, &steps, error));
        TRY(backend_drain(wave->slab->backend, 60, "the device did not finish within a minute",
                          error));
        double took_s = clock_now_s() - began_s;
        samples[i] = took_s / (double)steps;
        if (i == 1)
            rounds = 1 + (int64_t)(SAMPLE_S / took_s);
    }
    qsort(samples + 2, SAMPLES, sizeof *samples, compare_doubles);
    *step_s = samples[2 + SAMPLES / 2];
    return STATUS_OK;
}

bool bench_skips(const BenchCase *job, const Device *device) {
    const Partition *partition = &job->partition;
    const char *obstacle =
        partition->steps_per_pass == 2 ? partition_two_step_obstacle(partition, device) : NULL;
    if (!obstacle && !partition_axis_is_valid(partition))
        obstacle = "a seam would be too near the absorbing layers";
    if (!obstacle && partition_unmet_halo(partition) > 0)
        obstacle = "its slabs are thinner than their halos";
    if (!obstacle && partition_bytes(partition, 0, device, job->receivers) > device->free_bytes)
        obstacle = "it does not fit in memory";
    if (obstacle)
        printf("%-36s skipped: %s\n", job->text, obstacle);
    return obstacle;
}

Status bench_open(bool wants_cpu, const Backend **backend, Device *device, Error *error) {
    static DeviceList list;
    *backend = &cpu_backend;
    cpu_list_devices(&list);
#if ISOFD_CUDA
    if (!wants_cpu)
        cuda_list_devices(&list);
    if (list.gpu_count > 0)
        *backend = &cuda_backend;
#endif
    bool is_cpu = *backend == &cpu_backend;
    if (is_cpu && !wants_cpu)
        puts("No GPU can be used, so the CPU is timed.");
    TRY((*backend)->device.open(is_cpu ? -1 : 0, (int)list.cpu.cores, device, error));
    puts(device->name);
    return STATUS_OK;
}
