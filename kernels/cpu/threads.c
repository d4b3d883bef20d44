#include "kernels/cpu/threads.h"

#include "proto/box.h"

#include <omp.h>

#if defined(__x86_64__)
#include <xmmintrin.h>

enum { FLUSH_BITS = 0x8040 }; /* MXCSR: flush to zero, and denormals are zero */

static uint64_t get_mode(void) {
    return _mm_getcsr();
}

static void set_mode(uint64_t mode) {
    _mm_setcsr((unsigned)mode);
}
#elif defined(__aarch64__)
enum { FLUSH_BITS = 1 << 24 }; /* FPCR.FZ */

static uint64_t get_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static void set_mode(uint64_t mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}
#else
#error "isofd knows how to flush denormals only on x86-64 and AArch64"
#endif

enum {
    CELLS_PER_THREAD = 1 << 14, /* about ten microseconds, which is what waking a thread costs */
    RUNS_PER_THREAD = 8         /* so that a thread that loses its core delays the rest little */
};

static int thread_count = 1;

void threads_set(int count) {
    thread_count = count > 0 ? count : 1;
}

int threads_count(void) {
    return thread_count;
}

int threads_for_work(int64_t cells) {
    return (int)clamp_i64(cells / CELLS_PER_THREAD, 1, thread_count);
}

static void run_flushed(ThreadBody *task, const void *context, int64_t first, int64_t end,
                        int thread) {
    uint64_t mode = get_mode();
    set_mode(mode | FLUSH_BITS);
    task(context, first, end, thread);
    set_mode(mode);
}

void threads_run(int threads, int64_t count, ThreadBody *task, const void *context) {
    if (count <= 0)
        return;
    if (threads == 1 || count == 1) {
        run_flushed(task, context, 0, count, 0);
        return;
    }
    int64_t runs = min_i64(count, (int64_t)threads * RUNS_PER_THREAD);
    _Atomic int64_t taken = 0;
    /* Always the whole team: OpenMP would end the threads that a smaller one left out. */
#pragma omp parallel num_threads(thread_count)
    {
        int thread = omp_get_thread_num(), workers = (int)min_i64(threads, omp_get_num_threads());
        /* A thread's first run is always the same one, which a small grid leaves in its cache. */
        for (int64_t run = thread; thread < workers && run < runs; run = workers + taken++)
            run_flushed(task, context, count * run / runs, count * (run + 1) / runs, thread);
    }
}
