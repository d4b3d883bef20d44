/* The test program can stand in for isofd-worker. It answers the probe with three made-up GPUs of
 * unlike speeds, and otherwise switches the control block to the CPU and becomes the real worker.
 *
 * ISOFD_TEST_GPU_TROUBLE has a letter for each GPU: a probe that can see it hangs with `h`, and
 * exits with `x`. With ISOFD_TEST_PROBE set, the program prints what an impatient probe finds. */
#ifndef ISOFD_TESTS_SYSTEM_PRETEND_GPUS_H
#define ISOFD_TESTS_SYSTEM_PRETEND_GPUS_H

/* For drill_run_beside. `faults` is ISOFD_INJECT's rules, or NULL. */
const char *pretend_gpus_script(const char *faults);

#endif
