#include "coordinator/task/decomposition.h"
#include "tests/support/scratch.h"
#include "tests/unit/plan/planning.h"

#include <string.h>

static Shot *make_shot(const Solver *solver, int64_t id) {
    static Task task;
    task = solver_task(solver, &solver->chosen);
    Shot *shot;
    Error error;
    cr_assert_eq(shot_create(&task, id, &shot, &error), STATUS_OK);
    return shot;
}

static Decomposition *make_decomposition(const Solver *solver, Shot *shot) {
    Decomposition *decomposition;
    Error error;
    cr_assert_eq(decomposition_create(shot, &solver->resources, &solver->resources.teams[0],
                                      &decomposition, &error),
                 STATUS_OK);
    return decomposition;
}

Test(geometry, points_outside_the_grid_are_refused_and_named) {
    assert_has(refusal("source.position=[500, 500, -5]"), "positive downwards");
    const char *message =
        refusal("receivers={line: {from: [0, 0, 0], to: [2000, 0, 0], count: 21}}");
    assert_has(message, "receiver 12");
    assert_has(message, "its x is 1100 m, and the grid spans 0 to 1000 m");
    assert_has(message, "9 more of the 21: receivers 13, 14, 15, 16, ...");
    assert_has(refusal("source.array=[[0, 0, 0], [0, 501, 0]]"), "element 2 of source.array");
    assert_has(refusal("streamer=[[0, 0, 1001]]"), "moving receiver 1");
}

Test(geometry, a_point_in_a_table_is_refused_at_its_line) {
    scratch_write("points.csv", "x,y,z\n1,2,3\n\n4,5000,6\n");
    assert_has(refusal("receivers={file: points.csv}"), "points.csv:4");
}

Test(geometry, the_last_node_is_inside_the_grid_in_spite_of_rounding) {
    planned("grid.spacing=0.07", "grid.origin=[451000.1, 6782000.3, 0]", "time={steps: 5}",
            "source={position: [451007.1, 6782007.3, 7], mode: set, wavelet: {frequency: 1000}}");
}

Test(geometry, points_on_a_free_surface_are_refused) {
    const char *surface = "boundary.free_surface=true";
    assert_has(refusal(surface, "source.position=[5, 5, 0]"), "on the free surface");
    assert_has(refusal(surface, "receivers=[[5, 5, 0]]"), "depth such as 10 m");
    assert_has(refusal(surface, "streamer=[[5, 5, 0]]"), "on the free surface");
    planned(surface, "receivers=[[5, 5, 0.5]]");
    planned("receivers=[[5, 5, 0]]");
}

Test(geometry, a_source_that_sets_must_be_on_a_node) {
    assert_has(refusal("source.mode=set", "source.position=[504, 500, 496]"),
               "nearest node, [500, 500, 500]");
    assert_has(refusal("source.mode=set", "source.array=[[0, 0, 0], [5, 0, 0]]"), "not on a node");
}

Test(geometry, an_offset_needs_as_many_coordinates_as_the_grid_has_axes) {
    assert_has(refusal("source.array=[[0, 0]]"), "the grid is 3D");
    assert_has(refusal(FLAT, "source.array=[[0, 0, 0]]"), "the grid is 2D");
}

Test(geometry, too_many_points_are_refused_before_they_are_made) {
    assert_has(refusal(MANY_SHOTS(1000001)), "1000000");
    assert_has(refusal("receivers={grid: {from: [0, 0, 0], to: [9, 9, 0], count: [1e9, 1e9]}}"),
               "10000000");
}

Test(geometry, thin_absorbing_layers_are_warned_of_and_sooner_where_the_density_varies) {
    const char *density = "model.density={layers: {top: 0, value: 1000, gradient: 1}}";
    planned("receivers=[[5, 5, 5]]", "boundary.width=9");
    planned("receivers=[[5, 5, 5]]", "boundary.width=10", density);
    cr_assert_str_eq(warnings(), "");
    planned("boundary.width=9", density);
    assert_has(warnings(), "boundary.width of 10 or more");
    assert_has(warnings(), "records nothing");
    planned("boundary.width=4");
    assert_has(warnings(), "too thin");
}

Test(shots, moving_receivers_follow_the_fixed_ones_and_die_outside_the_grid) {
    const Solver *solver =
        planned(MANY_SHOTS(10), "receivers=[[1, 2, 3]]", "streamer=[[-100, 0, 15], [-250, 7, 15]]");
    assert_has(warnings(), "leave the grid in 3 of 10 shots, first in shot 1");
    Shot *shot = make_shot(solver, 2);
    const double positions_m[] = {1, 2, 3, 0, 0, 15, -150, 7, 15};
    cr_assert_arr_eq(shot->receivers_m, positions_m, sizeof positions_m);
    cr_assert(!shot->is_dead[0] && !shot->is_dead[1] && shot->is_dead[2]);
    Decomposition *decomposition = make_decomposition(solver, shot);
    cr_assert_eq(decomposition->jobs[0].job.head.receiver_count, 2);
    decomposition_destroy(decomposition);
    shot_destroy(shot);
}

Test(shots, an_aperture_keeps_its_margin_around_the_points_and_the_whole_models_dt) {
    const char *layers =
        "model.velocity={layers: [{top: 0, value: 2000}, {top: 900, value: 5000}]}";
    const char *slices = "output.slices=[{name: far, axis: x, at: 900, every: 1},"
                         " {name: near, axis: y, at: 500, every: 1}]";
    Domain whole = planned(layers)->scheme.domain;
    const Solver *solver =
        planned(layers, "model.aperture=100", "streamer=[[-205, 30, 15]]", slices);
    assert_has(warnings(), "a slice lies outside the aperture");
    Shot *shot = make_shot(solver, 1);
    const int64_t first[] = {19, 40, 0}, shape[] = {42, 24, 101};
    cr_assert_arr_eq(shot->domain.window_first, first, sizeof first);
    cr_assert_arr_eq(shot->domain.window_shape, shape, sizeof shape);
    cr_assert_eq(shot->domain.dt_s, whole.dt_s);
    cr_assert_eq(shot->slice_count, 1);
    cr_assert_str_eq(shot->slices[0].slice->name, "near");
    Decomposition *decomposition = make_decomposition(solver, shot);
    cr_assert_eq(decomposition->slices[0].cells.first[AXIS_Y], 20 + 50 - 40);
    cr_assert_eq(decomposition->sources[0].first[AXIS_X], 20 + 50 - 19);
    decomposition_destroy(decomposition);
    shot_destroy(shot);
}

Test(shots, each_receiver_is_dealt_once_to_the_member_whose_slab_it_is_in) {
    const Solver *solver =
        planned("run.workers=5", "receivers={line: {from: [1000, 3, 3], to: [0, 3, "
                                 "3], count: 5000}}");
    Shot *shot = make_shot(solver, 1);
    Decomposition *decomposition = make_decomposition(solver, shot);
    bool *is_assigned = scratch_alloc(5000, sizeof *is_assigned);
    int64_t assigned = 0, wrong = 0;
    for (int member = 0; member < 5; member++) {
        const RankJob *rank_job = &decomposition->jobs[member];
        Box slab = partition_slab(&decomposition->partition, member);
        for (int64_t i = 0; i < rank_job->job.head.receiver_count; i++, assigned++) {
            int64_t index = rank_job->receiver_index[i];
            int64_t plane = 20 + (int64_t)(shot->receivers_m[index * AXES] / 10);
            wrong += is_assigned[index] || (i > 0 && index < rank_job->receiver_index[i - 1]) ||
                     taps_home_plane(&rank_job->job.receivers[i], AXIS_X) != plane ||
                     plane < slab.lo[AXIS_X] || plane >= slab.hi[AXIS_X];
            is_assigned[index] = true;
        }
    }
    cr_assert_eq(assigned, 5000);
    cr_assert_eq(wrong, 0);
    decomposition_destroy(decomposition);
    shot_destroy(shot);
}
