"""As allreduce.c, with MPI loaded by dlopen."""
from array import array

from mpi4py import MPI

for _ in range(5):
    MPI.COMM_WORLD.Allreduce(MPI.IN_PLACE, array("d", [1, 1, 1]))
