/* A copy on the host of a harness's fields and memory fields, with all that lies between them.
 * Every failure names the case and the first cell that is wrong. */
#ifndef ISOFD_TESTS_UNIT_KERNELS_STATE_H
#define ISOFD_TESTS_UNIT_KERNELS_STATE_H

#include "tests/unit/kernels/harness.h"

typedef struct {
    const Harness *harness;
    float *floats;
} State;

State state_take(const Harness *harness);
void state_free(State state);

/* The copy of one of the slab's arrays. */
Array state_array(State state, const Array *array);
Array state_field(State state, int field);

/* Copies the cells of `box` that both arrays hold. */
void paste_cells(Array to, Array from, Box box);

/* To the bit, padding included. The harnesses may differ only in their kernels. Frees `got`. */
void assert_same_state(State got, State wanted);
/* To the bit. */
void assert_same_cells(const Harness *harness, const char *what, Array got, Array wanted, Box box);
/* Against a volume of the harness's reference. */
void assert_near(const Harness *harness, const char *what, Array got, const double *wanted, Box box,
                 double tolerance);
/* psi and zeta against the reference, on the slab's own cells. */
void assert_memory_near(State state, double tolerance);

/* "[x][y][z] to [x][y][z]", for messages. */
const char *box_text(Box box);

#endif
