// Three ranks make each collective, with nonsense in every argument that is not significant.
#include <mpi.h>
#include <stddef.h>

#define WORLD MPI_COMM_WORLD
#define NO_TYPE MPI_DATATYPE_NULL
static int out[100], in[100], rank;
static const int counts[3] = {1, 2, 3}, offsets[3] = {0, 32, 64};

static void rooted(void) {
  MPI_Bcast(in, 5, MPI_INT, 1, WORLD);
  if (rank == 1) {
    MPI_Reduce(MPI_IN_PLACE, in, 2, MPI_INT, MPI_SUM, 1, WORLD);
    MPI_Gather(MPI_IN_PLACE, 77, NO_TYPE, in, 3, MPI_INT, 1, WORLD);
    MPI_Gatherv(MPI_IN_PLACE, 77, NO_TYPE, in, counts, offsets, MPI_INT, 1, WORLD);
    MPI_Scatter(out, 4, MPI_INT, MPI_IN_PLACE, 77, NO_TYPE, 1, WORLD);
    MPI_Scatterv(out, counts, offsets, MPI_INT, MPI_IN_PLACE, 77, NO_TYPE, 1, WORLD);
  } else {
    MPI_Reduce(out, NULL, 2, MPI_INT, MPI_SUM, 1, WORLD);
    MPI_Gather(out, 3, MPI_INT, NULL, 77, NO_TYPE, 1, WORLD);
    MPI_Gatherv(out, counts[rank], MPI_INT, NULL, NULL, NULL, NO_TYPE, 1, WORLD);
    MPI_Scatter(NULL, 77, NO_TYPE, in, 4, MPI_INT, 1, WORLD);
    MPI_Scatterv(NULL, NULL, NULL, NO_TYPE, in, counts[rank], MPI_INT, 1, WORLD);
  }
}

// The blocking calls work in place, and the others do not.
static void unrooted(void) {
  const int twos[3] = {2, 2, 2};
  const MPI_Datatype ints[3] = {MPI_INT, MPI_INT, MPI_INT}, types[3] = {MPI_CHAR, MPI_INT, MPI_DOUBLE};
  const MPI_Datatype mine[3] = {types[rank], types[rank], types[rank]};
  const int my_counts[3] = {counts[rank], counts[rank], counts[rank]};
  MPI_Allreduce(MPI_IN_PLACE, in, 7, MPI_INT, MPI_SUM, WORLD);
  MPI_Allreduce(out, in, 0, MPI_INT, MPI_SUM, WORLD);
  MPI_Scan(MPI_IN_PLACE, in, 2, MPI_INT, MPI_SUM, WORLD);
  MPI_Exscan(out, in, 3, MPI_INT, MPI_SUM, WORLD);
  MPI_Reduce_scatter(MPI_IN_PLACE, in, counts, MPI_INT, MPI_SUM, WORLD);
  MPI_Reduce_scatter_block(MPI_IN_PLACE, in, 5, MPI_INT, MPI_SUM, WORLD);
  MPI_Allgather(MPI_IN_PLACE, 77, NO_TYPE, in, 4, MPI_INT, WORLD);
  MPI_Allgatherv(MPI_IN_PLACE, 77, NO_TYPE, in, counts, offsets, MPI_INT, WORLD);
  MPI_Alltoall(MPI_IN_PLACE, 77, NO_TYPE, in, 3, MPI_INT, WORLD);
  MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, NO_TYPE, in, twos, offsets, MPI_INT, WORLD);
  MPI_Alltoallw(MPI_IN_PLACE, NULL, NULL, NULL, in, twos, offsets, ints, WORLD);

  static int into[5][100];
  MPI_Request requests[5];
  MPI_Iallgather(out, 5, MPI_INT, into[0], 5, MPI_INT, WORLD, &requests[0]);
  MPI_Iallgatherv(out, counts[rank], MPI_INT, into[1], counts, offsets, MPI_INT, WORLD, &requests[1]);
  MPI_Ialltoall(out, 1, MPI_INT, into[2], 1, MPI_INT, WORLD, &requests[2]);
  MPI_Ialltoallv(out, counts, offsets, MPI_INT, into[3], my_counts, offsets, MPI_INT, WORLD, &requests[3]);
  MPI_Ialltoallw(out, twos, offsets, types, into[4], twos, offsets, mine, WORLD, &requests[4]);
  MPI_Waitall(5, requests, MPI_STATUSES_IGNORE);
}

// Ranks 0 and 1 face rank 2. Rank 0 is the root, and rank 1 looks on.
static void between_groups(void) {
  MPI_Comm group, both;
  MPI_Comm_split(WORLD, rank == 2, 0, &group);
  MPI_Intercomm_create(group, 0, WORLD, rank == 2 ? 0 : 2, 0, &both);
  const int root = rank == 0 ? MPI_ROOT : rank == 1 ? MPI_PROC_NULL : 0;
  static int into[4][100];
  MPI_Request requests[4];
  MPI_Ibcast(into[0], 2, MPI_INT, root, both, &requests[0]);
  MPI_Ireduce(out, into[1], 3, MPI_INT, MPI_SUM, root, both, &requests[1]);
  MPI_Igather(out, rank == 2 ? 4 : 77, MPI_INT, into[2], rank == 0 ? 4 : 77, MPI_INT, root, both,
              &requests[2]);
  MPI_Iscatter(out, rank == 0 ? 5 : 77, MPI_INT, into[3], rank == 2 ? 5 : 77, MPI_INT, root, both,
               &requests[3]);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

// A ring, where each rank has two neighbours, and two stars with four and two directed edges.
static void neighbourhoods(void) {
  MPI_Comm ring, star, fan;
  MPI_Cart_create(WORLD, 1, (int[]){3}, (int[]){1}, 0, &ring);
  MPI_Neighbor_allgather(out, 2, MPI_INT, in, 2, MPI_INT, ring);
  MPI_Neighbor_alltoall(out, 3, MPI_INT, in, 3, MPI_INT, ring);

  const int fives[2] = {5, 5};
  MPI_Graph_create(WORLD, 3, (int[]){2, 3, 4}, (int[]){1, 2, 0, 0}, 0, &star);
  MPI_Neighbor_alltoallv(out, fives, offsets, MPI_INT, in, fives, offsets, MPI_INT, star);

  const MPI_Aint places[2] = {0, 64};
  const MPI_Datatype doubles[2] = {MPI_DOUBLE, MPI_DOUBLE};
  MPI_Dist_graph_create_adjacent(WORLD, rank != 0, (int[]){0}, fives, rank == 0 ? 2 : 0, (int[]){1, 2}, fives,
                                 MPI_INFO_NULL, 0, &fan);
  MPI_Neighbor_alltoallw(out, fives, places, doubles, in, fives, places, doubles, fan);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  rooted();
  unrooted();
  between_groups();
  neighbourhoods();
  return MPI_Finalize();
}
