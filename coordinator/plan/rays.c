#include "coordinator/plan/rays.h"

#include "coordinator/signal/taps.h"

enum { MOST_TRACES = 200000, FEWEST_SHOTS = 5 };

double rays_clearance_m(const Ray *ray, int end, int side, const double size_m[AXES]) {
    double at_m = ray->end_m[end][side / 2];
    return fmax(side % 2 ? size_m[side / 2] - at_m : at_m, 0);
}

double rays_run_m(const Ray *ray, int side) {
    double across_m = ray->end_m[END_RECEIVER][side / 2] - ray->end_m[END_SOURCE][side / 2];
    return sqrt(fmax(ray->length_m * ray->length_m - across_m * across_m, 0));
}

double rays_ghost_m(const Ray *ray, double length_m) {
    double depths_m2 = ray->end_m[END_SOURCE][AXIS_Z] * ray->end_m[END_RECEIVER][AXIS_Z];
    return sqrt(length_m * length_m + 4 * fmax(depths_m2, 0)) - length_m;
}

typedef struct {
    const Grid *grid;
    double size_m[AXES], reach_m, wavelength_m;
    double long_scores[LONG_RAYS], side_scores[2 * AXES][SIDE_RAYS];
    Rays rays;
} RaySearch;

/* Returns false for a point outside the grid, which is refused or dead. */
static bool place_end(RaySearch *search, const double position_m[AXES], int end, Ray *ray) {
    double node[AXES];
    grid_locate(search->grid, position_m, node);
    for (int axis = 0; axis < AXES; axis++) {
        if (!(node[axis] > -1 && node[axis] < (double)search->grid->shape[axis]))
            return false;
        ray->end_m[end][axis] = node[axis] * search->grid->spacing_m[axis];
        double *off_node = &search->rays.off_node[end][axis];
        *off_node = fmax(*off_node, fabs(taps_snap(node[axis]) - round(node[axis])));
    }
    return true;
}

static void keep_best(const Ray *ray, double score, double *best_score, Ray *best) {
    if (score > *best_score || best->length_m == 0) {
        *best_score = score;
        *best = *ray;
    }
}

static void consider_side(RaySearch *search, const Ray *ray, int side) {
    static const double COSINES[SIDE_RAYS] = {0, 0.4, 0.8};
    double across_m = rays_clearance_m(ray, END_SOURCE, side, search->size_m) +
                      rays_clearance_m(ray, END_RECEIVER, side, search->size_m);
    double run_m = rays_run_m(ray, side), *nearest_m = &search->rays.nearest_echo_m[side];
    double path_m = sqrt(across_m * across_m + run_m * run_m);
    *nearest_m = search->rays.are_found ? fmin(*nearest_m, path_m) : path_m;
    across_m += 6 * search->wavelength_m; /* into a layer, and out again */
    path_m = sqrt(across_m * across_m + run_m * run_m);
    for (int i = 0; i < SIDE_RAYS; i++) {
        double miss = across_m / path_m - COSINES[i];
        keep_best(ray, ray->length_m / path_m / (0.02 + miss * miss), &search->side_scores[side][i],
                  &search->rays.by_side[side][i]);
    }
}

/* A stencil of order n slows a wave by the sum of its direction's cosines to the power n + 2. */
static void consider(RaySearch *search, Ray ray) {
    double squares[AXES], total = 0, offset_m = 0, scores[LONG_RAYS] = {0};
    for (int axis = 0; axis < AXES; axis++) {
        double along_m = ray.end_m[END_RECEIVER][axis] - ray.end_m[END_SOURCE][axis];
        total += squares[axis] = along_m * along_m;
        offset_m = fmax(offset_m, fabs(along_m));
    }
    search->rays.nearest_m = fmin(search->rays.nearest_m, offset_m);
    scores[0] = ray.length_m = sqrt(total);
    if (!(ray.length_m > 0 && ray.length_m <= search->reach_m))
        return;
    for (int axis = 0; axis < AXES; axis++) {
        double cosine = squares[axis] / total,
               stretch = search->grid->spacing_m[axis] / search->wavelength_m;
        double term = cosine * stretch * stretch;
        for (int i = 1; i < LONG_RAYS; i++)
            scores[i] += ray.length_m * cosine * (term *= term);
    }
    for (int i = 0; i < LONG_RAYS; i++)
        keep_best(&ray, scores[i], &search->long_scores[i], &search->rays.longest[i]);
    for (int side = 0; side < 2 * AXES; side++)
        if (grid_has_axis(search->grid, side / 2))
            consider_side(search, &ray, side);
    search->rays.are_found = true;
}

static void search_shot(RaySearch *search, const Survey *survey, int64_t id) {
    Ray ray = {0};
    double position_m[AXES];
    survey_place_source(survey, id, 0, position_m);
    if (!place_end(search, position_m, END_SOURCE, &ray))
        return;
    for (int64_t i = 0; i < survey_receiver_count(survey, id); i++) {
        Receiver receiver = survey_receiver(survey, id, i);
        if (!receiver.is_dead && place_end(search, receiver.position_m, END_RECEIVER, &ray))
            consider(search, ray);
    }
}

Rays rays_choose(const Survey *survey, const Grid *grid, double reach_m, double wavelength_m) {
    RaySearch search = {grid, .reach_m = reach_m, .wavelength_m = wavelength_m,
                        .rays.nearest_m = INFINITY};
    for (int axis = 0; axis < AXES; axis++)
        search.size_m[axis] = grid_length_m(grid, axis);
    int64_t shots = survey->shots.count, most = max_i64(survey_most_receivers(survey), 1);
    int64_t taken = min_i64(shots, max_i64(MOST_TRACES / most, FEWEST_SHOTS));
    for (int64_t i = 0; i < taken; i++)
        search_shot(&search, survey, 1 + i * (shots - 1) / max_i64(taken - 1, 1));
    return search.rays;
}
