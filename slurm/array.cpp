#include "slurm/array.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"

namespace perfcast::slurm {
namespace {

// No site's MaxArraySize allows a higher one.
constexpr uint32_t highest_task = 4'000'000;

}  // namespace

std::optional<JobArray> parse_array(std::string_view text) {
  static const RE2 range(R"(\[?\s*(\d{1,9})\]?(?:-(\d{1,9})\]?(?::(\d{1,9})\]?)?)?(?:%(\d{1,9}))?)");
  const auto number = [](const std::string& digits, uint32_t absent) {
    return digits.empty() ? absent : static_cast<uint32_t>(std::stoul(digits));
  };
  JobArray array;
  std::vector<bool> is_task;
  for (const std::string& piece : base::split(text, ',')) {
    if (piece.empty()) continue;
    uint32_t first = 0;
    std::string end;
    std::string stride;
    std::string limit;
    if (!RE2::FullMatch(piece, range, &first, &end, &stride, &limit)) return std::nullopt;
    const uint32_t last = number(end, first);
    const uint32_t step = number(stride, 1);
    if (last < first || last > highest_task || step == 0) return std::nullopt;
    is_task.resize(std::max<size_t>(is_task.size(), last + 1));
    for (uint32_t task = first; task <= last; task += step) is_task[task] = true;
    if (array.most_at_once == 0) array.most_at_once = number(limit, 0);
  }
  for (uint32_t task = 0; task < is_task.size(); ++task) {
    if (is_task[task]) array.tasks.push_back(task);
  }
  return array.tasks.empty() ? std::nullopt : std::optional(std::move(array));
}

std::vector<std::string> task_variables(const JobArray& array, uint32_t task) {
  const std::vector<uint32_t>& tasks = array.tasks;
  const uint32_t step = tasks.size() > 1 ? tasks[1] - tasks[0] : 1;
  const bool is_even = std::ranges::adjacent_find(tasks, [&](uint32_t one, uint32_t next) {
                         return next - one != step;
                       }) == tasks.end();
  return {fmt::format("SLURM_ARRAY_TASK_ID={}", task), fmt::format("SLURM_ARRAY_TASK_COUNT={}", tasks.size()),
          fmt::format("SLURM_ARRAY_TASK_MIN={}", tasks.front()),
          fmt::format("SLURM_ARRAY_TASK_MAX={}", tasks.back()),
          fmt::format("SLURM_ARRAY_TASK_STEP={}", is_even ? step : 1)};
}

}  // namespace perfcast::slurm
