#!/bin/bash
#SBATCH --time=1-00:00:00
#SBATCH --nodes=1 --exclusive --mem=0
#SBATCH --signal=B:USR1@60 --export=NONE
trap 'echo stopped early; exit 1' USR1
./waits periodic 0.6 &
wait $!
