#include "coordinator/pool/stall.h"

#include <criterion/criterion.h>

enum { MEMBERS = 3 };
static const double TIMEOUT_S = 4, TICK_S = 0.0625;

typedef struct {
    StallWatch watch;
    WorkerSample samples[MEMBERS];
    bool is_still[MEMBERS];
    double watched_s;
} Scene;

static Scene scene_in(Phase phase) {
    Scene scene = {0};
    for (int i = 0; i < MEMBERS; i++)
        scene.samples[i] = (WorkerSample){.alive = true, .phase = phase};
    return scene;
}

static Stall look(Scene *scene, double elapsed_s) {
    for (int i = 0; i < MEMBERS; i++)
        scene->samples[i].heartbeat += !scene->is_still[i];
    scene->watched_s += elapsed_s;
    return stall_watch(&scene->watch, scene->samples, MEMBERS, elapsed_s, TIMEOUT_S);
}

static Stall watch_for(Scene *scene, double seconds) {
    Stall stall = {.member = -1};
    for (int tick = 0; tick < seconds / TICK_S && stall.member < 0; tick++)
        stall = look(scene, TICK_S);
    return stall;
}

Test(stall, the_member_that_the_others_wait_for_is_named_at_the_timeout) {
    Scene scene = scene_in(PHASE_BARRIER);
    scene.is_still[1] = true;
    Stall stall = watch_for(&scene, 100);
    cr_assert_eq(stall.member, 1);
    cr_assert_not(stall.is_deadlock);
    cr_assert_eq(scene.watched_s, TIMEOUT_S);
}

Test(stall, a_slow_load_or_a_full_ring_is_no_stall) {
    Scene scene = scene_in(PHASE_BARRIER);
    scene.samples[2].phase = PHASE_LOADING;
    cr_assert_eq(watch_for(&scene, 100).member, -1);
    scene.samples[2].phase = PHASE_OUTPUT;
    cr_assert_eq(watch_for(&scene, 100).member, -1);
}

Test(stall, a_load_that_keeps_the_processor_busy_is_no_stall_but_one_that_sleeps_is) {
    Scene scene = scene_in(PHASE_LOADING);
    scene.is_still[1] = true;
    for (int i = 0; i < 100; i++) {
        scene.samples[1].cpu_s += 0.05;
        cr_assert_eq(watch_for(&scene, 1).member, -1);
    }
    scene.samples[1].cpu_s += 0.001;
    cr_assert_eq(watch_for(&scene, TIMEOUT_S - 0.5).member, 1);
}

Test(stall, a_slow_disk_is_no_stall_unless_the_process_is_stopped) {
    Scene scene = scene_in(PHASE_IDLE);
    scene.is_still[0] = scene.samples[0].on_disk = true;
    cr_assert_eq(watch_for(&scene, 100).member, -1);
    cr_assert_eq(scene.watch.disk_s[0], 100);
    scene.samples[0].stopped = true;
    cr_assert_eq(watch_for(&scene, TIMEOUT_S).member, 0);
}

Test(stall, an_hour_in_which_the_coordinator_was_suspended_too_is_no_stall) {
    Scene scene = scene_in(PHASE_STEPPING);
    for (int i = 0; i < MEMBERS; i++)
        scene.is_still[i] = scene.samples[i].stopped = true;
    cr_assert_eq(look(&scene, 3600).member, -1);
}

Test(stall, a_coordinator_that_is_always_late_still_finds_a_stall) {
    Scene scene = scene_in(PHASE_STEPPING);
    scene.is_still[2] = true;
    Stall stall = {.member = -1};
    for (int i = 0; i < 20; i++)
        stall = look(&scene, 5);
    cr_assert_eq(stall.member, 2);
}

Test(stall, of_several_that_stand_still_a_stopped_one_is_named) {
    Scene scene = scene_in(PHASE_STEPPING);
    scene.is_still[0] = scene.is_still[2] = scene.samples[2].stopped = true;
    cr_assert_eq(watch_for(&scene, 100).member, 2);
}

Test(stall, opening_a_device_may_take_two_seconds_longer) {
    Scene scene = scene_in(PHASE_IDLE);
    scene.samples[1].phase = PHASE_STARTUP;
    scene.is_still[1] = true;
    cr_assert_eq(watch_for(&scene, 100).member, 1);
    cr_assert_eq(scene.watched_s, TIMEOUT_S + 2);
}

Test(stall, when_all_wait_for_ever_the_one_furthest_behind_is_named) {
    Scene scene = scene_in(PHASE_BARRIER);
    scene.samples[0].arrivals = scene.samples[1].arrivals = 0;
    scene.samples[2].arrivals = UINT32_MAX; /* one less, as the count wraps */
    Stall stall = watch_for(&scene, 100);
    cr_assert_eq(stall.member, 2);
    cr_assert(stall.is_deadlock);
    cr_assert_lt(scene.watched_s, TIMEOUT_S + 3);
}

Test(stall, members_that_are_only_ever_seen_at_the_barrier_but_step_are_well) {
    Scene scene = scene_in(PHASE_BARRIER);
    for (int i = 0; i < 100; i++) {
        scene.samples[0].step++;
        cr_assert_eq(watch_for(&scene, 1).member, -1);
    }
}

Test(stall, a_team_that_waits_for_its_next_shot_or_has_exited_is_well) {
    Scene scene = scene_in(PHASE_IDLE);
    scene.samples[0].answered = scene.samples[1].answered = true;
    scene.samples[2].alive = false;
    scene.is_still[2] = true;
    cr_assert_eq(watch_for(&scene, 100).member, -1);
}
