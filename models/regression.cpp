// What a fitted Regression answers.
#include "models/regression.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.h"
#include "models/correction.h"
#include "models/parts.h"

namespace perfcast::models {
namespace {

// A time twice the longest trained, or half the shortest, is an extrapolation even if each input is in range.
constexpr double far_in_time = std::numbers::ln2;
// Keeps the widest interval finite and above 0.
constexpr double largest_margin = 100;
constexpr double most_elapsed = 1e30;

// Trees repeat their last leaf for ever, and that leaf rests on the fewest runs.
double tree_share(double distance) { return std::exp(-distance * distance); }

}  // namespace

std::vector<Prediction> Regression::predict(const std::vector<Question>& questions, double confidence) const {
  if (!(confidence > 0 && confidence < 1)) {
    throw base::BadInput(fmt::format("a confidence of {:g} is not between 0 and 1", confidence));
  }
  const Parts& parts = *parts_;
  std::vector<Row> rows;
  rows.reserve(questions.size());
  for (const Question& question : questions) rows.push_back(parts.encoding.encode(question.inputs));
  const std::vector<double> corrected = corrections(parts.trees, parts.trend, rows);

  std::vector<Prediction> predictions;
  for (size_t index = 0; index < questions.size(); ++index) {
    const Question& question = questions[index];
    Novelty novelty = measure_novelty(parts.encoding.domains, question.inputs);
    const double trend = parts.trend.log_seconds(rows[index]);
    const double beyond = std::max({0.0, trend - parts.longest, parts.shortest - trend});
    const Doubt doubt{parts.trend.leverage(rows[index]), std::max(novelty.distance, beyond),
                      novelty.unknowns};
    const double modelled =
        std::exp(trend + parts.tree_weight * tree_share(doubt.distance) * corrected[index]);
    const double elapsed = question.elapsed > 0 ? std::min(question.elapsed, most_elapsed) : 0;
    const double factor = std::exp(std::fmin(parts.calibration.margin(confidence, doubt), largest_margin));
    const double limit_factor = std::exp(std::fmin(parts.calibration.limit_margin(doubt), largest_margin));
    const bool extrapolating = !novelty.outside.empty() || beyond > far_in_time;
    predictions.push_back({.seconds = elapsed + modelled,
                           .low = elapsed + modelled / factor,
                           .high = elapsed + modelled * factor,
                           .limit = elapsed + modelled * limit_factor,
                           .outside = std::move(novelty.outside),
                           .extrapolating = extrapolating});
  }
  return predictions;
}

double Regression::error() const { return parts_->error; }

size_t Regression::examples() const { return parts_->examples; }

bool Regression::limit_is_backed() const { return parts_->calibration.limit_is_backed(); }

std::vector<Driver> Regression::drivers() const { return parts_->drivers; }

std::vector<std::string> Regression::required() const {
  std::vector<std::string> inputs;
  for (const Driver& driver : parts_->drivers) {
    const auto domain = std::ranges::find(parts_->encoding.domains, driver.input, &Domain::input);
    if (!domain->sometimes_absent) inputs.push_back(driver.input);
  }
  return inputs;
}

}  // namespace perfcast::models
