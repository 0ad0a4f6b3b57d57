// The few names of MPI that the serial stub has.
#pragma once

enum { MPI_COMM_WORLD, MPI_SUM, MPI_DOUBLE = sizeof(double) };

int MPI_Init(int* argc, char*** argv);
int MPI_Finalize(void);
int MPI_Comm_rank(int communicator, int* rank);
int MPI_Allreduce(const void* from, void* to, int count, int type_size, int operation, int communicator);
