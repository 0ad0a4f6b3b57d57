#include "forecast/probe/probed_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/amount.h"
#include "forecast/memory/growth.h"
#include "instrument/trace/system_features.h"

namespace perfcast::forecast {
namespace {

using collector::MemorySample;
using collector::ScriptStep;

constexpr std::string_view growth_caveat = "its memory grows";
constexpr double told_growth_share = 0.1;
constexpr double told_growth_bytes = 64 << 20;
constexpr double rising_turn_ratio = 1.05;

// For a job that was stopped, the rest of its time goes to the loop that it was in.
std::vector<Saving> savings_of(const Sighting& seen, const std::vector<Permit>& permits,
                               double whole_seconds) {
  const auto& [job, script] = seen.likely;
  const Ledger ledger = ledger_of(job.timeline, permits, script, seen.steps);
  Outlines outlines;
  const double rest = whole_seconds - job.elapsed - ledger.saved(-INFINITY, INFINITY);
  if (seen.ending || rest < job.elapsed) return ledger.savings(outlines, -INFINITY, INFINITY);
  const std::optional<Projection>& projection = seen.estimate.projected.projection;
  const double began = projection ? projection->basis.began : job.elapsed / 2;
  std::vector<Saving> savings = ledger.savings(outlines, -INFINITY, began);
  savings.push_back({.place = projection ? projection->follows : Followed{},
                     .start = began,
                     .last_check = job.elapsed,
                     .end = job.elapsed,
                     .own_seconds = rest,
                     .seconds = rest + ledger.saved(began, INFINITY),
                     .within = ledger.savings(outlines, began, INFINITY)});
  return savings;
}

// Of the last turns of a script's loop, where those were passed over and the turns before took more and more.
double peak_of_last_turns(const std::vector<MemorySample>& samples, const SeenJob& seen) {
  struct Turns {
    std::vector<std::pair<double, double>> peaks;  // with the turn, from 1
    double last = 0;
  };
  std::map<size_t, Turns> loops;
  const double launched = seen.job.timeline.launched;
  for (const ScriptStep& step : seen.script.steps) {
    Turns& turns = loops[step.series];
    turns.last = static_cast<double>(step.turn) + 1;
    if (step.fate == ScriptStep::Fate::passed_over) continue;
    double peak = 0;
    for (auto sample = std::ranges::lower_bound(samples, step.began - launched, {}, &MemorySample::seconds);
         sample != samples.end() && sample->seconds <= step.ended - launched; ++sample)
      peak = std::max(peak, sample->level.bytes);
    if (peak > 0) turns.peaks.emplace_back(turns.last, peak);
  }
  double most = 0;
  for (const auto& [series, turns] : loops) {
    if (turns.peaks.size() < 2) continue;
    const auto [from, before] = turns.peaks[turns.peaks.size() - 2];
    const auto [to, after] = turns.peaks.back();
    if (turns.last <= to || to <= from || after < rising_turn_ratio * before) continue;
    most = std::max({most, std::lerp(before, after, (turns.last - from) / (to - from)),
                     after * std::pow(after / before, std::log(turns.last / to) / std::log(to / from))});
  }
  return most;
}

// Each process's own peak, in case it was too brief for the meter, and the GPUs'.
void add_traced_peaks(const collector::Timeline& timeline, Memory& memory) {
  for (const trace::Trace& process : timeline.traces) {
    for (const trace::Series& series : process.series) {
      if (series.kind != trace::Kind::system || !series.name.ends_with(trace::peak_memory_bytes)) continue;
      const double bytes = series.changes.back().value;
      if (series.name == trace::peak_memory_bytes) {
        memory.bytes = std::max(memory.bytes, bytes);
      } else {
        memory.gpu_bytes = std::max(memory.gpu_bytes.value_or(0), bytes);
      }
    }
  }
}

}  // namespace

void add_memory(const Sighting& seen, const std::vector<Permit>& permits, Probed& probed) {
  if (seen.memory.empty()) return;
  Memory memory;
  add_traced_peaks(seen.likely.job.timeline, memory);
  if (seen.ending && seen.ending->usage.contains(trace::peak_memory_bytes))
    memory.bytes = std::max(memory.bytes, seen.ending->usage.at(trace::peak_memory_bytes));
  // What a lower bound has left out is not sure to come.
  const std::vector<Saving> savings =
      probed.is_complete() ? savings_of(seen, permits, probed.prediction.seconds) : std::vector<Saving>();
  GrownPeak fullest;
  double highest = memory.bytes;
  for (const collector::NodeMemory& node : seen.memory) {
    const GrownPeak peak = grown_peak(node.samples, savings);
    const double last_turns = probed.is_complete() ? peak_of_last_turns(node.samples, seen.likely) : 0;
    probed.held_bytes = std::max(probed.held_bytes, node.peak());
    if (peak.bytes > fullest.bytes) fullest = peak;
    memory.bytes = std::max({memory.bytes, peak.bytes, last_turns});
    highest = std::max({highest, peak.highest_bytes, last_turns});
  }
  const std::string& doubt = seen.incidents.memory_doubt;
  if (probed.is_complete() && doubt.empty()) memory.limit = memory_limit(highest);
  if (!doubt.empty()) probed.caveats.push_back("no --mem can be given, as " + doubt);
  probed.incidents.has_run_srun = std::ranges::any_of(seen.memory, &collector::NodeMemory::has_run_srun);
  probed.memory = memory;
  probed.nodes = seen.memory.size();
  if (highest - probed.held_bytes < told_growth_bytes) return;
  if (fullest.grown_bytes > told_growth_share * memory.bytes) {
    probed.caveats.push_back(
        fmt::format("{}{}, and is taken to go on so: by {} more than the probe saw", growth_caveat,
                    fullest.grows_in.file.empty() ? "" : " in " + describe(fullest.grows_in),
                    base::bytes_text(fullest.grown_bytes)));
  } else if (probed.is_complete() && highest > (1 + 2 * told_growth_share) * memory.bytes) {
    probed.caveats.push_back(
        fmt::format("{} a little, so the request allows for {}", growth_caveat, base::bytes_text(highest)));
  }
}

void add_modelled_memory(const models::ProbeModel& model, const Sighting& seen, Probed& probed) {
  if (!probed.memory || !std::isfinite(probed.memory->limit)) return;
  Memory& memory = *probed.memory;
  const auto modelled =
      model.memory ? modelled_memory(*model.memory, {{seen.estimate.reading.inputs}}).front() : std::nullopt;
  if (!modelled) {
    memory.limit = INFINITY;
    return;
  }
  // The probe's own reckoning of growth rests on a moment, where the model has seen whole runs.
  const double held = probed.held_bytes;
  memory = {std::max(held, modelled->bytes), std::max(memory_limit(held), modelled->limit),
            std::max(memory.gpu_bytes, modelled->gpu_bytes)};
  std::erase_if(probed.caveats, [](const std::string& caveat) { return caveat.starts_with(growth_caveat); });
}

}  // namespace perfcast::forecast
