#include "report/validation.h"

#include <algorithm>
#include <cmath>
#include <future>

#include "models/data/folds.h"
#include "models/regression/calibration.h"
#include "models/regression/training.h"

namespace perfcast::report {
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
  for (const size_t index : models::shuffled_indices(groups.size(), seed)) {
    const std::vector<size_t>& group = groups[index];
    const size_t taken = std::min({group.size(), most_repeats, size - split.fitted.size()});
    if (taken == 0) split.unseen.insert(split.unseen.end(), group.begin(), group.end());
    split.fitted.insert(split.fitted.end(), group.end() - static_cast<ptrdiff_t>(taken), group.end());
  }
  return split;
}

std::optional<models::Validated> fit_to(const Evidence& evidence, const std::vector<size_t>& chosen) {
  std::vector<models::Example> examples;
  examples.reserve(chosen.size());
  for (const size_t index : chosen) examples.push_back(evidence.examples[index]);
  const size_t finished = std::ranges::count(examples, false, &models::Example::lower_bound);
  if (finished < models::minimum_examples) return std::nullopt;
  return models::fit_and_validate(examples, evidence.options);
}

// A run's own error has no say in its interval.
std::vector<Judged> out_of_fold(const Evidence& evidence, const std::vector<size_t>& fitted,
                                const std::vector<std::optional<double>>& errors) {
  std::vector<Judged> cases;
  std::vector<double> known;
  for (size_t place = 0; place < fitted.size(); ++place) {
    const models::Example& example = evidence.examples[fitted[place]];
    if (!errors[place] || example.lower_bound || example.seconds <= 0) continue;
    cases.push_back({fitted[place], example.seconds});
    known.push_back(*errors[place]);
  }
  if (known.size() < 2) return {};
  for (size_t place = 0; place < cases.size(); ++place) {
    std::vector<double> others = known;
    others.erase(others.begin() + static_cast<ptrdiff_t>(place));
    const double factor = std::exp(models::calibrate(std::move(others)).margin(drawn_confidence, {}));
    const models::Example& example = evidence.examples[cases[place].example];
    const double modelled = std::exp(models::log_modelled_seconds(example) - known[place]);
    cases[place].predicted = example.question.elapsed + modelled;
    cases[place].low = example.question.elapsed + modelled / factor;
    cases[place].high = example.question.elapsed + modelled * factor;
  }
  return cases;
}

std::vector<CurveStep> learning_steps(const Evidence& evidence, const Groups& groups, size_t most_repeats) {
  size_t usable = 0;
  for (const auto& group : groups) usable += std::min(group.size(), most_repeats);
  const double largest = (1 - least_unseen_share) * static_cast<double>(std::min(usable, most_fitted_runs));
  std::vector<CurveStep> curve;
  const auto next = [&](size_t size) { return usable <= 2 * small_fit ? size * 3 / 2 : size * 2; };
  for (size_t size = models::minimum_examples; static_cast<double>(size) <= largest; size = next(size)) {
    CurveStep step{size};
    for (size_t draw = 0; draw < (size <= small_fit ? draws_of_small_fit : 1); ++draw) {
      Split split = split_runs(groups, size, most_repeats, evidence.options.seed + draw);
      split.unseen.resize(std::min(split.unseen.size(), most_curve_cases));
      const auto fit = split.unseen.empty() ? std::nullopt : fit_to(evidence, split.fitted);
      const auto cases = fit ? judge(fit->regression, evidence, split.unseen) : std::vector<Judged>();
      if (!cases.empty()) step.errors.push_back(mean_error(cases));
    }
    if (!step.errors.empty()) curve.push_back(std::move(step));
  }
  return curve;
}

std::optional<Validation> validate_one(const Evidence& evidence, bool with_curve) {
  const auto differs = [&](const models::Example& example) {
    return example.question.inputs != evidence.examples.front().question.inputs;
  };
  if (std::ranges::none_of(evidence.examples, differs)) return std::nullopt;
  const Groups groups = models::repeat_groups(evidence.examples);
  const size_t most_repeats = evidence.examples.size() <= most_fitted_runs
                                  ? most_fitted_runs
                                  : std::max<size_t>(most_fitted_runs / groups.size(), 1);
  auto curve = std::async(std::launch::async, [&] {
    return with_curve ? learning_steps(evidence, groups, most_repeats) : std::vector<CurveStep>();
  });
  Split split = split_runs(groups, most_fitted_runs, most_repeats, evidence.options.seed);
  std::ranges::sort(split.fitted);  // as in `perfcast train`, so that both give one error
  const auto fit = fit_to(evidence, split.fitted);
  if (!fit) return std::nullopt;
  Validation validation{fit->regression, false, judge(fit->regression, evidence, split.unseen), curve.get()};
  validation.held_back = validation.cases.size() >= fewest_held_back;
  if (!validation.held_back) validation.cases = out_of_fold(evidence, split.fitted, fit->errors);
  if (validation.cases.empty()) return std::nullopt;
  return validation;
}

Evidence in_source_only(Evidence evidence) {
  for (models::Example& example : evidence.examples) {
    for (const std::string& effect : evidence.symptoms) example.question.inputs.erase(effect);
  }
  evidence.options.estimates.clear();
  return evidence;
}

}  // namespace

Validations validate(const App& app) {
  auto by_source =
      std::async(std::launch::async, [&] { return validate_one(in_source_only(app.by_probe), false); });
  return {validate_one(app.by_parameters, true), validate_one(app.by_probe, true), by_source.get()};
}

std::vector<Judged> judge(const models::Regression& regression, const Evidence& evidence,
                          const std::vector<size_t>& examples) {
  const std::vector<std::string> required = regression.required();
  std::vector<Judged> cases;
  std::vector<models::Question> questions;
  for (const size_t index : examples) {
    const models::Example& example = evidence.examples[index];
    const auto has = [&](const std::string& input) { return example.question.inputs.contains(input); };
    if (example.lower_bound || example.seconds <= 0 || !std::ranges::all_of(required, has)) continue;
    cases.push_back({index, example.seconds});
    questions.push_back(example.question);
  }
  if (cases.empty()) return cases;
  try {
    auto next = cases.begin();
    for (const models::Prediction& said : regression.predict(questions, drawn_confidence)) {
      *next = {next->example, next->measured, said.seconds, said.low, said.high};
      ++next;
    }
    return cases;
  } catch (const base::BadInput&) {
    // One has a word where the model knows only numbers. Halving finds it.
    if (examples.size() == 1) return {};
    const auto middle = examples.begin() + std::ssize(examples) / 2;
    cases = judge(regression, evidence, {examples.begin(), middle});
    std::ranges::copy(judge(regression, evidence, {middle, examples.end()}), std::back_inserter(cases));
    return cases;
  }
}

double mean_error(const std::vector<Judged>& cases) {
  double sum = 0;
  for (const Judged& one : cases) sum += std::abs(one.predicted / one.measured - 1);
  return sum / static_cast<double>(cases.size());
}

}  // namespace perfcast::report
