#!/bin/bash
#SBATCH --time=1-00:00:00
#SBATCH --nodes=1 --exclusive --mem=0
for seed in $(seq 60); do
  ./grows buffers 60 "$seed"
done
