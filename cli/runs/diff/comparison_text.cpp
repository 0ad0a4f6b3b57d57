#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/duration.h"
#include "cli/output.h"
#include "cli/runs/diff/output.h"

namespace perfcast::cli {
namespace {

using collector::Comparison;
using collector::FeatureChange;
using collector::ProfiledRun;
using collector::TimeChange;
using collector::TimeEffect;

constexpr size_t changes_in_a_section = 6;  // so that all fit on one screen

std::string ratio_text(double before, double after) {
  if (!(after / before > 0) || !std::isfinite(after / before)) return "";
  return after >= 2 * before ? fmt::format("x{:.3g}", after / before)
                             : (after > before ? "+" : "") + percent_text(after / before - 1);
}

void print_section(std::vector<std::vector<std::string>> rows, std::string_view alignment, size_t most) {
  const size_t count = rows.size() - 1;
  if (count == 0) return;
  rows.resize(1 + std::min(count, most));
  fmt::print("\n");
  print_columns(rows, alignment);
  if (count > most) fmt::print("and {} more; --all lists them\n", count - most);
}

void print_effects(const std::vector<TimeEffect>& effects, size_t most) {
  std::vector<std::vector<std::string>> rows = {
      {"change", "before", "after", "count", "in the mean rank", ""}};
  for (const auto& [before, after, clear] : effects) {
    const double change = after.seconds - before.seconds;
    const bool recounted = before.count && after.count && before.count != after.count;
    const std::string where =
        after.layer == collector::Layer::gpu ? "GPU" : collector::source_line(after.file, after.line);
    rows.push_back({(clear ? "" : "~") + std::string(change > 0 ? "+" : "") + fine_duration(change),
                    fine_duration(before.seconds), fine_duration(after.seconds),
                    recounted ? ratio_text(*before.count, *after.count) : "",
                    where.empty() ? after.name : where, where.empty() ? "" : after.name});
  }
  print_section(rows, "rrrrll", most);
  const auto shown_end = effects.begin() + static_cast<ptrdiff_t>(std::min(effects.size(), most));
  if (!std::ranges::all_of(effects.begin(), shown_end, &TimeEffect::clear))
    fmt::print("~ is too little to tell from noise\n");
}

void print_settings(const std::vector<collector::SettingChange>& settings) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& [kind, name, before, after] : settings) {
    if (kind == "command") {
      rows.push_back({name, "- " + before.value_or("(none)")});
      rows.push_back({"", "+ " + after.value_or("(none)")});
    } else {
      rows.push_back({kind == "parameter" ? "--param " + name : name,
                      before.value_or("(none)") + " -> " + after.value_or("(none)")});
    }
  }
  if (!rows.empty()) fmt::print("\n");
  print_columns(rows, "ll");
}

// A program copies one option into many variables.
std::vector<FeatureChange> without_copies(std::vector<FeatureChange> changes) {
  std::set<std::pair<std::optional<double>, std::optional<double>>> seen;
  std::erase_if(changes, [&](const FeatureChange& change) {
    return !seen.emplace(change.before, change.after).second;
  });
  return changes;
}

void print_features(const char* title, const std::vector<FeatureChange>& changes, size_t most) {
  std::vector<std::vector<std::string>> rows = {{title, "before", "after", "", ""}};
  for (const FeatureChange& change : changes) {
    const collector::Feature& feature = change.feature;
    const auto text_of = [&](const std::optional<double>& value) -> std::string {
      if (!value) return "-";
      if (feature.kind == trace::Kind::value) return fmt::format("{:.8g}", *value);
      if (collector::unit_of(feature.name) == "bytes") return bytes_text(*value);
      return collector::unit_of(feature.name) == "seconds" ? fine_duration(*value) : count_text(*value);
    };
    const bool placed = !feature.file.empty();
    rows.push_back({placed ? collector::source_line(feature.file, feature.line) : feature.name,
                    text_of(change.before), text_of(change.after),
                    ratio_text(std::abs(change.before.value_or(0)), std::abs(change.after.value_or(0))),
                    placed ? collector::name_in_file(feature.name, feature.file) : ""});
  }
  print_section(rows, "lrrrl", most);
}

}  // namespace

std::string fine_duration(double seconds) {
  return std::abs(seconds) >= 1 && std::abs(seconds) < 10 ? fmt::format("{:.2f}s", seconds)
                                                          : base::format_duration(seconds);
}

void print_verdict(const ProfiledRun& before, const ProfiledRun& after, const Comparison& comparison) {
  const auto side_text = [](const base::Run& run) {
    const std::string time = run.seconds ? fine_duration(*run.seconds) : "no time";
    return fmt::format("{} ({:.8}{}{})", time, run.id, run.status == base::Status::ok ? "" : ", ",
                       run.status == base::Status::ok ? "" : name_of(run.status));
  };
  fmt::print("{}: from {} to {}", printable(after.run.app), side_text(before.run), side_text(after.run));
  if (comparison.verdict == TimeChange::unknown) return fmt::print("\n");
  const double change = *after.run.seconds - *before.run.seconds;
  const std::string ratio = ratio_text(*before.run.seconds, *after.run.seconds);
  fmt::print(", {} {}{}{}\n", fine_duration(std::abs(change)), change < 0 ? "less" : "more",
             ratio.empty() ? "" : " (" + ratio + ")",
             comparison.verdict == TimeChange::noise ? ": too little to tell from noise" : "");
  const std::string margin = percent_text(std::expm1(comparison.noise.margin));
  if (comparison.noise.pairs > 0) {
    fmt::print("Equal runs differ by up to {}, going by {} pairs of repeats.\n", margin,
               comparison.noise.pairs);
  } else {
    fmt::print("Equal runs are taken to differ by up to {}; a few repeats of either would measure that.\n",
               margin);
  }
}

void print_changes(const Comparison& comparison, bool all) {
  const size_t most = all ? SIZE_MAX : changes_in_a_section;
  print_effects(comparison.effects, most);
  print_settings(comparison.settings);
  print_features("values", all ? comparison.values : without_copies(comparison.values), most);
  print_features("counts", comparison.counts, most);
  print_features("resources", comparison.resources, most);
  for (const std::string& note : comparison.notes) fmt::print("note: {}\n", printable(note));
}

}  // namespace perfcast::cli
