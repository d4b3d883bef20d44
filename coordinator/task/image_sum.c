#include "coordinator/task/image_sum.h"

#include "coordinator/grid/clones.h"
#include "coordinator/log/log.h"
#include "coordinator/log/wording.h"
#include "coordinator/survey/observed.h"
#include "coordinator/task/image_filter.h"

#include <float.h>
#include <inttypes.h>
#include <sys/mman.h>

enum { PAGE_VALUES = 512 };
static const double TAPERED_SHARE = 0.25; /* of a window, at each side */

/* Getting and passing over float64 values is worth more threads than a model's pass. */
static int threads_for(int64_t cells) {
    return volume_threads(4 * cells);
}

static size_t sum_bytes(const Task *task) {
    return (size_t)grid_nodes(&task->scheme->grid) * sizeof(double);
}

/* Page faults are most of the cost of a large grid's sum, so it asks for huge pages. Each is
 * written first: one that is read first faults twice, and ends as small pages. */
static Status create_zeros(const Task *task, double **values, Error *error) {
    void *mapped =
        mmap(NULL, sum_bytes(task), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return error_no_memory(error, "the sum of the shots' images");
    madvise(mapped, sum_bytes(task), MADV_HUGEPAGE);
    double *zeros = *values = mapped;
    int64_t nodes = grid_nodes(&task->scheme->grid);
#pragma omp parallel for schedule(static) num_threads(threads_for(nodes))
    for (int64_t i = 0; i < nodes; i += PAGE_VALUES)
        zeros[i] = 0;
    return STATUS_OK;
}

Status image_sum_create(const Task *task, ImageSum *sum, Error *error) {
    *sum = (ImageSum){.task = task};
    TRY(create_zeros(task, &sum->image, error));
    return task->imaging->illuminates ? create_zeros(task, &sum->illumination, error) : STATUS_OK;
}

void image_sum_destroy(ImageSum *sum) {
    if (sum->image)
        munmap(sum->image, sum_bytes(sum->task));
    if (sum->illumination)
        munmap(sum->illumination, sum_bytes(sum->task));
    *sum = (ImageSum){0};
}

VECTOR_CLONES static void add_column(double *sums, const float *values, double weight,
                                     int64_t count) {
#pragma omp simd
    for (int64_t z = 0; z < count; z++)
        sums[z] += weight * values[z];
}

/* Falls towards the window's sides that lie inside the grid, where they would show as seams. */
static double side_weight(const Grid *grid, const Domain *window, int axis, int64_t node) {
    int64_t first = window->window_first[axis], end = first + window->window_shape[axis];
    double width = TAPERED_SHARE * (double)(end - first);
    double inside = fmin(first > 0 ? (double)(node - first + 1) : width,
                         end < grid->shape[axis] ? (double)(end - node) : width);
    return inside < width ? pow(sin(M_PI / 2 * inside / width), 2) : 1;
}

static void add_window(const Task *task, const Domain *window, const float *values, double *sums) {
    const Grid *grid = &task->scheme->grid;
    const int64_t *first = window->window_first, *shape = window->window_shape;
    int64_t columns = shape[AXIS_X] * shape[AXIS_Y], depths = shape[AXIS_Z];
#pragma omp parallel for schedule(static) num_threads(threads_for(columns *depths))
    for (int64_t column = 0; column < columns; column++) {
        int64_t x = first[AXIS_X] + column / shape[AXIS_Y];
        int64_t y = first[AXIS_Y] + column % shape[AXIS_Y];
        double weight =
            task->imaging->kind == TASK_MIGRATE
                ? side_weight(grid, window, AXIS_X, x) * side_weight(grid, window, AXIS_Y, y)
                : 1;
        add_column(sums + (x * grid->shape[AXIS_Y] + y) * grid->shape[AXIS_Z] + first[AXIS_Z],
                   values + column * depths, weight, depths);
    }
}

/* A migration goes by the share alone, which is the same in whatever process or run it was made. */
static bool is_dead(const Task *task, int64_t id, const Domain *window, const ShotShare *share) {
    const uint64_t *hashes = task->imaging->data->hashes;
    if (task->imaging->kind != TASK_MIGRATE)
        return hashes && hashes[id - 1] == OBSERVED_DEAD_HASH;
    int64_t cells = box_cells(domain_window(window)), zeros = 0;
    while (zeros < cells && share->image[zeros] == 0)
        zeros++;
    return zeros == cells;
}

void image_sum_add(ImageSum *sum, int64_t id, const ShotShare *share) {
    const Discretisation *scheme = sum->task->scheme;
    Domain window = aperture_window(&scheme->aperture, sum->task->survey, id);
    if (is_dead(sum->task, id, &window, share)) {
        if (sum->dead_count++ == 0)
            sum->first_dead = id;
        if (sum->task->imaging->kind == TASK_MIGRATE)
            return; /* its illumination would dim the other shots' image */
    }
    sum->misfit += share->misfit;
    add_window(sum->task, &window, share->image, sum->image);
    if (sum->illumination && share->illumination)
        add_window(sum->task, &window, share->illumination, sum->illumination);
}

enum { HAS_VALUE = 1, OVERFLOWS = 2 };

VECTOR_CLONES static int round_column(const double *sums, float *values, int64_t count) {
    int found = 0;
#pragma omp simd reduction(| : found)
    for (int64_t z = 0; z < count; z++) {
        values[z] = (float)sums[z];
        found |= (values[z] != 0 ? HAS_VALUE : 0) | (fabsf(values[z]) <= FLT_MAX ? 0 : OVERFLOWS);
    }
    return found;
}

static int round_all(const Grid *grid, const double *sums, float *values) {
    int64_t nodes = grid_nodes(grid), depths = grid->shape[AXIS_Z];
    int found = 0;
#pragma omp parallel for schedule(static) reduction(| : found) num_threads(threads_for(nodes))
    for (int64_t first = 0; first < nodes; first += depths)
        found |= round_column(sums + first, values + first, depths);
    return found;
}

/* The adjoint of zeros is zero, and solvers ask for it. */
static void tell_of_zeros(const ImageSum *sum) {
    const Task *task = sum->task;
    TaskKind kind = task->imaging->kind;
    const char *whose = task->model_count > 1 ? " of a model in the stack" : "";
    if (kind == TASK_GRADIENT && sum->misfit == 0 && !task->settings->has_mute &&
        sum->dead_count == 0)
        log_notice("the misfit%s is 0, so the gradient is all zero", whose);
    else if (kind != TASK_ADJOINT)
        log_warning("the %s%s is all zero%s\n  hint: check that the observed traces are live%s, "
                    "and that the run is long enough for waves to reach the receivers",
                    kind == TASK_GRADIENT ? "gradient" : "image", whose,
                    kind == TASK_GRADIENT && sum->misfit == 0 ? ", and so is the misfit" : "",
                    task->settings->has_mute ? ", that imaging.mute leaves some of them" : "");
}

Status image_sum_finish(ImageSum *sum, const Model *model, float *image, float *illumination,
                        Error *error) {
    const Task *task = sum->task;
    const Grid *grid = &task->scheme->grid;
    int found = 0;
    if (illumination && sum->illumination)
        found = round_all(grid, sum->illumination, illumination) & OVERFLOWS;
    if (task->imaging->kind == TASK_MIGRATE) {
        double scale_m = image_filter_scale_m(model, task->survey->wavelet.dominant_hz);
        image_filter_fill_nulls(grid, scale_m, sum->illumination);
        image_filter_balance(grid, sum->illumination, sum->image);
        TRY(image_filter_high_pass(grid, scale_m, sum->image, sum->illumination, error));
    }
    found |= round_all(grid, sum->image, image);
    if (found & OVERFLOWS) {
        error_set(error, STATUS_NUMERICAL, "the sum of the shots' images overflows float32");
        return error_hint(error, "lower the source's amplitude, or scale the observed traces down");
    }
    if (!(found & HAS_VALUE))
        tell_of_zeros(sum);
    else if (sum->dead_count > 0)
        log_warning("nothing is added by %s, first by shot %" PRId64 ": every trace is dead%s",
                    wording_count(sum->dead_count, "shot").text, sum->first_dead,
                    task->imaging->kind == TASK_MIGRATE ? ", all zero or muted" : " or all zero");
    return STATUS_OK;
}
