// The shape of a source of measurements (MPI, PAPI, CUPTI, the system), and what it may ask of the recorder.
#pragma once

#include <cstdint>

#include "instrument/trace/kind.h"

namespace perfcast::runtime {

// A fixed list of running totals. Names carry their unit: "MPI_Send.calls", "cpu_seconds".
struct Adapter {
  trace::Kind kind;
  int size;
  const char* (*name)(int index);
  // Fills totals[0, size); NaN is "absent". Called with the recorder's lock held, from any thread
  // and from the handler of a crash, so it neither allocates nor waits.
  void (*read)(double* totals);
  // Called in the child of a fork, whose totals start from nothing. May be null.
  void (*forget)();
};

// Whether `perfcast run` or a probe started this process. When not, wrappers only pass calls on.
bool wanted();

// Starts this process's trace, once. Instrumented code and MPI_Init call it, so shells and launchers leave
// none.
void start_recording();
// From inside the CUDA driver, which PAPI may start in its turn.
void start_recording_without_counters();

// Adds an adapter that lives as long as the process.
void add_adapter(const Adapter* adapter);

// Calls `step` from a thread of its own while the process records. It gets the time since recording began,
// and returns the pause before its next call.
void repeat_in_background(uint64_t (*step)(uint64_t elapsed_ns));

// The rank that the launcher gave this process, or 0.
int launcher_rank();

// Around the real MPI_Init, which looks at and replaces the handlers of crash signals.
void mpi_starting();
void mpi_started(int rank, int ranks);

// Writes a snapshot now, ahead of something that may end the process, such as MPI_Abort.
void save_progress();

// Leaves a sentence for the user in the trace, such as why a counter is absent.
void note(const char* text);

// Starts PAPI's counters and adds their adapter. start_recording calls it, without the lock, in builds that
// have PAPI.
void start_papi();

}  // namespace perfcast::runtime
