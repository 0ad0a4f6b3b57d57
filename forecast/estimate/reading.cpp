#include "forecast/estimate/reading.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "forecast/estimate/inputs.h"
#include "forecast/estimate/observation.h"
#include "forecast/parameters/parameters.h"
#include "forecast/progress/whole_run.h"

namespace perfcast::forecast {
namespace {

void flag_changed_constants(const models::ProbeModel& model, const models::Inputs& inputs,
                            ModelReading& reading) {
  models::Prediction& prediction = *reading.prediction;
  for (const auto& [name, trained] : model.constants) {
    const auto seen = inputs.find(name);
    if (seen == inputs.end() || seen->second == models::Value(trained) ||
        std::ranges::count(prediction.outside, name) > 0)
      continue;
    prediction.outside.push_back(name);
    prediction.extrapolating = true;
    const auto* word = std::get_if<std::string>(&seen->second);
    if (word) {
      prediction.no_limit = {models::NoLimit::Cause::never_seen, name};
      prediction.limit = INFINITY;
    }
    reading.changes.push_back(fmt::format("{} is {}, not {:g}", name,
                                          word ? *word : fmt::format("{:g}", std::get<double>(seen->second)),
                                          trained));
  }
}

ModelReading read_probe(const models::ProbeModel& model, const JobSoFar& job, double confidence) {
  const models::ProbePoint& point = model.point;
  const bool by_phase = !point.main_loop.empty();
  const collector::Timeline stage = stage_of(job.timeline, point.stage);
  std::optional<JobObservation> seen = observe(stage, point.main_loop, job.is_over);
  if (!seen) return {.missing = {by_phase ? point.main_loop : "the program start"}, .is_waiting = true};
  if (by_phase && !seen->has_pace) return {.missing = {"enough iterations of " + point.main_loop}};
  if (model.sources.empty()) add_parameters(job.params, seen->question);
  if (model.course) add_phase_sum(*model.course, seen->question.inputs);
  const auto has = [&](const std::string& input) { return seen->question.inputs.contains(input); };
  ModelReading reading{.missing = model.regression.required()};
  if (const std::string ranks = ProbeInput{InputKind::ranks}.name();
      point.uses_mpi && std::ranges::count(reading.missing, ranks) == 0)
    reading.missing.push_back(ranks);
  if (model.course && std::erase(reading.missing, ProbeInput{InputKind::phases}.name()) > 0)
    std::ranges::copy(std::views::keys(model.course->values), std::back_inserter(reading.missing));
  std::erase_if(reading.missing, has);
  // What the main loop has not brought by now, it never will. Without one, a value may hold its default until
  // the work has begun.
  reading.is_waiting =
      !by_phase && !job.is_over &&
      (!reading.missing.empty() || (!point.anchor.empty() && !has_feature(stage, point.anchor)));
  if (reading.is_waiting || !reading.missing.empty()) return reading;
  reading.may_see_more = !std::ranges::all_of(model.regression.drivers(), has, &models::Driver::input);
  reading.prediction = predict(model, seen->question, confidence);
  reading.inputs = seen->question.inputs;
  flag_changed_constants(model, seen->question.inputs, reading);
  if (auto& no_limit = reading.prediction->no_limit;
      no_limit && ProbeInput::named(no_limit->input).is_parameter())
    no_limit->input = ProbeInput::named(no_limit->input).subject;
  return reading;
}

}  // namespace

const models::Regression* regression_of(const models::Model& model, Part part) {
  if (part == Part::probe) return model.by_probe ? &model.by_probe->regression : nullptr;
  return model.by_parameters ? &model.by_parameters->regression : nullptr;
}

ModelReading read_with(const models::Model& model, Part part, const JobSoFar& job, double confidence) {
  if (!regression_of(model, part)) return {};
  if (part == Part::probe) return read_probe(*model.by_probe, job, confidence);
  try {
    return {predict_from_parameters(model, job.params, confidence)};
  } catch (const base::BadInput&) {
    return {};  // The job has other parameters than the model.
  }
}

}  // namespace perfcast::forecast
