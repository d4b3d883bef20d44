#!/bin/bash
# A survey as a job array, which needs no MPI. Each task takes a block of shots, and all of them
# write into one output folder:
#
#   sbatch survey-array.slurm survey-3d.yaml
#
# Adapt the options to your cluster.
#
#SBATCH --job-name=isofd
#SBATCH --array=0-2
#SBATCH --gpus=1
#SBATCH --cpus-per-task=4
#SBATCH --time=01:00:00
# Five minutes before the limit, the coordinator saves a checkpoint and stops.
#SBATCH --signal=B:TERM@300

shots=12
shots_per_task=4
first=$((SLURM_ARRAY_TASK_ID * shots_per_task + 1))
last=$((first + shots_per_task - 1))

exec isofd-coord "$@" --shots "$first-$((last < shots ? last : shots))" --resume
