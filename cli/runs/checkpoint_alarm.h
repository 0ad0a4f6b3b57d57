// Sends the signal of `run --checkpoint-signal` when it is due, and says what it has done.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "forecast/running/checkpoint.h"

namespace perfcast::cli {

// For a child of the job's owner.
class CheckpointAlarm {
 public:
  CheckpointAlarm(forecast::Checkpoint checkpoint, std::function<void(const std::string&)> say)
      : checkpoint_(checkpoint), say_(std::move(say)) {}

  // `whole` is the time of the whole job, where that is known. Returns the most seconds until it must look
  // again.
  double look(const collector::RunningJob& job, collector::TimeLimits& limits,
              const std::optional<forecast::Interval>& whole);

 private:
  void say_once(bool& has_said, const std::string& line) const;

  forecast::Checkpoint checkpoint_;
  std::function<void(const std::string&)> say_;
  bool is_sent_ = false;
  double next_try_ = 0;
  bool has_told_lead_ = false;
  bool has_told_sure_ = false;
  bool has_told_unhandled_ = false;
};

}  // namespace perfcast::cli
