// The calls that start and end MPI, and with it the rank's trace.
#include "instrument/runtime/adapter.h"
#include "instrument/runtime/mpi/wrapper.h"

namespace perfcast::runtime::mpi {
namespace {

uint64_t initialise(Call& call) {
  start_recording();
  add_totals();
  mpi_starting();
  call.run();
  learn_abi(call.real);
  if (abi.known) {
    mpi_started(rank_in(abi.world), size_of(abi.world));
  } else {
    mpi_started(launcher_rank(), 1);
    note("this MPI is neither Open MPI nor of the MPICH family, so its bytes and rank numbers are unknown");
  }
  return 0;
}

uint64_t initialise_threads(Call& call) {
  initialise(call);
  constexpr int thread_multiple = 3;  // in Open MPI and MPICH alike
  concurrent_calls = !abi.known || call.status != 0 || *call.integers(3) == thread_multiple;
  return 0;
}

// A launcher may kill the other ranks as soon as one has left with an error.
uint64_t finalise(Call& call) {
  call.run();
  save_progress();
  return 0;
}

}  // namespace

PERFCAST_MPI(Init, initialise);
PERFCAST_MPI(Init_thread, initialise_threads);
PERFCAST_MPI(Finalize, finalise);
PERFCAST_MPI(Abort, no_data, save_progress);  // Often nested, in an error handler.

}  // namespace perfcast::runtime::mpi
