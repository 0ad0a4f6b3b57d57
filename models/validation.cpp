#include "models/validation.h"

#include <algorithm>
#include <cmath>
#include <future>

#include "base/error.h"
#include "models/data/folds.h"
#include "models/regression/calibration.h"
#include "models/regression/reweighting.h"
#include "models/regression/training.h"

namespace perfcast::models {
namespace {

using Groups = std::vector<std::vector<size_t>>;

// A cross-validated fit to so many takes about a second, and its cost grows with their cube.
constexpr size_t most_fitted_runs = 250;
// With fewer runs left over, cross-validation gives the surer error.
constexpr size_t fewest_held_back = 100;
// Small fits vary most with the choice of their runs, and cost least.
constexpr size_t draws_of_small_fit = 3;
constexpr size_t small_fit = 32;
constexpr size_t most_curve_cases = 500;
// A step of the curve leaves at least this share of the inputs to be judged on.
constexpr double least_unseen_share = 0.25;

struct Split {
  std::vector<size_t> fitted;
  std::vector<size_t> unseen;  // none is a repeat of a fitted one
};

// Where inputs have many repeats, the fit gets a few of each.
Split split_runs(const Groups& groups, size_t size, size_t most_repeats, uint64_t seed) {
  Split split;
  for (const size_t index : shuffled_indices(groups.size(), seed)) {
    const std::vector<size_t>& group = groups[index];
    const size_t taken = std::min({group.size(), most_repeats, size - split.fitted.size()});
    if (taken == 0) split.unseen.insert(split.unseen.end(), group.begin(), group.end());
    split.fitted.insert(split.fitted.end(), group.end() - static_cast<ptrdiff_t>(taken), group.end());
  }
  return split;
}

std::optional<Regression> fit_to(const std::vector<Example>& examples, const FitOptions& options,
                                 const std::vector<size_t>& chosen) {
  std::vector<Example> fitted;
  fitted.reserve(chosen.size());
  for (const size_t index : chosen) fitted.push_back(examples[index]);
  const size_t finished = std::ranges::count(fitted, false, &Example::lower_bound);
  if (finished < minimum_examples) return std::nullopt;
  return Regression::fit(fitted, options);
}

// A run's own error has no say in its interval.
std::vector<Judged> out_of_fold(const std::vector<Example>& examples, const std::vector<size_t>& fitted,
                                const std::vector<std::optional<double>>& errors) {
  std::vector<Judged> cases;
  std::vector<double> known;
  for (size_t place = 0; place < fitted.size(); ++place) {
    const Example& example = examples[fitted[place]];
    if (!errors[place] || example.lower_bound || example.seconds <= 0) continue;
    cases.push_back({fitted[place], example.seconds});
    known.push_back(*errors[place]);
  }
  if (known.size() < 2) return {};
  for (size_t place = 0; place < cases.size(); ++place) {
    std::vector<double> others = known;
    others.erase(others.begin() + static_cast<ptrdiff_t>(place));
    const double factor = std::exp(calibrate(std::move(others)).margin(judged_confidence, {}));
    const Example& example = examples[cases[place].example];
    const double modelled = std::exp(log_modelled_seconds(example) - known[place]);
    cases[place].predicted = example.question.elapsed + modelled;
    cases[place].low = example.question.elapsed + modelled / factor;
    cases[place].high = example.question.elapsed + modelled * factor;
  }
  return cases;
}

std::vector<CurveStep> learning_steps(const std::vector<Example>& examples, const FitOptions& options,
                                      const Groups& groups, size_t most_repeats) {
  size_t usable = 0;
  for (const auto& group : groups) usable += std::min(group.size(), most_repeats);
  const double largest = (1 - least_unseen_share) * static_cast<double>(std::min(usable, most_fitted_runs));
  std::vector<CurveStep> curve;
  const auto next = [&](size_t size) { return usable <= 2 * small_fit ? size * 3 / 2 : size * 2; };
  for (size_t size = minimum_examples; static_cast<double>(size) <= largest; size = next(size)) {
    CurveStep step{size};
    for (size_t draw = 0; draw < (size <= small_fit ? draws_of_small_fit : 1); ++draw) {
      Split split = split_runs(groups, size, most_repeats, options.seed + draw);
      split.unseen.resize(std::min(split.unseen.size(), most_curve_cases));
      const auto fit = split.unseen.empty() ? std::nullopt : fit_to(examples, options, split.fitted);
      const auto cases = fit ? judge(*fit, examples, split.unseen) : std::vector<Judged>();
      if (!cases.empty()) step.errors.push_back(mean_error(cases));
    }
    if (!step.errors.empty()) curve.push_back(std::move(step));
  }
  return curve;
}

}  // namespace

std::optional<Validation> validate(const std::vector<Example>& examples, const ValidationOptions& options) {
  const auto differs = [&](const Example& example) {
    return example.question.inputs != examples.front().question.inputs;
  };
  if (std::ranges::none_of(examples, differs)) return std::nullopt;
  const Groups groups = repeat_groups(examples);
  const size_t most_repeats = examples.size() <= most_fitted_runs
                                  ? most_fitted_runs
                                  : std::max<size_t>(most_fitted_runs / groups.size(), 1);
  auto curve = std::async(std::launch::async, [&] {
    return options.with_curve ? learning_steps(examples, options.fit, groups, most_repeats)
                              : std::vector<CurveStep>();
  });
  Split split = split_runs(groups, most_fitted_runs, most_repeats, options.fit.seed);
  std::ranges::sort(split.fitted);  // as in `perfcast train`, so that both give one error
  const auto fit = fit_to(examples, options.fit, split.fitted);
  if (!fit) return std::nullopt;
  Validation validation{*fit, false, judge(*fit, examples, split.unseen), curve.get()};
  validation.held_back = validation.cases.size() >= fewest_held_back;
  if (!validation.held_back) validation.cases = out_of_fold(examples, split.fitted, held_out_errors(*fit));
  if (validation.cases.empty()) return std::nullopt;
  return validation;
}

std::vector<Judged> judge(const Regression& regression, const std::vector<Example>& examples,
                          const std::vector<size_t>& chosen) {
  const std::vector<std::string> required = regression.required();
  std::vector<Judged> cases;
  std::vector<Question> questions;
  for (const size_t index : chosen) {
    const Example& example = examples[index];
    const auto has = [&](const std::string& input) { return example.question.inputs.contains(input); };
    if (example.lower_bound || example.seconds <= 0 || !std::ranges::all_of(required, has)) continue;
    cases.push_back({index, example.seconds});
    questions.push_back(example.question);
  }
  if (cases.empty()) return cases;
  try {
    auto next = cases.begin();
    for (const Prediction& said : regression.predict(questions, judged_confidence)) {
      *next = {next->example, next->measured, said.seconds, said.low, said.high};
      ++next;
    }
    return cases;
  } catch (const base::BadInput&) {
    // One has a word where the model knows only numbers. Halving finds it.
    if (chosen.size() == 1) return {};
    const auto middle = chosen.begin() + std::ssize(chosen) / 2;
    cases = judge(regression, examples, {chosen.begin(), middle});
    std::ranges::copy(judge(regression, examples, {middle, chosen.end()}), std::back_inserter(cases));
    return cases;
  }
}

double mean_error(const std::vector<Judged>& cases) {
  double sum = 0;
  for (const Judged& one : cases) sum += std::abs(one.predicted / one.measured - 1);
  return sum / static_cast<double>(cases.size());
}

}  // namespace perfcast::models
