#include "cli/models/scale_answer.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/duration.h"
#include "cli/output.h"
#include "cli/prediction_text.h"
#include "slurm/memory.h"
#include "slurm/times.h"

namespace perfcast::cli {
namespace {

using forecast::Basis;
using forecast::Scan;
using forecast::ScannedCount;

std::vector<std::string> count_row(const Scan& scan, const ScannedCount& count, bool is_chosen) {
  using base::format_duration;
  const std::string ranks = std::to_string(count.ranks);
  if (count.basis == Basis::failed) return {ranks, "failed", "", "", "", "", "", ""};
  const std::string memory = !count.memory ? ""
                                           : (std::isfinite(count.memory->limit) ? "" : "at least ") +
                                                 bytes_text(count.memory->bytes);
  if (!count.is_whole())
    return {ranks, "at least " + format_duration(count.time.seconds), "", "", "", "", memory, ""};
  std::string mark = count.basis == Basis::modelled ? "modelled " : count.is_crowded ? "crowded " : "";
  if (is_chosen) mark += "<- choose";
  return {ranks,
          format_duration(count.time.seconds),
          format_duration(count.time.low) + " to " + format_duration(count.time.high),
          fmt::format("{:.2f}", scan.speed_up(count)),
          percent_text(scan.efficiency(count)),
          count_text(count.core_hours()),
          memory,
          mark};
}

// Each once, with the counts that it is about.
void print_count_notes(const Scan& scan) {
  std::vector<std::pair<std::string, std::vector<size_t>>> notes;
  for (const ScannedCount& count : scan.counts) {
    for (const std::string& note : count.notes) {
      const auto known = std::ranges::find(notes, note, [](const auto& entry) { return entry.first; });
      (known == notes.end() ? notes.emplace_back(note, std::vector<size_t>()) : *known)
          .second.push_back(count.ranks);
    }
  }
  for (const auto& [note, ranks] : notes)
    fmt::print("  at {}: {}\n", fmt::join(ranks, ", "), printable(note));
}

std::string choice_reason(const Scan& scan, const forecast::Choice& choice) {
  if (scan.deadline)
    return fmt::format("it is the cheapest that ends within {} at {:g}% confidence",
                       base::format_duration(*scan.deadline), 100 * scan.confidence);
  const auto probed = std::ranges::count(scan.counts, Basis::probed, &ScannedCount::basis);
  const bool is_largest = std::ranges::none_of(scan.counts, [&](const ScannedCount& other) {
    return other.basis == Basis::probed && other.ranks > choice.count->ranks;
  });
  if (probed == 1) return "no other count has a whole answer";
  if (is_largest) return "more ranks pay all the way to it, so a larger count may be worth a probe";
  if (choice.fastest == choice.count) return "no larger count with a whole answer was faster";
  return fmt::format("the fastest, {}, saves only {} of the time for {:.2g} times the core-hours",
                     choice.fastest->ranks,
                     percent_text(1 - choice.fastest->time.seconds / choice.count->time.seconds),
                     choice.fastest->core_hours() / choice.count->core_hours());
}

nlohmann::json count_json(const Scan& scan, const ScannedCount& count) {
  const bool has_time = count.basis != Basis::failed;
  const bool is_whole = count.is_whole();
  // A value that is not a number, or is infinite, is written as null.
  nlohmann::json all = {{"ranks", count.ranks},
                        {"cores", has_time ? nlohmann::json(count.cores) : nullptr},
                        {"basis", name_of(count.basis)},
                        {"complete", is_whole},
                        {"crowded", count.is_crowded},
                        {"seconds", has_time ? count.time.seconds : NAN},
                        {"low", has_time ? count.time.low : NAN},
                        {"high", is_whole ? count.time.high : NAN},
                        {"speed_up", is_whole ? scan.speed_up(count) : NAN},
                        {"efficiency", is_whole ? scan.efficiency(count) : NAN},
                        {"core_hours", is_whole ? count.core_hours() : NAN},
                        {"request", is_whole ? request_json(count.time) : nullptr},
                        {"request_seconds", is_whole ? count.time.limit : NAN},
                        {"probe_seconds", count.probe_seconds},
                        {"notes", count.notes}};
  all.update(memory_fields(count.memory));
  return all;
}

}  // namespace

void print_scan(const Scan& scan, const forecast::Choice& choice, const std::string& resources) {
  const bool has_memory =
      std::ranges::any_of(scan.counts, [](const ScannedCount& count) { return count.memory.has_value(); });
  std::vector<std::vector<std::string>> rows = {
      {"ranks", "time", fmt::format("{:g}% interval", 100 * scan.confidence), "speed-up", "efficiency",
       "core-hours", has_memory ? "memory" : "", ""}};
  for (const ScannedCount& count : scan.counts)
    rows.push_back(count_row(scan, count, &count == choice.count));
  print_columns(rows, "rrlrrrrl");
  print_count_notes(scan);
  if (choice.count == nullptr) return;
  const ScannedCount& chosen = *choice.count;
  fmt::print("\nRun {} on {}: {}.\n", printable(scan.app), counted(chosen.ranks, "rank"),
             choice_reason(scan, choice));
  if (chosen.basis == Basis::modelled)
    fmt::print("  that count is modelled; add it to --ranks to probe it\n");
  fmt::print("  request {}{}--time={}{}\n", printable(resources), resources.empty() ? "" : " ",
             slurm::format_limit(chosen.time.limit),
             chosen.memory && std::isfinite(chosen.memory->limit)
                 ? " --mem=" + slurm::format_memory(chosen.memory->limit)
                 : "");
  fmt::print("The probes took {} core-hours. For the charts: perfcast report {}\n",
             count_text(scan.probing_core_hours()), printable(scan.app));
}

nlohmann::json scan_json(const Scan& scan, const forecast::Choice& choice) {
  nlohmann::json counts = nlohmann::json::array();
  for (const ScannedCount& count : scan.counts) counts.push_back(count_json(scan, count));
  return {{"app", scan.app},
          {"machine", scan.machine},
          {"confidence", scan.confidence},
          {"deadline", scan.deadline.value_or(NAN)},
          {"counts", std::move(counts)},
          {"pick", choice.count != nullptr ? count_json(scan, *choice.count) : nullptr},
          {"fastest", choice.fastest != nullptr ? nlohmann::json(choice.fastest->ranks) : nullptr},
          {"pays_up_to", choice.paying ? json_number(choice.paying->up_to) : nullptr},
          {"probe_core_hours", scan.probing_core_hours()}};
}

}  // namespace perfcast::cli
