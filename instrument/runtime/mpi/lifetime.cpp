// The calls that start and end MPI, and with it the rank's trace.
#include "instrument/runtime/adapter.h"
#include "instrument/runtime/mpi/wrapper.h"

namespace perfcast::runtime::mpi {
namespace {

void start(WrappedCall& call, bool is_session) {
  start_recording();
  add_totals();
  mpi_starting();
  call.run();
  const bool has_session = is_session && call.status == 0;
  learn_abi(call.real, has_session);
  std::optional<WorldPlace> place;
  if (!abi.known) {
    note("this MPI is neither Open MPI nor of the MPICH family, so its bytes and rank numbers are unknown");
  } else if (has_session) {
    place = place_in_world(handle_in(call[2], 0));
  } else if (call.status == 0) {
    place = {rank_in(abi.world), size_of(abi.world)};
  }
  mpi_started(place ? place->rank : launcher_rank(), place ? place->ranks : 1);
}

uint64_t initialise(WrappedCall& call) {
  start(call, false);
  return 0;
}

// Each session has a level of thread support of its own.
uint64_t initialise_session(WrappedCall& call) {
  concurrent_calls = true;
  start(call, true);
  return 0;
}

uint64_t initialise_threads(WrappedCall& call) {
  initialise(call);
  constexpr int thread_multiple = 3;  // in Open MPI and MPICH alike
  concurrent_calls |= !abi.known || call.status != 0 || *call.integers(3) == thread_multiple;
  return 0;
}

// A launcher may kill the other ranks as soon as one has left with an error.
uint64_t finalise(WrappedCall& call) {
  call.run();
  save_progress();
  return 0;
}

}  // namespace

PERFCAST_MPI(Init, initialise);
PERFCAST_MPI(Init_thread, initialise_threads);
PERFCAST_MPI(Finalize, finalise);
PERFCAST_MPI(Session_init, initialise_session);
PERFCAST_MPI(Session_finalize, finalise);
PERFCAST_MPI(Abort, no_data, save_progress);  // Often nested, in an error handler.

}  // namespace perfcast::runtime::mpi
