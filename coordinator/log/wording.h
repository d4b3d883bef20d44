/* Values as they appear in the plan and in messages. */
#ifndef ISOFD_COORDINATOR_LOG_WORDING_H
#define ISOFD_COORDINATOR_LOG_WORDING_H

#include "proto/device.h"

typedef struct {
    char text[128];
} Wording;

/* Such as "1.25 GiB". */
Wording wording_bytes(double bytes);

/* "1 shot" or "3 shots". */
Wording wording_count(int64_t count, const char *noun);

/* "GPU 0 (its name)" or "the CPU". */
Wording wording_device(const Device *device);

/* As run.kernel names it. */
const char *wording_kernel(KernelKind kernel);

#endif
