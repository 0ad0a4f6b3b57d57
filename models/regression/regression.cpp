// How a fitted Regression reads a question, and what it says of itself.
#include "models/regression/regression.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/data/sizes.h"
#include "models/regression/correction.h"
#include "models/regression/parts.h"

namespace perfcast::models {
namespace {

// A time twice the longest trained, or half the shortest, is an extrapolation even if each input is in range.
constexpr double far_in_time = std::numbers::ln2;

// Trees repeat their last leaf for ever, and that leaf rests on the fewest runs.
double tree_share(double distance) { return std::exp(-distance * distance); }

Reading placed(const Regression::Parts& parts, const Question& question, double log_seconds) {
  Novelty novelty = measure_novelty(parts.encoding.domains, question.inputs);
  const double beyond = std::max({0.0, log_seconds - parts.longest, parts.shortest - log_seconds});
  const bool extrapolating = !novelty.outside.empty() || beyond > far_in_time;
  return {.log_seconds = log_seconds,
          .uncertainty = {.distance = std::max(novelty.distance, beyond), .unknowns = novelty.unknowns},
          .outside = std::move(novelty.outside),
          .extrapolating = extrapolating};
}

std::vector<Reading> read_trend(const Regression::Parts& parts, const std::vector<Question>& questions) {
  std::vector<FeatureRow> rows;
  rows.reserve(questions.size());
  for (const Question& question : questions) rows.push_back(parts.encoding.encode(question.inputs));
  const std::vector<double> corrected = corrections(parts.trees, parts.trend, rows);
  std::vector<Reading> readings;
  for (size_t index = 0; index < questions.size(); ++index) {
    Reading reading = placed(parts, questions[index], parts.trend.log_seconds(rows[index]));
    reading.uncertainty.leverage = parts.trend.leverage(rows[index]);
    reading.log_seconds += parts.tree_weight * tree_share(reading.uncertainty.distance) * corrected[index];
    const double unbent = parts.trend.unbent_seconds(rows[index]);
    reading.bends = reading.log_seconds - std::log(unbent);
    reading.start_up = parts.trend.constant / unbent;
    readings.push_back(std::move(reading));
  }
  return readings;
}

std::vector<Reading> read_transfer(const Regression::Parts& parts, const std::vector<Question>& questions) {
  const Transfer& transfer = *parts.transfer;
  const std::vector<BridgePoint> places = transfer.places_of(questions);
  const std::vector<Guess> guesses = transfer.bridge.predict(places);
  const std::vector<double> corrected = transfer.own_corrections(questions, guesses);
  std::vector<Reading> readings;
  for (size_t index = 0; index < questions.size(); ++index) {
    const double log_seconds = guesses[index].log_seconds + corrected[index];
    Reading reading =
        placed(parts, questions[index], std::clamp(log_seconds, -largest_log_seconds, largest_log_seconds));
    reading.uncertainty.leverage = guesses[index].variance / transfer.usual_variance - 1;
    reading.bends = places[index].bends;
    reading.start_up = places[index].start_up;
    readings.push_back(std::move(reading));
  }
  return readings;
}

std::vector<Reading> read_ladder(const Regression::Parts& parts, const std::vector<Question>& questions) {
  const CountAxis& axis = parts.scaling.axes.at(0);
  const std::vector<Rung>& rungs = axis.ladders.at(0).rungs;
  std::vector<Reading> readings;
  for (const Question& question : questions) {
    const double* given = axis.count_in(question.inputs);
    const double count = given != nullptr ? *given : rungs.front().count;
    const double log_seconds = log_seconds_at(rungs, count, parts.scaling.prior);
    readings.push_back(
        placed(parts, question, std::clamp(log_seconds, -largest_log_seconds, largest_log_seconds)));
    readings.back().uncertainty.leverage = variance_at(rungs, count, axis.noise) / (axis.noise * axis.noise);
  }
  return readings;
}

}  // namespace

std::vector<Reading> read(const Regression::Parts& parts, const std::vector<Question>& questions) {
  if (parts.scaling.is_whole) return read_ladder(parts, questions);
  return parts.transfer ? read_transfer(parts, questions) : read_trend(parts, questions);
}

Regression Regression::of(Parts parts) {
  Regression regression;
  regression.parts_ = std::make_shared<const Parts>(std::move(parts));
  return regression;
}

double Regression::error() const { return parts_->error; }

size_t Regression::examples() const { return parts_->examples; }

bool Regression::limit_is_backed() const { return parts_->calibration.limit_is_backed(); }

std::optional<Help> Regression::help() const { return parts_->help; }

bool Regression::averages_laws() const { return !parts_->grounds.empty(); }

std::vector<Driver> Regression::drivers() const {
  std::vector<Driver> drivers;
  for (const Driver& driver : parts_->drivers) {
    const std::string input = input_behind(driver.input);
    auto whole = std::ranges::find(drivers, input, &Driver::input);
    if (whole == drivers.end()) whole = drivers.insert(whole, {input, 0, NAN});
    whole->share += driver.share;
    if (input == driver.input) whole->exponent = driver.exponent;
  }
  std::ranges::stable_sort(drivers, std::greater{}, &Driver::share);
  return drivers;
}

std::vector<std::string> Regression::required() const {
  std::vector<std::string> inputs;
  for (const Driver& driver : drivers()) {
    const auto domain = std::ranges::find(parts_->encoding.domains, driver.input, &Domain::input);
    if (domain == parts_->encoding.domains.end() || !domain->sometimes_absent) inputs.push_back(driver.input);
  }
  return inputs;
}

}  // namespace perfcast::models
