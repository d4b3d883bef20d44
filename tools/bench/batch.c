/* isofd-bench-batch: times batches of shots on a GPU, beside the same shots one at a time.
 *
 *     isofd-bench-batch [CASE ...]
 *
 * A case is a model's shape and any of OPTIONS, joined by commas: 851x176,shots=50,steps=3000.
 * Velocities are random. A shot has one source and a line of receivers, one to a column, near the
 * top. Loading is timed apart. The last shot's samples must have the bits that it gives alone. */
#include "kernels/batch.h"
#include "kernels/backend.h"
#include "proto/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const CASES[] = {"851x176,shots=50,steps=3000",
                                    "851x176,shots=50,steps=3000,kb=99",
                                    "851x176,shots=50,steps=3000,density",
                                    "851x176,shots=50,steps=3000,between",
                                    "851x176,shots=50,steps=3000,between,adjoint",
                                    "851x176,shots=50,steps=3000,l2",
                                    "70x70,shots=2500,models=500",
                                    "70x70,shots=2500,models=500,kb=99",
                                    "70x70,shots=2500,models=500,l2",
                                    "70x70,shots=5",
                                    "30x30x30,shots=24"};

typedef enum {
    SHOTS,
    MODELS,
    STEPS,
    ORDER,
    LAYER,
    DENSITY,
    SURFACE,
    BETWEEN, /* the points lie between nodes */
    ADJOINT, /* every receiver is a source too, with its own samples */
    L2,
    KB,
    STRIPS,
    THREADS,
    AT_ONCE, /* the BatchLimits */
    OPTION_COUNT
} BatchOption;
static const char *const OPTIONS[OPTION_COUNT] = {
    "shots",   "models",  "steps", "order", "layer",  "density", "surface",
    "between", "adjoint", "l2",    "kb",    "strips", "threads", "at_once"};

#if ISOFD_CUDA
static const Backend *const backend = &cuda_backend;
static const BatchOperators *const batches = &cuda_batch_operators;
#else
static const Backend *const backend;
static const BatchOperators *const batches;
#endif

enum { SINC_TAPS = 8, SAMPLES = 3, MEDIAN = SAMPLES / 2 };

typedef struct {
    int options[OPTION_COUNT];
    Partition partition;
    BatchJob job;
    int64_t wavelet_count, term_count; /* of one shot */
    void *host;                        /* holds all the job's arrays */
    char *next;
    Block samples;
    Batch *batch;
    Slab *slab;
    Wavefield *wave;
} BatchBench;

static Status read_case(const char *text, BatchBench *bench, Error *error) {
    *bench = (BatchBench){.options = {1, 1, 1000, 8, 20}};
    int *options = bench->options, axes = 0;
    int64_t shape[AXES] = {0};
    char *rest = (char *)text;
    do
        shape[axes] = strtol(rest + (axes > 0), &rest, 10);
    while (++axes < AXES && *rest == 'x');
    for (int i = 0; *rest == ',' && i < OPTION_COUNT; i++) {
        size_t length = strlen(OPTIONS[i]);
        if (strncmp(rest + 1, OPTIONS[i], length) != 0)
            continue;
        rest += 1 + length;
        options[i] = *rest == '=' ? (int)strtol(rest + 1, &rest, 10) : 1;
        i = -1;
    }
    Domain domain = {.window_shape = {shape[0], axes == 3 ? shape[1] : 1, shape[axes - 1]},
                     .spacing_m = {10, 10, 10},
                     .dt_s = 0.001,
                     .fastest_m_s = 3900,
                     .frequency_hz = 15,
                     .dimensions = axes,
                     .order = options[ORDER],
                     .layer_width = options[LAYER],
                     .free_surface = (int16_t)options[SURFACE],
                     .has_density = (int16_t)options[DENSITY]};
    bench->partition = (Partition){.domain = domain, .members = 1, .steps_per_pass = 1};
    if (!*rest && domain_is_valid(&domain) && min_i64(shape[0], shape[axes - 1]) > 2L * SINC_TAPS &&
        options[SHOTS] > 0 && options[MODELS] > 0 && options[STEPS] > 0)
        return STATUS_OK;
    error_set(error, STATUS_INPUT, "cannot understand the case %s", text);
    return error_hint(error, "give a shape of over 16 nodes, then options: 70x70,shots=5,density");
}

/* Takes the next piece of bench->host. */
static void *take(BatchBench *bench, int64_t count, size_t size) {
    void *piece = bench->next;
    bench->next += round_up(count * (int64_t)size, 8);
    return piece;
}

static float *random_array(BatchBench *bench, int64_t count, double least, double most) {
    float *values = take(bench, count, sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)(least + (most - least) * drand48());
    return values;
}

static BatchMedium random_medium(BatchBench *bench) {
    const Domain *domain = &bench->partition.domain;
    Box all = domain_box(domain);
    float *speed = random_array(bench, box_cells(all), 0.1, 0.15);
    for (int64_t i = 0; domain->free_surface && i < box_cells(all); i += all.hi[AXIS_Z])
        speed[i] = 0;
    double centre = slab_weights(domain).centre;
    if (!domain->has_density)
        return (BatchMedium){.speed = speed};
    return (BatchMedium){speed, random_array(bench, box_cells(all), 1.01 * centre, centre),
                         random_array(bench, box_cells(all), 30, 50), NULL};
}

/* The point of a column, moved inwards where there is no layer for its taps. */
static Taps taps_at(const BatchBench *bench, int64_t column) {
    const Domain *domain = &bench->partition.domain;
    Box window = domain_window(domain), all = domain_box(domain);
    int64_t node[AXES] = {window.lo[AXIS_X] + column, all.hi[AXIS_Y] / 2, window.lo[AXIS_Z] + 2};
    Taps taps = {0};
    for (int axis = 0; axis < AXES; axis++) {
        int width = bench->options[BETWEEN] && axis != AXIS_Y ? SINC_TAPS : 1;
        taps.count[axis] = width;
        taps.first[axis] =
            (int32_t)clamp_i64(node[axis] - (width - 1) / 2, axis == AXIS_Z, all.hi[axis] - width);
        for (int i = 0; i < width; i++)
            taps.weight[axis][i] = width > 1 ? (float)drand48() : 1;
    }
    return taps;
}

/* The cells of a row of points that ascends along x. */
static Sources spread(BatchBench *bench, const Taps *points, int count, const float *wavelets) {
    SourceCell *cells = take(bench, bench->term_count, sizeof *cells);
    SourceTerm *terms = take(bench, bench->term_count, sizeof *terms);
    Sources sources = {SOURCE_ADD, 0, cells, terms, wavelets, .samples = bench->job.steps + 1};
    int32_t used = 0, width = points->count[AXIS_X], y = points->first[AXIS_Y];
    for (int32_t x = points->first[AXIS_X]; x < points[count - 1].first[AXIS_X] + width; x++)
        for (int32_t k = 0; k < width; k++) {
            SourceCell cell = {{x, y, points->first[AXIS_Z] + k}, used, 0};
            for (int32_t i = 0; i < count; i++) {
                int32_t tap = x - points[i].first[AXIS_X];
                if (tap >= 0 && tap < width)
                    terms[used++] = (SourceTerm){i, points[i].weight[AXIS_X][tap] *
                                                        points[i].weight[AXIS_Z][k]};
            }
            cell.term_count = used - cell.first_term;
            cells[sources.cell_count++] = cell;
            sources.box = box_join(sources.box, box_of_cell(x, y, cell.at[AXIS_Z]));
        }
    return sources;
}

static Status make_job(BatchBench *bench, Error *error) {
    const Domain *domain = &bench->partition.domain;
    const int *options = bench->options;
    int64_t columns = domain->window_shape[AXIS_X], levels = options[STEPS] + 1;
    int64_t shot_count = options[SHOTS], models = options[MODELS];
    bench->wavelet_count = options[ADJOINT] ? columns : 1;
    bench->term_count = bench->wavelet_count * SINC_TAPS * SINC_TAPS;
    int64_t shot_bytes = 256 + 32 * bench->term_count + 4 * levels * bench->wavelet_count;
    int64_t bytes = shot_count * shot_bytes + models * (64 + 12 * box_cells(domain_box(domain)));
    bench->host = bench->next = malloc((size_t)bytes + (size_t)columns * sizeof(Taps));
    if (!bench->host)
        return error_no_memory(error, "the job");
    TRY(backend->device.allocate(4 * shot_count * levels * columns, false, &bench->samples, error));
    BatchMedium *media = take(bench, models, sizeof *media);
    BatchShot *shots = take(bench, shot_count, sizeof *shots);
    Taps *points = take(bench, columns, sizeof *points);
    bench->job = (BatchJob){levels - 1, models, shot_count, media, .shots = shots};
    for (int64_t i = 0; i < models; i++)
        media[i] = random_medium(bench);
    for (int64_t i = 0; i < columns; i++)
        points[i] = taps_at(bench, i);
    const float *wavelets = NULL;
    for (int64_t i = 0; i < shot_count; i++) {
        if (i == 0 || options[ADJOINT])
            wavelets = random_array(bench, bench->wavelet_count * levels, -1, 1);
        const Taps *first = options[ADJOINT] ? points : points + i * 17 % columns;
        shots[i] = (BatchShot){
            i * models / shot_count, spread(bench, first, (int)bench->wavelet_count, wavelets),
            columns, points, .samples = (float *)bench->samples.base + i * levels * columns};
    }
    return STATUS_OK;
}

static Status drain(Error *error) {
    return backend_drain(backend, 60, "the device took over a minute", error);
}

/* The medians of the seconds that loading and stepping take. */
static Status time_batch(BatchBench *bench, double *load_s, double *run_s, Error *error) {
    const int *options = bench->options;
    BatchLimits limits = {options[L2] ? BATCH_THROUGH_L2 : BATCH_AUTO,
                          options[KB] << 10,
                          options[STRIPS],
                          options[THREADS],
                          options[AT_ONCE],
                          0};
    TRY(batches->create(&bench->partition.domain, limits, &bench->batch, error));
    int64_t load_ns[SAMPLES], run_ns[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        double began_s = clock_now_s();
        TRY(batches->load(bench->batch, &bench->job, error));
        TRY(drain(error));
        double loaded_s = clock_now_s();
        while (batches->launch(bench->batch) < bench->job.shot_count)
            continue;
        TRY(drain(error));
        load_ns[i] = (int64_t)(1e9 * (loaded_s - began_s));
        run_ns[i] = (int64_t)(1e9 * (clock_now_s() - loaded_s));
    }
    qsort(load_ns, SAMPLES, sizeof *load_ns, compare_i64);
    qsort(run_ns, SAMPLES, sizeof *run_ns, compare_i64);
    *load_s = 1e-9 * (double)load_ns[MEDIAN];
    *run_s = 1e-9 * (double)run_ns[MEDIAN];
    return STATUS_OK;
}

/* Steps a shot in the resident kernel, twice since the first launch loads it. */
static Status time_alone(BatchBench *bench, const BatchShot *shot, double *run_s, Error *error) {
    const BatchMedium *medium = &bench->job.media[shot->medium];
    TRY(slab_create(backend, &bench->partition, 0, &bench->slab, error));
    Slab *slab = bench->slab;
    const Array *arrays[] = {&slab->medium.speed, &slab->medium.centre, &slab->medium.root_density};
    const float *values[] = {medium->speed, medium->centre, medium->root_density};
    for (size_t i = 0; i < COUNT_OF(arrays) && values[i]; i++)
        TRY(backend->device.write(arrays[i], slab->own, values[i], error));
    TRY(wavefield_create(slab, &bench->wave, error));
    TRY(backend->operators.prepare(slab, bench->wave, error));
    if (!slab->runs_resident)
        return error_set(error, STATUS_INPUT, "the grid is too large for this benchmark");
    Receivers receivers = {shot->receiver_count, shot->receivers, NULL, bench->job.steps + 1};
    TRY(wavefield_set_points(bench->wave, &shot->sources, bench->term_count, bench->wavelet_count,
                             &receivers, error));
    for (int i = 0; i < 2; i++) {
        backend->device.zero(STREAM_MAIN, bench->wave->block.base, bench->wave->block.bytes);
        double began_s = clock_now_s();
        Pass pass = {0, (int)bench->job.steps, 0, 1, NO_FIELD, NO_FIELD};
        backend->operators.run_resident(bench->wave, pass, 1);
        TRY(drain(error));
        *run_s = clock_now_s() - began_s;
    }
    return STATUS_OK;
}

static Status check_bits(const BatchBench *bench, int64_t shot, Error *error) {
    const Receivers *alone = &bench->wave->points.receivers;
    int64_t bytes = 4 * alone->rows * alone->count;
    char *both = malloc(2 * (size_t)bytes);
    if (!both)
        return error_no_memory(error, "the samples");
    backend->device.copy(STREAM_MAIN, both, alone->block, bytes);
    backend->device.copy(STREAM_MAIN, both + bytes, bench->job.shots[shot].samples, bytes);
    Status status = drain(error);
    float peak = batches->checks(bench->batch, shot)[BATCH_CHECKS - 1].peak;
    if (status == STATUS_OK && (!isnormal(peak) || memcmp(both, both + bytes, (size_t)bytes) != 0))
        status = error_set(error, STATUS_NUMERICAL, "a shot is zero, not finite, or not as alone");
    free(both);
    return status;
}

static Status measure(const char *text, BatchBench *bench, Error *error) {
    double load_s = 0, run_s = 0, alone_s = 0;
    TRY(read_case(text, bench, error));
    TRY(make_job(bench, error));
    int64_t last = bench->job.shot_count - 1;
    TRY(time_batch(bench, &load_s, &run_s, error));
    TRY(time_alone(bench, &bench->job.shots[last], &alone_s, error));
    double updates = 1e-9 * (double)(box_cells(bench->slab->own) * bench->job.steps);
    printf("%-44s %6.1f %6.1f %8.2f %7.2f  %s\n", text, updates * (double)(last + 1) / run_s,
           updates / alone_s, 1e3 * run_s, 1e3 * load_s, batches->kernel_name(bench->batch));
    return check_bits(bench, last, error);
}

int main(int count, char **words) {
    const char *const *cases = count > 1 ? (const char *const *)words + 1 : CASES;
    Device device;
    Error error;
    Status status = backend ? backend->device.open(0, 1, &device, &error)
                            : error_set(&error, STATUS_INPUT, "this build has no CUDA back end");
    if (status == STATUS_OK)
        printf("%s\n%-44s %6s %6s %8s %7s  %s\n", device.name, "case", "GPt/s", "alone", "ms",
               "loading", "kernel");
    for (int i = 0; status == STATUS_OK && i < (count > 1 ? count - 1 : (int)COUNT_OF(CASES));
         i++) {
        BatchBench bench;
        status = measure(cases[i], &bench, &error);
        fflush(stdout);
        wavefield_destroy(bench.wave);
        slab_destroy(bench.slab);
        batches->destroy(bench.batch);
        backend->device.release(&bench.samples);
        free(bench.host);
    }
    if (status != STATUS_OK)
        error_print(&error, stderr);
    return (int)status;
}
