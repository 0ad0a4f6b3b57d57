#!/usr/bin/python3
#SBATCH -t 24:00:00 -N 1 --exclusive --mem 0
# It keeps a column of each step's result, so its memory grows.
import numpy

matrix = numpy.random.default_rng(1).random((600, 600))
kept = []
for step in range(3000):
    matrix = numpy.tanh(matrix @ matrix / 600 + 0.1)
    kept.append(matrix[:8].copy())
print(sum(rows.sum() for rows in kept))
