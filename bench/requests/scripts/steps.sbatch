#!/bin/bash
#SBATCH --time=1-00:00:00
#SBATCH --nodes=1 --exclusive --mem=0
set -euo pipefail
mkdir -p "steps.$SLURM_JOB_ID" && cd "steps.$SLURM_JOB_ID"
../waits steady 0.2 > first.log
../hold own 4 150 5
../waits phases 0.4 > last.log
