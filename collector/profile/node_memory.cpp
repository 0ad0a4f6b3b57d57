#include "collector/profile/node_memory.h"

#include <algorithm>
#include <numeric>

#include "instrument/trace/system_features.h"

namespace perfcast::collector {

void RankPeaks::add(const std::filesystem::path& trace_file, const trace::Trace& process) {
  const auto memory = std::ranges::find(process.series, trace::peak_memory_bytes, &trace::Series::name);
  if (memory == process.series.end()) return;
  const std::string name = trace_file.stem().stem().stem();  // RANK.HOST.PID.START.trace
  double& peak = hosts[name.substr(name.find('.') + 1)][process.rank];
  peak = std::max(peak, memory->changes.back().value);
}

std::optional<Feature> node_memory(const std::vector<NodeMemory>& nodes, const RankPeaks& ranks,
                                   double largest_process) {
  if (nodes.empty()) return std::nullopt;
  std::vector<double> peaks;
  std::ranges::transform(nodes, std::back_inserter(peaks), &NodeMemory::peak);
  for (const auto& [host, of_ranks] : ranks.hosts) {
    double sum = 0;
    for (const auto& [rank, peak] : of_ranks) {
      sum += peak;
      largest_process = std::max(largest_process, peak);
    }
    if (std::ranges::count(nodes, host, &NodeMemory::host) == 0) peaks.push_back(sum);
  }
  std::ranges::sort(peaks);
  peaks.back() = std::max(peaks.back(), largest_process);
  return Feature{.name = trace::node_memory_bytes,
                 .kind = trace::Kind::system,
                 .min = peaks.front(),
                 .max = peaks.back(),
                 .sum = std::reduce(peaks.begin(), peaks.end())};
}

}  // namespace perfcast::collector
