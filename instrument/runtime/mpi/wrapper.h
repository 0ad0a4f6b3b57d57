// How an MPI function is wrapped: one line, PERFCAST_MPI(Name, rule), exports it and gives it totals.
#pragma once

#include <atomic>
#include <cstdint>

#include "instrument/runtime/mpi/abi.h"
#include "instrument/runtime/mpi/binding.h"

namespace perfcast::runtime::mpi {

// Every wrapper passes on as many words as the longest function (MPI_Rget_accumulate) takes. The caller owns
// the stack slots, so the spare ones are harmless, and no signature has to be restated for each ABI.
using Arguments = Word[13];

struct WrappedCall;

// Makes the call, once, and returns the bytes that this rank passed in.
using ByteRule = uint64_t (*)(WrappedCall&);

struct alignas(64) Function {
  const char* profiling_name;  // "PMPI_Send"; the usual name starts a letter later
  const char* total_names[3];  // of calls, bytes and seconds
  ByteRule rule;
  void (*before)();                   // runs ahead of nested calls too; may be null
  std::atomic<Binding*> bindings[2];  // of the profiling name and the usual one
  std::atomic<uint64_t> calls, bytes, ticks;
  std::atomic<int64_t> entered;  // in ticks, while a call is under way; else 0
  uint32_t brief_streak;         // of a function that polls: its brief calls in a row
  uint32_t untimed;              // and how many more are only counted
};

struct WrappedCall {
  const Arguments& arguments;
  Function& function;
  void* real;
  int error_number;
  int status = 0;
  int64_t ticks = 0;

  // Calls the real function and times it. True when the arguments may be examined: MPI has accepted them,
  // and its ABI is known.
  bool run();

  Word operator[](int index) const { return arguments[index]; }
  int integer(int index) const { return static_cast<int>(arguments[index]); }
  const int* integers(int index) const { return reinterpret_cast<const int*>(arguments[index]); }
  // Of the count at `index` and the datatype that follows it.
  uint64_t bytes(int index) const { return bytes_of(integer(index), arguments[index + 1]); }
};

// The rule of a function that takes no data.
uint64_t no_data(WrappedCall& call);

// The rule of MPI_Test and its kin. Some programs poll between any two memory accesses, where reading the
// clock would add half to their time. So of a long streak of brief calls only a sample is timed.
uint64_t polling(WrappedCall& call);

// Set once threads may call MPI at the same time. Every call is then timed, as a streak has no lock.
extern bool concurrent_calls;

// The frame of this thread's outermost call, or null. A flag would stay set for good once an error handler
// left by longjmp or an exception; a stale frame is replaced by the next call that is no deeper.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local const void* outermost;

using Poll = int (*)(Word, Word, Word, Word, Word, Word);

// Counts a poll that need not be timed, and gives its real function; else null.
inline Poll shortcut(Function& function, bool usual_name) {
  void* real = function.untimed > 0 && !outermost ? bound(function.bindings[usual_name], nullptr) : nullptr;
  if (!real) return nullptr;
  --function.untimed;
  function.calls.store(function.calls.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  return reinterpret_cast<Poll>(real);
}

// The rule of a function with one buffer, whose count and datatype are the arguments from `index` on.
template <int index>
uint64_t count_at(WrappedCall& call) {
  return call.run() ? call.bytes(index) : 0;
}

int intercept(Function& function, bool usual_name, const Arguments& arguments, const void* caller);

// Hands the totals of all wrapped functions to the recorder, once.
void add_totals();

}  // namespace perfcast::runtime::mpi

// The symbol has a version that is not the default. The loader binds calls to it all the same, but dlsym and
// the linker do not see it, so neither takes the runtime for an MPI.
#define PERFCAST_MPI_SYMBOL(symbol)                                      \
  asm(".symver perfcast_wrapped_" #symbol ", " #symbol "@PERFCAST_MPI"); \
  extern "C" [[gnu::visibility("default")]] int perfcast_wrapped_##symbol

#define PERFCAST_MPI_WRAPPER(symbol, function, usual_name)                                            \
  PERFCAST_MPI_SYMBOL(symbol)(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, \
                              Word j, Word k, Word l, Word m) {                                       \
    return intercept(function, usual_name, {a, b, c, d, e, f, g, h, i, j, k, l, m},                   \
                     __builtin_return_address(0));                                                    \
  }

// The arguments of a poll fit in registers, so the shortcut is a few instructions and a jump.
#define PERFCAST_MPI_POLL_WRAPPER(symbol, function, usual_name)                              \
  PERFCAST_MPI_SYMBOL(symbol)(Word a, Word b, Word c, Word d, Word e, Word f) {              \
    if (const Poll real = shortcut(function, usual_name)) return real(a, b, c, d, e, f);     \
    return intercept(function, usual_name, {a, b, c, d, e, f}, __builtin_return_address(0)); \
  }

// C calls the usual name; Open MPI's Fortran bindings and profiling tools call the other. The linker gathers
// the functions into one array.
#define PERFCAST_MPI_FUNCTION(WRAPPER, name, ...)                                                           \
  [[gnu::section("perfcast_mpi"), gnu::used]] constinit static Function function_##name{                    \
      "PMPI_" #name, {"MPI_" #name ".calls", "MPI_" #name ".bytes", "MPI_" #name ".seconds"}, __VA_ARGS__}; \
  WRAPPER(MPI_##name, function_##name, true)                                                                \
  WRAPPER(PMPI_##name, function_##name, false)                                                              \
  static_assert(true)

#define PERFCAST_MPI(name, ...) PERFCAST_MPI_FUNCTION(PERFCAST_MPI_WRAPPER, name, __VA_ARGS__)
#define PERFCAST_MPI_POLL(name) PERFCAST_MPI_FUNCTION(PERFCAST_MPI_POLL_WRAPPER, name, polling)
