// Collectives. Each rule reads only the arguments that the standard calls significant on this rank. A
// non-blocking form has the arguments of its blocking one, and then a request.
#include "instrument/runtime/mpi/wrapper.h"

namespace perfcast::runtime::mpi {
namespace {

bool in_place(const WrappedCall& call) { return call[0] == abi.in_place; }

// On an intercommunicator, the root's group passes MPI_ROOT or MPI_PROC_NULL. Both are negative.
bool in_roots_group(int root) { return root < 0; }

bool is_root(int root, Word communicator) {
  return root == abi.root || (root == rank_in(communicator) && !is_inter(communicator));
}

uint64_t bytes_of_all(int size, const int* counts, Word type) {
  int64_t count = 0;
  for (int i = 0; i < size; ++i) count += counts[i];
  return bytes_of(count, type);
}

uint64_t bytes_of_each(int size, const int* counts, Word types) {
  uint64_t bytes = 0;
  for (int i = 0; i < size; ++i) {
    if (counts[i] > 0) bytes += bytes_of(counts[i], handle_in(types, i));
  }
  return bytes;
}

// (buffer, count, type, root, communicator)
uint64_t bcast(WrappedCall& call) {
  if (!call.run()) return 0;
  const int root = call.integer(3);
  return root == abi.root || !in_roots_group(root) ? call.bytes(1) : 0;
}

// (send, receive, count, type, operation, root, communicator)
uint64_t reduce(WrappedCall& call) {
  return call.run() && !in_roots_group(call.integer(5)) ? call.bytes(2) : 0;
}

// (send, receive, counts, type, operation, communicator)
uint64_t reduce_scatter(WrappedCall& call) {
  return call.run() ? bytes_of_all(size_of(call[5]), call.integers(2), call[3]) : 0;
}

// (send, receive, count, type, operation, communicator)
uint64_t reduce_scatter_block(WrappedCall& call) { return call.run() ? size_of(call[5]) * call.bytes(2) : 0; }

// (send, count, type, receive, count, type, root, communicator)
uint64_t gather(WrappedCall& call) {
  if (!call.run() || in_roots_group(call.integer(6))) return 0;
  return call.bytes(in_place(call) ? 4 : 1);
}

// (send, count, type, receive, counts, offsets, type, root, communicator)
uint64_t gatherv(WrappedCall& call) {
  if (!call.run() || in_roots_group(call.integer(7))) return 0;
  return in_place(call) ? bytes_of(call.integers(4)[call.integer(7)], call[6]) : call.bytes(1);
}

// (send, count, type, receive, count, type, root, communicator)
uint64_t scatter(WrappedCall& call) {
  if (!call.run()) return 0;
  if (is_root(call.integer(6), call[7])) return peers_in(call[7]) * call.bytes(1);
  return in_roots_group(call.integer(6)) ? 0 : call.bytes(4);
}

// (send, counts, offsets, type, receive, count, type, root, communicator)
uint64_t scatterv(WrappedCall& call) {
  if (!call.run()) return 0;
  if (is_root(call.integer(7), call[8])) return bytes_of_all(peers_in(call[8]), call.integers(1), call[3]);
  return in_roots_group(call.integer(7)) ? 0 : call.bytes(5);
}

// (send, count, type, receive, count, type, communicator)
uint64_t allgather(WrappedCall& call) { return call.run() ? call.bytes(in_place(call) ? 4 : 1) : 0; }

// (send, count, type, receive, counts, offsets, type, communicator)
uint64_t allgatherv(WrappedCall& call) {
  if (!call.run()) return 0;
  return in_place(call) ? bytes_of(call.integers(4)[rank_in(call[7])], call[6]) : call.bytes(1);
}

// (send, count, type, receive, count, type, communicator)
template <int (*destinations)(Word)>
uint64_t alltoall(WrappedCall& call) {
  return call.run() ? destinations(call[6]) * call.bytes(in_place(call) ? 4 : 1) : 0;
}

// (send, counts, offsets, type or types, receive, counts, offsets, type or types, communicator)
template <int (*destinations)(Word), uint64_t (*sum)(int, const int*, Word)>
uint64_t varying(WrappedCall& call) {
  if (!call.run()) return 0;
  const int counts = in_place(call) ? 5 : 1;
  return sum(destinations(call[8]), call.integers(counts), call[counts + 2]);
}

}  // namespace

PERFCAST_MPI(Barrier, no_data);
PERFCAST_MPI(Ibarrier, no_data);
PERFCAST_MPI(Bcast, bcast);
PERFCAST_MPI(Ibcast, bcast);
PERFCAST_MPI(Reduce, reduce);
PERFCAST_MPI(Ireduce, reduce);
PERFCAST_MPI(Allreduce, count_at<2>);
PERFCAST_MPI(Iallreduce, count_at<2>);
PERFCAST_MPI(Scan, count_at<2>);
PERFCAST_MPI(Iscan, count_at<2>);
PERFCAST_MPI(Exscan, count_at<2>);
PERFCAST_MPI(Iexscan, count_at<2>);
PERFCAST_MPI(Reduce_scatter, reduce_scatter);
PERFCAST_MPI(Ireduce_scatter, reduce_scatter);
PERFCAST_MPI(Reduce_scatter_block, reduce_scatter_block);
PERFCAST_MPI(Ireduce_scatter_block, reduce_scatter_block);
PERFCAST_MPI(Gather, gather);
PERFCAST_MPI(Igather, gather);
PERFCAST_MPI(Gatherv, gatherv);
PERFCAST_MPI(Igatherv, gatherv);
PERFCAST_MPI(Scatter, scatter);
PERFCAST_MPI(Iscatter, scatter);
PERFCAST_MPI(Scatterv, scatterv);
PERFCAST_MPI(Iscatterv, scatterv);
PERFCAST_MPI(Allgather, allgather);
PERFCAST_MPI(Iallgather, allgather);
PERFCAST_MPI(Allgatherv, allgatherv);
PERFCAST_MPI(Iallgatherv, allgatherv);
PERFCAST_MPI(Alltoall, alltoall<peers_in>);
PERFCAST_MPI(Ialltoall, alltoall<peers_in>);
PERFCAST_MPI(Alltoallv, varying<peers_in, bytes_of_all>);
PERFCAST_MPI(Ialltoallv, varying<peers_in, bytes_of_all>);
PERFCAST_MPI(Alltoallw, varying<peers_in, bytes_of_each>);
PERFCAST_MPI(Ialltoallw, varying<peers_in, bytes_of_each>);

PERFCAST_MPI(Neighbor_allgather, count_at<1>);
PERFCAST_MPI(Ineighbor_allgather, count_at<1>);
PERFCAST_MPI(Neighbor_allgatherv, count_at<1>);
PERFCAST_MPI(Ineighbor_allgatherv, count_at<1>);
PERFCAST_MPI(Neighbor_alltoall, alltoall<neighbours_in>);
PERFCAST_MPI(Ineighbor_alltoall, alltoall<neighbours_in>);
PERFCAST_MPI(Neighbor_alltoallv, varying<neighbours_in, bytes_of_all>);
PERFCAST_MPI(Ineighbor_alltoallv, varying<neighbours_in, bytes_of_all>);
PERFCAST_MPI(Neighbor_alltoallw, varying<neighbours_in, bytes_of_each>);
PERFCAST_MPI(Ineighbor_alltoallw, varying<neighbours_in, bytes_of_each>);

}  // namespace perfcast::runtime::mpi
