// A scan's probes as short batch jobs. Each prints its allocation's CPUs and its tasks, a line each, and then
// the JSON of `predict`.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <sstream>

#include "base/text.h"
#include "collector/probe/batch_probe.h"
#include "forecast/probe/printed_answer.h"
#include "forecast/scale/probes.h"

namespace perfcast::forecast {
namespace {

// From a list of Slurm's, such as "128(x3),64".
std::vector<size_t> counts_by_node(const std::string& list) {
  std::vector<size_t> counts;
  for (const std::string& item : base::split(list, ',')) {
    size_t count = 0;
    size_t nodes = 1;
    std::istringstream fields(item);
    if (fields >> count && fields.peek() == '(') fields.ignore(2) >> nodes;
    counts.insert(counts.end(), nodes, count);
  }
  return counts;
}

std::string why_it_failed(const collector::BatchProbeOutput& output) {
  if (output.failure) return output.failure->what();
  constexpr std::string_view mark = "error: ";
  std::string why = fmt::format("its probe exited with status {}, and gave no prediction", output.status);
  for (const std::string& line : base::split(output.err, '\n')) {
    if (line.starts_with(mark)) why = line.substr(mark.size());
  }
  return why;
}

ScannedCount count_from(size_t ranks, const collector::BatchProbeOutput& output) {
  std::istringstream printed(output.out);
  std::string cpus;
  std::getline(printed, cpus);
  std::string tasks;
  std::getline(printed, tasks);
  const std::vector<size_t> node_cpus = counts_by_node(cpus);
  ScannedCount count{ranks, std::max(std::reduce(node_cpus.begin(), node_cpus.end()), size_t{1})};
  if (const std::vector<size_t> node_tasks = counts_by_node(tasks); node_tasks.size() > 1)
    count.tasks_per_node = std::ranges::max(node_tasks);
  try {
    take_probed(probed_from(nlohmann::json::parse(printed)), count);
  } catch (const nlohmann::json::exception&) {
    count.notes = {why_it_failed(output)};
    if (output.failure && !output.failure->fix().empty()) count.notes.push_back(output.failure->fix());
  }
  return count;
}

}  // namespace

slurm::SbatchOptions job_options_at(const slurm::SbatchOptions& given, size_t ranks) {
  const auto follows_count = [&](const char* name) {
    return has_placeholder({given.value(name).value_or("")});
  };
  slurm::SbatchOptions filled =
      given.filled([&](const std::string& text) { return with_ranks(text, ranks); });
  if (std::ranges::any_of(sizing_options, follows_count)) return filled;
  if (const slurm::SbatchOption* fixed = given.find("ntasks"))
    throw base::BadInput(fmt::format("{} would give every count the same number of tasks", fixed->spelling),
                         "leave it out, or write --ntasks={ranks}");
  return filled.with("ntasks", std::to_string(ranks));
}

std::vector<ScannedCount> probe_in_jobs(const ScanOptions& options, const slurm::SbatchOptions& given,
                                        const std::vector<std::string>& predict, const base::Warn& warn) {
  std::vector<collector::BatchProbe> probes;
  for (const size_t ranks : options.ranks) {
    std::string line = "echo \"$SLURM_JOB_CPUS_PER_NODE\"; echo \"$SLURM_TASKS_PER_NODE\";";
    for (const auto& words : {predict, with_ranks(options.probe.command, ranks)}) {
      for (const std::string& word : words) line += " " + base::shell_word(word);
    }
    probes.push_back({.line = line,
                      .options = job_options_at(given, ranks),
                      .longest_seconds = options.probe.seconds_in_all()});
  }
  const auto submitted = [&](size_t place, const std::string& id) {
    options.starting(options.ranks[place], id);
  };
  std::vector<ScannedCount> counts;
  bool has_failed = false;
  for (const auto& output : collector::run_batch_probes(probes, options.probe.store, submitted, warn)) {
    counts.push_back(count_from(options.ranks[counts.size()], output));
    if (counts.back().basis == Basis::failed && !output.err.empty() && !std::exchange(has_failed, true))
      options.failed(output.err);
  }
  return counts;
}

}  // namespace perfcast::forecast
