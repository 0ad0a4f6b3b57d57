// The log in which a recorded job's shell notes the programs that it starts. Their arguments may be secret,
// and the job's folders are its own, so it is a file in the collector's memory.
#pragma once

#include <cstddef>
#include <cstdint>

namespace perfcast::trace {

// Its path in /proc. The job's first program, but for a wrapper, takes that out of the environment, and
// writes there if it is a shell.
inline constexpr const char* step_log_variable = "PERFCAST_STEP_LOG";
inline constexpr const char* step_log_name = "perfcast-steps";

// Later steps are not noted.
inline constexpr size_t most_step_log_bytes = 32 << 20;

struct StepRecord {
  enum class Event : uint16_t {
    start,
    own_start,  // The shell itself turns into the step.
    failed_start,
    end,
    failed_end,
    not_found,  // the end of a command that the shell could not find
  };

  int64_t ns = 0;  // of CLOCK_MONOTONIC
  int32_t process = 0;
  Event event = Event::start;
  uint16_t word_bytes = 0;  // A start is followed by its first words, each with a null byte.
};

}  // namespace perfcast::trace
