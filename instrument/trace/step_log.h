// The log in which a recorded job's shell notes the programs that it starts. It lies on the job's first node,
// is the user's alone, as arguments may be secret, and is removed when the job ends.
#pragma once

#include <cstddef>
#include <cstdint>

namespace perfcast::trace {

// The path of the log. The job's first program, but for a wrapper, takes it out of the environment, and makes
// the log if it is a shell.
inline constexpr const char* step_log_variable = "PERFCAST_STEP_LOG";

// Later steps are not noted.
inline constexpr size_t most_step_log_bytes = 32 << 20;

struct StepRecord {
  enum class Event : uint16_t { start, failed_start, end };

  int64_t ns = 0;  // of CLOCK_MONOTONIC
  int32_t process = 0;
  Event event = Event::start;
  uint16_t word_bytes = 0;  // A start is followed by its first words, each with a null byte.
};

}  // namespace perfcast::trace
