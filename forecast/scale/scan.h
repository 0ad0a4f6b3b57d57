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

// What a count's time rests on.
enum class Basis {
  probed,
  modelled,  // the scaling curve through the probed counts
  at_least,  // its probe gave only a lower bound
  crowded,   // its ranks had to share this machine's cores
  failed,    // it has no time
};

std::string_view name_of(Basis basis);

struct ScannedCount {
  size_t ranks = 1;
  Basis basis = Basis::failed;
  models::Prediction time;
  std::optional<Memory> memory;
  double probe_seconds = 0;
  std::vector<std::string> notes;  // why it is not whole, or what it takes for granted

  bool is_whole() const { return basis == Basis::probed || basis == Basis::modelled; }
};

struct Scan {
  std::string app;
  std::string machine;
  std::string command;  // with its secrets masked
  double started = 0;
  double confidence = 0;
  std::optional<double> deadline;
  double cores_per_rank = 1;
  std::vector<ScannedCount> counts;  // rising

  // Both null where there is none.
  const ScannedCount* first_probed() const;
  const ScannedCount* last_probed() const;
  // Of a whole count, against the first probed one.
  double speed_up(const ScannedCount& count) const;
  double efficiency(const ScannedCount& count) const;
  double core_hours(const ScannedCount& count) const;
  double probing_core_hours() const;
};

// With three probed counts or more, gives the crowded ones the curve's time, and adds the `others`. Returns
// whether there were enough.
bool add_modelled(Scan& scan, const std::vector<size_t>& others);

struct Choice {
  // With a deadline, the cheapest count that meets it. Without one, the probed count at which more stops
  // paying.
  const ScannedCount* count = nullptr;
  std::optional<models::Paying> paying;  // among the probed counts
};

Choice choose_count(const Scan& scan);

}  // namespace perfcast::forecast
