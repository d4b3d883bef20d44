#include "tests/unit/kernels/batch_case.h"

#include "tests/support/program.h"

#include <inttypes.h>
#include <math.h>

enum { WAVELETS = 3, MOST_TERMS = 3 };

const BatchOperators *batch_case_operators(void) {
    harness_backend();
#if ISOFD_CUDA
    if (test_backend_is_cuda())
        return &cuda_batch_operators;
#endif
    cr_skip_test("this back end has no batches");
    return NULL;
}

static float *random_values(Dice *dice, int64_t count, double least, double most) {
    float *values = scratch_alloc(count, sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)dice_real(dice, least, most);
    return values;
}

static BatchMedium random_medium(const Domain *domain, Dice *dice) {
    Box all = domain_box(domain);
    float *speed = random_values(dice, box_cells(all), 0.02, 0.09);
    for (int64_t i = 0; i < box_cells(all); i++)
        speed[i] = speed[harness_nearest_in_window(domain, i)];
    for (int64_t i = 0; domain->free_surface && i < box_cells(all); i += all.hi[AXIS_Z])
        speed[i] = 0;
    float *inverse_q = domain_has_q(domain) ? random_values(dice, box_cells(all), 0, 0.1) : NULL;
    if (!domain->has_density)
        return (BatchMedium){speed, NULL, NULL, inverse_q};
    double centre = slab_weights(domain).centre;
    return (BatchMedium){speed, random_values(dice, box_cells(all), centre - 0.5, centre),
                         random_values(dice, box_cells(all), 0.5, 1.5), inverse_q};
}

/* The cells come in runs along z, as those of a sinc do. */
static Sources random_sources(const Domain *domain, BatchCase setup, int64_t most, Dice *dice) {
    SourceCell *cells = scratch_alloc(most + 1, sizeof *cells);
    SourceTerm *terms = scratch_alloc(most * MOST_TERMS + 1, sizeof *terms);
    Sources sources = {.mode = setup.mode, .cells = cells, .terms = terms};
    sources.samples = setup.steps + 1;
    sources.wavelets = random_values(dice, WAVELETS * sources.samples, -1, 1);
    Box usable = domain_box(domain);
    usable.lo[AXIS_Z] = domain->free_surface;
    int32_t term_count = 0;
    bool is_chosen = false;
    FOR_CELLS(usable, x, y, z) {
        is_chosen =
            dice_chance(dice, is_chosen ? 0.5 : 0.5 * (double)most / (double)box_cells(usable));
        if (!is_chosen || sources.cell_count == most)
            continue;
        int32_t count = (int32_t)dice_integer(dice, 1, MOST_TERMS);
        cells[sources.cell_count++] =
            (SourceCell){{(int32_t)x, (int32_t)y, (int32_t)z}, term_count, count};
        sources.box = box_join(sources.box, box_of_cell(x, y, z));
        for (; count > 0; count--)
            terms[term_count++] = (SourceTerm){(int32_t)dice_integer(dice, 0, WAVELETS - 1),
                                               (float)dice_real(dice, -1, 1)};
    }
    return sources;
}

/* Half are on nodes, and many touch a wall. */
static Taps *random_receivers(Box all, int64_t count, int widest, Dice *dice) {
    Taps *list = scratch_alloc(count + 1, sizeof *list);
    for (Taps *taps = list; taps < list + count; taps++) {
        bool is_on_node = dice_chance(dice, 0.5);
        for (int axis = 0; axis < AXES; axis++) {
            int64_t width = is_on_node ? 1 : dice_integer(dice, 1, min_i64(widest, all.hi[axis]));
            int64_t last = all.hi[axis] - width;
            taps->count[axis] = (int32_t)width;
            taps->first[axis] = (int32_t)clamp_i64(dice_integer(dice, -2, last + 2), 0, last);
            for (int i = 0; i < width; i++)
                taps->weight[axis][i] = is_on_node ? 1 : (float)dice_real(dice, -0.6, 0.6);
        }
    }
    return list;
}

BatchSample batch_case_create(BatchCase setup, Dice *dice) {
    setup.grid.kernel = KERNEL_PORTABLE;
    BatchSample sample = {.partition = harness_partition(setup.grid)};
    const Domain *domain = &sample.partition.domain;
    BatchMedium *media = scratch_alloc(setup.media, sizeof *media);
    for (int i = 0; i < setup.media; i++)
        media[i] = random_medium(domain, dice);
    int64_t floats = (setup.steps + 1L) * setup.receivers;
    assert_ok(harness_backend()->device.allocate(4 * floats * setup.shots, false, &sample.samples,
                                                 &error));
    sample.shots = scratch_alloc(setup.shots, sizeof *sample.shots);
    for (int i = 0; i < setup.shots; i++) {
        BatchShot *shot = &sample.shots[i];
        bool is_full = i == 0 || dice_chance(dice, 0.5);
        shot->medium = dice_integer(dice, 0, setup.media - 1);
        shot->samples = (float *)sample.samples.base + i * floats;
        shot->sources = random_sources(domain, setup, is_full ? setup.source_cells : i % 3, dice);
        if (i > 0 && dice_chance(dice, 0.5))
            shot->sources.wavelets = shot[-1].sources.wavelets;
        bool shares = i > 0 && dice_chance(dice, 0.5);
        shot->receiver_count = shares    ? shot[-1].receiver_count
                               : is_full ? setup.receivers
                                         : dice_integer(dice, 0, setup.receivers);
        shot->receivers = shares ? shot[-1].receivers
                                 : random_receivers(domain_box(domain), shot->receiver_count,
                                                    setup.widest_taps, dice);
    }
    sample.job = (BatchJob){setup.steps, setup.media, setup.shots, media, .shots = sample.shots};
    snprintf(sample.name, sizeof sample.name,
             "%" PRId64 "x%" PRId64 "x%" PRId64 ", order %d, layer %d%s%s%s, %d shots of %d steps",
             domain->window_shape[AXIS_X], domain->window_shape[AXIS_Y],
             domain->window_shape[AXIS_Z], domain->order, domain->layer_width,
             domain->free_surface ? ", free surface" : "", domain->has_density ? ", density" : "",
             setup.mode == SOURCE_SET ? ", set" : "", setup.shots, setup.steps);
    return sample;
}

void batch_case_destroy(BatchSample *sample) {
    harness_backend()->device.release(&sample->samples);
}

int batch_case_run(const BatchSample *sample, Batch *batch) {
    const BatchOperators *operators = batch_case_operators();
    assert_ok(operators->load(batch, &sample->job, &error));
    int launches = 0;
    for (int64_t done = 0; done < sample->job.shot_count; launches++) {
        int64_t now_done = operators->launch(batch);
        cr_assert(now_done >= done && now_done <= sample->job.shot_count);
        done = now_done;
    }
    Error error = {0};
    bool drained = false;
    Status status = harness_backend()->device.finish(STREAM_MAIN, PATIENCE_S, &drained, &error);
    cr_assert(status == STATUS_OK && drained, "%s (%s): %s", sample->name,
              operators->kernel_name(batch), error.fact);
    return launches;
}

static Wavefield *load_alone(const BatchSample *sample, const BatchShot *shot, Slab **slab) {
    const Backend *backend = harness_backend();
    const BatchMedium *from = &sample->job.media[shot->medium];
    Wavefield *wave;
    assert_ok(slab_create(backend, &sample->partition, 0, slab, &error));
    const Medium *to = &(*slab)->medium;
    assert_ok(backend->device.write(&to->speed, (*slab)->own, from->speed, &error));
    if (from->centre) {
        assert_ok(backend->device.write(&to->centre, (*slab)->own, from->centre, &error));
        assert_ok(
            backend->device.write(&to->root_density, (*slab)->own, from->root_density, &error));
    }
    if (from->inverse_q)
        assert_ok(backend->device.write(&to->inverse_q, (*slab)->own, from->inverse_q, &error));
    assert_ok(wavefield_create(*slab, &wave, &error));
    assert_ok(backend->operators.prepare(*slab, wave, &error));
    Receivers receivers = {shot->receiver_count, shot->receivers, NULL, sample->job.steps + 1};
    assert_ok(wavefield_set_points(wave, &shot->sources, shot->sources.cell_count * MOST_TERMS,
                                   WAVELETS, &receivers, &error));
    return wave;
}

static void step_alone(const Wavefield *wave, int64_t step) {
    const OperatorTable *operators = &wave->slab->backend->operators;
    Box all = wave->slab->own;
    int current = (int)(step % 2), other = 1 - current;
    Target target = {other, current ? 1 : -1};
    Pass pass = {step, 1, other, current, NO_FIELD, NO_FIELD};
    bool has_q = domain_has_q(&wave->slab->partition.domain);
    if (has_q && !current)
        operators->attenuate(wave, STREAM_MAIN, current, target, all);
    if (current)
        operators->advance(wave, STREAM_MAIN, pass, all);
    else
        operators->absorb(wave, STREAM_MAIN, current, target, all);
    if (wave->points.sources.mode == SOURCE_ADD)
        operators->inject(wave, STREAM_MAIN, step, target, all);
    if (current)
        operators->absorb(wave, STREAM_MAIN, current, target, all);
    else
        operators->advance(wave, STREAM_MAIN, pass, all);
    if (has_q && current)
        operators->attenuate(wave, STREAM_MAIN, current, target, all);
}

static float peak_of(const Wavefield *wave, int field) {
    Box all = wave->slab->own;
    float *values = scratch_alloc(box_cells(all), sizeof *values), peak = 0;
    assert_ok(wave->slab->backend->device.read(&wave->fields[field], NULL, all, values, &error));
    for (int64_t i = 0; i < box_cells(all); i++) {
        peak = isfinite(values[i]) && !isnan(peak) ? fmaxf(peak, fabsf(values[i])) : NAN;
    }
    scratch_free(values);
    return peak;
}

static void compare_samples(const BatchShot *shot, const Receivers *alone, const char *name) {
    int64_t count = alone->rows * alone->count;
    if (count == 0)
        return;
    uint32_t *got = harness_fetch(shot->samples, 4 * count);
    uint32_t *wanted = harness_fetch(alone->block, 4 * count);
    int64_t i = 0;
    while (i < count - 1 && got[i] == wanted[i])
        i++;
    const Taps *taps = &shot->receivers[i % alone->count];
    cr_assert_eq(got[i], wanted[i],
                 "%s: level %" PRId64 " has %08x, not %08x, at %d x %d taps from (%d, %d, %d)",
                 name, i / alone->count, got[i], wanted[i], taps->count[AXIS_X],
                 taps->count[AXIS_Z], taps->first[AXIS_X], taps->first[AXIS_Y],
                 taps->first[AXIS_Z]);
    scratch_free(got);
    scratch_free(wanted);
}

void batch_case_compare(const BatchSample *sample, const Batch *batch, int64_t shot) {
    const OperatorTable *operators = &harness_backend()->operators;
    char name[400];
    snprintf(name, sizeof name, "%s (%s), shot %" PRId64, sample->name,
             batch_case_operators()->kernel_name(batch), shot);
    Slab *slab;
    Wavefield *wave = load_alone(sample, &sample->shots[shot], &slab);
    float peaks[BATCH_CHECKS] = {0};
    for (int level = 0, check = 0; level <= sample->job.steps; level++) {
        if (level > 0)
            step_alone(wave, level - 1);
        if (wave->points.sources.mode == SOURCE_SET)
            operators->inject(wave, STREAM_MAIN, level, (Target){level % 2, 1}, wave->slab->held);
        operators->sample(wave, STREAM_MAIN, level % 2, level);
        while (check < BATCH_CHECKS && batch_check_level(sample->job.steps, check) == level)
            peaks[check++] = peak_of(wave, level % 2);
    }
    compare_samples(&sample->shots[shot], &wave->points.receivers, name);
    const BatchCheck *checks = batch_case_operators()->checks(batch, shot);
    for (int i = 0; i < BATCH_CHECKS; i++)
        cr_assert(checks[i].peak == peaks[i] && checks[i].bad_cell == BATCH_NO_CELL,
                  "%s: check %d has the peak %a, not %a", name, i, checks[i].peak, peaks[i]);
    cr_assert(peaks[BATCH_CHECKS - 1] > 0 || wave->points.sources.cell_count == 0, "%s", name);
    wavefield_destroy(wave);
    slab_destroy(slab);
}
