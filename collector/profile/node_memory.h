// The feature `node_memory_bytes`: the peak of all of a run's processes together, on each of its nodes.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collector/memory/memory_log.h"
#include "collector/profile/profile.h"
#include "instrument/trace/reader.h"

namespace perfcast::collector {

// The most that any process of a rank has held, by host and rank.
struct RankPeaks {
  std::map<std::string, std::map<int, double>> hosts;

  void add(const std::filesystem::path& trace_file, const trace::Trace& process);
};

// A host whose meter could not start, as in a container, counts with the sum of its ranks. A brief process
// may have escaped the meter, so the fullest node has no less than `largest_process` or any rank. None where
// no node was metered.
std::optional<Feature> node_memory(const std::vector<NodeMemory>& nodes, const RankPeaks& ranks,
                                   double largest_process);

}  // namespace perfcast::collector
