#include "forecast/training/source.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/amount.h"

namespace perfcast::forecast {
namespace {

// With less weight, a lower error is owed to the blend of models more than to the source.
constexpr double least_helping_weight = 0.25;
// With no error to compare, the weight alone must show it.
constexpr double least_convincing_weight = 0.5;

bool helped(const models::Regression& regression) {
  const models::Help help = *regression.help();
  if (!help.error_alone) return help.weight >= least_convincing_weight;
  return help.weight >= least_helping_weight && regression.error() < *help.error_alone;
}

// The parts that were fitted with the source, the probe's first.
std::vector<std::pair<const char*, const models::Regression*>> parts_with_source(const models::Model& model) {
  std::vector<std::pair<const char*, const models::Regression*>> parts;
  if (model.by_probe && model.by_probe->regression.help())
    parts.emplace_back("probe", &model.by_probe->regression);
  if (model.by_parameters && model.by_parameters->regression.help())
    parts.emplace_back("parameters", &model.by_parameters->regression);
  return parts;
}

std::string verdict(const models::Regression& regression) {
  const models::Help help = *regression.help();
  std::string words =
      fmt::format("{} (weight {:.0f}%)", helped(regression) ? "helped" : "did not help", 100 * help.weight);
  if (help.error_alone) {
    words += fmt::format(": the error is {} with it and {} without", base::percent_text(regression.error()),
                         base::percent_text(*help.error_alone));
  } else {
    words += fmt::format(": a model without it needs {} runs", models::minimum_examples);
  }
  return helped(regression) ? words + fmt::format("; runs take {:.3g} times what it says", help.ratio)
                            : words;
}

}  // namespace

bool shares_parameters(const models::Model& source, const std::set<std::string>& parameters) {
  if (!source.by_parameters) return false;
  const auto& known = source.by_parameters->parameters;
  return (known.empty() && parameters.empty()) ||
         std::ranges::any_of(parameters, [&](const std::string& name) { return known.contains(name); });
}

base::BadInput nothing_in_common(const models::Model& source, const std::set<std::string>& parameters) {
  std::vector<std::string> known;
  if (source.by_parameters) {
    for (const auto& [name, fixed] : source.by_parameters->parameters) known.push_back(name);
  }
  const auto listed = [](const auto& names) {
    return names.empty() ? "no parameters" : fmt::format("the parameters {}", fmt::join(names, ", "));
  };
  return base::BadInput(
      fmt::format(
          "the model of {} on {} has nothing in common with these runs: it knows {}{}, and they have {}",
          source.app, source.machine, listed(known),
          source.by_probe ? " and features that they do not record" : "", listed(parameters)),
      "give --from a model of the same program, with parameters of the same names, or leave it out");
}

std::vector<std::string> describe_help(const models::Model& model) {
  std::vector<std::string> lines;
  for (const auto& [name, regression] : parts_with_source(model)) {
    const bool both = model.by_probe && model.by_parameters;
    lines.push_back(fmt::format("{} source, {} on {}, {}.",
                                both ? fmt::format("For the {}, the", name) : "The", model.source->app,
                                model.source->machine, verdict(*regression)));
  }
  return lines;
}

nlohmann::json help_json(const models::Model& model) {
  nlohmann::json all;
  for (const auto& [name, regression] : parts_with_source(model)) {
    const models::Help help = *regression->help();
    const nlohmann::json part = {
        {"runs", help.source_examples},
        {"weight", help.weight},
        {"ratio", help.ratio},
        {"error_alone", help.error_alone ? nlohmann::json(*help.error_alone) : nlohmann::json()},
        {"helped", helped(*regression)}};
    if (all.is_null()) all = part;
    all.update({{"app", model.source->app}, {"machine", model.source->machine}, {name, part}});
  }
  return all;
}

}  // namespace perfcast::forecast
