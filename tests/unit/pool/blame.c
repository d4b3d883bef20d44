#include "coordinator/pool/blame.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <string.h>

static Symptom death_at(double time_s, int signal) {
    Symptom symptom = symptom_of_death(&(Child){.signal = signal, .status = 1});
    symptom.time_s = time_s;
    return symptom;
}

static Symptom words_at(double time_s, FaultKind kind, const char *fact) {
    WorkerSlot slot = {.fault = kind, .fault_time_s = time_s};
    error_set(&slot.error, STATUS_WORKER, "%s", fact);
    return symptom_of_error_record(&slot);
}

static Fault describe(const Symptom symptoms[3]) {
    WorkerInfo workers[3];
    for (int i = 0; i < 3; i++)
        workers[i] = (WorkerInfo){.rank = 4 + i,
                                  .device = {.index = i, .name = "RTX 6000", .uuid = "GPU-1f2e"}};
    Fault fault;
    blame_describe(symptoms, workers, 3, blame_first(symptoms, 3), 12, "shot 12", &fault);
    return fault;
}

Test(blame, nobody_is_blamed_for_only_being_slow_to_stop) {
    Symptom symptoms[3] = {[1] = symptom_of_lingering()};
    cr_assert_eq(blame_first(symptoms, 3), -1);
}

Test(blame, the_earliest_error_records_are_the_cause) {
    Symptom symptoms[3] = {words_at(10.2, FAULT_CUDA, "b"), [2] = words_at(10.1, FAULT_CUDA, "a")};
    cr_assert_eq(blame_first(symptoms, 3), 2);
}

Test(blame, a_death_goes_before_a_neighbours_error_that_was_heard_just_earlier) {
    Symptom symptoms[3] = {words_at(10, FAULT_CUDA, "copy failed"), death_at(10.3, SIGKILL)};
    cr_assert_eq(blame_first(symptoms, 3), 1);
}

Test(blame, a_death_long_after_an_error_is_a_consequence) {
    Symptom symptoms[3] = {death_at(12, SIGSEGV), words_at(10, FAULT_CUDA, "illegal address")};
    cr_assert_eq(blame_first(symptoms, 3), 1);
}

Test(blame, a_stall_goes_before_whatever_happens_in_the_teardown) {
    Symptom symptoms[3] = {death_at(10.1, SIGSEGV), [2] = symptom_of_stall(1, 1, false, false)};
    symptoms[2].time_s = 10;
    cr_assert_eq(blame_first(symptoms, 3), 2);
}

Test(blame, the_message_names_the_rank_the_gpu_the_moment_the_cause_and_a_remedy) {
    Symptom symptoms[3] = {symptom_of_lingering(), words_at(1, FAULT_CUDA, "illegal address"),
                           words_at(2, FAULT_CUDA, "copy failed")};
    symptoms[1].step = 40;
    symptoms[1].phase = PHASE_STEPPING;
    Fault fault = describe(symptoms);
    Error message = blame_message(&fault);
    cr_assert_str_eq(message.fact, "rank 5 on GPU 1 (RTX 6000, GPU-1f2e) failed in shot 12 at "
                                   "step 40 (phase: stepping): illegal address");
    cr_assert_str_eq(message.detail, "afterwards: rank 4 did not stop when asked, and was killed\n"
                                     "  afterwards: rank 6 failed: copy failed");
    cr_assert_not_null(strstr(message.hint, "nvidia-smi"));
    cr_assert_eq(message.status, STATUS_WORKER);
    cr_assert(fault.rank == 5 && fault.device.index == 1 && fault.kind == FAULT_CUDA);
}

Test(blame, the_kind_of_fault_decides_the_exit_status) {
    cr_assert_eq(describe((Symptom[3]){words_at(1, FAULT_NUMERICAL, "")}).error.status, 4);
    cr_assert_eq(describe((Symptom[3]){words_at(1, FAULT_IO, "")}).error.status, 5);
    cr_assert_eq(describe((Symptom[3]){death_at(1, 0)}).error.status, 3);
}

Test(blame, error_records_that_are_garbage_still_make_a_message) {
    WorkerSlot slot;
    memset(&slot, 'x', sizeof slot);
    Symptom symptoms[3] = {symptom_of_error_record(&slot), symptom_of_error_record(&slot)};
    Fault fault = describe(symptoms);
    Error message = blame_message(&fault);
    cr_assert_eq(fault.kind, FAULT_EXIT);
    cr_assert_eq(message.status, STATUS_WORKER);
    cr_assert_lt(strnlen(message.fact, sizeof message.fact), sizeof message.fact);
    cr_assert_lt(strnlen(message.detail, sizeof message.detail), sizeof message.detail);
}
