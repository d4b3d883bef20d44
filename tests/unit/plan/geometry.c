#include "coordinator/plan/decomposition.h"
#include "tests/support/scratch.h"
#include "tests/unit/plan/planning.h"

#include <string.h>

static Shot *make_shot(const Plan *plan, int64_t id) {
    Shot *shot;
    Error error;
    cr_assert_eq(shot_create(plan, id, &shot, &error), STATUS_OK);
    return shot;
}

static Decomposition *make_decomposition(const Shot *shot) {
    Decomposition *decomposition;
    Error error;
    cr_assert_eq(decomposition_create(shot, &shot->plan->teams[0], &decomposition, &error),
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
    const Plan *plan =
        planned(MANY_SHOTS(10), "receivers=[[1, 2, 3]]", "streamer=[[-100, 0, 15], [-250, 7, 15]]");
    assert_has(warnings(), "leave the grid in 3 of 10 shots, first in shot 1");
    Shot *shot = make_shot(plan, 2);
    const double positions_m[] = {1, 2, 3, 0, 0, 15, -150, 7, 15};
    cr_assert_arr_eq(shot->receivers_m, positions_m, sizeof positions_m);
    cr_assert(!shot->is_dead[0] && !shot->is_dead[1] && shot->is_dead[2]);
    Decomposition *decomposition = make_decomposition(shot);
    cr_assert_eq(decomposition->jobs[0].job.head.receiver_count, 2);
    decomposition_destroy(decomposition);
    shot_destroy(shot);
}

Test(shots, an_aperture_keeps_its_margin_around_the_points_and_the_whole_models_dt) {
    const char *layers =
        "model.velocity={layers: [{top: 0, value: 2000}, {top: 900, value: 5000}]}";
    const char *slices = "output.slices=[{name: far, axis: x, at: 900, every: 1},"
                         " {name: near, axis: y, at: 500, every: 1}]";
    Domain whole = planned(layers)->domain;
    const Plan *plan = planned(layers, "model.aperture=100", "streamer=[[-205, 30, 15]]", slices);
    assert_has(warnings(), "a slice lies outside the aperture");
    Shot *shot = make_shot(plan, 1);
    const int64_t first[] = {19, 40, 0}, shape[] = {42, 24, 101};
    cr_assert_arr_eq(shot->domain.window_first, first, sizeof first);
    cr_assert_arr_eq(shot->domain.window_shape, shape, sizeof shape);
    cr_assert_eq(shot->domain.dt_s, whole.dt_s);
    cr_assert_eq(shot->slice_count, 1);
    cr_assert_str_eq(shot->slices[0].slice->name, "near");
    Decomposition *decomposition = make_decomposition(shot);
    cr_assert_eq(decomposition->slices[0].index, 20 + 50 - 40);
    cr_assert_eq(decomposition->sources[0].first[AXIS_X], 20 + 50 - 19);
    decomposition_destroy(decomposition);
    shot_destroy(shot);
}

Test(shots, each_receiver_is_dealt_once_to_the_member_whose_slab_it_is_in) {
    const Plan *plan = planned("run.workers=5", "receivers={line: {from: [1000, 3, 3], to: [0, 3, "
                                                "3], count: 5000}}");
    Shot *shot = make_shot(plan, 1);
    Decomposition *decomposition = make_decomposition(shot);
    bool *is_assigned = scratch_alloc(5000, sizeof *is_assigned);
    int64_t assigned = 0, wrong = 0;
    for (int member = 0; member < 5; member++) {
        const RankJob *rank_job = &decomposition->jobs[member];
        Box slab = partition_slab(&decomposition->partition, member);
        for (int64_t i = 0; i < rank_job->job.head.receiver_count; i++, assigned++) {
            int64_t index = rank_job->receiver_index[i];
            int64_t plane = 20 + (int64_t)(shot->receivers_m[index * AXES] / 10);
            wrong += is_assigned[index] || (i > 0 && index < rank_job->receiver_index[i - 1]) ||
                     taps_home_plane(&rank_job->job.receivers[i]) != plane ||
                     plane < slab.lo[AXIS_X] || plane >= slab.hi[AXIS_X];
            is_assigned[index] = true;
        }
    }
    cr_assert_eq(assigned, 5000);
    cr_assert_eq(wrong, 0);
    decomposition_destroy(decomposition);
    shot_destroy(shot);
}

static const char *fact_of(const Plan *plan, const char *name) {
    for (int i = 0; i < plan->fingerprint_size; i++)
        if (strcmp(plan->fingerprint[i].name, name) == 0)
            return scratch_format("%s", plan->fingerprint[i].value);
    cr_assert_fail("there is no fact %s", name);
    return "";
}

Test(fingerprint, each_change_to_the_results_shows_under_its_own_name) {
    static const char *const CHANGES[][3] = {
        {"grid.shape", AS_IT_IS, "grid.shape=[101, 101, 102]"},
        {"grid.spacing", AS_IT_IS, "grid.spacing=[10, 10.000001, 10]"},
        {"grid.origin", AS_IT_IS, "grid.origin=[0, 0.001, 0]"},
        {"grid.order", AS_IT_IS, "grid.order=4"},
        {"model.velocity", "model.velocity.layers=[{top: 0, value: 2000}, {top: 50, value: 3000}]",
         "model.velocity.layers=[{top: 0, value: 2000}, {top: 60, value: 3000}]"},
        {"model.density", AS_IT_IS, "model.density={layers: {top: 0, value: 1000, gradient: 1}}"},
        {"model.aperture", AS_IT_IS, "model.aperture=100"},
        {"boundary.type", AS_IT_IS, "boundary.type=none"},
        {"boundary.width", AS_IT_IS, "boundary.width=21"},
        {"boundary.free_surface", AS_IT_IS, "boundary.free_surface=true"},
        {"source.wavelet", AS_IT_IS, "source.wavelet.delay=0.2"},
        {"source.mode", AS_IT_IS, "source.mode=set"},
        {"source.array", "source.array=[[0, 0, 0]]", "source.array={offset: [0, 0, 0], delay: 1}"},
        {"receivers", "receivers=[[1, 1, 1], [2, 2, 2]]", "receivers=[[2, 2, 2], [1, 1, 1]]"},
        {"streamer", "streamer=[[1, 1, 1]]", "streamer=[[1, 1, 2]]"},
        {"time.dt", AS_IT_IS, "time.dt=0.001"},
        {"time.steps", AS_IT_IS, "time.duration=2"},
        {"time.dispersion_correction", AS_IT_IS, "time.dispersion_correction=false"},
        {"output.traces", AS_IT_IS, "output.traces.interval=0.001"},
        {"output.traces.formats", AS_IT_IS, "output.traces.formats=segy"},
        {"output.slices", "output.slices={name: a, axis: x, at: 0, steps: [1]}",
         "output.slices={name: a, axis: x, at: 0, steps: [2]}"}};
    const char *receiver = "receivers=[[5, 5, 5]]",
               *model = "model.velocity={layers: {top: 0, value: 2000}}";
    for (size_t i = 0; i < COUNT_OF(CHANGES); i++) {
        const char *before = fact_of(planned(receiver, model, CHANGES[i][1]), CHANGES[i][0]);
        const Plan *after = planned(receiver, model, CHANGES[i][2]);
        cr_assert_str_neq(fact_of(after, CHANGES[i][0]), before, "%s", CHANGES[i][0]);
        cr_assert_eq(after->fingerprint_size, COUNT_OF(CHANGES));
    }
}

Test(fingerprint, how_a_job_is_run_changes_none_of_them) {
    FingerprintEntry fingerprint[MAX_FINGERPRINT_ENTRIES];
    memcpy(fingerprint, planned(MANY_SHOTS(9), "model.aperture=50")->fingerprint,
           sizeof fingerprint);
    machine_add_gpus(2, 8 * GIB);
    machine()->shots = "4";
    const Plan *plan = planned(MANY_SHOTS(9), "model.aperture=50", "run.skip_quiet=false");
    for (int i = 0; i < plan->fingerprint_size; i++)
        cr_assert_str_eq(plan->fingerprint[i].value, fingerprint[i].value);
}
