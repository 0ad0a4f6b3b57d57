#include "forecast/batch/script_forecast.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <numeric>

#include "base/error.h"
#include "base/normal.h"
#include "forecast/probe/answer.h"
#include "forecast/probe/printed_answer.h"

namespace perfcast::forecast {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

// Five tasks of random sizes rise or fall throughout once in 60 arrays.
constexpr size_t probed_tasks = 5;
// Tasks that differ by less are alike, as two probes of one task are.
constexpr double alike_ratio = 1.1;
// That some task which was not probed exceeds the limit.
constexpr double unseen_task_risk = 0.05;
constexpr double widest_unseen_ratio = 10;

// A smaller file holds settings, and its size tells nothing.
constexpr double least_data_bytes = 16 << 10;

// The last in its name.
std::optional<uint32_t> number_in(const fs::path& file) {
  const std::string name = file.stem();
  const size_t last = name.find_last_of("0123456789");
  uint32_t number = 0;
  if (last == std::string::npos ||
      std::from_chars(name.data() + (name.find_last_not_of("0123456789", last) + 1), name.data() + last + 1,
                      number)
              .ec != std::errc())
    return std::nullopt;
  return number;
}

bool has_a_trend(const std::vector<double>& amounts) {
  const auto [least, most] = std::ranges::minmax(amounts);
  const auto keeps = [&](double direction) {
    return std::ranges::adjacent_find(amounts, [&](double before, double after) {
             return direction * std::log(before / after) > std::log(alike_ratio);
           }) == amounts.end();
  };
  return most < alike_ratio * least || keeps(1) || keeps(-1);
}

// By how much the largest of the unseen may exceed the largest of these, if amounts are log-normal.
double unseen_ratio(std::vector<double> amounts, size_t unseen) {
  if (unseen == 0 || amounts.size() < 2 || has_a_trend(amounts)) return 1;
  for (double& amount : amounts) amount = std::log(amount);
  const auto count = static_cast<double>(amounts.size());
  const double mean = std::reduce(amounts.begin(), amounts.end()) / count;
  double variance = 0;
  for (const double amount : amounts) variance += std::pow(amount - mean, 2) / (count - 1);
  // Few samples may show only half of the spread.
  constexpr double spread_margin = 2;
  const double reach = spread_margin * std::sqrt(variance) *
                       -base::normal_quantile(unseen_task_risk / static_cast<double>(unseen));
  return std::max(std::exp(mean + reach - std::ranges::max(amounts)), 1.0);
}

// As a task does that finds its result from an earlier job. Python may take seconds to get that far.
bool seems_done_already(const TaskForecast& task) {
  constexpr double instant_seconds = 0.5;
  constexpr double start_up_seconds = 10;
  const bool has_own_file = std::ranges::any_of(
      task.files.inputs, [&](const std::string& name) { return number_in(name) == task.task; });
  return task.is_complete() && task.files.outputs.empty() &&
         task.time.median < (has_own_file ? start_up_seconds : instant_seconds);
}

void allow_for_unseen(ScriptForecast& whole, size_t unseen) {
  std::vector<double> seconds;
  std::vector<double> bytes;
  for (const TaskForecast& task : whole.tasks) {
    if (seems_done_already(task)) continue;
    seconds.push_back(task.time.median);
    if (task.memory) bytes.push_back(task.memory->bytes);
  }
  TaskForecast& worst = whole.worst;
  if (unseen > 0 && seconds.size() < 2)
    return worst.doubt("the tasks that were probed end at once, and the others may not");
  const double longer = unseen_ratio(seconds, unseen);
  const double larger = worst.memory ? unseen_ratio(bytes, unseen) : 1;
  if (std::max(longer, larger) > widest_unseen_ratio)
    return worst.doubt("its tasks differ so much that the others may need far more");
  worst.time.limit = std::max(worst.time.limit, longer * worst.time.median);
  if (worst.memory) worst.memory->limit = std::max(worst.memory->limit, larger * worst.memory->bytes);
  if (worst.is_complete() && std::max(longer, larger) > 1)
    worst.caveats.push_back(fmt::format(
        "its tasks differ in no order, so the request allows for larger ones among the other {}", unseen));
}

void add_task(const TaskForecast& task, TaskForecast& worst) {
  worst.time.high = std::max(worst.time.high, task.time.high);
  worst.time.limit = std::max(worst.time.limit, task.time.limit);
  worst.is_out_of_memory |= task.is_out_of_memory;
  if (worst.why_memory_stays.empty()) worst.why_memory_stays = task.why_memory_stays;
  worst.nodes = std::max(worst.nodes, task.nodes);
  if (worst.is_complete() && !task.is_complete()) {
    for (const std::string& doubt : task.doubts)
      worst.doubt(fmt::format("task {}: {}", task.task.value_or(0), doubt));
  }
  if (!task.memory || !worst.memory) return worst.memory.reset();
  worst.memory = {std::max(worst.memory->bytes, task.memory->bytes),
                  std::max(worst.memory->limit, task.memory->limit),
                  std::max(worst.memory->gpu_bytes, task.memory->gpu_bytes)};
}

}  // namespace

void TaskForecast::doubt(std::string sentence) {
  if (is_complete()) time.median = time.low;
  doubts.push_back(std::move(sentence));
  time.high = time.limit = INFINITY;
  if (memory) memory->limit = INFINITY;
}

TaskForecast task_forecast_from(const std::string& output, std::optional<uint32_t> task) try {
  json probe = json::parse(output);
  Probed probed = probed_from(probe);
  TaskForecast forecast{.task = task,
                        .time = time_of(probed),
                        .is_out_of_memory = probed.incidents.is_out_of_memory,
                        .nodes = probed.nodes,
                        .doubts = std::move(probed.incidents.doubts),
                        .caveats = std::move(probed.caveats),
                        .files = {probe.at("files").at("read"), probe.at("files").at("written"),
                                  probe.at("files").at("folders"), probe.at("files").at("absent")}};
  forecast.why_memory_stays = probed.incidents.memory_doubt;
  forecast.memory = probed.memory;
  probe.erase("files");
  forecast.probe = std::move(probe);
  return forecast;
} catch (const json::exception&) {
  throw base::Error("the probe's answer cannot be read", "the nodes need this same version of Perfcast");
}

std::vector<uint32_t> tasks_to_probe(std::span<const uint32_t> tasks) {
  if (tasks.size() <= probed_tasks) return {tasks.begin(), tasks.end()};
  std::vector<uint32_t> chosen;
  chosen.reserve(probed_tasks);
  for (size_t i = 0; i < probed_tasks; ++i)
    chosen.push_back(tasks[i * (tasks.size() - 1) / (probed_tasks - 1)]);
  return chosen;
}

std::optional<UnreadInput> larger_input(const std::vector<TaskForecast>& probed) {
  const auto has_number = [](const fs::path& file, const TaskForecast& task) {
    return number_in(file) == task.task;
  };
  std::map<std::string, std::vector<const TaskForecast*>> readers;
  for (const TaskForecast& task : probed) {
    for (const std::string& name : task.files.inputs) readers[name].push_back(&task);
  }
  struct Kind {
    size_t files = 0;
    double most_bytes = 0;
    bool is_numbered = true;
  };
  std::map<std::pair<fs::path, fs::path>, Kind> kinds;
  std::error_code absent;
  for (const auto& [name, tasks] : readers) {
    const fs::path file = name;
    const auto bytes = static_cast<double>(fs::file_size(file, absent));
    if (tasks.size() > 1 || absent) continue;
    Kind& kind = kinds[{file.parent_path(), file.extension()}];
    kind = {kind.files + 1, std::max(kind.most_bytes, bytes),
            kind.is_numbered && has_number(file, *tasks.front())};
  }
  std::optional<UnreadInput> largest;
  for (const auto& [place, kind] : kinds) {
    if (kind.files < probed.size()) continue;
    for (const fs::directory_entry& entry : fs::directory_iterator(place.first, absent)) {
      if (entry.path().extension() != place.second || readers.contains(entry.path()) ||
          !entry.is_regular_file(absent) || (kind.is_numbered && !number_in(entry)))
        continue;
      const double ratio =
          static_cast<double>(entry.file_size(absent)) / std::max(kind.most_bytes, least_data_bytes);
      if (ratio > (largest ? largest->ratio : alike_ratio))
        largest = {entry, ratio, kind.is_numbered ? number_in(entry) : std::nullopt};
    }
  }
  return largest;
}

ScriptForecast worst_of(std::vector<TaskForecast> tasks, size_t all_tasks) {
  ScriptForecast whole{
      *std::ranges::max_element(tasks, {}, [](const TaskForecast& task) { return task.time.median; })};
  whole.tasks = std::move(tasks);
  for (const TaskForecast& task : whole.tasks) {
    add_task(task, whole.worst);
    whole.worst.files.inputs.insert(task.files.inputs.begin(), task.files.inputs.end());
    whole.worst.files.folders.insert(task.files.folders.begin(), task.files.folders.end());
    whole.worst.files.absent.insert(task.files.absent.begin(), task.files.absent.end());
    whole.worst.files.outputs.insert(task.files.outputs.begin(), task.files.outputs.end());
  }
  allow_for_unseen(whole, all_tasks - whole.tasks.size());
  return whole;
}

}  // namespace perfcast::forecast
