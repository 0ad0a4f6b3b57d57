// What a batch script's job will take: from probes of it, or from its earlier runs.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "collector/probe/guard_notes.h"
#include "forecast/memory/memory.h"
#include "forecast/progress/interval.h"

namespace perfcast::forecast {

// Of a plain job, or of one task of an array.
struct TaskForecast {
  std::optional<uint32_t> task;
  Interval time;  // only the median, as a lower bound, where there are doubts
  std::optional<Memory> memory;
  bool is_out_of_memory = false;  // with what the script asks for
  std::string why_memory_stays;   // as the script has it; or empty
  size_t nodes = 0;               // 0 if unknown
  std::vector<std::string> doubts;
  std::vector<std::string> caveats;
  collector::UsedFiles files;
  nlohmann::json probe;  // as `predict --json` gave it; null where there was none

  bool is_complete() const { return doubts.empty(); }
  void doubt(std::string sentence);
};

struct ScriptForecast {
  TaskForecast worst;  // the longest time and the most memory, which may be those of two tasks
  std::vector<TaskForecast> tasks;
  size_t runs = 0;  // that it rests on in place of a probe
};

// From the output of `predict --json --files`. Throws Error.
TaskForecast task_forecast_from(const std::string& output, std::optional<uint32_t> task);

// The first, the last and a few evenly between them.
std::vector<uint32_t> tasks_to_probe(std::span<const uint32_t> tasks);

struct UnreadInput {
  std::filesystem::path file;
  double ratio = 1;              // of its size to the largest that a probed task has read
  std::optional<uint32_t> task;  // whose number is in its name
};

// Where each probed task has read a file of its own: a much larger one of their kind, which lies beside them.
std::optional<UnreadInput> larger_input(const std::vector<TaskForecast>& probed);

// `tasks` are in their order, out of `all_tasks`. The limits allow for those that were not seen.
ScriptForecast worst_of(std::vector<TaskForecast> tasks, size_t all_tasks);

}  // namespace perfcast::forecast
