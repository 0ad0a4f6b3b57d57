#!/bin/bash
#SBATCH --time=1-00:00:00
#SBATCH --nodes=1 --exclusive --mem=0
#SBATCH --ntasks=2
mpirun -np 2 pagerank --vertices 2e6 --tolerance 0 --max-iterations 500
