/* The part of a trace's error that comes back from the absorbing layers. */
#ifndef ISOFD_COORDINATOR_PLAN_LAYER_ECHO_H
#define ISOFD_COORDINATOR_PLAN_LAYER_ECHO_H

#include "coordinator/plan/trace_error.h"

/* The worst over the survey's rays. It stops at the first that is over `enough`. */
double layer_echo_error(const Demands *demands, const Design *design, double dt_s, double enough);

#endif
