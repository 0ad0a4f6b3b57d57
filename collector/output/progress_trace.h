// Writes the matches in a job's output as the trace of a loop, so that readers need no format for them.
//
// The loop "progress" has an iteration for each step forward. "progress.cursor1" is the position,
// "progress.bound1" the total, and "progress.entries" counts how often the position has started again.
// A snapshot bears the time at which its position was printed.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>

#include "collector/output/progress_pattern.h"
#include "instrument/trace/writer.h"

namespace perfcast::collector {

class ProgressTrace {
 public:
  // A fault of the folder costs only the trace.
  ProgressTrace(const std::filesystem::path& folder, ProgressPattern pattern, uint64_t started_ns_since_1970);

  // All other times count from the start.
  void take(const ProgressMatch& match);
  // Brings the file up to date, unless that was done just now. Returns whether anything is still unwritten.
  bool refresh(uint64_t now_ns);
  void finish();

 private:
  enum Id : uint8_t { loop, entries, cursor, bound, ids };

  bool starts_again(double position, std::optional<double> total) const;
  bool is_falling() const { return values_[bound] && *values_[bound] < first_position_; }
  void write_snapshot();

  ProgressPattern pattern_;
  trace::Writer writer_;
  std::array<std::optional<double>, ids> values_;
  double first_position_ = 0;  // of this entry
  uint64_t steps_ = 0;
  bool has_matched_ = false;
  uint64_t step_ns_ = 0;
  uint64_t lasting_ns_ = 0;
  uint64_t next_write_ns_ = 0;
  bool is_unwritten_ = false;
  bool is_provisional_ = false;  // no lasting snapshot has the last step
};

}  // namespace perfcast::collector
