// Each parameter's effect on a measure, as it was measured.
#include <fmt/format.h>

#include <algorithm>

#include "base/number.h"
#include "base/statistics.h"
#include "report/sections.h"
#include "report/wording.h"

namespace perfcast::report {
namespace {

constexpr size_t most_effects = 12;
constexpr size_t most_levels = 10;
constexpr size_t level_bytes = 40;

// One value of a parameter, or a range of its numbers.
struct Level {
  std::string name;
  std::vector<double> values;  // of the measure
};

// Numbers go in order, and many are put into ranges. Of many words, the commonest are kept.
std::vector<Level> levels_of(const std::map<std::string, std::vector<double>>& by_spelling) {
  std::map<std::pair<double, std::string>, Level> numbers;  // 3.1 and 3.10 may be two versions
  std::vector<Level> words;
  for (const auto& [spelling, values] : by_spelling) {
    const auto number = base::parse_number(spelling);
    Level& level = number ? numbers[{*number, spelling}] : words.emplace_back();
    level.name = spelling.empty() ? "(none)" : clipped(spelling, level_bytes);
    level.values.insert(level.values.end(), values.begin(), values.end());
  }
  std::vector<Level> levels;
  const size_t merged = (numbers.size() + most_levels - 1) / most_levels;
  size_t place = 0;
  std::string first;
  for (const auto& [number, level] : numbers) {
    if (place++ % merged == 0) {
      first = levels.emplace_back(level).name;
      continue;
    }
    levels.back().name = first + "–" + level.name;
    std::ranges::copy(level.values, std::back_inserter(levels.back().values));
  }
  if (words.size() > most_levels) {
    std::ranges::stable_sort(words, std::greater(), [](const Level& level) { return level.values.size(); });
    words.resize(most_levels);
  }
  levels.insert(levels.end(), words.begin(), words.end());
  return levels;
}

struct ParameterEffect {
  std::string parameter;
  Plot plot;
  double least = 0;  // of the levels' medians
  double most = 0;
};

ParameterEffect effect_of(const std::string& parameter, const std::vector<Level>& levels,
                          const PlotAxis& measure) {
  Plot plot{{clipped(parameter)}, measure, {{"median"}}, "middle half"};
  std::vector<PlotPoint>& points = plot.series.front().points;
  for (const auto& [name, values] : levels) {
    points.push_back({static_cast<double>(points.size()), base::median(values),
                      tally(values.size(), "result"), base::quantile(values, 0.25),
                      base::quantile(values, 0.75)});
    plot.x.categories.push_back(name);
  }
  const auto [least, most] = std::ranges::minmax(points, {}, &PlotPoint::y);
  return {parameter, std::move(plot), least.y, most.y};
}

}  // namespace

void add_effects(Section& section, const std::vector<Measured>& measured, const PlotAxis& measure,
                 const Shares& shares) {
  std::map<std::string, std::map<std::string, std::vector<double>>> by_parameter;
  for (const auto& [params, value] : measured) {
    for (const auto& [name, spelling] : *params) by_parameter[name][spelling].push_back(value);
  }
  std::vector<ParameterEffect> effects;
  for (const auto& [name, by_spelling] : by_parameter) {
    if (const auto levels = levels_of(by_spelling); levels.size() > 1)
      effects.push_back(effect_of(name, levels, measure));
  }
  if (effects.empty()) return;
  const auto share_of = [&](const ParameterEffect& effect) {
    return shares.contains(effect.parameter) ? shares.at(effect.parameter) : 0;
  };
  std::ranges::stable_sort(effects, std::greater(), [&](const ParameterEffect& effect) {
    return std::pair(share_of(effect), effect.most - effect.least);
  });
  const ParameterEffect& first = effects.front();
  section.finding +=
      fmt::format("The parameter {} {} most: with its value, the median ranges from {} to {}.",
                  first.plot.x.title, shares.empty() ? "separates the results" : "matters",
                  amount_text(first.least, measure.unit), amount_text(first.most, measure.unit));
  if (effects.size() > most_effects) {
    section.finding +=
        fmt::format(" The strongest {} of {} parameters are drawn.", most_effects, effects.size());
    effects.resize(most_effects);
  }
  for (const ParameterEffect& effect : effects) {
    const std::string share =
        shares.empty() ? "" : fmt::format("{} of the variation. ", share_text(share_of(effect)));
    const bool others = by_parameter.size() > 1 && effects.size() > 1;
    section.figures.push_back(
        {effect.plot.x.title,
         share + (others ? "Median and middle half, as the others vary." : "Median and middle half."),
         effect.plot, Width::third});
  }
}

}  // namespace perfcast::report
