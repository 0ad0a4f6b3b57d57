// A scan: one job's time at several counts of ranks, and the count to choose.
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "forecast/memory/memory.h"
#include "models/regression/regression.h"
#include "models/scaling/paying.h"

namespace perfcast::forecast {

// What a count's time rests on. Stored scans hold these numbers.
enum class Basis {
  probed = 0,
  modelled = 1,  // the scaling curve through the probed counts
  at_least = 2,  // its probe gave only a lower bound
  failed = 3,    // it has no time
};

std::string_view name_of(Basis basis);

struct ScannedCount {
  size_t ranks = 1;
  size_t cores = 1;           // that the job holds, which may be whole nodes
  size_t tasks_per_node = 0;  // the most, where its probe had several nodes; its memory holds for no more
  Basis basis = Basis::failed;
  models::Prediction time;
  std::optional<Memory> memory;
  // Its ranks had to share this machine's cores. Its time holds here, and tells nothing of the curve.
  bool is_crowded = false;
  double probe_seconds = 0;
  std::vector<std::string> notes;  // why it is not whole, or what it takes for granted

  bool is_whole() const { return basis == Basis::probed || basis == Basis::modelled; }
  double core_hours() const { return core_hours_of(time.seconds); }
  double core_hours_of(double seconds) const { return static_cast<double>(cores) * seconds / 3600; }
};

struct Scan {
  std::string app;
  std::string machine;
  std::string command;  // with its secrets masked
  double started = 0;
  double confidence = 0;
  std::optional<double> deadline;
  std::vector<ScannedCount> counts;  // rising

  // Null where there is none.
  const ScannedCount* first_probed() const;
  // Of a whole count, against the first probed one.
  double speed_up(const ScannedCount& count) const;
  double efficiency(const ScannedCount& count) const;
  double probing_core_hours() const;
};

// Adds the counts that the scan lacks, if three or more were probed uncrowded. Returns whether they were.
bool add_modelled(Scan& scan, const std::vector<size_t>& others);

struct Choice {
  // With a deadline, the cheapest count that meets it. Without one, the probed count at which more stops
  // paying. Null where there is none.
  const ScannedCount* count = nullptr;
  // Both among the probed counts.
  const ScannedCount* fastest = nullptr;
  std::optional<models::Paying> paying;
};

Choice choose_count(const Scan& scan);

}  // namespace perfcast::forecast
