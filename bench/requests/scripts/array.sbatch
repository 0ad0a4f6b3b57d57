#!/bin/bash
#SBATCH --time=1-00:00:00
#SBATCH --nodes=1 --exclusive --mem=0
#SBATCH --array=1-6
./grows leak $((SLURM_ARRAY_TASK_ID * 400))
