// Windows, transfers to and from them, and their synchronisation.
#include "instrument/runtime/mpi/wrapper.h"

namespace perfcast::runtime::mpi {
namespace {

template <int index>
uint64_t one_of_type_at(WrappedCall& call) {
  return call.run() ? bytes_of(1, call[index]) : 0;
}

// The target's count and type, which match the origin's, since MPI_NO_OP ignores those.
constexpr ByteRule get_accumulate = count_at<8>;

}  // namespace

PERFCAST_MPI(Put, count_at<1>);
PERFCAST_MPI(Rput, count_at<1>);
PERFCAST_MPI(Get, count_at<1>);
PERFCAST_MPI(Rget, count_at<1>);
PERFCAST_MPI(Accumulate, count_at<1>);
PERFCAST_MPI(Raccumulate, count_at<1>);
PERFCAST_MPI(Get_accumulate, get_accumulate);
PERFCAST_MPI(Rget_accumulate, get_accumulate);
PERFCAST_MPI(Fetch_and_op, one_of_type_at<2>);
PERFCAST_MPI(Compare_and_swap, one_of_type_at<3>);

PERFCAST_MPI(Win_create, no_data);
PERFCAST_MPI(Win_create_dynamic, no_data);
PERFCAST_MPI(Win_allocate, no_data);
PERFCAST_MPI(Win_allocate_shared, no_data);
PERFCAST_MPI(Win_set_info, no_data);
PERFCAST_MPI(Win_free, no_data);

PERFCAST_MPI(Win_fence, no_data);
PERFCAST_MPI(Win_post, no_data);
PERFCAST_MPI(Win_start, no_data);
PERFCAST_MPI(Win_complete, no_data);
PERFCAST_MPI(Win_wait, no_data);
PERFCAST_MPI(Win_test, no_data);
PERFCAST_MPI(Win_lock, no_data);
PERFCAST_MPI(Win_lock_all, no_data);
PERFCAST_MPI(Win_unlock, no_data);
PERFCAST_MPI(Win_unlock_all, no_data);
PERFCAST_MPI(Win_flush, no_data);
PERFCAST_MPI(Win_flush_all, no_data);
PERFCAST_MPI(Win_flush_local, no_data);
PERFCAST_MPI(Win_flush_local_all, no_data);
PERFCAST_MPI(Win_sync, no_data);

}  // namespace perfcast::runtime::mpi
