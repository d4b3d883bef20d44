/* Values as they appear in the plan and in its messages. */
#ifndef ISOFD_COORDINATOR_PLAN_TEXT_H
#define ISOFD_COORDINATOR_PLAN_TEXT_H

#include "coordinator/model/grid.h"
#include "proto/device.h"

typedef struct {
    char text[128];
} Text;

/* As a run file has it: "[500, 800, 20]", and without y in 2D. */
Text text_axes(const Grid *grid, const double values[AXES]);

/* Such as "1.25 GiB". */
Text text_bytes(double bytes);

/* "1 shot" or "3 shots". */
Text text_count(int64_t count, const char *noun);

/* "GPU 0 (its name)" or "the CPU". */
Text text_device(const Device *device);

/* As run.kernel names it. */
const char *text_kernel(KernelKind kernel);

#endif
