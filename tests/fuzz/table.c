/* Reads any bytes as a table of 2D points, of 3D points, and of wavelet samples. */
#include "coordinator/log/log.h"
#include "coordinator/survey/point_list.h"
#include "coordinator/survey/wavelets.h"
#include "proto/file.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_POINTS = 500, STEPS = 8 };

static void read_points(const char *path, int dimensions) {
    PointsItem item = {.kind = POINTS_FILE, .path = path};
    PointsSpec spec = {&item, 1};
    PointList list;
    Error error;
    if (points_create(&spec, dimensions, "receiver", MOST_POINTS, &list, &error) != STATUS_OK)
        return;
    if (list.count < 1 || list.count > MOST_POINTS)
        abort();
    for (int64_t i = 0; i < list.count; i++)
        for (int axis = 0; axis < AXES; axis++)
            if (!isfinite(list.points[i].position_m[axis]) || points_where(&list, i).line < 1)
                abort();
    points_destroy(&list);
}

static void read_wavelet(const char *path, double dt_s) {
    WaveletSpec spec = {.kind = WAVELET_FILE, .path = path, .amplitude = 1, .dt_s = dt_s};
    Wavelets made;
    Error error;
    if (wavelets_create(&spec, &made, &error) != STATUS_OK)
        return;
    float values[STEPS + 1];
    Firing firing = {.dt_s = 0.0007, .steps = STEPS, .amplitude = 1};
    if (!(made.items->dominant_hz > 0) || !isfinite(wavelet_default_interval_s(made.items)) ||
        wavelet_sample(made.items, firing, values, &error) != STATUS_OK)
        abort();
    wavelets_destroy(&made);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    log_mute(true);
    int fd = memfd_create("table", 0);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    Error error;
    if (fd < 0 || file_write_at(fd, path, bytes, (int64_t)size, 0, &error) != STATUS_OK)
        abort();
    read_points(path, 2);
    read_points(path, 3);
    read_wavelet(path, size % 2 ? 0.001 : 0);
    close(fd);
    return 0;
}
