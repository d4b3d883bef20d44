#include "coordinator/model/volume.h"

#include "coordinator/grid/clones.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#include <xxhash.h>

#ifndef F_SEAL_FUTURE_WRITE
#define F_SEAL_FUTURE_WRITE 0x10
#endif
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

enum { HUGE_PAGE_BYTES = 1 << 21 };

/* The number after `label` in a small system file, or infinity where there is none. */
static double read_figure(const char *path, const char *label) {
    char text[4096] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return INFINITY;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    const char *found = strstr(text, label);
    double figure = found ? strtod(found + strlen(label), NULL) : 0;
    return figure > 0 ? figure : INFINITY;
}

/* Running out of pages for a memfd ends the process without a word, so this is asked first. */
static double free_host_bytes(void) {
    return fmin(1024 * read_figure("/proc/meminfo", "MemAvailable:"),
                read_figure("/sys/fs/cgroup/memory.max", ""));
}

static size_t volume_bytes(const Volume *volume) {
    return (size_t)volume->count * sizeof(float);
}

/* A memfd counts as a file, and passing `ulimit -f` would end the process with a signal. */
static bool set_size(int fd, size_t size) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
        errno = EFBIG;
        return false;
    }
    return ftruncate(fd, (off_t)size) == 0;
}

/* Huge pages need an address that is a multiple of their size. A larger range is found free, and
 * its aligned part is asked for; if another thread has taken that, any address will do. */
static void *map_aligned(int fd, size_t size) {
    char *room = mmap(NULL, size + HUGE_PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return MAP_FAILED;
    munmap(room, size + HUGE_PAGE_BYTES);
    char *wanted = room + -(uintptr_t)room % HUGE_PAGE_BYTES;
    return mmap(wanted, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

Status volume_create(const Grid *grid, bool is_profile, const char *name, Volume *volume,
                     Error *error) {
    *volume = VOLUME_EMPTY;
    volume->shared.is_profile = is_profile;
    volume->count = is_profile ? grid->shape[AXIS_Z] : grid_nodes(grid);
    double needed_gb = (double)volume_bytes(volume) / 1e9, free_gb = free_host_bytes() / 1e9;
    if (needed_gb > free_gb) {
        error_set(error, STATUS_INPUT,
                  "the %s model of %s nodes needs %.1f GB of host memory, but %.1f GB is free",
                  name, grid_shape_text(grid).text, needed_gb, free_gb);
        return error_hint(error, "use a smaller or coarser model, or a machine with more memory");
    }
    int fd = memfd_create("isofd-model", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    volume->shared.array = shared_array_name(getpid(), fd);
    void *mapped = MAP_FAILED;
    if (fd >= 0 && set_size(fd, volume_bytes(volume)))
        mapped = map_aligned(fd, volume_bytes(volume));
    if (mapped == MAP_FAILED) {
        error_set(error, STATUS_INPUT, "cannot get %zu bytes of shared memory for the %s model: %s",
                  volume_bytes(volume), name, strerror(errno));
        volume_destroy(volume);
        return error_hint(error, "check the limits that `ulimit -a` shows");
    }
    volume->values = mapped;
    return STATUS_OK;
}

Status volume_map(Volume *volume, const char *name, Error *error) {
    double needed_gb = (double)volume_bytes(volume) / 1e9, free_gb = free_host_bytes() / 1e9;
    if (needed_gb > free_gb) {
        error_set(error, STATUS_INPUT, "%s need %.1f GB of host memory, but %.1f GB is free", name,
                  needed_gb, free_gb);
        return error_hint(error, "take fewer models or shots at a time");
    }
    void *mapped = map_aligned(volume->shared.array.fd, volume_bytes(volume));
    if (mapped == MAP_FAILED)
        return error_set(error, STATUS_INPUT, "cannot map %s: %s", name, strerror(errno));
    volume->values = mapped;
    volume_prepare_all(volume);
    return STATUS_OK;
}

Status volume_create_array(int64_t count, const char *name, Volume *volume, Error *error) {
    int fd = memfd_create("isofd-array", MFD_CLOEXEC);
    *volume = (Volume){.shared.array = shared_array_name(getpid(), fd), .count = count};
    if (fd >= 0 && set_size(fd, volume_bytes(volume)))
        return volume_map(volume, name, error);
    error_set(error, STATUS_OUTPUT, "cannot get %zu bytes of shared memory for %s: %s",
              volume_bytes(volume), name, strerror(errno));
    return error_hint(error, "check the limits that `ulimit -a` shows");
}

void volume_destroy(Volume *volume) {
    if (volume->values && !volume->is_borrowed)
        munmap(volume->values, volume_bytes(volume));
    if (volume->shared.array.fd >= 0 && !volume->is_borrowed)
        close(volume->shared.array.fd);
    *volume = VOLUME_EMPTY;
}

int volume_threads(int64_t count) {
    enum { VALUES_PER_THREAD = 1 << 22, MAX_THREADS = 16 };
    if (count / VALUES_PER_THREAD < 2)
        return 1;
    cpu_set_t cores;
    int usable = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : MAX_THREADS;
    return (int)clamp_i64(count / VALUES_PER_THREAD, 1, min_i64(usable, MAX_THREADS));
}

/* A kernel that lacks either piece of advice refuses it, and small pages then come by faults. */
void volume_prepare(const Volume *volume, int64_t first, int64_t count) {
    char *bytes = (char *)volume->values;
    int64_t start = first * (int64_t)sizeof(float), end = start + count * (int64_t)sizeof(float);
    int64_t page = sysconf(_SC_PAGESIZE);
    for (int64_t at = round_up(start, HUGE_PAGE_BYTES); at < end; at += HUGE_PAGE_BYTES) {
        madvise(bytes + at, (size_t)page, MADV_POPULATE_WRITE); /* an empty range won't collapse */
        if (at + HUGE_PAGE_BYTES <= (int64_t)volume_bytes(volume))
            madvise(bytes + at, HUGE_PAGE_BYTES, MADV_COLLAPSE);
    }
    start -= start % page;
    madvise(bytes + start, (size_t)(end - start), MADV_POPULATE_WRITE);
}

void volume_prepare_all(const Volume *volume) {
    const int64_t part = HUGE_PAGE_BYTES / sizeof(float);
#pragma omp parallel for schedule(static) num_threads(volume_threads(volume->count))
    for (int64_t first = 0; first < volume->count; first += part)
        volume_prepare(volume, first, min_i64(part, volume->count - first));
}

VECTOR_CLONES static void widen_range(VolumeDigest *digest, const float *values, int64_t count) {
    typedef int32_t ValueBits __attribute__((may_alias));
    const ValueBits *bits = (const ValueBits *)values;
    int32_t least = digest->least_bits, most = digest->most_bits;
#pragma omp simd reduction(min : least) reduction(max : most)
    for (int64_t i = 0; i < count; i++) {
        least = bits[i] < least ? bits[i] : least;
        most = bits[i] > most ? bits[i] : most;
    }
    digest->least_bits = least;
    digest->most_bits = most;
}

void volume_digest_column(VolumeDigest *digest, int64_t column, const float *values,
                          int64_t count) {
    widen_range(digest, values, count);
    /* A sum does not depend on the order of the columns, and the seed ties each to its place. */
    digest->hash += XXH3_64bits_withSeed(values, (size_t)count * sizeof *values, (uint64_t)column);
}

void volume_digest_merge(VolumeDigest *total, const VolumeDigest *part) {
    total->least_bits = (int32_t)min_i64(total->least_bits, part->least_bits);
    total->most_bits = (int32_t)max_i64(total->most_bits, part->most_bits);
    total->hash += part->hash;
}

static void take_digest(Volume *volume, const VolumeDigest *digest) {
    volume->hash = digest->hash;
    memcpy(&volume->least, &digest->least_bits, sizeof volume->least);
    memcpy(&volume->most, &digest->most_bits, sizeof volume->most);
    if (!(volume->least > 0 && isfinite(volume->most)))
        volume->least = volume->most = NAN;
    volume->shared.least = volume->least;
    volume->shared.most = volume->most;
}

Volume volume_borrow(const Grid *grid, SharedVolume shared, const float *values) {
    Volume volume = {.shared = shared,
                     .values = (float *)values,
                     .count = grid_nodes(grid),
                     .is_borrowed = true};
    int64_t depths = grid->shape[AXIS_Z], columns = volume.count / depths;
    VolumeDigest total = DIGEST_EMPTY;
#pragma omp parallel num_threads(volume_threads(volume.count))
    {
        VolumeDigest digest = DIGEST_EMPTY;
#pragma omp for schedule(static) nowait
        for (int64_t column = 0; column < columns; column++)
            volume_digest_column(&digest, column, values + column * depths, depths);
#pragma omp critical
        volume_digest_merge(&total, &digest);
    }
    take_digest(&volume, &total);
    return volume;
}

void volume_seal(Volume *volume, const VolumeDigest *digest) {
    take_digest(volume, digest);
    /* A safeguard against a stray write by a worker; an old kernel goes without it. */
    fcntl(volume->shared.array.fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_FUTURE_WRITE);
}

void volume_node(const Grid *grid, int64_t index, int64_t node[AXES]) {
    for (int axis = AXES - 1; axis >= 0; axis--) {
        node[axis] = index % grid->shape[axis];
        index /= grid->shape[axis];
    }
}
