// Regression::predict: from a model's reading of a question to its interval and time limit, or the reason why
// it has none.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "models/data/sizes.h"
#include "models/regression/parts.h"

namespace perfcast::models {
namespace {

// Keeps the widest interval finite and above 0.
constexpr double largest_margin = 100;
constexpr double most_elapsed = 1e30;
// A bridge's own idea of its errors counts for this many held-out ones.
constexpr double errors_in_belief = 6;

// Beyond the data, a limit of more than this many times the prediction says only that nobody knows.
constexpr double useless_factor = 10;
// Where the coefficients' uncertainty exceeds the noise, a question is beyond the data though each input is
// in range.
constexpr double largest_usual_leverage = 1;
// Where the runs say nothing: the deviation of an input's exponent, and of the log time with a new word.
constexpr double unseen_exponent_deviation = 1;
constexpr double unseen_word_deviation = 1.5;
// How much an exponent may differ for a word that was run only at small sizes.
constexpr double word_exponent_deviation = 0.7;
// A run that settles a question is at most this many powers of e short of it.
constexpr double settling_distance = 1.1;

// A limit lies this far above a like run that finished, and above one that was cut short.
constexpr double above_finished = 1.1;
constexpr double above_cut_short = 2;

// In log seconds, from the prediction.
struct Margins {
  double below = 0;
  double above = 0;
  double limit = 0;
};

// Three held-out errors may all be small by luck, so with a source the bridge's own variance has a say.
Margins conformal_margins(const Regression::Parts& parts, const Uncertainty& uncertainty, double confidence) {
  double margin = parts.calibration.margin(confidence, uncertainty);
  double limit = parts.calibration.limit_margin(uncertainty);
  if (parts.transfer) {
    const Calibration believed{{std::sqrt(parts.transfer->usual_variance)}};
    const double weight =
        errors_in_belief / (errors_in_belief + static_cast<double>(parts.calibration.errors.size()));
    margin = std::lerp(margin, believed.margin(confidence, uncertainty), weight);
    limit = std::lerp(limit, believed.limit_margin(uncertainty), weight);
  }
  return {margin, margin, limit};
}

// An input that lies beyond the finished runs.
struct Overshoot {
  const Domain* ground = nullptr;
  double edge = 0;
  double asked = 0;
  const Excess* table = nullptr;

  double distance() const { return std::abs(ground->scaled(asked) - ground->scaled(edge)); }

  double excess(double share) const {
    if (table != nullptr) return table->quantile(share, distance());
    return std::copysign(tail_margin(std::abs(2 * share - 1)), share - 0.5) * unseen_exponent_deviation *
           distance();
  }

  // Halfway there, or nearer.
  double settling_value() const {
    const double back = std::min(distance() / 2, settling_distance);
    const double value = ground->unscaled(ground->scaled(asked) + (asked > edge ? -back : back));
    double step = std::pow(10, std::floor(std::log10(std::abs(value))) - 1);
    if (asked == std::round(asked) && edge == std::round(edge)) step = std::max(step, 1.0);
    const double rounded = step * (asked > edge ? std::ceil(value / step) : std::floor(value / step));
    return (rounded - edge) * (asked - rounded) > 0 ? rounded : asked;
  }
};

std::vector<Overshoot> find_overshoots(const Regression::Parts& parts, const Inputs& inputs) {
  std::vector<Overshoot> overshoots;
  for (const Domain& ground : parts.grounds) {
    const auto* asked = std::get_if<double>(find_value(inputs, ground.input));
    if (asked == nullptr || !ground.has_numbers || (*asked >= ground.min && *asked <= ground.max)) continue;
    const bool upwards = *asked > ground.max;
    Overshoot& overshoot =
        overshoots.emplace_back(Overshoot{&ground, upwards ? ground.max : ground.min, *asked});
    for (const Excess& table : parts.excess) {
      if (table.input == ground.input && table.upwards == upwards) overshoot.table = &table;
    }
  }
  return overshoots;
}

// The inputs' medians add up, and their spreads as those of independent errors do.
double with_excess(double margin, const std::vector<Overshoot>& overshoots, double share) {
  double shift = 0;
  for (const Overshoot& overshoot : overshoots) {
    shift += overshoot.excess(0.5);
    margin = std::hypot(margin, overshoot.excess(share) - overshoot.excess(0.5));
  }
  return margin + (share < 0.5 ? -shift : shift);
}

class PredictionBuilder {
 public:
  PredictionBuilder(const Regression::Parts& parts, const Question& asked, const SteppedBack& back,
                    Reading reading, double confidence)
      : parts_(parts),
        asked_(asked),
        back_(back),
        question_(back.near),
        reading_(std::move(reading)),
        confidence_(confidence),
        margins_(conformal_margins(parts, reading_.uncertainty, confidence)) {}

  Prediction give() && {
    if (back_.measured) start_from(*back_.measured);
    if (!parts_.grounds.empty()) allow_for_other_laws();
    allow_for_rare_words();
    allow_for_unknowns();
    for (const CountStep& step : back_.steps) allow_for_scaling(step);
    if (parts_.forecast_deviation) widen_by(*parts_.forecast_deviation);
    const double modelled = std::exp(reading_.log_seconds);
    const auto factor = [](double margin) { return std::exp(std::fmin(margin, largest_margin)); };
    Prediction prediction{.seconds = modelled,
                          .low = modelled / factor(margins_.below),
                          .high = modelled * factor(margins_.above),
                          .limit = modelled * factor(margins_.limit),
                          .extrapolating = reading_.extrapolating,
                          .no_limit = no_limit_};
    for (const std::string& input : reading_.outside) {
      if (std::ranges::count(prediction.outside, input_behind(input)) == 0)
        prediction.outside.push_back(input_behind(input));
    }
    allow_for_long_runs(prediction);
    for (const CountStep& step : back_.steps) allow_for_runs_beyond(step, prediction);
    if (prediction.no_limit) prediction.limit = INFINITY;
    const double elapsed = question_.elapsed > 0 ? std::min(question_.elapsed, most_elapsed) : 0;
    for (double* time : {&prediction.seconds, &prediction.low, &prediction.high, &prediction.limit})
      *time += elapsed;
    return prediction;
  }

 private:
  void mark_outside(const std::string& input) {
    reading_.outside.push_back(input);
    reading_.extrapolating = true;
  }

  // By an independent error of log seconds.
  void widen_by(double deviation) {
    margins_.below = std::hypot(margins_.below, deviation * tail_margin(confidence_));
    margins_.above = std::hypot(margins_.above, deviation * tail_margin(confidence_));
    margins_.limit = std::hypot(margins_.limit, deviation * tail_margin(2 * limit_confidence - 1));
  }

  void start_from(const Rung& rung) {
    const Calibration of_repeats{{back_.steps.front().axis->noise}};
    const Uncertainty uncertainty{.leverage = 1 / static_cast<double>(rung.runs)};
    const double margin = of_repeats.margin(confidence_, uncertainty);
    reading_.log_seconds = std::log(rung.seconds);
    margins_ = {margin, margin, of_repeats.limit_margin(uncertainty)};
  }

  void allow_for_scaling(const CountStep& step) {
    const Extrapolated& growth = step.growth;
    // With fewer ranks, each may have that much more to do, whatever the curve's slope was.
    const double all_the_work = std::log(step.edge / step.asked) - growth.log_ratio + margins_.limit;
    reading_.log_seconds =
        std::clamp(reading_.log_seconds + growth.log_ratio, -largest_log_seconds, largest_log_seconds);
    margins_ = {std::hypot(margins_.below, growth.deviation_below * tail_margin(confidence_)),
                std::hypot(margins_.above, growth.deviation_above * tail_margin(confidence_)),
                std::hypot(margins_.limit, growth.deviation_above * tail_margin(2 * limit_confidence - 1))};
    if (step.asked < step.edge) margins_.limit = std::max(margins_.limit, all_the_work);
    mark_outside(step.axis->input);
    if (no_limit_ || (growth.doublings <= backed_doublings && margins_.limit <= std::log(useless_factor)))
      return;
    const Domain logarithmic;
    no_limit_ = {NoLimit::Cause::too_far, step.axis->input,
                 Overshoot{&logarithmic, step.edge, step.asked}.settling_value()};
  }

  // The curve has not seen a run of this problem that lies beyond the edge too, and took longer than it says.
  void allow_for_runs_beyond(const CountStep& step, Prediction& prediction) const {
    for (const LongRun& run : parts_.long_runs.runs) {
      const double* count = step.axis->count_in(run.inputs);
      if (count == nullptr || (*count - step.edge) * (step.asked - step.edge) <= 0) continue;
      if (std::ranges::count(find_precedents(step.axis->at_count(asked_.inputs, *count), parts_).like,
                             &run) == 0)
        continue;
      prediction.high = std::max(prediction.high, run.seconds);
      prediction.limit = std::max(prediction.limit, run.seconds * above_finished);
      const bool is_further = (step.asked - *count) * (step.asked - step.edge) > 0;
      if (!prediction.no_limit && (run.was_cut_short || is_further))
        prediction.no_limit = {NoLimit::Cause::too_far};
    }
  }

  void allow_for_other_laws() {
    const std::vector<Overshoot> overshoots = find_overshoots(parts_, question_.inputs);
    double above_edge = 0;  // a smaller run's limit is of use as long as it is near the edge's time
    if (!overshoots.empty()) {
      Question at_edge = question_;
      for (const Overshoot& overshoot : overshoots) {
        at_edge.inputs[overshoot.ground->input] = overshoot.edge;
        mark_outside(overshoot.ground->input);
      }
      const Reading edge = read(parts_, {at_edge}).front();
      const Margins there = conformal_margins(parts_, edge.uncertainty, confidence_);
      if (std::ranges::all_of(overshoots, [](const Overshoot& one) { return one.asked < one.edge; }))
        above_edge = std::max(0.0, edge.log_seconds - reading_.log_seconds);
      // The coefficients' uncertainty has no bound, though the trend's own law cannot pass the edge's time.
      if (above_edge > 0) {
        margins_ = {std::min(margins_.below, there.below + above_edge),
                    std::min(margins_.above, there.above + above_edge),
                    std::min(margins_.limit, there.limit + above_edge)};
      }
      margins_.below = std::max(margins_.below, with_excess(there.below, overshoots, (1 - confidence_) / 2));
      margins_.above = std::max(margins_.above, with_excess(there.above, overshoots, (1 + confidence_) / 2));
      margins_.limit = std::max(margins_.limit, with_excess(there.limit, overshoots, limit_confidence));
      if (confidence_ <= 2 * limit_confidence - 1) margins_.limit = std::max(margins_.limit, margins_.above);
    }
    const bool is_beyond = reading_.extrapolating || reading_.uncertainty.leverage > largest_usual_leverage;
    if (!is_beyond || margins_.limit - above_edge <= std::log(useless_factor)) return;
    no_limit_ = {NoLimit::Cause::too_far};
    const auto uncertainty = [](const Overshoot& overshoot) { return overshoot.excess(limit_confidence); };
    const auto worst = std::ranges::max_element(overshoots, {}, uncertainty);
    // Otherwise no one input is to blame, and the question itself has to be run.
    if (worst != overshoots.end() && input_behind(worst->ground->input) == worst->ground->input)
      no_limit_ = {NoLimit::Cause::too_far, worst->ground->input, worst->settling_value()};
  }

  // Another solver may follow another law.
  void allow_for_rare_words() {
    for (const WordReach& reach : parts_.word_reaches) {
      const Value* word = find_value(question_.inputs, reach.input);
      const auto* size = std::get_if<double>(find_value(question_.inputs, reach.size));
      if (word == nullptr || *word != reach.word || size == nullptr || *size <= reach.largest) continue;
      widen_by(word_exponent_deviation * std::log(*size / reach.largest));
      mark_outside(reach.size);
      if (!no_limit_ && margins_.limit > std::log(useless_factor)) no_limit_ = {NoLimit::Cause::too_far};
    }
  }

  // One ladder cannot tell the effect of its count from that of a companion.
  bool is_stray(const std::string& input) const {
    const Companion* stray =
        parts_.scaling.is_whole ? parts_.scaling.axes.at(0).stray_in(asked_.inputs) : nullptr;
    return stray != nullptr && stray->input == input;
  }

  bool is_forgotten(const std::string& input) const {
    return std::ranges::any_of(parts_.conditions, [&](const Condition& condition) {
      return condition.input == input && condition.is_broken_by(asked_.inputs);
    });
  }

  void allow_for_unknowns() {
    const bool has_grounds = !parts_.grounds.empty();
    for (const Domain& domain : has_grounds ? parts_.grounds : parts_.encoding.domains) {
      const Value* value = find_value(question_.inputs, domain.input);
      // A probe may well end before a recorded feature has its first value.
      const bool counts = has_grounds || !domain.words.empty();
      // 1024x1024 is no case of 64x64x64, though all their volumes are numbers.
      const std::string shape = input_behind(domain.input);
      const bool lacks_side =
          value == nullptr && !domain.sometimes_absent && question_.inputs.contains(shape);
      if (!counts ||
          !(lacks_side || domain.has_no_place(value) || is_stray(domain.input) || is_forgotten(domain.input)))
        continue;
      mark_outside(domain.input);
      no_limit_ = {NoLimit::Cause::never_seen, input_behind(domain.input)};
      const double margin = unseen_word_deviation * tail_margin(confidence_);
      margins_.below = std::max(margins_.below, margin);
      margins_.above = std::max(margins_.above, margin);
    }
  }

  void allow_for_long_runs(Prediction& prediction) const {
    const Precedents precedents = find_precedents(asked_.inputs, parts_);
    if (precedents.reaches_a_stopped_one) {
      prediction.high = std::max(prediction.high, prediction.seconds * useless_factor);
      if (!prediction.no_limit) prediction.no_limit = {NoLimit::Cause::too_far};
    }
    for (const LongRun* run : precedents.like) {
      prediction.limit =
          std::max(prediction.limit, run->seconds * (run->was_cut_short ? above_cut_short : above_finished));
      if (!run->is_open_ended) continue;
      prediction.low = std::max(prediction.low, run->seconds);
      prediction.seconds = std::max(prediction.seconds, run->seconds);
      prediction.high = std::max(prediction.high, prediction.seconds * useless_factor);
      prediction.no_limit = {NoLimit::Cause::cut_short};
    }
  }

  const Regression::Parts& parts_;
  const Question& asked_;
  const SteppedBack& back_;
  const Question& question_;  // that which the reading is of
  Reading reading_;
  double confidence_;
  Margins margins_;
  std::optional<NoLimit> no_limit_;
};

}  // namespace

std::vector<Prediction> Regression::predict(const std::vector<Question>& questions, double confidence) const {
  if (!(confidence > 0 && confidence < 1)) {
    throw base::BadInput(fmt::format("a confidence of {:g} is not between 0 and 1", confidence));
  }
  std::vector<Question> sized = questions;
  std::vector<SteppedBack> backs;
  std::vector<Question> near;
  for (Question& question : sized) {
    question.inputs = with_sizes(std::move(question.inputs), parts_->encoding.domains);
    check_words(parts_->encoding.domains, question.inputs);
    near.push_back(backs.emplace_back(step_back(*parts_, question)).near);
  }
  std::vector<Prediction> predictions;
  for (Reading& reading : read(*parts_, near)) {
    const size_t index = predictions.size();
    predictions.push_back(
        PredictionBuilder(*parts_, sized[index], backs[index], std::move(reading), confidence).give());
  }
  return predictions;
}

}  // namespace perfcast::models
