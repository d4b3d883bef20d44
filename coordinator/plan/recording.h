/* What a run's sources drive, and what its traces hold. A shot has a trace for each component of
 * each receiver: all the receivers of the first component, then all of the next. */
#ifndef ISOFD_COORDINATOR_PLAN_RECORDING_H
#define ISOFD_COORDINATOR_PLAN_RECORDING_H

#include "coordinator/model/model.h"
#include "coordinator/survey/survey.h"

typedef struct {
    /* What stepping gives. A reciprocal shot gives one component, and others take further passes.
     */
    int count;
    Component components[COMPONENTS];
    Component source; /* of a reciprocal shot, its component */
    /* Where a direct wave is subtracted, a checksum of its model; else 0. */
    uint64_t direct_hash;
} Recording;

/* Refuses what does not suit the grid or the other settings. */
MUST_CHECK Status recording_check(const Settings *settings, const Model *model, Error *error);
Recording recording_of(const Settings *settings);

/* Whether finished traces are the resampled pressure around the points, and nothing more. */
bool recording_is_plain(const Settings *settings);

static inline bool recording_subtracts(const Settings *settings) {
    return settings->direct_velocity.kind != VOLUME_NONE;
}

static inline bool component_is_in(unsigned components, int component) {
    return components >> component & 1;
}

static inline int component_count(unsigned components) {
    return __builtin_popcount(components);
}

static inline int component_axis(Component component) {
    return (int)component - COMPONENT_VX;
}

/* "p" or "vz". In a file's name, the pressure has no suffix and the others "-vz". */
const char *component_name(int component);
const char *component_suffix(int component);

/* "p, vz" */
typedef struct {
    char text[16];
} ComponentList;
ComponentList component_list(unsigned components);

#endif
