#include "forecast/scale/probes.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/number.h"
#include "base/text.h"
#include "collector/command/naming.h"
#include "collector/command/secrets.h"
#include "forecast/scale/stored_scans.h"
#include "models/scaling/curve.h"

namespace perfcast::forecast {
namespace {

// More than any machine has cores.
constexpr double most_ranks = 1e8;

}  // namespace

std::vector<size_t> parse_counts(std::string_view flag, std::string_view list) {
  const std::string fix = fmt::format("list counts such as: {} 1,2,4,8", flag);
  std::set<size_t> counts;
  for (const std::string& item : base::split(list, ',')) {
    const double count = base::parse_number(base::trimmed(item)).value_or(0);
    if (count < 1 || count > most_ranks || count != std::floor(count))
      throw base::BadInput(fmt::format("{}: \"{}\" is not a count of ranks", flag, item), fix);
    counts.insert(static_cast<size_t>(count));
  }
  if (counts.empty()) throw base::BadInput(fmt::format("{} is empty", flag), fix);
  return {counts.begin(), counts.end()};
}

std::string with_ranks(std::string text, size_t ranks) {
  for (size_t at = text.find(ranks_placeholder); at != std::string::npos;
       at = text.find(ranks_placeholder, at))
    text.replace(at, ranks_placeholder.size(), std::to_string(ranks));
  return text;
}

std::vector<std::string> with_ranks(std::vector<std::string> command, size_t ranks) {
  for (std::string& word : command) word = with_ranks(std::move(word), ranks);
  return command;
}

bool has_placeholder(const std::vector<std::string>& words) { return with_ranks(words, 1) != words; }

void take_probed(const Probed& probed, ScannedCount& count) {
  count.basis = probed.is_complete() ? Basis::probed : Basis::at_least;
  count.time = probed.prediction;
  count.memory = probed.memory;
  count.probe_seconds = probed.probe_seconds;
  count.notes = probed.is_complete() ? probed.caveats : probed.incidents.doubts;
  if (!probed.advice.empty()) count.notes.push_back(probed.advice);
}

Scan finish_scan(const ScanOptions& options, std::vector<ScannedCount> probed, const base::Warn& warn) {
  base::Run shown{.command = options.probe.command};
  collector::mask_secrets(shown);
  Scan scan{.app = collector::default_app(with_ranks(shown.command, options.ranks.front())),
            .machine = options.probe.machine,
            .command = fmt::to_string(fmt::join(shown.command, " ")),
            .started = base::seconds_since_1970(),
            .confidence = options.probe.confidence,
            .deadline = options.deadline,
            .counts = std::move(probed)};
  if (std::ranges::all_of(scan.counts,
                          [](const ScannedCount& count) { return count.basis == Basis::failed; }))
    return scan;
  const size_t largest = options.ranks.back();
  if (!add_modelled(scan, options.others.value_or(std::vector{2 * largest, 4 * largest})) && options.others)
    warn(fmt::format(
        "no count is modelled, as that takes whole answers for {} counts with a core for each rank",
        models::minimum_counts));
  try {
    keep_scan(scan, options.probe.store);
  } catch (const std::exception& fault) {
    warn(fmt::format("the scan is not kept for the report: {}", fault.what()));
  }
  return scan;
}

}  // namespace perfcast::forecast
