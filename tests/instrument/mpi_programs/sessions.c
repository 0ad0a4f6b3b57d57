// As allreduce.c, without MPI_Init. A library has a session of its own.
#include <mpi.h>

int main(void) {
  MPI_Session session, library;
  MPI_Group group;
  MPI_Comm all;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &library);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &all);
  double own[3] = {1, 2, 3}, sums[3];
  for (int i = 0; i < 5; ++i) MPI_Allreduce(own, sums, 3, MPI_DOUBLE, MPI_SUM, all);
  MPI_Comm_free(&all);
  MPI_Group_free(&group);
  MPI_Session_finalize(&library);
  return MPI_Session_finalize(&session);
}
