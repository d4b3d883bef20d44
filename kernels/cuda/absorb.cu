/* The order in which the lines across the absorbing layers are visited.
 *
 * Corrections are added along x, y, z and subtracted along z, y, x. So between two passes a line
 * can have both made at one visit, for half the traffic, if those of the later axes come in
 * between. A block across x or y has whole lines across z too, and nests their corrections in its
 * own. Only the lines across x that lie in a region across y need two visits, and the blocks
 * of those corners wait for each other, so that one launch does it all. With Q, the innermost visit
 * also makes the cell's two corrections for attenuation.
 *
 * Where a region across z is wider than a block's run of lines, its cells get two visits instead,
 * in a launch for each axis.
 */
#include "kernels/cuda/absorb.cuh"

#include <limits.h>

namespace isofd {
namespace {

constexpr int LEAST_THREADS = 96, MOST_SHEETS = 4, FEWEST_WAVES = 4;

using Kernel = void(Absorption);

/* The held cells that lie in no PML region of the axes from `first` to `last`. */
Box clear_of_regions(const Slab *slab, int first, int last) {
    Box clear = slab->held;
    for (int i = 0; i < slab->medium.absorber_count; i++) {
        const PmlRegion &region = slab->medium.absorbers[i].region;
        int axis = region.axis;
        if (axis >= first && axis <= last)
            clear = region.box.lo[axis] == 0
                        ? box_cut(clear, axis, region.box.hi[axis], clear.hi[axis])
                        : box_cut(clear, axis, 0, region.box.lo[axis]);
    }
    return clear;
}

/* What is done to some lines: fields[field] corrects the target, and with is_twice is then
 * corrected from it. In a corner it is one of several turns, counted from 0. */
struct Correction {
    int field;
    Target target;
    bool is_twice = false;
    int corner_turn = NO_TURN;

    Correction in_corner(int turn) const {
        return {field, target, is_twice, turn};
    }
};

/* Gathers bundles, and launches them together. */
class Visits {
  public:
    Absorption job = {};

    Visits(const Wavefield *wave, Stream stream, Box box)
        : wave(wave), slab(wave->slab), stream(stream) {
        job.speed = speed_of(slab);
        job.held = range_of(slab->held);
        job.box = range_of(box);
        job.surface_offset = surface_offset(wave);
        job.weights = slab->weights;
        int z_regions = 0;
        for (int i = 0; i < slab->medium.absorber_count; i++) {
            int axis = slab->medium.absorbers[i].region.axis;
            job.layers[i] = layer_of(wave, i);
            int length = job.layers[i].span.length(axis);
            places[axis] = max(places[axis], axis == AXIS_Z ? length / 4 : length);
            if (axis == AXIS_Z)
                job.z_regions[1] = job.z_regions[z_regions++] = i;
        }
        /* Eight lines make whole cache lines along z. */
        int longest = max(places[AXIS_X], places[AXIS_Y]);
        run_lines = 8;
        while (run_lines < 32 && run_lines * longest < LEAST_THREADS)
            run_lines *= 2;
        while (run_lines * longest > MAX_ABSORBING_THREADS)
            run_lines /= 2;
        threads = (int)round_up(max(run_lines * longest, places[AXIS_Z]), 32);
        job.nests = places[AXIS_Z] <= run_lines;
    }

    /* Where a line across `axis` can have both of its corrections at one visit. */
    Box clear(int axis) const {
        return clear_of_regions(slab, axis + 1, job.nests ? AXIS_Y : AXIS_Z);
    }

    /* Adds the lines across `axis` in `part`. */
    Visits &add(int axis, Box part, Correction correction) {
        Bundle bundle = {};
        bundle.axis = axis;
        for (int i = 0; i < slab->medium.absorber_count; i++) {
            Box cells = box_intersect(wave->psi[i].box, part);
            const PmlRegion &region = slab->medium.absorbers[i].region;
            if (region.axis != axis || box_is_empty(cells))
                continue;
            bundle.first_region = i - bundle.regions++;
            bundle.cells = range_of(cells);
            is_cut |= box_length(wave->psi[i].box, axis) < box_length(region.box, axis);
        }
        if (bundle.regions == 0)
            return *this;
        int target = correction.target.field;
        bundle.field = view_of(wave->fields[correction.field]).origin;
        bundle.target = target == NO_FIELD ? nullptr : view_of(wave->fields[target]).origin;
        bundle.sign = correction.target.sign;
        bundle.is_twice = correction.is_twice;
        bundle.clear_lo = (int)clear(axis).lo[AXIS_Z];
        bundle.clear_hi = bundle.is_twice ? (int)clear(axis).hi[AXIS_Z] : 0;
        bundle.turn = correction.corner_turn;
        cut_into_runs(bundle);
        job.bundles[bundles++] = bundle;
        return *this;
    }

    Visits &add_around(int axis, Box box, Box hole, Correction correction) {
        Boxes rim = box_rim(box, hole);
        for (int i = 0; i < rim.count; i++)
            add(axis, rim.items[i], correction);
        return *this;
    }

    void launch() {
        if (bundles == 0)
            return;
        int sheets = is_cut ? 1 : sheets_for_whole_waves(), shared_quads = 0;
        unsigned blocks = 0;
        for (int i = 0; i < MAX_BUNDLES; i++) {
            Bundle &bundle = job.bundles[i];
            bundle.first_block = i < bundles ? blocks : UINT_MAX;
            if (i >= bundles)
                continue;
            bundle.sheets = sheets;
            blocks += blocks_of(bundle, sheets);
            int pitch = line_pitch(slab->weights.radius, bundle.axis, bundle.places);
            shared_quads = max(shared_quads, pitch * (int)divide_up(threads, bundle.places));
        }
        order_corners();
        launch_early(slab, stream, kernel(),
                     {blocks, (unsigned)threads, shared_quads * sizeof(Quad)}, job);
        bundles = 0;
        is_cut = false;
    }

  private:
    const Wavefield *wave;
    const Slab *slab;
    Stream stream;
    int places[AXES] = {}; /* of the longest line across each axis */
    int run_lines, threads, bundles = 0;
    bool is_cut = false; /* the slab ends inside a region, so a block takes only one sheet */

    int registers() const {
        return absorbing_registers(slab->weights.radius, job.attenuation.inverse_q.origin);
    }

    Kernel *kernel() const {
        Kernel *found = absorb_bundles<ABSORB_AND_ATTENUATE_RADIUS, true>;
        if (!job.attenuation.inverse_q.origin)
            with_radius(slab->weights.radius, [&](auto radius) {
                found = absorb_bundles<decltype(radius)::value, false>;
            });
        return found;
    }

    void cut_into_runs(Bundle &bundle) const {
        bool is_deep = bundle.axis == AXIS_Z, is_flat = slab->partition.domain.dimensions == 2;
        bundle.run_axis = !is_deep ? AXIS_Z : is_flat ? AXIS_X : AXIS_Y;
        bundle.sheet_axis = AXIS_X + AXIS_Y + AXIS_Z - bundle.axis - bundle.run_axis;
        bundle.places = is_deep ? places[AXIS_Z] : threads / run_lines;
        bundle.lines = threads / bundle.places;
        int length = is_deep ? bundle.lines : 4 * bundle.lines;
        bundle.runs = (int)divide_up(bundle.cells.length(bundle.run_axis), length);
        bundle.last_run = bundle.cells.lo[bundle.run_axis] + length * (bundle.runs - 1);
        /* A nested region must not straddle two runs. */
        if (!is_deep && job.nests && bundle.is_twice)
            bundle.last_run = min(bundle.last_run, job.bottom().lo[AXIS_Z]);
    }

    void order_corners() {
        unsigned counted[CORNER_TURNS] = {};
        for (Bundle *bundle = job.bundles; bundle < job.bundles + bundles; bundle++) {
            if (bundle->turn == NO_TURN)
                continue;
            counted[bundle->turn] += blocks_of(*bundle, bundle->sheets);
            bundle->awaited_blocks = bundle->turn > 0 ? counted[bundle->turn - 1] : 0;
        }
        job.marks = counted[0] + counted[1] > 0 ? marks_for(stream) : Marks{};
    }

    static unsigned blocks_of(const Bundle &bundle, int sheets) {
        return bundle.regions * bundle.runs *
               blocks_for(bundle.cells.length(bundle.sheet_axis), sheets);
    }

    /* Blocks differ in their work, and only over several waves does that even out. */
    int sheets_for_whole_waves() const {
        int64_t runs = 0;
        for (int i = 0; i < bundles; i++)
            runs += blocks_of(job.bundles[i], 1);
        const cudaDeviceProp &device = runtime.properties;
        int64_t resident = max(device.regsPerMultiprocessor / (registers() * threads), 1) *
                           device.multiProcessorCount;
        int64_t most = clamp_i64(runs / (resident * FEWEST_WAVES), 1, MOST_SHEETS);
        return (int)divide_up(runs, resident * divide_up(runs, resident * most));
    }
};

void visit_between(const Wavefield *wave, const Attenuation &attenuation, int older, int newer,
                   Box box) {
    if (wave->slab->medium.absorber_count == 0 || box_is_empty(box))
        return;
    Visits visits(wave, STREAM_MAIN, box);
    visits.job.attenuation = attenuation;
    Correction forth = {older, {newer, 1}}, back = {newer, {older, -1}};
    Correction both = {older, {newer, 1}, true};
    Box clear_of_x = box_intersect(box, clear_of_regions(wave->slab, AXIS_X, AXIS_X));
    Box clear_of_y = box_intersect(box, clear_of_regions(wave->slab, AXIS_Y, AXIS_Y));
    if (visits.job.nests) {
        /* Other work lies between the turns, so that few blocks have to wait. */
        return visits.add(AXIS_Z, box_intersect(clear_of_x, clear_of_y), both)
            .add_around(AXIS_X, box, clear_of_y, forth.in_corner(0))
            .add(AXIS_X, clear_of_y, both)
            .add_around(AXIS_Y, box, clear_of_x, both.in_corner(1))
            .add(AXIS_Y, clear_of_x, both)
            .add_around(AXIS_X, box, clear_of_y, back.in_corner(2))
            .launch();
    }
    visits.add(AXIS_X, clear_of_y, both).add_around(AXIS_X, box, clear_of_y, forth).launch();
    visits.add(AXIS_Y, box, both).launch();
    visits.add(AXIS_Z, box, both).launch();
    for (int axis = AXIS_Y; axis >= AXIS_X; axis--)
        visits.add_around(axis, box, visits.clear(axis), back).launch();
}

} // namespace

void absorb(const Wavefield *wave, Stream stream, int field, Target target, Box box) {
    if (wave->slab->medium.absorber_count == 0 || box_is_empty(box))
        return;
    Visits visits(wave, stream, box);
    for (int i = 0; i < AXES; i++)
        visits.add(target.sign > 0 ? i : AXIS_Z - i, box, {field, target}).launch();
}

void absorb_between(const Wavefield *wave, int older, int newer, Box box) {
    visit_between(wave, {}, older, newer, box);
}

Box absorb_and_attenuate(const Wavefield *wave, int oldest, int older, int newer, Box box) {
    visit_between(wave, attenuation_for(wave, oldest), older, newer, box);
    return box_intersect(box, clear_of_regions(wave->slab, AXIS_X, AXIS_Z));
}

} // namespace isofd
