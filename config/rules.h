/* What a row of the table cannot say: checks across keys, and values that follow from others. */
#ifndef ISOFD_CONFIG_RULES_H
#define ISOFD_CONFIG_RULES_H

#include "config/key.h"

KeyRule rule_layer, rule_velocity, rule_density, rule_q, rule_points_item, rule_geometry,
    rule_wavelet, rule_perturbation, rule_mute, rule_array_element, rule_slice, rule_boundary,
    rule_stage, rule_mask, rule_inversion, rule_run, rule_run_file;

#endif
