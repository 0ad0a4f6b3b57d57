#include "forecast/estimate/estimate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/duration.h"
#include "base/normal.h"
#include "forecast/progress/printed.h"

namespace perfcast::forecast {
namespace {

// No run repeats more closely than this, whatever an interval says.
constexpr double least_deviation = 0.01;
// A job that has run longer than all but this share of its like is not like them.
constexpr double least_survival = 0.001;
// Below this weight, one of the two has no say in the interval, and is not named.
constexpr double least_weight = 0.1;

// Of the logarithm, on the side of `bound`.
double deviation_towards(double bound, double median, double confidence) {
  return std::max(std::abs(std::log(bound / median)) / base::normal_quantile((1 + confidence) / 2),
                  least_deviation);
}

// The model's prediction for those runs that last at least as long as this one has.
std::optional<Interval> given_survival(const models::Prediction& prediction, double elapsed,
                                       double confidence) {
  const double below = deviation_towards(prediction.low, prediction.seconds, confidence);
  const double above = deviation_towards(prediction.high, prediction.seconds, confidence);
  const double surviving = base::normal_cdf(std::log(prediction.seconds / elapsed) /
                                            (elapsed < prediction.seconds ? below : above));
  if (surviving < least_survival) return std::nullopt;
  Interval time =
      Interval{(1 - confidence) / 2, 0.5, (1 + confidence) / 2, limit_chance}.each([&](double chance) {
        const double deviations = -base::normal_quantile((1 - chance) * surviving);
        return prediction.seconds * std::exp(deviations * (deviations < 0 ? below : above));
      });
  time.limit = std::max(time.limit, prediction.limit);
  return time;
}

// The model counts only for the share of the run that is still to come, as it knows nothing of how this run
// has gone on, and within that each counts by its precision.
double weight_of_model(const Interval& modelled, const Projection& projection, double elapsed,
                       Overlap overlap, double confidence) {
  const Interval& projected = projection.end;
  const double since = overlap == Overlap::seen_by_model ? std::min(projection.basis.began, elapsed) : 0;
  const double ahead = 1 - (elapsed - since) / (std::max(modelled.median, projected.median) - since);
  // An upper bound says nothing against a shorter time.
  if (projection.may_end_sooner && projected.median > modelled.high) return 1;
  if (overlap == Overlap::seen_by_model && projected.median <= modelled.high) return ahead;
  if (overlap == Overlap::perhaps_a_phase && projected.high < modelled.low) return ahead;
  const double own = std::pow(deviation_towards(projected.high, projected.median, confidence), 2);
  // Where the two differ by more than their intervals allow, this run is unlike the model's.
  const double models = std::max(std::pow(deviation_towards(modelled.high, modelled.median, confidence), 2),
                                 std::pow(std::log(projected.median / modelled.median), 2) - own);
  return ahead * own / (own + models);
}

Interval blend(const Interval& modelled, const Interval& projected, double weight) {
  const auto mean = [&](double Interval::* time) {
    return std::pow(modelled.*time, weight) * std::pow(projected.*time, 1 - weight);
  };
  // Both err with this run's luck, so the blend is no narrower than they are.
  Interval time{mean(&Interval::low), mean(&Interval::median), mean(&Interval::high), mean(&Interval::limit)};
  if (std::min(weight, 1 - weight) >= least_weight) {
    time.low = std::min({time.low, modelled.median, projected.median});
    time.high = std::max({time.high, modelled.median, projected.median});
  }
  // The projection may lack a later phase, so it never shortens a limit to below the model's interval.
  time.limit = std::max({time.limit, time.high, weight >= least_weight ? modelled.high : 0});
  return time;
}

// Returns whether the precedent has carried the projection on to the job's end.
bool extend(Projected& projected, const Precedent& precedent, const JobSoFar& job, double confidence) {
  const std::optional<Interval> end =
      follow_course(precedent, job.timeline, job.elapsed, projected.projection, confidence);
  if (!end) return false;
  Projection whole = projected.projection.value_or(Projection{});
  whole.end = with_limit_margin(*end + -job.elapsed) + job.elapsed;
  whole.may_end_sooner &= !precedent.is_same_command;
  if (!is_telling(whole)) return false;
  projected = {whole};
  return true;
}

// A loop that is about to show its end is the better guide.
void heed_printed(Projected& projected, const JobSoFar& job, double confidence) {
  if (projected.prospect == Prospect::likely) return;
  Projected found = project_printed(job.printed.counters, job.timeline.launched, job.elapsed, confidence);
  found.fix = job.printed.hint.empty() ? projected.fix : job.printed.hint;
  if (!found.projection && !job.printed.silent_program.empty())
    found = {std::nullopt, job.printed.silent_program + " has not said how far it has come", Prospect::likely,
             found.fix};
  if (found.projection || !found.reason.empty()) projected = std::move(found);
  if (job.printed.is_starting && projected.prospect == Prospect::unknown)
    projected.prospect = Prospect::likely;
}

// For the same command, where nothing shows how far it has come.
models::Prediction as_before(const models::Course& course, double confidence) {
  const Interval time = interval_of({{course.seconds, unmeasured_deviation}}, confidence);
  return {.seconds = time.median, .low = time.low, .high = time.high, .limit = time.limit};
}

}  // namespace

Estimate combine(Projected projected, const std::optional<models::Prediction>& modelled, double elapsed,
                 Overlap overlap, double confidence) {
  const std::optional<Interval> by_model =
      modelled ? given_survival(*modelled, elapsed, confidence) : std::nullopt;
  const std::optional<Projection>& own = projected.projection;
  if (by_model) {
    const double weight = own ? weight_of_model(*by_model, *own, elapsed, overlap, confidence) : 1;
    return {own ? blend(*by_model, own->end, weight) : by_model, weight, projected};
  }
  if (own && is_telling(*own)) return {own->end, 0, projected};
  if (own) {
    projected.reason =
        fmt::format("{} nears its exit so unevenly that it may take {} or {}", describe(own->follows),
                    base::format_duration(own->end.low), base::format_duration(own->end.high));
    projected.fix = "record some runs and train a model";
    projected.prospect = Prospect::likely;
  }
  if (modelled) {
    projected.reason = fmt::format("it has outlasted its model's {}, and {}",
                                   base::format_duration(modelled->seconds), projected.reason);
  }
  return {.projected = projected};
}

Estimate estimate(const JobSoFar& job, const models::Model* model, double confidence,
                  const Precedent* precedent) {
  Projected projected = project(job.timeline, job.elapsed, job.steps, confidence);
  const bool is_extended = precedent && extend(projected, *precedent, job, confidence);
  if (!model && !projected.projection && !job.steps.total) heed_printed(projected, job, confidence);
  const bool is_repeat = precedent && precedent->is_same_command;
  const char* name = !precedent ? nullptr : precedent->is_probe ? "its probe" : "an earlier run";
  if (!model || (is_repeat && is_extended)) {
    const auto before =
        is_repeat && !is_extended ? std::optional(as_before(precedent->course, confidence)) : std::nullopt;
    // A loop that the course lacks is one step of many.
    const bool is_a_step = before && projected.projection &&
                           projected.projection->follows.source == trace::CountSource::code &&
                           projected.projection->end.median < before->seconds;
    Estimate found = combine(is_a_step ? Projected{} : projected, before, job.elapsed,
                             Overlap::perhaps_a_phase, confidence);
    if (before && !found.time)
      found = combine(std::move(projected), std::nullopt, job.elapsed, {}, confidence);
    if (is_extended || found.model_weight >= least_weight) found.precedent = name;
    found.model_weight = 0;
    return found;
  }
  ModelReading reading = read_with(*model, Part::probe, job, confidence);
  const bool has_seen_job = reading.prediction && !reading.prediction->no_limit;
  std::optional<models::Prediction> modelled =
      has_seen_job ? reading.prediction : read_with(*model, Part::parameters, job, confidence).prediction;
  if (modelled && modelled->no_limit) modelled.reset();
  const std::optional<Projection>& own = projected.projection;
  const bool follows_other_loop =
      own && !is_extended && own->follows.source == trace::CountSource::code &&
      !(model->by_probe && model->by_probe->point.main_loop == own->follows.feature);
  if (reading.is_waiting && follows_other_loop && job.elapsed < usual_longest_probe_seconds) {
    projected = {std::nullopt, describe(own->follows) + " comes before the work that its model knows",
                 Prospect::likely};
  }
  Estimate both = combine(std::move(projected), modelled, job.elapsed,
                          has_seen_job         ? Overlap::seen_by_model
                          : follows_other_loop ? Overlap::perhaps_a_phase
                                               : Overlap::whole_job,
                          confidence);
  both.reading = std::move(reading);
  if (is_extended) both.precedent = name;
  return both;
}

std::string describe_basis(const Estimate& estimate) {
  if (estimate.model_weight > 1 - least_weight) return "the model";
  std::vector<std::string> parts;
  if (const auto& own = estimate.projected.projection; own && !own->follows.feature.empty())
    parts.push_back(describe(own->follows));
  if (estimate.precedent) parts.emplace_back(estimate.precedent);
  if (estimate.model_weight >= least_weight) parts.emplace_back("the model");
  return fmt::to_string(fmt::join(parts, " and "));
}

}  // namespace perfcast::forecast
