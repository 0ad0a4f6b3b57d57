// The latest scan of `perfcast scale`: one job, probed at several counts of ranks.
#include <fmt/chrono.h>
#include <fmt/format.h>

#include "base/local_time.h"
#include "report/sections.h"
#include "report/wording.h"

namespace perfcast::report {
namespace {

using forecast::Basis;
using forecast::Scan;
using forecast::ScannedCount;

// The probed and the modelled counts, each as `place` has it.
std::vector<PlotSeries> scan_series(const Scan& scan, const auto& place) {
  std::vector<PlotSeries> all = {{"probed", Mark::line, Colour::blue},
                                 {"modelled", Mark::dots, Colour::purple}};
  for (const ScannedCount& count : scan.counts) {
    if (count.is_whole()) all[count.basis == Basis::probed ? 0 : 1].points.push_back(place(count));
  }
  if (all.back().points.empty()) all.pop_back();
  return all;
}

void add_scan_plots(Section& section, const Scan& scan) {
  const auto ranks = [](const ScannedCount& count) { return static_cast<double>(count.ranks); };
  const std::string interval = fmt::format("{:g}% interval", 100 * scan.confidence);
  const PlotAxis counts{"ranks", Unit::number, true};
  std::vector<PlotSeries> times = scan_series(scan, [&](const ScannedCount& count) {
    return PlotPoint{ranks(count), count.time.seconds, "", count.time.low, count.time.high};
  });
  PlotSeries ideal{"ideal", Mark::guide, Colour::grey};
  PlotSeries deadline{"deadline", Mark::guide, Colour::amber};
  for (const ScannedCount& count : scan.counts) {
    if (!count.is_whole()) continue;
    ideal.points.push_back({ranks(count), count.time.seconds * scan.efficiency(count)});
    if (scan.deadline) deadline.points.push_back({ranks(count), *scan.deadline});
  }
  times.push_back(ideal);
  if (scan.deadline) times.push_back(deadline);
  section.figures.push_back(
      {"Time by ranks", "A modelled count was not probed, and follows the curve through those that were.",
       Plot{counts, {"time", Unit::seconds, true}, times, interval}});
  section.figures.push_back(
      {"Efficiency by ranks", "The speed-up over the first probed count, as a share of the ideal.",
       Plot{counts, {"efficiency", Unit::fraction}, scan_series(scan, [&](const ScannedCount& count) {
              return PlotPoint{ranks(count), scan.efficiency(count)};
            })}});
}

PageTable scan_table(const Scan& scan, const ScannedCount* chosen) {
  PageTable table{{"ranks", "time", "speed-up", "efficiency", "core-hours", "memory", "note"}, "rrrrrrl"};
  for (const ScannedCount& count : scan.counts) {
    std::vector<std::string> notes = count.notes;
    if (count.basis == Basis::modelled) notes.insert(notes.begin(), "modelled");
    if (&count == chosen) notes.insert(notes.begin(), "the choice");
    const bool is_whole = count.is_whole();
    table.rows.push_back({{whole_text(count.ranks),
                           count.basis == Basis::failed
                               ? "failed"
                               : (count.basis == Basis::at_least ? "≥ " : "") + time_text(count.time.seconds),
                           is_whole ? fmt::format("{:.2f}", scan.speed_up(count)) : "",
                           is_whole ? share_text(scan.efficiency(count)) : "",
                           is_whole ? amount_text(count.core_hours(), Unit::number) : "",
                           count.memory ? base::bytes_text(count.memory->bytes) : "",
                           fmt::to_string(fmt::join(notes, "; "))}});
  }
  return table;
}

std::string scan_finding(const Scan& scan, const ScannedCount* chosen) {
  if (scan.first_probed() == nullptr) return "No count's probe gave a whole answer.";
  if (chosen == nullptr) return fmt::format("No count is sure to end within {}.", time_text(*scan.deadline));
  return fmt::format("{} {}: about {}, at an efficiency of {}.",
                     scan.deadline
                         ? fmt::format("The cheapest count that ends within {} is", time_text(*scan.deadline))
                         : "Among the probed counts, more ranks pay up to",
                     chosen->ranks, time_text(chosen->time.seconds), share_text(scan.efficiency(*chosen)));
}

}  // namespace

Section scan_section(const AppData& app) {
  Section section{"scale", "How many ranks"};
  if (!app.scan) return section;
  const Scan& scan = *app.scan;
  const ScannedCount* chosen = forecast::choose_count(scan).count;
  section.finding = scan_finding(scan, chosen);
  if (scan.first_probed() != nullptr) add_scan_plots(section, scan);
  section.figures.push_back(
      {"Each count",
       fmt::format("Probed from {} at {:%F %R}: {}", scan.machine,
                   base::local_time(static_cast<time_t>(scan.started)), clipped(scan.command)),
       scan_table(scan, chosen), Width::full});
  return section;
}

}  // namespace perfcast::report
