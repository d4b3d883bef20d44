#include "kernels/batch_strips.h"

#include <math.h>
#include <string.h>

enum { WARP = 32, SCHEDULERS = 4, LEAST_THREADS = 96, MOST_STRIP_QUADS = 96, SHARED_UNIT = 256 };
enum { MOST_PIECES = MAX_LAYER_WIDTH };

/* An axis in quads. Those before `low_end` and from `high_start` on have a cell in a layer. */
typedef struct {
    int cells, quads, rim, low_end, high_start;
} QuadAxis;

static QuadAxis quad_axis(const Domain *domain, int axis) {
    Box window = domain_window(domain);
    int cells = (int)domain_box(domain).hi[axis], quads = (int)divide_up(cells, 4);
    return (QuadAxis){cells, quads, (int)divide_up(domain_radius(domain), 4),
                      (int)divide_up(window.lo[axis], 4),
                      domain->layer_width > 0 ? (int)window.hi[axis] / 4 : quads};
}

/* The first damped quad from `quad` on, or one far past the end. */
static int next_damped(const QuadAxis *axis, int quad) {
    quad = (int)max_i64(quad, 0);
    quad = quad < axis->low_end ? quad : (int)max_i64(quad, axis->high_start);
    return quad < axis->quads ? quad : INT32_MAX / 2;
}

/* The segments that correct a range of one line, and the quads that they read. */
typedef struct {
    int count, read_lo, read_hi;
    LayerSegment items[MOST_PIECES];
} LineCut;

static void cut_line(const QuadAxis *axis, int lo, int hi, LineCut *cut) {
    int rim = axis->rim;
    cut->count = 0;
    cut->read_lo = lo;
    cut->read_hi = hi;
    for (int quad = lo;;) {
        int first = next_damped(axis, quad - rim);
        quad = (int)max_i64(quad, first - rim);
        if (quad >= hi)
            return;
        LayerSegment segment = {.first = 4 * first};
        int end = (int)min_i64(hi, next_damped(axis, first + SEGMENT_QUADS) - rim);
        for (; quad < end && next_damped(axis, quad - rim) <= quad + rim; quad++)
            segment.writes |= 1U << (quad - first + rim);
        for (int kept = first; kept < quad + rim; kept = next_damped(axis, kept + 1)) {
            segment.reads |= ((2U << 2 * rim) - 1) << (kept - first);
            segment.damped = (uint8_t)(kept - first + 1);
            cut->read_lo = (int)min_i64(cut->read_lo, max_i64(kept - rim, 0));
            cut->read_hi = (int)max_i64(cut->read_hi, min_i64(kept + rim + 1, axis->quads));
        }
        cut->items[cut->count++] = segment;
    }
}

static int first_quad(int quads, const StripPlan *plan, int strip) {
    if (strip == 0 || strip == plan->strips)
        return strip == 0 ? 0 : quads;
    int64_t middle = quads - 2 * plan->end_quads;
    return plan->end_quads + (int)(middle * (strip - 1) / max_i64(plan->strips - 2, 1));
}

int strips_first_plane(const Domain *domain, const StripPlan *plan, int strip) {
    return 4 * first_quad(quad_axis(domain, AXIS_X).quads, plan, strip);
}

static LayerSegment *repeat(const LineCut *cut, int axis, int lines, LayerSegment *next) {
    for (int piece = 0; piece < cut->count; piece++)
        for (int line = 0; line < lines; line += SEGMENT_LINES, next++) {
            *next = cut->items[piece];
            next->axis = (uint8_t)axis;
            next->first_line = line;
            next->lines = (int32_t)min_i64(lines - line, SEGMENT_LINES);
        }
    return next;
}

void strips_list_segments(const Domain *domain, const StripPlan *plan, int strip,
                          LayerSegment *segments) {
    QuadAxis x = quad_axis(domain, AXIS_X), z = quad_axis(domain, AXIS_Z);
    int lo = first_quad(x.quads, plan, strip), hi = first_quad(x.quads, plan, strip + 1);
    LineCut cut;
    memset(segments, 0, (size_t)plan->threads / WARP * sizeof *segments);
    cut_line(&z, 0, z.quads, &cut);
    segments = repeat(&cut, AXIS_Z, (int)min_i64(4L * hi, x.cells) - 4 * lo, segments);
    cut_line(&x, lo, hi, &cut);
    repeat(&cut, AXIS_X, z.cells, segments);
}

typedef struct {
    const StripDemands *demands;
    QuadAxis x, z;
    int z_pieces, media;
    double best_clocks;
    StripPlan best;
} StripSearch;

/* The clocks of one step of a strip that shares its multiprocessor among `blocks`, roughly as on an
 * H200. Blocks fill each other's waits, but not each other's work. */
static double step_clocks(const StripPlan *plan, int planes, int64_t segments, int blocks) {
    double patch_warps = (double)planes * plan->lanes / (STRIP_PATCH_PLANES * WARP);
    double rounds = ceil(patch_warps * WARP / plan->threads);
    double layer_warps = (double)segments;
    double alone = 170 * patch_warps + 2000 * rounds + 1000 * ceil(layer_warps / SCHEDULERS) +
                   (plan->strips > 1 ? 3500 : 2000);
    double work = 280 * patch_warps + 300 * layer_warps + 1000;
    return alone + (blocks - 1) * work * work / alone;
}

/* Completes a plan that has its strips, threads and end_quads, and keeps it if it is the best. */
static void consider(StripSearch *search, StripPlan plan, int most_blocks) {
    const StripDemands *demands = search->demands;
    int64_t chains = (int64_t)demands->multiprocessors * most_blocks / plan.strips;
    plan.chains = (int)min_i64(chains, demands->most_chains ? demands->most_chains : chains);
    if (plan.chains == 0 || (demands->strips && plan.strips != demands->strips))
        return;
    int64_t waves = divide_up(demands->shots, plan.chains);
    int blocks =
        (int)divide_up(divide_up(demands->shots, waves) * plan.strips, demands->multiprocessors);
    int reach = plan.strips > 1 ? (int)divide_up(demands->receiver_reach, 4) : 0;
    int ghost_quads = (int)max_i64(search->x.rim, reach), least_quads = INT32_MAX;
    double clocks = 0;
    for (int strip = 0; strip < plan.strips; strip++) {
        int lo = first_quad(search->x.quads, &plan, strip);
        int hi = first_quad(search->x.quads, &plan, strip + 1), planes = 4 * (hi - lo);
        LineCut cut;
        cut_line(&search->x, lo, hi, &cut);
        int64_t segments =
            cut.count * divide_up(search->z.cells, SEGMENT_LINES) +
            search->z_pieces * divide_up(min_i64(planes, search->x.cells - 4 * lo), SEGMENT_LINES);
        clocks = fmax(clocks, (double)waves * step_clocks(&plan, planes, segments, blocks));
        if (segments > plan.threads / WARP || clocks >= search->best_clocks)
            return;
        int crossing = (int)max_i64(lo - cut.read_lo, cut.read_hi - hi);
        plan.layers_cross_strips |= crossing > 0;
        ghost_quads = (int)max_i64(ghost_quads, crossing);
        least_quads = (int)min_i64(least_quads, hi - lo);
        plan.most_planes = (int)max_i64(plan.most_planes, planes);
    }
    plan.ghosts = 4 * ghost_quads;
    /* An odd pitch in quads, with lanes in eights, keeps a warp's reads in different banks. */
    plan.pitch = 4 * ((2 + search->media) * plan.most_planes + 4 * plan.ghosts + 1);
    int64_t bytes = STRIP_HEADER_BYTES + 4L * plan.pitch * (search->z.quads + 2 * search->z.rim);
    int64_t taken = round_up(bytes + demands->reserved_bytes, SHARED_UNIT);
    clocks *= plan.layers_cross_strips ? 1.1 : 1;
    if ((plan.strips > 1 && least_quads < ghost_quads) || clocks >= search->best_clocks ||
        taken * most_blocks > demands->shared_bytes)
        return;
    plan.shared_bytes = (int)bytes;
    search->best = plan;
    search->best_clocks = clocks;
}

/* The strips at the ends also absorb along x, so they are no longer than the others. */
static void search_strips(StripSearch *search, StripPlan plan, int blocks) {
    int quads = search->x.quads;
    int64_t quad_bytes = 64 * max_i64(search->z.quads, 1) * (2 + search->media);
    int most = (int)min_i64(search->demands->shared_bytes / blocks / quad_bytes, MOST_STRIP_QUADS);
    plan.end_quads = quads / 2;
    for (plan.strips = 1; plan.strips <= min_i64(quads, 2); plan.strips++)
        consider(search, plan, blocks);
    for (int length = most; length > 0; length--)
        for (int end = (int)min_i64(length, (quads - 1) / 2); end > 0; end--) {
            plan.end_quads = end;
            plan.strips = 2 + (int)divide_up(quads - 2 * end, length);
            consider(search, plan, blocks);
        }
}

bool strips_plan(const Domain *domain, const StripDemands *demands, StripPlan *plan) {
    if (domain->dimensions != 2)
        return false;
    StripSearch search = {.demands = demands,
                          .x = quad_axis(domain, AXIS_X),
                          .z = quad_axis(domain, AXIS_Z),
                          .media = domain->has_density ? 2 : 1,
                          .best_clocks = INFINITY};
    LineCut cut;
    cut_line(&search.z, 0, search.z.quads, &cut);
    search.z_pieces = cut.count;
    StripPlan start = {.lanes = (int)round_up(search.z.quads, 8)};
    for (int blocks = 1; demands->most_threads / blocks >= LEAST_THREADS; blocks *= 2) {
        start.threads = demands->most_threads / blocks;
        if (!demands->threads || demands->threads == start.threads)
            search_strips(&search, start, blocks);
    }
    *plan = search.best;
    return plan->strips > 0;
}
