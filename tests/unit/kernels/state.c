#include "tests/unit/kernels/state.h"

#include <inttypes.h>
#include <math.h>

static const char *cell_text(int64_t x, int64_t y, int64_t z) {
    return scratch_format("[%" PRId64 "][%" PRId64 "][%" PRId64 "]", x, y, z);
}

const char *box_text(Box box) {
    return scratch_format("%s to %s", cell_text(box.lo[AXIS_X], box.lo[AXIS_Y], box.lo[AXIS_Z]),
                          cell_text(box.hi[AXIS_X], box.hi[AXIS_Y], box.hi[AXIS_Z]));
}

State state_take(const Harness *harness) {
    return (State){harness, harness_fetch(harness->wave->block.base, harness->wave->block.bytes)};
}

void state_free(State state) {
    scratch_free(state.floats);
}

Array state_array(State state, const Array *array) {
    Array copy = *array;
    copy.data = state.floats + (array->data - (const float *)state.harness->wave->block.base);
    return copy;
}

Array state_field(State state, int field) {
    return state_array(state, &state.harness->wave->fields[field]);
}

void paste_cells(Array to, Array from, Box box) {
    box = box_intersect(box, box_intersect(to.box, from.box));
    FOR_CELLS(box, x, y, z) {
        *array_cell(&to, x, y, z) = *array_cell(&from, x, y, z);
    }
}

/* Names the place in an array, or its padding, at which `value` lies; else returns `otherwise`. */
static const char *place_in(const char *name, int number, Array array, const float *value,
                            const char *otherwise) {
    int64_t offset = value - array.data;
    if (offset < 0 || offset >= box_length(array.box, AXIS_X) * array.plane)
        return otherwise;
    int64_t x = array.box.lo[AXIS_X] + offset / array.plane;
    int64_t y = array.box.lo[AXIS_Y] + offset % array.plane / array.row;
    int64_t z = array.box.lo[AXIS_Z] + offset % array.plane % array.row;
    return scratch_format("%s %d at %s%s", name, number, cell_text(x, y, z),
                          box_contains(array.box, box_of_cell(x, y, z)) ? "" : ", in the padding,");
}

static const char *place_of(State state, const float *value) {
    const Harness *harness = state.harness;
    const char *place = "a guard between the arrays";
    for (int i = 0; i < harness->wave->field_count; i++)
        place = place_in("field", i, state_field(state, i), value, place);
    for (int i = 0; i < harness->slab->medium.absorber_count; i++) {
        place = place_in("psi of PML region", i, state_array(state, &harness->wave->psi[i]), value,
                         place);
        place = place_in("zeta of PML region", i, state_array(state, &harness->wave->zeta[i]),
                         value, place);
    }
    return place;
}

void assert_same_state(State got, State wanted) {
    int64_t bytes = got.harness->wave->block.bytes;
    cr_assert_eq(bytes, wanted.harness->wave->block.bytes);
    if (memcmp(got.floats, wanted.floats, bytes) != 0) {
        int64_t i = 0;
        while (same_bits(got.floats[i], wanted.floats[i]))
            i++;
        cr_assert_fail("%s%s: %s is %.9g, not %.9g", got.harness->name, got.harness->note,
                       place_of(got, got.floats + i), got.floats[i], wanted.floats[i]);
    }
    state_free(got);
}

void assert_same_cells(const Harness *harness, const char *what, Array got, Array wanted, Box box) {
    FOR_CELLS(box, x, y, z) {
        float value = *array_cell(&got, x, y, z), other = *array_cell(&wanted, x, y, z);
        if (!same_bits(value, other))
            cr_assert_fail("%s%s: %s at %s is %.9g, not %.9g", harness->name, harness->note, what,
                           cell_text(x, y, z), value, other);
    }
}

void assert_near(const Harness *harness, const char *what, Array got, const double *wanted, Box box,
                 double tolerance) {
    FOR_CELLS(box, x, y, z) {
        double value = *array_cell(&got, x, y, z);
        double other = wanted[reference_index(harness->reference, x, y, z)];
        if (!(fabs(value - other) <= tolerance))
            cr_assert_fail("%s%s: %s at %s is %.9g, but %.9g in float64", harness->name,
                           harness->note, what, cell_text(x, y, z), value, other);
    }
}

void assert_memory_near(State state, double tolerance) {
    const Harness *harness = state.harness;
    for (int i = 0; i < harness->slab->medium.absorber_count; i++) {
        const Absorber *absorber = &harness->slab->medium.absorbers[i];
        int axis = absorber->region.axis;
        Box box = box_intersect(absorber->region.box, harness->slab->own);
        assert_near(harness, scratch_format("psi across %c", axis_letter(axis)),
                    state_array(state, &harness->wave->psi[i]), harness->reference->psi[axis], box,
                    tolerance);
        assert_near(harness, scratch_format("zeta across %c", axis_letter(axis)),
                    state_array(state, &harness->wave->zeta[i]), harness->reference->zeta[axis],
                    box, tolerance);
    }
}
