#include "tuner/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/amount.h"
#include "forecast/parameters/parameters.h"
#include "models/scaling/paying.h"
#include "study/file/resources.h"

namespace perfcast::tuner {
namespace {

using study::Point;

// Of a larger space, a sample of this size is weighed, which takes about a second.
constexpr size_t most_options = 20'000;

std::vector<Point> points_to_weigh(const study::Space& space, uint64_t seed, const base::Warn& warn) {
  if (space.is_listed() && space.points().size() <= most_options) return space.points();
  warn(fmt::format("the study has more than {0} options, so a random {0} are weighed", most_options));
  study::Random random(seed);
  return space.sample(most_options, random);
}

std::vector<models::Prediction> predict_all(const models::Model& model, const study::Space& space,
                                            const std::vector<Point>& points, double confidence,
                                            const base::Warn& warn) {
  const std::set<std::string> known = parameter_names(model);
  std::vector<std::string> choices;
  std::vector<std::string> unknown;
  for (const study::Parameter& parameter : space.parameters()) {
    if (parameter.count() > 1)
      (known.contains(parameter.name()) ? choices : unknown).push_back(parameter.name());
  }
  if (choices.empty() && !unknown.empty()) {
    throw base::BadInput(fmt::format("the model of {} knows none of the study's choices: {}", model.app,
                                     fmt::join(unknown, ", ")),
                         fmt::format("its parameters are: {}", fmt::join(known, ", ")));
  }
  if (!unknown.empty())
    warn(fmt::format("the model of {} knows nothing of the effect of {}", model.app,
                     fmt::join(unknown, ", ")));
  std::vector<base::Params> questions;
  questions.reserve(points.size());
  for (const Point& point : points) {
    std::erase_if(questions.emplace_back(space.params_of(point)),
                  [&](const auto& entry) { return !known.contains(entry.first); });
  }
  return forecast::predict_from_parameters(model, questions, confidence);
}

double cost_of(const study::Study& study, const Point& point, double cores, double seconds) {
  if (!study.cost) return cores * seconds / 3600;
  const auto of_parameter = study::lookup_in(study.problem.space.parameters(), point);
  const double cost = study.cost->number([&](const std::string& name) -> study::Expression::Value {
    return name == "seconds" ? seconds : name == "cores" ? cores : of_parameter(name);
  });
  if (std::isfinite(cost)) return cost;
  throw base::BadInput(fmt::format("{}: the cost {} has no finite value for some options",
                                   study.file.string(), study.cost->text()));
}

// Each value is given the best of its options.
Scaling scaling_of(size_t index, const study::Space& space, const std::vector<Point>& points,
                   const std::vector<CostedOption>& options) {
  std::map<double, double> fastest;
  for (size_t i = 0; i < points.size(); ++i) {
    if (!is_present(space.parameters(), points[i], index)) continue;
    double& seconds = fastest.try_emplace(points[i][index], INFINITY).first->second;
    seconds = std::min(seconds, options[i].time.seconds);
  }
  const models::Paying paying = models::find_paying(fastest);
  return {space.parameters()[index].name(), paying.up_to, fastest.rbegin()->first, paying.further_saving};
}

// Returns how many.
size_t drop_too_large(double node_bytes, std::vector<Point>& points, std::vector<CostedOption>& options) {
  const auto need = [](const CostedOption& option) {
    return !option.memory                        ? 0
           : std::isfinite(option.memory->limit) ? option.memory->limit
                                                 : forecast::memory_limit(option.memory->bytes);
  };
  const double least = need(std::ranges::min(options, {}, need));
  if (least > node_bytes) {
    throw base::Error(fmt::format("no option fits a node's {}: the smallest needs {}",
                                  base::bytes_text(node_bytes), base::bytes_text(least)),
                      "add options with more nodes, or give a larger --node-memory");
  }
  std::vector<Point> kept;
  for (size_t i = 0; i < points.size(); ++i) {
    if (need(options[i]) <= node_bytes) kept.push_back(std::move(points[i]));
  }
  points = std::move(kept);
  return std::erase_if(options, [&](const CostedOption& option) { return need(option) > node_bytes; });
}

void keep_front(std::vector<CostedOption> options, std::optional<double> deadline_seconds,
                ResourceAdvice& advice) {
  std::ranges::stable_sort(
      options, {}, [](const CostedOption& option) { return std::pair(option.time.seconds, option.cost); });
  const CostedOption* pick = nullptr;
  for (const CostedOption& option : options) {
    const bool is_in_time = !deadline_seconds || option.time.ends_within(*deadline_seconds);
    if (is_in_time && (!pick || option.cost < pick->cost)) pick = &option;
  }
  double cheapest = INFINITY;
  for (const CostedOption& option : options) {
    if (&option == pick) advice.pick = advice.front.size();
    if (&option == pick || option.cost < cheapest) advice.front.push_back(option);
    cheapest = std::min(cheapest, option.cost);
  }
}

}  // namespace

std::set<std::string> parameter_names(const models::Model& model) {
  std::set<std::string> names;
  for (const auto& [name, fixed] : forecast::parameter_part(model).parameters) names.insert(name);
  return names;
}

ResourceAdvice advise(const models::Model& model, const study::Study& study,
                      std::optional<double> deadline_seconds, double confidence, uint64_t seed,
                      const base::Warn& warn, std::optional<double> node_bytes) {
  const study::Space& space = study.problem.space;
  std::vector<Point> points = points_to_weigh(space, seed, warn);
  const std::vector<models::Prediction> times = predict_all(model, space, points, confidence, warn);
  const study::Resources resources = study::resources_of(study);
  if (!study.problem.cores && resources.core_factors.empty() &&
      (!study.cost || study.cost->names().contains("cores")))
    warn(fmt::format(
        "every option counts as one core; if not, add to {} a line such as: cores = \"ranks * threads\"",
        study.file.string()));
  std::vector<CostedOption> options;
  options.reserve(points.size());
  for (size_t i = 0; i < points.size(); ++i) {
    const double cores = study.problem.cores ? study.problem.cores(points[i])
                                             : resources.cores_of(space.parameters(), points[i]);
    const auto cost_at = [&](double seconds) { return cost_of(study, points[i], cores, seconds); };
    options.push_back({space.params_of(points[i]), times[i], cores, cost_at(times[i].seconds),
                       cost_at(times[i].low), cost_at(times[i].high)});
  }
  std::vector<base::Params> questions;
  std::ranges::transform(options, std::back_inserter(questions), &CostedOption::params);
  const auto memories = forecast::memory_from_parameters(model, questions);
  for (size_t i = 0; i < options.size(); ++i) options[i].memory = memories[i];
  ResourceAdvice advice{.considered = options.size()};
  if (node_bytes) advice.too_large = drop_too_large(*node_bytes, points, options);
  const std::set<std::string> known = parameter_names(model);
  for (const size_t index : resources.counts) {
    const study::Parameter& parameter = space.parameters()[index];
    const auto has_it = [&](const Point& point) { return is_present(space.parameters(), point, index); };
    if (parameter.count() > 1 && known.contains(parameter.name()) && std::ranges::any_of(points, has_it))
      advice.scaling.push_back(scaling_of(index, space, points, options));
  }
  keep_front(std::move(options), deadline_seconds, advice);
  return advice;
}

}  // namespace perfcast::tuner
