// The per-thread slots in which instrumented code counts. Lock-free: a signal handler may be instrumented
// too.
#pragma once

#include <atomic>
#include <cstdint>

#include "instrument/trace/module.h"

namespace perfcast::runtime {

struct SlotBlock;

// The runtime's side of a compiled file. It owns copies of the tables, as the file may be unloaded.
struct ModuleState {
  trace::Module module;
  std::atomic<SlotBlock*> blocks;
};

// Made at first sight; null when memory has run out.
ModuleState* module_state(trace::Module* module);

// Slots for the calling thread. Those of a thread that has ended are used again, counts and all.
uint64_t* take_slots(ModuleState& state);

// Fills one total for each site: a count summed over threads, or the value in the oldest thread
// that has one. NaN for a site that was never reached.
void read_slots(const ModuleState& state, double* totals);

// In the child of a fork.
void forget_counts(const ModuleState& state);

// Prepares for threads to end; called once, before any take_slots.
void watch_threads();

}  // namespace perfcast::runtime
