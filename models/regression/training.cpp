// Regression::fit: cross-validates the whole procedure, selection included, then runs it on all examples.
#include "models/regression/training.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "models/data/folds.h"
#include "models/data/sizes.h"
#include "models/regression/correction.h"
#include "models/regression/drivers.h"
#include "models/regression/extrapolation.h"
#include "models/regression/parts.h"
#include "models/trend/candidates.h"
#include "models/trend/selection.h"

namespace perfcast::models {
namespace {

// More runs than this no longer improve a trend of a few hundred terms.
constexpr size_t most_trend_runs = 4000;
// Fitting all columns costs the cube of their number, so beyond this even parameters are selected.
constexpr size_t most_columns = 256;
// Further folds are skipped once so many errors are known.
constexpr size_t enough_errors = 2000;
// A run that ended with its probe leaves nothing to model, and has no logarithm.
constexpr double least_modelled_share = 0.01;
constexpr double least_seconds = 1e-30;
constexpr double most_seconds = 1e30;

// The first runs, and at least one that finished.
Dataset thinned(const Dataset& sample) {
  Dataset kept(sample.begin(), sample.begin() + std::min<ptrdiff_t>(std::ssize(sample), most_trend_runs));
  if (std::ranges::all_of(kept, &Observation::lower_bound)) {
    kept.front() = *std::ranges::find(sample, false, &Observation::lower_bound);
  }
  return kept;
}

// The columns that a fit kept, and its trend over them.
struct Fit {
  Encoding encoding;
  std::vector<FeatureRow> rows;  // of all examples, in the kept columns
  Dataset sample;                // the fitted ones; views of `rows`
  Trend trend;
};

class RegressionTraining {
 public:
  RegressionTraining(const std::vector<Example>& examples, const FitOptions& options)
      : examples_(examples),
        options_(options),
        encoding_(make_encoding(find_domains(examples))),
        order_(shuffled_indices(examples.size(), options.seed)) {
    for (const Example& example : examples) rows_.push_back(encoding_.encode(example.question.inputs));
    if (encoding_.columns.size() > most_columns) options_.select = true;
    candidates_ = find_candidates(rows_, encoding_, options_);
  }

  Fit fit_all() const { return fit(order_); }

  // For each example: whether it was cut short more than the margin later than the finished ones alone
  // foretell.
  std::vector<bool> find_unforeseen(const Calibration& calibration) const {
    std::vector<bool> unforeseen(examples_.size());
    std::vector<size_t> finished = order_;
    if (std::erase_if(finished, [&](size_t index) { return examples_[index].lower_bound; }) == 0)
      return unforeseen;
    const Fit alone = fit(finished);
    for (size_t index = 0; index < examples_.size(); ++index) {
      if (!examples_[index].lower_bound) continue;
      const double error =
          log_modelled_seconds(examples_[index]) - alone.trend.log_seconds(alone.rows[index]);
      unforeseen[index] = is_unforeseen(error, calibration);
    }
    return unforeseen;
  }

  std::vector<HeldOut> cross_validate() const {
    const std::vector<size_t> folds = assign_folds(examples_, options_.seed);
    std::vector<HeldOut> held_out;
    for (size_t fold = 0; fold <= std::ranges::max(folds) && held_out.size() < enough_errors; ++fold) {
      std::vector<size_t> fitted;
      std::vector<size_t> tested;
      for (const size_t index : order_) (folds[index] == fold ? tested : fitted).push_back(index);
      test(fit(fitted), tested, held_out);
    }
    return held_out;
  }

 private:
  Dataset sample_of(const std::vector<size_t>& indices, const std::vector<FeatureRow>& rows) const {
    Dataset sample;
    for (const size_t index : indices) {
      sample.push_back({rows[index], log_modelled_seconds(examples_[index]), examples_[index].lower_bound});
    }
    return sample;
  }

  Fit fit(const std::vector<size_t>& indices) const {
    std::vector<Term> terms =
        select_terms(thinned(sample_of(indices, rows_)), encoding_, candidates_, options_.select);
    std::set<size_t> used;
    for (const Term& term : terms) {
      for (const Factor& factor : term.factors) used.insert(factor.column);
    }
    const std::vector<size_t> columns(used.begin(), used.end());
    for (Term& term : terms) {
      for (Factor& factor : term.factors)
        factor.column = std::distance(used.begin(), used.find(factor.column));
    }
    // A parameter that never varied keeps its domain, so that another value of it is flagged.
    Fit result{.encoding = options_.select ? encoding_.subset(columns) : encoding_};
    for (const FeatureRow& row : rows_) {
      FeatureRow& kept = result.rows.emplace_back();
      for (const size_t column : columns) kept.push_back(row[column]);
    }
    result.sample = sample_of(indices, result.rows);
    result.trend = fit_trend(thinned(result.sample), result.encoding, terms);
    return result;
  }

  void test(const Fit& fit, const std::vector<size_t>& indices, std::vector<HeldOut>& held_out) const {
    std::vector<FeatureRow> rows;
    rows.reserve(indices.size());
    for (const size_t index : indices) rows.push_back(fit.rows[index]);
    const std::vector<double> corrected =
        corrections(fit_correction(fit.sample, fit.trend, options_.seed), fit.trend, rows);
    for (size_t place = 0; place < indices.size(); ++place) {
      const Example& example = examples_[indices[place]];
      held_out.push_back({.example = indices[place],
                          .error = log_modelled_seconds(example) - fit.trend.log_seconds(rows[place]),
                          .correction = corrected[place],
                          .leverage = fit.trend.leverage(rows[place]),
                          .lower_bound = example.lower_bound});
    }
  }

  const std::vector<Example>& examples_;
  FitOptions options_;
  Encoding encoding_;
  std::vector<size_t> order_;  // random, so that the first of any list of examples are a random sample
  std::vector<FeatureRow> rows_;
  Candidates candidates_;
};

double mean_relative_error(const std::vector<HeldOut>& runs, double tree_weight,
                           const std::vector<Example>& examples) {
  double sum = 0;
  double count = 0;
  for (const HeldOut& run : runs) {
    if (run.lower_bound) continue;
    sum += relative_error(examples[run.example], run.corrected_error(tree_weight));
    ++count;
  }
  return sum / count;
}

// A run that was stopped beyond the finished ones, or hung where its twin finished, says nothing of the
// errors elsewhere. It still bounds the limits of its like.
std::vector<HeldOut> without_lone_stops(std::vector<HeldOut> runs, const std::vector<bool>& unforeseen,
                                        const std::vector<Example>& examples) {
  if (std::ranges::count(unforeseen, true) == 0) return runs;
  const std::vector<Domain> grounds = of_finished(find_domains(examples), examples);
  std::set<Inputs> finished;
  for (const Example& example : examples) {
    if (!example.lower_bound) finished.insert(example.question.inputs);
  }
  std::erase_if(runs, [&](const HeldOut& run) {
    const Inputs& inputs = examples[run.example].question.inputs;
    return unforeseen[run.example] &&
           (finished.contains(inputs) || !measure_novelty(grounds, inputs).outside.empty());
  });
  return runs;
}

// A time-out above its prediction is an error of at least that size. One below it says nothing.
Calibration calibrate_on(const std::vector<HeldOut>& runs, double tree_weight) {
  std::vector<double> errors;
  for (const HeldOut& run : runs) {
    const double error = run.corrected_error(tree_weight);
    if (!run.lower_bound || error > 0) errors.push_back(error / error_scale({.leverage = run.leverage}));
  }
  return calibrate(std::move(errors));
}

}  // namespace

void check_examples(const std::vector<Example>& examples, size_t fewest) {
  for (const Example& example : examples) {
    if (!(example.seconds >= 0 && example.seconds <= most_seconds && example.question.elapsed >= 0)) {
      throw base::BadInput(fmt::format("a run's time of {:g} seconds is not possible", example.seconds));
    }
  }
  const auto finished = static_cast<size_t>(std::ranges::count(examples, false, &Example::lower_bound));
  if (finished < fewest) {
    throw base::Error(fmt::format("a model needs {} finished runs, and there are {}", fewest, finished));
  }
}

double log_modelled_seconds(const Example& example) {
  return std::log(std::max(
      {example.seconds - example.question.elapsed, least_modelled_share * example.seconds, least_seconds}));
}

bool is_unforeseen(double error, const Calibration& of_finished_runs) {
  return error > of_finished_runs.limit_margin({});
}

double relative_error(const Example& example, double error) {
  const double modelled = std::exp(log_modelled_seconds(example) - error);
  const double seconds = std::max(example.seconds, least_seconds);
  return std::abs(example.question.elapsed + modelled - seconds) / seconds;
}

Regression fit_and_validate(const std::vector<Example>& examples, const FitOptions& options) {
  check_examples(examples, minimum_examples);
  const RegressionTraining training(examples, options);
  const std::vector<HeldOut> held_out = training.cross_validate();
  const Fit fit = training.fit_all();

  Regression::Parts parts{
      .encoding = fit.encoding, .trend = fit.trend, .tree_weight = supported_weight(held_out)};
  if (parts.tree_weight > 0) parts.trees = fit_correction(fit.sample, fit.trend, options.seed);
  std::vector<HeldOut> finished = held_out;
  std::erase_if(finished, [](const HeldOut& run) { return run.lower_bound; });
  const std::vector<bool> unforeseen = training.find_unforeseen(calibrate_on(finished, parts.tree_weight));
  parts.calibration = calibrate_on(without_lone_stops(held_out, unforeseen, examples), parts.tree_weight);
  parts.error = mean_relative_error(held_out, parts.tree_weight, examples);
  parts.examples = examples.size();

  std::vector<FeatureRow> rows;
  std::vector<double> times;
  for (const Observation& observation : fit.sample) {
    rows.emplace_back(observation.row.begin(), observation.row.end());
    times.push_back(fit.trend.log_seconds(observation.row));
  }
  parts.shortest = std::ranges::min(times);
  parts.longest = std::ranges::max(times);
  parts.drivers =
      find_drivers(std::move(rows), fit.encoding, fit.trend, [&](const std::vector<FeatureRow>& asked) {
        std::vector<double> logs = corrections(parts.trees, fit.trend, asked);
        for (size_t index = 0; index < asked.size(); ++index) {
          logs[index] = fit.trend.log_seconds(asked[index]) + parts.tree_weight * logs[index];
        }
        return logs;
      });

  if (!options.select) {
    parts.grounds = of_finished(fit.encoding.domains, examples);
    parts.excess = tabulate_excess(fit.sample, parts);
    parts.word_reaches = find_word_reaches(examples, parts.grounds, parts.drivers);
    parts.conditions = find_conditions(examples, fit.encoding.domains);
    // Of very many parameters few are kept. The others need not be given, but may not leave their values.
    for (Domain& domain : of_finished(find_domains(examples), examples)) {
      domain.sometimes_absent = true;
      if (std::ranges::count(fit.encoding.domains, domain.input, &Domain::input) == 0)
        parts.grounds.push_back(std::move(domain));
    }
  }
  parts.long_runs = find_long_runs(examples, unforeseen, parts);

  parts.held_out.resize(examples.size());
  for (const HeldOut& run : held_out) parts.held_out[run.example] = run.corrected_error(parts.tree_weight);
  return Regression::of(std::move(parts));
}

Regression Regression::fit(const std::vector<Example>& examples, const FitOptions& options) {
  return fit_and_validate(with_sizes(examples, {}), options);
}

}  // namespace perfcast::models
