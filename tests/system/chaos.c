/* Strikes runs at random moments, resumes them, and compares the results with an unbroken run.
 * ISOFD_CHAOS_ROUNDS and ISOFD_CHAOS_SEED choose the rounds; with the first set, it prints a tally.
 */
#include "tests/support/dice.h"
#include "tests/system/fault_drill.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

typedef enum { KILL_WORKER, STOP_WORKER, KILL_COORDINATOR, INTERRUPT, BLOWS } Blow;

typedef struct {
    int workers, team_size;
} Layout;
static const Layout LAYOUTS[] = {{1, 1}, {2, 2}, {3, 3}, {2, 1}, {4, 2}};

typedef struct {
    Dice dice;
    double run_s; /* of an unbroken run */
    int landed[BLOWS], missed, healed;
    double longest_s[BLOWS]; /* from the blow until every process was gone */
    json_t *phases;          /* how many faults were blamed in each */
} Chaos;

typedef struct {
    Program *program;
    const char *folder;
    Blow blow;
    int rank;
    bool has_retry;
} Victim;

static Victim start(Chaos *chaos, const char *folder, Blow blow) {
    Layout layout = LAYOUTS[dice_integer(&chaos->dice, 0, COUNT_OF(LAYOUTS) - 1)];
    Victim victim = {.folder = folder, .blow = blow};
    victim.rank = (int)dice_integer(&chaos->dice, 0, layout.workers - 1);
    victim.has_retry = dice_chance(&chaos->dice, 0.25);
    const char *halo = dice_chance(&chaos->dice, 0.3) ? "run.halo=staged" : "run.halo=auto";
    victim.program =
        drill_start(folder, NULL, "--resume", DRILL_CHECKPOINTS, "--set", halo, "--set",
                    scratch_format("run.workers=%d", layout.workers), "--set",
                    scratch_format("run.team_size=%d", layout.team_size), "--set",
                    scratch_format("run.retries=%d", victim.has_retry), "--set",
                    blow == STOP_WORKER ? drill_stall_setting() : "run.stall_timeout=60");
    return victim;
}

/* A worker is frozen before it is killed, so that it is certain whether it was hit. */
static bool strike_worker(const Victim *victim) {
    pid_t pid = 0;
    WAIT_UNTIL((pid = program_worker(victim->program, victim->rank)) != 0 ||
               program_has_ended(victim->program));
    if (pid == 0 || !drill_freeze(pid))
        return false;
    if (victim->blow == KILL_WORKER)
        kill(pid, SIGKILL);
    return true;
}

static void check_blame(Chaos *chaos, const Victim *victim) {
    const char *kind = victim->blow == KILL_WORKER ? "signal" : "stall";
    json_t *fault;
    if (victim->has_retry) {
        drill_expect(victim->program, 0);
        json_t *report = drill_report(victim->folder);
        cr_assert_eq(document_length(report, "recovered"), 1, "%s", victim->program->err);
        fault = document_find(report, "recovered.0");
        cr_assert_eq(document_integer(fault, "rank"), victim->rank, "%s", victim->program->err);
        cr_assert_str_eq(document_text(fault, "kind"), kind);
        chaos->healed++;
    } else {
        fault = drill_expect_blame(victim->program, victim->folder, victim->rank, kind);
    }
    const char *phase = document_text(fault, "phase");
    json_int_t count = json_integer_value(json_object_get(chaos->phases, phase));
    json_object_set_new(chaos->phases, phase, json_integer(count + 1));
}

/* Returns whether the blow landed. */
static bool strike(Chaos *chaos, const Victim *victim) {
    Program *program = victim->program;
    bool on_worker = victim->blow == KILL_WORKER || victim->blow == STOP_WORKER;
    if (on_worker ? !strike_worker(victim) : program_has_ended(program))
        return false;
    if (victim->blow == KILL_COORDINATOR)
        kill(program->pid, SIGKILL);
    if (victim->blow == INTERRUPT)
        kill(-program->pid, SIGINT);

    double struck_s = clock_now_s();
    program_wait(program);
    /* Before it has opened its output, the coordinator simply dies of SIGINT. */
    if (program->status < 0)
        WAIT_UNTIL(drill_is_all_gone(program));
    double taken_s = clock_now_s() - struck_s;

    int status = program->status;
    if (on_worker)
        check_blame(chaos, victim);
    else if (status == 0)
        return false;
    else if (victim->blow == KILL_COORDINATOR)
        program_expect(program, -SIGKILL);
    else if (status != -SIGINT)
        drill_expect(program, 128 + SIGINT);
    /* A retry, or another team, finishes its shots before the run ends. */
    if (status != 0 && !program_has_said(program, "the other teams go on"))
        chaos->longest_s[victim->blow] = fmax(chaos->longest_s[victim->blow], taken_s);
    return true;
}

static void play_round(Chaos *chaos, const char *folder) {
    /* Until one blow has landed, and then sometimes on the resumed run as well. */
    for (bool landed = false; !landed || dice_chance(&chaos->dice, 0.3);) {
        Victim victim = start(chaos, folder, (Blow)dice_integer(&chaos->dice, 0, BLOWS - 1));
        clock_sleep(dice_real(&chaos->dice, 0, landed ? chaos->run_s / 2 : chaos->run_s));
        if (strike(chaos, &victim)) {
            chaos->landed[victim.blow]++;
            landed = true;
        } else {
            drill_expect(victim.program, 0);
            chaos->missed++;
            if (!landed)
                scratch_remove(folder);
        }
    }
    drill_expect(start(chaos, folder, KILL_WORKER).program, 0);
    drill_assert_whole(folder);
    cr_assert_eq(drill_socket_folders(), 0);
    scratch_remove(folder);
}

static void print_tally(const Chaos *chaos, long rounds) {
    const char *names[BLOWS] = {"workers killed", "workers stopped", "coordinators killed",
                                "interrupts"};
    printf("chaos: %ld rounds; %d faults healed by a retry; %d blows came too late\n", rounds,
           chaos->healed, chaos->missed);
    for (int blow = 0; blow < BLOWS; blow++)
        printf("  %4d %s; everything was gone within %.3f s\n", chaos->landed[blow], names[blow],
               chaos->longest_s[blow]);
    printf("  a stall takes %d s; faults by phase: ", drill_stall_timeout_s());
    json_dumpf(chaos->phases, stdout, JSON_SORT_KEYS);
    printf("\n");
    fflush(stdout);
}

Test(chaos, whatever_is_struck_when_the_blame_is_right_nothing_is_left_and_no_bit_changes) {
    drill_prepare(2);
    Chaos chaos = {.run_s = INFINITY, .phases = json_object()};
    for (int i = 0; i < 2; i++) {
        double start_s = clock_now_s();
        drill_expect(drill_start("timed", NULL, DRILL_CHECKPOINTS, "--overwrite"), 0);
        chaos.run_s = fmin(chaos.run_s, clock_now_s() - start_s);
    }

    long rounds = test_option("ISOFD_CHAOS_ROUNDS", 3);
    long first_seed = test_option("ISOFD_CHAOS_SEED", 1);
    cr_assert_gt(rounds, 0);
    /* A round has a seed of its own, which every message about it shows in the folder's name. */
    for (long seed = first_seed; seed < first_seed + rounds; seed++) {
        chaos.dice = (Dice){(uint64_t)seed};
        play_round(&chaos, scratch_format("seed-%ld", seed));
    }
    if (getenv("ISOFD_CHAOS_ROUNDS"))
        print_tally(&chaos, rounds);
    json_decref(chaos.phases);
}
