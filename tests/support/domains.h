#ifndef ISOFD_TESTS_SUPPORT_DOMAINS_H
#define ISOFD_TESTS_SUPPORT_DOMAINS_H

#include "proto/domain.h"

static inline Domain domain_of(int64_t nx, int64_t ny, int64_t nz, int order, int layer_width) {
    return (Domain){.window_shape = {nx, ny, nz},
                    .spacing_m = {10, 10, 10},
                    .dt_s = 0.001,
                    .fastest_m_s = 3000,
                    .frequency_hz = 10,
                    .dimensions = 3,
                    .order = order,
                    .layer_width = layer_width};
}

#endif
