#!/bin/bash
# A survey as one MPI job, with a coordinator on each node that drives the node's GPUs:
#
#   sbatch survey.slurm survey-3d.yaml
#
# Submit it again after a time limit or a failure, and it does only what is missing.
# Adapt the options to your cluster.
#
#SBATCH --job-name=isofd
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=16
#SBATCH --time=04:00:00
# Five minutes before the limit, the coordinators save checkpoints and stop.
#SBATCH --signal=TERM@300

exec srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" isofd-coord "$@" --resume
