#include "proto/slab_arrays.h"

enum { START_FLOATS = 64 }; /* each array's memory starts on a multiple of this */

typedef enum { EACH_LEVEL, EACH_PML_REGION, EACH_RELAXATION_FIELD, ONCE } Repetition;

static const struct {
    ArrayGroup group;
    Repetition repetition;
    bool needs_density, needs_q;
} TABLE[ARRAY_KINDS] = {
    [ARRAY_FIELD] = {GROUP_WAVEFIELD, EACH_LEVEL, false, false},
    [ARRAY_PSI] = {GROUP_WAVEFIELD, EACH_PML_REGION, false, false},
    [ARRAY_ZETA] = {GROUP_WAVEFIELD, EACH_PML_REGION, false, false},
    [ARRAY_RELAXATION] = {GROUP_WAVEFIELD, EACH_RELAXATION_FIELD, false, true},
    [ARRAY_SPEED] = {GROUP_MEDIUM, ONCE, false, false},
    [ARRAY_CENTRE] = {GROUP_MEDIUM, ONCE, true, false},
    [ARRAY_ROOT_DENSITY] = {GROUP_MEDIUM, ONCE, true, false},
    [ARRAY_INVERSE_Q] = {GROUP_MEDIUM, ONCE, false, true},
};

/* The zeros after a row, or a plane, are also those before the next. `first` is the margin.
 * A row's zeros reach a radius past the end of a PML region. */
static ArrayPlace whole_array(const Domain *domain, Box held, LayoutRules rules) {
    int64_t margin = rules.has_margins ? domain_radius(domain) : 0, odd = rules.has_odd_strides;
    int64_t read = round_up(held.hi[AXIS_Z], PML_ALIGNMENT) + margin;
    int64_t row = (divide_up(read, LINE_FLOATS) | odd) * LINE_FLOATS;
    int64_t plane =
        domain->dimensions == 2 ? row : ((box_length(held, AXIS_Y) + margin) | odd) * row;
    int64_t first = margin > 0 ? margin * plane + LINE_FLOATS : 0;
    return (ArrayPlace){.box = held, .row = row, .plane = plane, .first = first};
}

/* Memory fields are never exchanged: they are computed again on a radius of ghost planes. */
static ArrayPlace region_array(const Domain *domain, Box own, Box held, PmlRegion region) {
    Box reach = box_intersect(held, box_widen(own, domain_radius(domain)));
    Box box = box_intersect(region.box, box_with(reach, AXIS_Z, 0, region.box.hi[AXIS_Z]));
    int64_t row = round_up(box_length(box, AXIS_Z), PML_ALIGNMENT);
    return (ArrayPlace){.box = box, .row = row, .plane = row * box_length(box, AXIS_Y)};
}

static void append(ArrayList *list, const Domain *domain, ArrayGroup group, Repetition repetition,
                   int index, ArrayPlace shape) {
    int64_t floats = box_length(shape.box, AXIS_X) * shape.plane + 2 * shape.first;
    for (ArrayKind kind = 0; kind < ARRAY_KINDS; kind++) {
        if (TABLE[kind].group != group || TABLE[kind].repetition != repetition ||
            (TABLE[kind].needs_density && !domain->has_density) ||
            (TABLE[kind].needs_q && !domain_has_q(domain)))
            continue;
        list->items[list->count++] = (ArrayPlace){
            kind, index, shape.box, shape.row, shape.plane, list->floats + shape.first};
        list->floats += round_up(floats, START_FLOATS);
    }
}

ArrayList slab_arrays_list(const Domain *domain, Box own, Box held, int levels, LayoutRules rules,
                           ArrayGroup group) {
    ArrayList list = {0};
    ArrayPlace whole = whole_array(domain, held, rules);
    for (int level = 0; level < levels; level++)
        append(&list, domain, group, EACH_LEVEL, level, whole);
    PmlRegion regions[MAX_PML_REGIONS];
    int count = domain_pml_regions(domain, regions);
    for (int i = 0; i < count; i++)
        append(&list, domain, group, EACH_PML_REGION, i,
               region_array(domain, own, held, regions[i]));
    for (int i = 0; i < RELAXATION_FIELDS; i++)
        append(&list, domain, group, EACH_RELAXATION_FIELD, i, whole);
    append(&list, domain, group, ONCE, 0, whole);
    return list;
}
