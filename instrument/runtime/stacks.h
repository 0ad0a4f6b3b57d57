// The threads' stacks of places. Lock-free: a signal handler may be instrumented too.
#pragma once

#include <atomic>
#include <cstdint>

#include "instrument/trace/places.h"

namespace perfcast::runtime {

// It lives for ever, and goes to another thread when its own has ended.
struct ThreadStack {
  ThreadStack* older;
  std::atomic<bool> taken;
  std::atomic<bool> in_mpi;
  trace::Stack stack;
  trace::Frame frames[256];  // Deeper recursion shows as the place that it last entered.
};

// Null until the thread has run a function that is timed.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local ThreadStack* own_stack;

inline void say_in_mpi(bool inside) {
  if (own_stack) own_stack->in_mpi.store(inside, std::memory_order_relaxed);
}

// Prepares for threads to end; called once, before any take_stack.
void watch_stacks();

// The calling thread's; null when memory has run out.
trace::Stack* take_stack();

ThreadStack* newest_stack();

}  // namespace perfcast::runtime
