/* The BATCH message, against the same shots as jobs of their own. */
#include "tests/support/dice.h"
#include "tests/support/domains.h"
#include "tests/support/results.h"
#include "tests/system/lone_worker.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { MODELS = 3, SHOTS = 7, RECEIVERS = 9, DEAD = 2, SPARE_NODES = 4 };
static const float UNTOUCHED = 7;

typedef struct {
    BatchRequest request;
    ShotEntry *shots;
    float *velocity, *wavelets, *traces;
    int64_t model_cells, trace_floats;
} MadeBatch;

static float *random_stack(Dice *dice, int64_t cells, double least, double most,
                           SharedArray *array) {
    float *values = shared_floats(MODELS * cells, array);
    for (int64_t i = 0; i < MODELS * cells; i++)
        values[i] = (float)dice_real(dice, least, most);
    return values;
}

static Taps random_taps(Dice *dice, const Domain *domain, int width) {
    Taps taps = {0};
    Box window = domain_window(domain);
    for (int axis = 0; axis < AXES; axis++) {
        taps.count[axis] = domain_has_axis(domain, axis) ? width : 1;
        taps.first[axis] =
            (int32_t)dice_integer(dice, window.lo[axis], window.hi[axis] - taps.count[axis]);
        for (int i = 0; i < taps.count[axis]; i++)
            taps.weight[axis][i] = (float)dice_real(dice, 0.1, 1);
    }
    return taps;
}

/* Pairs of shots share a model and a window. Receivers are shared, in different numbers. */
static void make_shots(MadeBatch *made) {
    for (int64_t i = 0; i < SHOTS; i++) {
        int64_t model_bytes = made->model_cells * (int64_t)sizeof(float);
        made->trace_floats += i == 4; /* a gap, which must be left alone */
        made->shots[i] =
            (ShotEntry){.window_first = {i / 2, 0, 0},
                        .velocity_offset_bytes = i / 2 % MODELS * model_bytes,
                        .density_offset_bytes = i / 4 * model_bytes,
                        .traces_offset_bytes = made->trace_floats * (int64_t)sizeof(float),
                        .first_source = RECEIVERS + i,
                        .source_count = 1 + i % 2,
                        .receiver_count = i == 5 ? 0 : RECEIVERS - i / 3,
                        .first_wavelet = i};
        made->trace_floats += made->shots[i].receiver_count * made->request.head.timing.samples;
    }
    made->traces = shared_floats(made->trace_floats, &made->request.head.traces);
    for (int64_t i = 0; i < made->trace_floats; i++)
        made->traces[i] = UNTOUCHED;
}

static MadeBatch make_batch(int variant) {
    static const TraceTiming TIMINGS[] = {
        {0.001, 0.002, 140, true}, {0.001, 0.001, 131, false}, {0.001, 0.0007, 90, false}};
    bool is_flat = variant != 2;
    Domain domain = domain_of(is_flat ? 40 : 11, is_flat ? 1 : 9, 21, variant ? 4 : 8, 5);
    domain.dimensions = is_flat ? 2 : 3;
    domain.has_density = domain.free_surface = (int16_t)(variant == 1);
    const int64_t *shape = domain.window_shape;
    MadeBatch made = {.shots = scratch_alloc(SHOTS, sizeof(ShotEntry)),
                      .model_cells = (shape[AXIS_X] + SPARE_NODES) * shape[AXIS_Y] * shape[AXIS_Z]};
    BatchHead *head = &made.request.head;
    *head = (BatchHead){
        .setup = {.partition = {domain, 1, 1, 0, .kernel = KERNEL_AUTO},
                  .model_shape = {shape[AXIS_X] + SPARE_NODES, shape[AXIS_Y], shape[AXIS_Z]}},
        .timing = TIMINGS[variant],
        .steps = resample_steps_needed(TIMINGS[variant]),
        .shot_count = SHOTS,
        .taps_count = RECEIVERS + SHOTS + 1,
        .wavelet_count = SHOTS + 1,
        .skip_quiet = true};
    Dice dice = {7};
    made.velocity = random_stack(&dice, made.model_cells, 1500, 3000, &head->setup.velocity.array);
    random_stack(&dice, made.model_cells, 1000, 1300, &head->setup.density.array);
    Taps *taps = scratch_alloc(head->taps_count, sizeof *taps);
    for (int i = 0; i < head->taps_count; i++)
        taps[i] = i == DEAD ? taps_dead() : random_taps(&dice, &domain, i % 3 ? 8 : 1);
    made.wavelets = scratch_alloc(head->wavelet_count * (head->steps + 1), sizeof(float));
    for (int64_t i = 0; i < head->wavelet_count * (head->steps + 1); i++)
        made.wavelets[i] = (float)dice_real(&dice, -1, 1);
    make_shots(&made);
    made.request = (BatchRequest){*head, made.shots, taps, made.wavelets, NULL};
    return made;
}

static const float *traces_of(const MadeBatch *made, int64_t shot) {
    return made->traces + made->shots[shot].traces_offset_bytes / (int64_t)sizeof(float);
}

static void assert_as_alone(LoneWorker *worker, const MadeBatch *made, int64_t shots) {
    const BatchHead *head = &made->request.head;
    Resampler *resampler;
    Error error;
    cr_assert_eq(resampler_create(head->timing, head->steps + 1, &resampler, &error), STATUS_OK);
    for (int64_t shot = 0; shot < shots; shot++) {
        Job job;
        batch_get_job(&made->request, shot, &job);
        int64_t receivers = job.head.receiver_count, samples = head->timing.samples, sounding = 0;
        float *wanted = scratch_alloc(receivers * samples + 1, sizeof *wanted);
        cr_assert_eq(resampler_run(resampler, lone_worker_run_job(worker, &job), receivers,
                                   receivers, 1, wanted, &error),
                     STATUS_OK);
        for (int64_t i = 0; i < receivers * samples; i++) {
            float got = traces_of(made, shot)[i];
            if (!same_bits(got, wanted[i]) || (i / samples == DEAD && !same_bits(got, 0)))
                cr_assert_fail("shot %d, receiver %d: %.9g, but %.9g alone", (int)shot,
                               (int)(i / samples), got, wanted[i]);
            sounding += fabsf(got) > 0;
        }
        cr_assert_geq(sounding, receivers * samples / 2);
    }
    resampler_destroy(resampler);
}

Test(worker_batch, every_shot_has_the_bits_that_it_has_alone) {
    LoneWorker worker = lone_worker_start();
    for (int variant = 0; variant < 3; variant++) {
        MadeBatch made = make_batch(variant);
        cr_assert(lone_worker_run_batch(&worker, &made.request), "%s", worker.slot->error.fact);
        cr_assert_eq(worker.slot->shots_finished, (variant + 1L) * SHOTS);
        int64_t cells = SHOTS * made.request.head.steps *
                        box_cells(domain_box(&made.request.head.setup.partition.domain));
        cr_assert(worker.slot->cells_updated <= cells && worker.slot->cells_updated > cells / 2);
        cr_assert_eq(traces_of(&made, 4)[-1], UNTOUCHED);
        assert_as_alone(&worker, &made, SHOTS);
    }
    lone_worker_stop(&worker, 0);
}

Test(worker_batch, a_model_changed_in_place_is_noticed_by_its_serial) {
    LoneWorker worker = lone_worker_start(), fresh = lone_worker_start();
    MadeBatch made = make_batch(0);
    made.request.head.shot_count = 1;
    cr_assert(lone_worker_run_batch(&worker, &made.request));
    for (int64_t i = 0; i < made.model_cells; i++)
        made.velocity[i] *= 0.9F;
    SharedArray *velocity = &made.request.head.setup.velocity.array;
    *velocity = shared_array_name(velocity->pid, velocity->fd);
    cr_assert(lone_worker_run_batch(&worker, &made.request));
    assert_as_alone(&fresh, &made, 1);
    lone_worker_stop(&worker, 0);
    lone_worker_stop(&fresh, 0);
}

static int count_mappings(const LoneWorker *worker) {
    char line[512];
    FILE *maps = fopen(scratch_format("/proc/%d/maps", worker->program->pid), "re");
    cr_assert_not_null(maps);
    int count = 0;
    while (fgets(line, sizeof line, maps))
        count += strstr(line, "memfd:isofd-test") != NULL;
    fclose(maps);
    return count;
}

Test(worker_batch, results_stay_mapped_until_they_are_closed_or_released) {
    LoneWorker worker = lone_worker_start();
    MadeBatch first = make_batch(0), second = make_batch(0);
    cr_assert(lone_worker_run_batch(&worker, &first.request));
    cr_assert(lone_worker_run_batch(&worker, &second.request));
    cr_assert_eq(count_mappings(&worker), 3); /* with one model */
    close(first.request.head.traces.fd);
    cr_assert(lone_worker_run_batch(&worker, &second.request));
    cr_assert_eq(count_mappings(&worker), 2);
    lone_worker_send(&worker, &(Message){.type = MESSAGE_RELEASE});
    WAIT_UNTIL(count_mappings(&worker) == 0);
    cr_assert(lone_worker_run_batch(&worker, &second.request));
    lone_worker_stop(&worker, 0);
}

/* The shots before `shot` must be whole. */
static void assert_fails_at(LoneWorker *worker, const MadeBatch *made, int64_t shot) {
    cr_assert_not(lone_worker_run_batch(worker, &made->request));
    cr_assert_eq(worker->slot->shots_finished, shot);
    unsetenv("ISOFD_INJECT");
    LoneWorker other = lone_worker_start();
    assert_as_alone(&other, made, shot);
    lone_worker_stop(&other, 0);
}

Test(worker_batch, an_injected_fault_strikes_its_shot_at_its_step) {
    setenv("ISOFD_INJECT", "i-am-testing:job=4,step=57,action=kill", 1);
    LoneWorker worker = lone_worker_start();
    MadeBatch made = make_batch(0);
    assert_fails_at(&worker, &made, 3);
    cr_assert_eq(worker.slot->step, 57);
    lone_worker_stop(&worker, -SIGKILL);
}

Test(worker_batch, the_shot_that_is_not_finite_is_told_with_its_step_and_cell) {
    LoneWorker worker = lone_worker_start();
    MadeBatch made = make_batch(0);
    made.wavelets[5 * (made.request.head.steps + 1) + 198] = INFINITY;
    assert_fails_at(&worker, &made, 5);
    cr_assert_eq(worker.slot->fault, FAULT_NUMERICAL);
    cr_assert_eq(worker.slot->step, 200);
    for (int axis = 0; axis < AXES; axis++)
        cr_assert_leq(
            labs(worker.slot->fault_cell[axis] - made.request.taps[RECEIVERS + 5].first[axis]), 8);
    lone_worker_stop(&worker, STATUS_NUMERICAL);
}

Test(worker_batch, traces_that_overflow_are_a_numerical_fault) {
    LoneWorker worker = lone_worker_start();
    MadeBatch made = make_batch(0);
    Taps *loud = (Taps *)&made.request.taps[RECEIVERS + SHOTS];
    loud->weight[AXIS_X][0] = loud->weight[AXIS_Z][0] = 1e30F;
    made.shots[2].first_receiver = RECEIVERS + SHOTS;
    made.shots[2].receiver_count = 1;
    assert_fails_at(&worker, &made, 2);
    cr_assert_eq(worker.slot->fault_cell[AXIS_X], -1);
    cr_assert_str_eq(worker.slot->error.fact, "the traces overflow float32");
    lone_worker_stop(&worker, STATUS_NUMERICAL);
}

Test(worker_batch, traces_past_the_end_of_their_memory_are_refused) {
    LoneWorker worker = lone_worker_start();
    MadeBatch made = make_batch(0);
    made.shots[SHOTS - 1].traces_offset_bytes += 4;
    cr_assert_not(lone_worker_run_batch(&worker, &made.request));
    cr_assert_not_null(strstr(worker.slot->error.fact, "shared memory of the traces"));
    cr_assert_eq(made.traces[0], UNTOUCHED);
    lone_worker_stop(&worker, STATUS_WORKER);
}
