// The calls that make and free communicators, all of which may wait for other ranks.
#include "instrument/runtime/mpi/wrapper.h"

namespace perfcast::runtime::mpi {

PERFCAST_MPI(Comm_dup, no_data);
PERFCAST_MPI(Comm_idup, no_data);
PERFCAST_MPI(Comm_dup_with_info, no_data);
PERFCAST_MPI(Comm_create, no_data);
PERFCAST_MPI(Comm_create_group, no_data);
PERFCAST_MPI(Comm_create_from_group, no_data);
PERFCAST_MPI(Comm_split, no_data);
PERFCAST_MPI(Comm_split_type, no_data);
PERFCAST_MPI(Comm_free, no_data);
PERFCAST_MPI(Intercomm_create, no_data);
PERFCAST_MPI(Intercomm_create_from_groups, no_data);
PERFCAST_MPI(Intercomm_merge, no_data);
PERFCAST_MPI(Cart_create, no_data);
PERFCAST_MPI(Cart_sub, no_data);
PERFCAST_MPI(Graph_create, no_data);
PERFCAST_MPI(Dist_graph_create, no_data);
PERFCAST_MPI(Dist_graph_create_adjacent, no_data);
PERFCAST_MPI(Comm_spawn, no_data);
PERFCAST_MPI(Comm_spawn_multiple, no_data);
PERFCAST_MPI(Comm_accept, no_data);
PERFCAST_MPI(Comm_connect, no_data);
PERFCAST_MPI(Comm_join, no_data);
PERFCAST_MPI(Comm_disconnect, no_data);

}  // namespace perfcast::runtime::mpi
