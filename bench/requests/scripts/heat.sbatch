#!/bin/bash
#SBATCH --time=1-00:00:00
#SBATCH --nodes=1 --exclusive --mem=0
# A compiled program of three phases.
./heat 600 90000
