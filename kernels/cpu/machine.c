/* What this process may use of the machine: instruction sets, cores and memory. */
#include "kernels/cpu/cpu.h"

#include <limits.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LINE_BYTES = 1024 };

const BackendTraits cpu_traits = {
    .layout = {.has_margins = true, .has_odd_strides = true, .steps_in_place = true},
    .overhead_bytes = 80000000,
    .two_step_least_cells = 4000000,
    .two_step_least_cores = 12};

const Family *cpu_family(KernelKind kind) {
#if defined(__x86_64__)
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512f");
    if (has_avx512 && (kind == KERNEL_AVX512 || kind == KERNEL_AUTO))
        return &avx512_family;
    if (has_avx2 && (kind == KERNEL_AVX2 || kind == KERNEL_AUTO))
        return &avx2_family;
#endif
    return kind == KERNEL_PORTABLE || kind == KERNEL_AUTO ? &portable_family : NULL;
}

/* Finds the first line of a file that holds `key`, and returns what follows the key, or NULL. */
static char *find_line(const char *folder, const char *name, const char *key,
                       char line[LINE_BYTES]) {
    char path[PATH_MAX + 64];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *found = NULL;
    while (!found && fgets(line, LINE_BYTES, file))
        found = strstr(line, key);
    fclose(file);
    if (!found)
        return NULL;
    found[strcspn(found, "\n")] = '\0';
    return found + strlen(key);
}

/* Infinite when there is none, which is also how a cgroup says "no limit". */
static double find_number(const char *folder, const char *name, const char *key) {
    char line[LINE_BYTES], *end = NULL;
    const char *text = find_line(folder, name, key, line);
    double value = text ? strtod(text, &end) : -1;
    return end == text || value < 0 ? INFINITY : value;
}

typedef struct {
    double cores, total_bytes, free_bytes;
} Limits;

static void limit_memory(Limits *limits, double total, double used, double cache) {
    limits->total_bytes = fmin(limits->total_bytes, total);
    /* Cached files count as used, but give way. */
    if (isfinite(used) && isfinite(cache))
        limits->free_bytes = fmin(limits->free_bytes, fmax(total - used + cache, 0));
}

static void limit_cores(Limits *limits, double quota, double period) {
    if (isfinite(period))
        limits->cores = fmin(limits->cores, ceil(quota / period));
}

static void read_unified_group(const char *folder, Limits *limits) {
    limit_memory(
        limits, find_number(folder, "memory.max", ""), find_number(folder, "memory.current", ""),
        find_number(folder, "memory.stat", "file ") - find_number(folder, "memory.stat", "shmem "));
    limit_cores(limits, find_number(folder, "cpu.max", ""), find_number(folder, "cpu.max", " "));
}

static void read_old_memory_group(const char *folder, Limits *limits) {
    limit_memory(limits, find_number(folder, "memory.limit_in_bytes", ""),
                 find_number(folder, "memory.usage_in_bytes", ""),
                 find_number(folder, "memory.stat", "total_inactive_file ") +
                     find_number(folder, "memory.stat", "total_active_file "));
}

static void read_old_cpu_group(const char *folder, Limits *limits) {
    limit_cores(limits, find_number(folder, "cpu.cfs_quota_us", ""),
                find_number(folder, "cpu.cfs_period_us", ""));
}

/* Applies the limits of this process's control group, and of each group above it. */
static void read_groups(const char *key, const char *root,
                        void (*read_group)(const char *, Limits *), Limits *limits) {
    char line[LINE_BYTES], folder[PATH_MAX];
    const char *group = find_line("/proc/self", "cgroup", key, line);
    if (!group || group[0] != '/')
        return;
    snprintf(folder, sizeof folder, "%s%s", root, group);
    while (strlen(folder) >= strlen(root)) {
        read_group(folder, limits);
        *strrchr(folder, '/') = '\0';
    }
}

static Limits find_limits(void) {
    double total = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    /* OpenMP's own default follows the affinity mask, and OMP_NUM_THREADS where that is set. */
    Limits limits = {fmin(omp_get_max_threads(), omp_get_num_procs()), total,
                     fmin(1024 * find_number("/proc", "meminfo", "MemAvailable:"), total)};
    read_groups("0::", "/sys/fs/cgroup", read_unified_group, &limits);
    read_groups(":memory:", "/sys/fs/cgroup/memory", read_old_memory_group, &limits);
    read_groups(":cpu,cpuacct:", "/sys/fs/cgroup/cpu", read_old_cpu_group, &limits);
    read_groups(":cpu:", "/sys/fs/cgroup/cpu", read_old_cpu_group, &limits);
    limits.free_bytes = fmin(limits.free_bytes, limits.total_bytes);
    return limits;
}

int64_t cpu_total_bytes(void) {
    return (int64_t)find_limits().total_bytes;
}

void cpu_describe(Device *device) {
    Limits limits = find_limits();
    *device = (Device){.index = -1,
                       .total_bytes = (int64_t)limits.total_bytes,
                       .free_bytes = (int64_t)limits.free_bytes,
                       .traits = cpu_traits};
    for (KernelKind kind = KERNEL_PORTABLE; kind < KERNEL_KINDS; kind++)
        if (cpu_family(kind))
            device->kernels |= 1U << kind;
    char line[LINE_BYTES];
    const char *name = find_line("/proc", "cpuinfo", "model name\t: ", line);
    snprintf(device->name, sizeof device->name, "%s", name ? name : "CPU");
}

void cpu_list_devices(DeviceList *list) {
    cpu_describe(&list->cpu);
    list->cpu.cores = (int64_t)fmax(find_limits().cores, 1);
}
