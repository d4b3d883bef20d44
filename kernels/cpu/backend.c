/* The CPU back end's tables. Every call is done when it returns, so streams mean nothing here. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/threads.h"

#include <signal.h>
#include <sys/mman.h>

static Status open_cpu(int index, int threads, Device *device, Error *error) {
    (void)index, (void)error;
    threads_set(threads);
    cpu_describe(device);
    return STATUS_OK;
}

static Status lock_host(void *memory, int64_t bytes, Error *error) {
    (void)bytes;
    return memory ? STATUS_OK : error_set(error, STATUS_WORKER, "there is no such memory");
}

static void unlock_host(void *memory) {
    (void)memory;
}

static void follow(Stream stream, Stream leader) {
    (void)stream, (void)leader;
}

static Status finish(Stream stream, double timeout_s, bool *drained, Error *error) {
    (void)stream, (void)timeout_s, (void)error;
    *drained = true;
    return STATUS_OK;
}

static void crash(void) {
    /* A sanitizer's handler would turn the signal into an exit status. */
    signal(SIGSEGV, SIG_DFL);
    volatile char *forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *forbidden = 1;
}

static void mark(const char *name) {
    (void)name;
}

const Backend cpu_backend = {
    .traits = &cpu_traits,
    .device = {.open = open_cpu,
               .allocate = cpu_allocate,
               .release = cpu_release,
               .export_block = cpu_export_block,
               .import_block = cpu_import_block,
               .close_import = cpu_release,
               .lock_host = lock_host,
               .unlock_host = unlock_host,
               .copy = cpu_copy,
               .copy_rows = cpu_copy_rows,
               .zero = cpu_zero,
               .write = cpu_write,
               .read = cpu_read,
               .follow = follow,
               .finish = finish,
               .crash = crash,
               .mark = mark},
    .operators = {.prepare = cpu_prepare,
                  .unprepare = cpu_unprepare,
                  .advance = cpu_advance,
                  .absorb = cpu_absorb,
                  .absorb_between = cpu_absorb_between,
                  .attenuate = cpu_attenuate,
                  .attenuate_between = cpu_attenuate_between,
                  .inject = cpu_inject,
                  .sample = cpu_sample,
                  .inject_and_sample = cpu_inject_and_sample,
                  .scan = cpu_scan,
                  .take_two_steps = cpu_take_two_steps,
                  .triad = cpu_triad},
    .resampler = &cpu_resampler_operators,
    .imaging = &cpu_imaging_operators,
};
