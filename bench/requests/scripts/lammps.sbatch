#!/bin/bash
#SBATCH --time=1-00:00:00
#SBATCH --nodes=1 --exclusive --mem=0
# Its input comes from a here-document.
lmp -log none << INPUT
units lj
lattice fcc 0.8442
region cell block 0 20 0 20 0 20
create_box 1 cell
create_atoms 1 box
mass 1 1.0
velocity all create 1.44 4711
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
fix motion all nve
thermo 50
run 2500
INPUT
