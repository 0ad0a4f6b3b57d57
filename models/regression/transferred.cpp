#include "models/regression/transferred.h"

#include <algorithm>
#include <cmath>

#include "models/regression/parts.h"

namespace perfcast::models {
namespace {

// A sample's range is about this many deviations.
constexpr double deviations_in_range = 4;
// A source that hardly varies has nothing to say, and its wiggles must not be scaled up until they seem to.
constexpr double least_spread = 0.2;
constexpr double within_one_deviation = 0.68;
// A model of few runs can be off by orders of magnitude. While it has little weight, it counts only up to so
// many of the bridge's deviations.
constexpr double own_reach = 1.5;

// The settings of the surface of the first model in the source's chain.
void borrow_lengths(const Regression::Parts& source, const std::string& input, BridgeAxis& axis) {
  if (source.transfer) return borrow_lengths(source.transfer->source.parts(), input, axis);
  const Surface& surface = source.trend.surface;
  for (size_t index = 0; index < surface.axes.size(); ++index) {
    if (source.encoding.domain_of(surface.axes[index].column).input != input) continue;
    axis.stretch = std::max(axis.stretch, surface.stretches[index]);
    axis.jump = std::max(axis.jump, surface.jumps[index]);
  }
}

}  // namespace

Question Transfer::restricted(const Question& question) const {
  return {models::restricted(question.inputs, encoding.domains), question.elapsed};
}

std::vector<BridgePoint> Transfer::places_of(const std::vector<Question>& questions) const {
  std::vector<Question> kept;
  kept.reserve(questions.size());
  for (const Question& question : questions) kept.push_back(restricted(question));
  std::vector<BridgePoint> places;
  for (const Reading& reading : read(source.parts(), kept)) {
    places.push_back(
        {encoding.encode(kept[places.size()].inputs), reading.log_seconds, reading.bends, reading.start_up});
  }
  return places;
}

std::vector<double> Transfer::own_corrections(const std::vector<Question>& questions,
                                              std::vector<Guess> guesses) const {
  std::vector<double> corrections(questions.size());
  if (!own) return corrections;
  // The own model knows nothing of an input that the new runs left alone, so the two meet at its one value.
  std::vector<Question> held = questions;
  bool moved = false;
  for (const auto& input : runs.front().inputs) {
    const auto has_it = [&](const Question& run) {
      const Value* value = find_value(run.inputs, input.first);
      return value != nullptr && *value == input.second;
    };
    if (!std::ranges::all_of(runs, has_it) || std::ranges::all_of(questions, has_it)) continue;
    for (Question& question : held) question.inputs[input.first] = input.second;
    moved = true;
  }
  if (moved) guesses = bridge.predict(places_of(held));
  const std::vector<Reading> readings = read(own->parts(), held);
  for (size_t index = 0; index < questions.size(); ++index)
    corrections[index] =
        blend(guesses[index], readings[index].log_seconds, own_weight) - guesses[index].log_seconds;
  return corrections;
}

double blend(const Guess& guess, double own, double own_weight) {
  const double reach = own_reach * std::sqrt(guess.variance) / (1 - own_weight);
  return guess.log_seconds + own_weight * std::clamp(own - guess.log_seconds, -reach, reach);
}

BridgeLayout lay_out(const Transfer& transfer, const std::vector<BridgePoint>& places) {
  const Regression::Parts& source = transfer.source.parts();
  BridgeLayout layout{
      .spread = std::max((source.longest - source.shortest) / deviations_in_range, least_spread),
      .error = source.calibration.margin(within_one_deviation, {})};
  for (const BridgePoint& place : places) layout.centre += place.source / static_cast<double>(places.size());
  for (const BridgePoint& place : places)
    layout.spread = std::max(layout.spread, 2 * std::abs(place.source - layout.centre) / deviations_in_range);
  const std::vector<Column>& columns = transfer.encoding.columns;
  for (size_t first = 0, last = 0; first < columns.size(); first = last) {
    last = transfer.encoding.end_of_input(first);
    const std::string& input = transfer.encoding.domain_of(first).input;
    const auto driver = std::ranges::find(source.drivers, input, &Driver::input);
    BridgeAxis axis{first, last, columns[first].reach, driver == source.drivers.end()};
    if (!axis.is_new) axis.share = driver->share;
    borrow_lengths(source, input, axis);
    layout.axes.push_back(axis);
  }
  return layout;
}

}  // namespace perfcast::models
