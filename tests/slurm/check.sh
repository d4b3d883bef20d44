#!/usr/bin/env bash
# Runs isofd under a real Slurm, which it starts and stops itself. `make test-slurm`, as root.
# shellcheck disable=SC2317 # the tests are called by name
set -u
checkout=$PWD
PATH=$ISOFD_BUILD/bin:$PATH:/usr/sbin
# shellcheck source=tests/support/runner.sh
source tests/support/runner.sh
# shellcheck source=tests/slurm/cluster.sh
source tests/slurm/cluster.sh

write_survey() {
    cat >survey.yaml <<END
grid: {shape: [61, 41], spacing: 10}
model: {velocity: 2000}
time: {duration: 0.3}
source: {wavelet: {frequency: 15}}
shots: {line: {from: [50, 55], to: [550, 55], count: 12}}
receivers: {line: {from: [0, 25], to: [600, 25], count: 7}}
run: {backend: cpu, threads: 1}
END
    isofd-coord survey.yaml --set output.directory=plain
}

# survey_is_done COORDINATORS
survey_is_done() {
    local shot
    for shot in plain/shot-*; do
        cmp "$shot/traces.npy" "out/${shot#plain/}/traces.npy"
    done
    python3 -c 'import json, sys
report = json.load(open("out/report.json"))
print(report["status"], len(report["shots"]), len(report["coordinators"]))' >summary
    [[ $(<summary) == "ok 12 $1" ]]
}

# submit EXAMPLE ARGUMENT...: this cluster has no GPUs
submit() {
    grep -v '^#SBATCH --gpus' "$checkout/config/examples/$1" >job.slurm
    sbatch --parsable job.slurm survey.yaml "${@:2}" >job
}

queue_is_empty() {
    [[ -z $(squeue --noheader) ]]
}

job_ends_with() {
    wait_until queue_is_empty
    scontrol --oneliner show job "$(<job)" >ends
    diff /dev/null <(grep -v "ExitCode=$1:0" ends) || { cat slurm-*.out && false; }
}

# in_a_shell COMMAND SRUN_OPTION...: types the command into the shell of srun --pty
in_a_shell() {
    echo "$1 </dev/null; exit" |
        timeout 60 script --quiet --return --command "srun -n4 ${*:2} --pty bash --norc" /dev/null
}

test_the_mpi_example_runs_on_two_nodes() {
    write_survey
    submit survey.slurm
    job_ends_with 0
    survey_is_done 2
}

test_the_array_example_runs() {
    write_survey
    submit survey-array.slurm
    job_ends_with 0
    survey_is_done 1 # the report names those of the last launch
}

# The signal goes where the example's --signal line sends it.
test_both_examples_leave_a_checkpoint_at_their_signal() {
    write_survey
    local example
    for example in survey.slurm survey-array.slurm; do
        rm -rf out
        submit $example --set time.duration=20000 --set output.traces.interval=0.01
        wait_until test -d out/shot-0001
        sleep 1
        # shellcheck disable=SC2046 # one option or none
        scancel --signal=TERM $(grep -q 'signal=B:' job.slurm && echo --batch) "$(<job)"
        wait_until compgen -G 'out/shot-*/checkpoint-*.json'
        scancel "$(<job)"
        wait_until queue_is_empty
    done
}

test_a_run_typed_in_an_interactive_shell_is_alone() {
    write_survey
    local mpi
    for mpi in none pmi2 pmix; do
        in_a_shell 'isofd-coord survey.yaml --overwrite' --mpi=$mpi
        survey_is_done 1
    done
}

test_ranks_and_batch_jobs_can_be_started_from_that_shell() {
    write_survey
    printf '#!/bin/sh\nisofd-coord survey.yaml --overwrite\nexit\n' >wrapper
    chmod +x wrapper
    in_a_shell 'srun --overlap --mpi=pmix -n2 ./wrapper'
    survey_is_done 2
    in_a_shell 'mpirun --allow-run-as-root --bind-to none -n 3 ./wrapper' --nodelist="$(hostname --short)"
    survey_is_done 3
    in_a_shell 'sbatch --wait -n2 wrapper'
    survey_is_done 1
}

test_tasks_without_pmix_are_told_of_it() {
    write_survey
    if timeout 60 srun -n2 --mpi=none isofd-coord survey.yaml 2>said; then
        return 1
    fi
    grep 'use srun --mpi=pmix' said
    [[ ! -e out ]]
}

chmod 755 "$work" # for munged
trap 'stop_cluster; rm -rf "$work"' EXIT
start_cluster "$work/cluster" || { tail "$work"/cluster/*.log && exit 1; }
run_tests slurm
