// The runs that `submit` has queued, by their scripts and inputs.
//
// They are records of the history (history/records.h), in a folder that stands for all machines. A record of
// inputs has the script's key, and a tag in its run's place. That tag is the key of each run on them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/run.h"
#include "collector/job/record.h"
#include "forecast/batch/inputs.h"
#include "forecast/batch/wrapping.h"

namespace perfcast::forecast {

// Returns the tag for its runs. Throws Error.
std::string keep_inputs(const std::filesystem::path& store, const ScriptJob& job, const ScriptInputs& inputs);

// From within the job, once its run is published. A fault costs only the record.
void keep_submitted_run(const std::filesystem::path& store, const Ticket& ticket, const base::Run& published,
                        const collector::Recorded& recorded) noexcept;

struct SubmittedRun {
  std::optional<uint32_t> task;
  RunSpan span;
  bool is_whole = false;
  std::optional<Memory> memory;
  bool is_out_of_memory = false;
  size_t nodes = 0;

  double seconds() const { return span.end - span.start; }
};

class EarlierRuns {
 public:
  EarlierRuns(const std::filesystem::path& store, const ScriptJob& job);

  // Where each of its tasks has run whole on these very inputs.
  std::optional<ScriptForecast> forecast(double confidence) const;
  const std::string& tag() const { return tag_; }

  // Raises a probe's answer to what they took. One that was killed beyond it leaves only an "at least".
  void correct(TaskForecast& probed) const;

 private:
  const ScriptJob& job_;
  std::vector<SubmittedRun> all_;      // on inputs that seem the same
  std::vector<SubmittedRun> current_;  // on those that are, the latest first
  std::string tag_;                    // of those
  ScriptInputs inputs_;
};

}  // namespace perfcast::forecast
