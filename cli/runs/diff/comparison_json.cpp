#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/runs/diff/output.h"

namespace perfcast::cli {
namespace {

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

}  // namespace

nlohmann::json json_of_comparison(const collector::ProfiledRun& before, const collector::ProfiledRun& after,
                                  const collector::Comparison& comparison) {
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

}  // namespace perfcast::cli
