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

struct Call;

// Makes the call, once, and returns the bytes that this rank passed in.
using Rule = uint64_t (*)(Call&);

struct alignas(64) Function {
  const char* profiling_name;  // "PMPI_Send"; the usual name starts a letter later
  const char* total_names[3];  // of calls, bytes and seconds
  Rule rule;
  void (*before)();                   // runs ahead of nested calls too; may be null
  std::atomic<Binding*> bindings[2];  // of the profiling name and the usual one
  std::atomic<uint64_t> calls, bytes, ticks;
};

struct Call {
  const Arguments& arguments;
  Function& function;
  void* real;
  int error_number;
  int status = 0;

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
uint64_t no_data(Call& call);

// The rule of a function with one buffer, whose count and datatype are the arguments from `index` on.
template <int index>
uint64_t count_at(Call& call) {
  return call.run() ? call.bytes(index) : 0;
}

int intercept(Function& function, bool usual_name, const Arguments& arguments, const void* caller);

// Hands the totals of all wrapped functions to the recorder, once.
void add_totals();

}  // namespace perfcast::runtime::mpi

// The symbol has a version that is not the default. The loader binds calls to it all the same, but dlsym and
// the linker do not see it, so neither takes the runtime for an MPI.
#define PERFCAST_MPI_EXPORT(symbol, function, usual_name)                                             \
  extern "C" [[gnu::visibility("default")]] int perfcast_wrapped_##symbol(                            \
      Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l, \
      Word m) {                                                                                       \
    return intercept(function, usual_name, {a, b, c, d, e, f, g, h, i, j, k, l, m},                   \
                     __builtin_return_address(0));                                                    \
  }                                                                                                   \
  asm(".symver perfcast_wrapped_" #symbol ", " #symbol "@PERFCAST_MPI")

// C calls the usual name; Open MPI's Fortran bindings and profiling tools call the other. The linker gathers
// the functions into one array.
#define PERFCAST_MPI(name, ...)                                                                             \
  [[gnu::section("perfcast_mpi"), gnu::used]] constinit static Function function_##name{                    \
      "PMPI_" #name, {"MPI_" #name ".calls", "MPI_" #name ".bytes", "MPI_" #name ".seconds"}, __VA_ARGS__}; \
  PERFCAST_MPI_EXPORT(MPI_##name, function_##name, true);                                                   \
  PERFCAST_MPI_EXPORT(PMPI_##name, function_##name, false)
