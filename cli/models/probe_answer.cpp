#include "cli/models/probe_answer.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/duration.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/prediction_text.h"

namespace perfcast::cli {
namespace {

constexpr size_t shown_lines = 10;
constexpr size_t shown_line_bytes = 200;

std::vector<std::string> doubt_sentences(const forecast::Probed& probed) {
  std::vector<std::string> sentences = probed.incidents.doubts;
  if (std::string suspicion = probed.incidents.suspicion(); !probed.is_complete() && !suspicion.empty())
    sentences.push_back(std::move(suspicion));
  return sentences;
}

// The function, for a loop.
std::string name_of(const forecast::JobPhase& phase) {
  const forecast::Followed& place = phase.place;
  if (place.source != trace::CountSource::code) return phase.step.empty() ? place.name() : phase.step;
  return !place.feature.empty() ? base::split(place.feature, ':').at(1)
         : phase.step.empty()   ? "other"
                                : phase.step;
}

std::string detail_of(const forecast::JobPhase& phase) {
  if (phase.period > 0) return fmt::format("every {:.0f} iterations", phase.period);
  const char* unit = phase.place.feature.empty()                        ? "more turns"
                     : phase.place.source == trace::CountSource::output ? "steps"
                                                                        : "iterations";
  return phase.iterations > 0 ? fmt::format("{:.0f} {} of {}", phase.iterations, unit, pace_text(phase.pace))
                              : "";
}

}  // namespace

std::string pace_text(double seconds) {
  return seconds < 1e-3 ? fmt::format("{:.3g}us", 1e6 * seconds) : base::format_duration(seconds);
}

void print_phases(const forecast::Probed& probed) {
  if (!probed.has_skipped && probed.phases.size() < 2) return;
  std::vector<std::vector<std::string>> rows;
  rows.reserve(probed.phases.size());
  for (const forecast::JobPhase& phase : probed.phases) {
    rows.push_back(
        {"", base::format_duration(phase.seconds), name_of(phase), phase.place.where(), detail_of(phase)});
  }
  print_columns(rows, "lrlll");
}

void add_probe_fields(const forecast::Probed& probed, bool lists_files, nlohmann::json& fields) {
  nlohmann::json phases = nlohmann::json::array();
  for (const forecast::JobPhase& phase : probed.phases) {
    const bool has_place = !phase.place.file.empty();
    phases.push_back({{"name", name_of(phase)},
                      {"file", has_place ? nlohmann::json(phase.place.file) : nullptr},
                      {"line", has_place ? nlohmann::json(phase.place.line) : nullptr},
                      {"seconds", phase.seconds},
                      {"detail", detail_of(phase)}});
  }
  fields.update(memory_fields(probed.memory));
  if (lists_files)
    fields["files"] = {{"read", probed.files.inputs},
                       {"written", probed.files.outputs},
                       {"folders", probed.files.folders},
                       {"absent", probed.files.absent},
                       {"all", probed.files.has_all_inputs()}};
  fields.update(
      {{"probe_seconds", probed.probe_seconds},
       {"finished", probed.finished},
       {"complete", probed.is_complete()},
       {"skipped", probed.has_skipped},
       {"phases", std::move(phases)},
       {"caveats", probed.caveats},
       {"doubts", doubt_sentences(probed)},
       {"advice", probed.advice.empty() ? nullptr : nlohmann::json(probed.advice)},
       {"out_of_memory", probed.incidents.is_out_of_memory},
       {"nodes", probed.nodes},
       {"held_memory_bytes", json_number(probed.held_bytes)},
       {"srun", probed.incidents.has_run_srun},
       {"memory_doubt",
        probed.incidents.memory_doubt.empty() ? nullptr : nlohmann::json(probed.incidents.memory_doubt)},
       {"busy", probed.incidents.contention.is_busy()},
       {"calibrated_by", probed.calibrating_scores},
       {"held_back", probed.incidents.held_back}});
}

void print_lower_bound(const std::string& app, const forecast::Probed& probed, bool in_place) {
  fmt::print("{} will take at least {}, {}\n", printable(app),
             base::format_duration(probed.prediction.seconds),
             probed.finished ? "as it ended in the probe"
                             : "from a probe of " + base::format_duration(probed.probe_seconds));
  print_phases(probed);
  for (const std::string& sentence : doubt_sentences(probed)) fmt::print("  {}\n", printable(sentence));
  if (probed.memory) fmt::print("  it needs at least {}\n", bytes_text(probed.memory->bytes));
  print_probe_lines(probed, in_place);
  fmt::print("  no limit can be given{}{}\n", probed.advice.empty() ? "" : "; ", printable(probed.advice));
}

void print_probe_lines(const forecast::Probed& probed, bool in_place) {
  for (const std::string& caveat : probed.caveats) fmt::print("  {}\n", printable(caveat));
  if (probed.calibrating_scores > 0)
    fmt::print("  calibrated by {}\n", counted(probed.calibrating_scores, "earlier forecast"));
  if (const auto& held = probed.incidents.held_back; !held.empty())
    fmt::print("  held back: {}\n", printable(fmt::to_string(fmt::join(held, ", "))));
  if (probed.finished && !in_place) fmt::print("  its results were discarded; run it again to keep them\n");
}

void show_last_lines(const forecast::Probed& probed) {
  if (!probed.finished || probed.is_complete()) return;
  std::vector<std::string> lines;
  std::istringstream output(probed.output);
  for (std::string line; std::getline(output, line);) {
    std::ranges::replace(line, '\t', ' ');
    line.erase(line.find_last_not_of('\r') + 1);
    lines.push_back(line.substr(line.rfind('\r') + 1, shown_line_bytes));  // A progress bar's last state.
  }
  if (!lines.empty()) fmt::print(stderr, "The job's last lines:\n");
  for (size_t i = lines.size() - std::min(lines.size(), shown_lines); i < lines.size(); ++i)
    fmt::print(stderr, "  {}\n", printable(lines[i]));
}

}  // namespace perfcast::cli
