// How a feature's name is made: its subject, such as a loop, an MPI call or a kernel, then an ending that
// says which quantity of it the feature holds. Names are stored in traces, stores and models.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace perfcast::trace {

enum class Quantity : uint8_t {
  itself,  // no ending: a value, a branch's count, or a loop's iterations
  // Of a loop that may be the main one. All but the entries describe its latest entry.
  entries,
  trips,   // 0 outside the loop; inside it the iterations that its counter allows, or else -1
  flags,   // how many of its exits test a flag or a call's result; absent if none
  cursor,  // the operand of an exit comparison that moves; the exit's number follows
  bound,   // the other operand
  // Of a test such as `step % interval == 0`.
  dividend,  // less the remainder that it looks for
  divisor,
  // Of a test such as `step == warm_up`.
  left,
  right,
  // Of a branch that no jump can land on: how often its test was made, and how often it held.
  tried,
  taken,
  // Of an MPI call, a kernel, or the copies in one direction.
  calls,
  launches,
  copies,
  seconds,
  bytes,
  threads,  // summed over launches
  grid,     // the most blocks in a launch
  block,    // the most threads in a block
  // Of a place, in a profile.
  self_seconds,
  mpi_seconds,
  total_seconds,
  thread_seconds,
};

inline constexpr const char* endings[] = {
    "",          ".entries",  ".trips",        ".flags",       ".cursor",        ".bound",
    ".dividend", ".divisor",  ".left",         ".right",       ".tried",         ".taken",
    ".calls",    ".launches", ".copies",       ".seconds",     ".bytes",         ".threads",
    ".grid",     ".block",    ".self_seconds", ".mpi_seconds", ".total_seconds", ".thread_seconds"};

constexpr const char* ending_of(Quantity quantity) { return endings[static_cast<size_t>(quantity)]; }

inline constexpr unsigned most_exits = 3;
inline constexpr const char* copy_prefix = "copy:";  // then the direction

// The job's output has a trace of its own, as that of a program with one loop.
inline constexpr const char* output_program = "(output)";
inline constexpr const char* output_loop = "progress";

// `exit` counts from 0.
inline std::string feature_name(std::string_view subject, Quantity quantity, unsigned exit = 0) {
  std::string name = std::string(subject) + ending_of(quantity);
  if (quantity == Quantity::cursor || quantity == Quantity::bound) name += std::to_string(exit + 1);
  return name;
}

struct FeatureName {
  std::string_view subject;
  Quantity quantity = Quantity::itself;
  unsigned exit = 0;
};

// The inverse. A variable may be called `options.threads`, so the feature's kind or role says whether to ask.
inline FeatureName split_name(std::string_view name) {
  const size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return {name};
  const auto exit = static_cast<unsigned>(name.back() - '1');
  const std::string_view ending = name.substr(dot, name.size() - dot - (exit < most_exits ? 1 : 0));
  for (size_t index = 1; index < std::size(endings); ++index) {
    const auto quantity = static_cast<Quantity>(index);
    const bool is_numbered = quantity == Quantity::cursor || quantity == Quantity::bound;
    if (ending == endings[index] && is_numbered == (exit < most_exits))
      return {name.substr(0, dot), quantity, is_numbered ? exit : 0};
  }
  return {name};
}

// It is a size, where a GPU's other features are running totals.
constexpr bool is_size(Quantity quantity) {
  return quantity == Quantity::grid || quantity == Quantity::block;
}

// The MPI calls that are no part of a program's own work.
inline bool starts_mpi(std::string_view call) {
  return call.starts_with("MPI_Init") || call.starts_with("MPI_Session_init");
}

inline bool ends_mpi(std::string_view call) {
  return call.starts_with("MPI_Finalize") || call.starts_with("MPI_Session_finalize");
}

}  // namespace perfcast::trace
