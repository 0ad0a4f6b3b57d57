#!/bin/bash -l
#SBATCH --time=1440
#SBATCH --nodes=2 --ntasks-per-node=2 --exclusive --mem=0
srun "$SLURM_SUBMIT_DIR/grows" later 1800
