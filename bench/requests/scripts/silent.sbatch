#!/bin/bash
#SBATCH --time=1-00:00:00
#SBATCH --nodes=1 --exclusive --mem=0
# It shows no progress, so it is an "at least" until it has run once.
/usr/bin/perl -e 'my $held = "x" x 150e6; select(undef, undef, undef, 70)'
