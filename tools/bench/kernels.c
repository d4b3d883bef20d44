/* isofd-bench: times the kernels on random fields and velocities, beside a kernel that only moves
 * a step's bytes (three reads and a write).
 *
 *     isofd-bench [--cpu] [CASE ...]
 *
 * case.h says how a case is written. */
#include "tools/bench/case.h"

#include <string.h>

static const char *const GPU_CASES[] = {"704x608x384,steps=2",
                                        "704x608x384,steps=2,portable",
                                        "704x608x384",
                                        "704x608x384,portable",
                                        "512x512x512,steps=2,layer=20",
                                        "512x512x512,layer=20",
                                        "704x608x384,order=2,steps=2",
                                        "704x608x384,order=4,steps=2",
                                        "704x608x384,order=6,steps=2",
                                        "704x608x384,order=12",
                                        "704x608x384,order=16",
                                        "704x608x384,density,steps=2",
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

static Status triad_round(void *context, int64_t *steps, Error *error) {
    (void)error;
    const Wavefield *wave = context;
    wave->slab->backend->operators.triad(wave, 1, 0);
    ++*steps;
    return STATUS_OK;
}

/* Takes some steps, leaves the newest levels in fields 0 and 1, and says how many. */
static int take_steps(const Wavefield *wave) {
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

static Status step_round(void *context, int64_t *steps, Error *error) {
    (void)error;
    *steps += take_steps(context);
    return STATUS_OK;
}

static Status measure(const Wavefield *wave, const BenchCase *job, void *context, Error *error) {
    (void)context;
    double step_s = 0, triad_s = 0, cells = (double)box_cells(wave->slab->own);
    TRY(bench_time(wave, step_round, (void *)wave, &step_s, error));
    TRY(bench_check_field(wave, job, error));
    TRY(bench_time(wave, triad_round, (void *)wave, &triad_s, error));
    printf("%-36s %8.2f %8.2f %6.2f %10.1f  %s\n", job->text, cells / step_s * 1e-9,
           cells / triad_s * 1e-9, triad_s / step_s, step_s * 1e6, wave->slab->kernel_name);
    return STATUS_OK;
}

static Status run(bool wants_cpu, const char *const *cases, size_t count, Error *error) {
    const Backend *backend;
    Device device;
    TRY(bench_open(wants_cpu, &backend, &device, error));
    bool is_cpu = backend == &cpu_backend;
    if (count == 0) {
        cases = is_cpu ? CPU_CASES : GPU_CASES;
        count = is_cpu ? COUNT_OF(CPU_CASES) : COUNT_OF(GPU_CASES);
    }
    printf("%-36s %8s %8s %6s %10s  %s\n", "case", "GPt/s", "stream", "ratio", "us a step",
           "kernel");
    for (size_t i = 0; i < count; i++) {
        BenchCase job;
        TRY(bench_read_case(cases[i], &job, error));
        if (!bench_skips(&job, &device))
            TRY(bench_with_slab(backend, &job, 0, measure, NULL, error));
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
