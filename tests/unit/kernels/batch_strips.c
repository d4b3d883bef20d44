#include "kernels/batch_strips.h"
#include "tests/unit/kernels/harness.h"

static const StripDemands LARGE_CARD = {132, 228 << 10, 1 << 10, 512, .shots = 50};
static const StripDemands SMALL_CARD = {82, 100 << 10, 1 << 10, 512, .shots = 50};

static Domain flat_domain(int64_t nx, int64_t nz, int order, int layer_width) {
    return harness_partition((SlabCase){{nx, 0, nz}, .order = order, .layer_width = layer_width})
        .domain;
}

static bool is_in_layer(const Domain *domain, int axis, int64_t cell) {
    Box window = domain_window(domain);
    return cell >= 0 && cell < domain_box(domain).hi[axis] &&
           (cell < window.lo[axis] || cell >= window.hi[axis]);
}

/* Whether a segment that corrects `cell` keeps every psi that this needs, and reads their stencils
 * from within [lo, hi). */
static bool has_inputs(const Domain *domain, const LayerSegment *segment, int cell, int lo,
                       int hi) {
    int radius = domain_radius(domain), start = segment->first - (int)round_up(radius, 4);
    for (int kept = cell - radius; kept <= cell + radius; kept++) {
        if (!is_in_layer(domain, segment->axis, kept))
            continue;
        if (kept < segment->first || kept >= segment->first + 4 * segment->damped)
            return false;
        for (int read = kept - radius; read <= kept + radius; read++)
            if (!(segment->reads >> (read - start) / 4 & 1) || read < lo || read >= hi)
                return false;
    }
    return segment->damped <= SEGMENT_QUADS;
}

/* Counts, for each axis and cell, the segments of a strip that correct it. */
static void count_corrections(const Domain *domain, const StripPlan *plan, int strip,
                              char *counts) {
    Box all = domain_box(domain);
    int rim = (int)round_up(domain_radius(domain), 4);
    int lo = strips_first_plane(domain, plan, strip),
        hi = strips_first_plane(domain, plan, strip + 1);
    cr_assert(hi - lo <= plan->most_planes && (plan->strips == 1 || hi - lo >= plan->ghosts));
    int ghosts = plan->layers_cross_strips ? plan->ghosts : 0;
    int read_lo = lo - (strip == 0 ? rim : ghosts);
    int read_hi = hi + (strip == plan->strips - 1 ? rim : ghosts);
    LayerSegment *segments = scratch_alloc(plan->threads, sizeof *segments);
    strips_list_segments(domain, plan, strip, segments);
    bool is_sound = true;
    for (const LayerSegment *one = segments; one < segments + plan->threads / SEGMENT_LINES; one++)
        for (int item = 0; item < 64 * one->lines; item++) {
            int i = item % 64, cell = one->first - rim + i, line = one->first_line + item / 64;
            bool along_x = one->axis == AXIS_X;
            int64_t x = along_x ? cell : lo + line, z = along_x ? line : cell;
            if (!(one->writes >> i / 4 & 1) || cell >= all.hi[one->axis])
                continue;
            is_sound &= x >= lo && x < hi && z >= 0 &&
                        has_inputs(domain, one, cell, along_x ? read_lo : -rim,
                                   along_x ? read_hi : (int)all.hi[AXIS_Z] + rim);
            if (is_sound)
                counts[2 * (x * all.hi[AXIS_Z] + z) + along_x]++;
        }
    cr_assert(is_sound, "strip %d of %d", strip, plan->strips);
    scratch_free(segments);
}

static void check_plan(const Domain *domain, const StripDemands *card, const StripPlan *plan) {
    Box all = domain_box(domain);
    int blocks = (int)divide_up((int64_t)plan->chains * plan->strips, card->multiprocessors);
    cr_assert(blocks * plan->threads <= card->most_threads);
    cr_assert(blocks * (plan->shared_bytes + card->reserved_bytes) <= card->shared_bytes);
    cr_assert(plan->strips == 1 || plan->ghosts >= card->receiver_reach);
    char *counts = scratch_alloc(2 * box_cells(all), 1);
    for (int strip = 0; strip < plan->strips; strip++)
        count_corrections(domain, plan, strip, counts);
    int64_t wrong = 0, radius = domain_radius(domain);
    const char *count = counts;
    FOR_CELLS(all, x, y, z) {
        for (int along_x = 0; along_x < 2; along_x++, count++) {
            bool is_needed = false;
            for (int64_t d = -radius; d <= radius; d++)
                is_needed |= is_in_layer(domain, along_x ? AXIS_X : AXIS_Z, (along_x ? x : z) + d);
            wrong += *count > 1 || *count < is_needed;
        }
    }
    cr_assert_eq(wrong, 0);
    scratch_free(counts);
}

Test(batch_strips, every_cell_that_a_layer_reaches_is_corrected_once_from_what_its_strip_holds) {
    Dice dice = {1};
    int planned = 0, crossing = 0;
    for (int i = 0; i < 120; i++) {
        int64_t nx = dice_integer(&dice, 1, i % 5 ? 150 : 9);
        int64_t nz = dice_integer(&dice, 2, i % 7 ? 90 : 9);
        Domain domain =
            flat_domain(nx, nz, EVERY_ORDER[i % ORDERS], (int)dice_integer(&dice, 0, 45));
        domain.free_surface = dice_chance(&dice, 0.3);
        domain.has_density = dice_chance(&dice, 0.3);
        StripDemands card = dice_chance(&dice, 0.5) ? LARGE_CARD : SMALL_CARD;
        card.shots = dice_integer(&dice, 1, 300);
        card.receiver_reach = (int)dice_integer(&dice, 0, 8);
        StripPlan plan;
        if (!strips_plan(&domain, &card, &plan))
            continue;
        check_plan(&domain, &card, &plan);
        planned++;
        crossing += plan.layers_cross_strips;
    }
    cr_assert(planned > 100 && crossing > 5, "%d planned, %d crossing", planned, crossing);
}

Test(batch_strips, marmousi_fits_a_large_card_at_every_order_and_99_kb_up_to_order_8) {
    for (int i = 0; i < ORDERS + 4; i++) {
        Domain domain = flat_domain(851, 176, EVERY_ORDER[i % ORDERS], 20);
        const StripDemands *card = i < ORDERS ? &LARGE_CARD : &SMALL_CARD;
        StripPlan plan;
        cr_assert(strips_plan(&domain, card, &plan), "order %d", domain.order);
        check_plan(&domain, card, &plan);
    }
}

Test(batch_strips, a_grid_too_long_or_too_deep_has_no_plan) {
    Domain long_one = flat_domain(100000, 176, 8, 20), deep_one = flat_domain(100, 20000, 8, 20);
    StripPlan plan;
    cr_assert_not(strips_plan(&long_one, &LARGE_CARD, &plan));
    cr_assert_not(strips_plan(&deep_one, &LARGE_CARD, &plan));
}
