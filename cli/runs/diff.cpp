#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "base/duration.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "collector/profile/comparison.h"
#include "collector/store/store.h"

namespace perfcast::cli {
namespace {

using collector::Comparison;
using collector::FeatureChange;
using collector::ProfiledRun;
using collector::TimeChange;
using collector::TimeEffect;

constexpr size_t changes_in_a_section = 6;  // so that all fit on one screen
constexpr std::array verdict_names = {"slower", "faster", "noise", "unknown"};

template <typename Value>
nlohmann::json given_json(const std::optional<Value>& value) {
  if (!value) return nullptr;
  if constexpr (std::is_same_v<Value, double>) return json_number(*value);
  return *value;
}

nlohmann::json with_source(nlohmann::json entry, const std::string& file, unsigned line) {
  if (!file.empty()) entry.update({{"file", file}, {"line", line}});
  return entry;
}

nlohmann::json json_of_comparison(const ProfiledRun& before, const ProfiledRun& after,
                                  const Comparison& comparison) {
  const bool timed = before.run.seconds && after.run.seconds;
  nlohmann::json all = {
      {"before", json_of(before.run)},
      {"after", json_of(after.run)},
      {"change", timed ? nlohmann::json(*after.run.seconds - *before.run.seconds) : nlohmann::json()},
      {"verdict", verdict_names[static_cast<size_t>(comparison.verdict)]},
      {"noise", std::expm1(comparison.noise.margin)},
      {"noise_pairs", comparison.noise.pairs},
      {"notes", comparison.notes}};
  for (const char* list : {"effects", "settings", "features"}) all[list] = nlohmann::json::array();
  for (const auto& [first, second, clear] : comparison.effects) {
    all["effects"].push_back(with_source({{"kind", collector::layer_names[static_cast<size_t>(second.layer)]},
                                          {"name", second.name},
                                          {"before", first.seconds},
                                          {"after", second.seconds},
                                          {"change", second.seconds - first.seconds},
                                          {"count_before", given_json(first.count)},
                                          {"count_after", given_json(second.count)},
                                          {"clear", clear}},
                                         second.file, second.line));
  }
  for (const auto& [kind, name, first, second] : comparison.settings) {
    const auto value_of = [numeric = kind == "parameter" ||
                                     kind == "ranks"](const std::optional<std::string>& text) {
      return text && numeric ? json_of(base::Params{{"", *text}}).front() : given_json(text);
    };
    nlohmann::json setting = {
        {"kind", kind}, {"name", name}, {"before", value_of(first)}, {"after", value_of(second)}};
    const auto loses_spelling = [&](const std::optional<std::string>& text) {
      return text && value_of(text).is_number() && value_of(text).dump() != *text;
    };
    if (loses_spelling(first) || loses_spelling(second))
      setting["spellings"] = {{"before", given_json(first)}, {"after", given_json(second)}};
    all["settings"].push_back(std::move(setting));
  }
  for (const auto* changes : {&comparison.values, &comparison.counts, &comparison.resources}) {
    for (const auto& [feature, first, second] : *changes) {
      all["features"].push_back(with_source({{"kind", trace::kind_names[static_cast<size_t>(feature.kind)]},
                                             {"name", feature.name},
                                             {"before", given_json(first)},
                                             {"after", given_json(second)}},
                                            feature.file, feature.line));
    }
  }
  return all;
}

// With three digits, as a change is small beside the times themselves.
std::string fine_duration(double seconds) {
  return std::abs(seconds) >= 1 && std::abs(seconds) < 10 ? fmt::format("{:.2f}s", seconds)
                                                          : base::format_duration(seconds);
}

std::string ratio_text(double before, double after) {
  if (!(after / before > 0) || !std::isfinite(after / before)) return "";
  return after >= 2 * before ? fmt::format("x{:.3g}", after / before)
                             : (after > before ? "+" : "") + percent_text(after / before - 1);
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

void print_changes(std::vector<std::vector<std::string>> rows, std::string_view alignment, size_t most) {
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
  print_changes(rows, "rrrrll", most);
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
  print_changes(rows, "lrrrl", most);
}

class Diff : public StoreCommand {
 public:
  void declare(Flags& flags) override {
    flags.text("BEFORE", "", before_, "A run's id, or its start [the run of that app before AFTER]");
    flags.text("AFTER", "", after_, "The run to compare with it [the latest of that app]");
    flags.text("--app", "NAME", app_, "Take this app's latest runs");
    flags.flag("--all", all_, "List every difference");
    declare_store_flags(flags);
  }

  int run() override {
    const auto [before, after, noise] = gather();
    const Comparison comparison = compare(before, after, noise);
    if (json_) {
      print_json(json_of_comparison(before, after, comparison));
      return 0;
    }
    const size_t most = all_ ? SIZE_MAX : changes_in_a_section;
    print_verdict(before, after, comparison);
    print_effects(comparison.effects, most);
    print_settings(comparison.settings);
    print_features("values", all_ ? comparison.values : without_copies(comparison.values), most);
    print_features("counts", comparison.counts, most);
    print_features("resources", comparison.resources, most);
    for (const std::string& note : comparison.notes) fmt::print("note: {}\n", printable(note));
    return 0;
  }

 private:
  std::tuple<ProfiledRun, ProfiledRun, collector::Noise> gather() const {
    const collector::Store store(store_, warn);
    const std::optional<base::Run> named = before_ ? store.find(*before_) : store.latest({app_, machine_});
    if (!named)
      throw base::Error("no runs to compare in " + store_.string(),
                        "record two with: perfcast run -- COMMAND");
    std::vector<base::Run> runs = store.runs({named->app, named->machine});
    if (!after_ && runs.size() < 2)
      throw base::Error(fmt::format("{} has only one run on {}", named->app, named->machine),
                        "record another, or name two runs");
    const base::Run before = before_ ? *named : runs[runs.size() - 2];
    const base::Run after = after_ ? store.find(*after_) : runs.back();
    if (!after_ && before.id == after.id)
      throw base::BadInput(fmt::format("run {:.8} is the latest of {}", before.id, before.app),
                           "name an earlier run, or two");
    if (after.app != before.app || after.machine != before.machine)
      std::ranges::copy(store.runs({after.app, after.machine}), std::back_inserter(runs));
    return {{before, store.profile(before)},
            {after, store.profile(after)},
            collector::estimate_noise(before, after, runs)};
  }

  std::optional<std::string> before_;
  std::optional<std::string> after_;
  std::optional<std::string> app_;
  bool all_ = false;
};

}  // namespace

constinit const Subcommand diff_command = {
    "diff", "Show what changed between two runs, the largest effect first",
    "perfcast diff 3f9c02aa 81d04e77\n  perfcast diff --app lulesh", make<Diff>};

}  // namespace perfcast::cli
