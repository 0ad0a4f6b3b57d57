#include "forecast/probe/probe.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/duration.h"
#include "forecast/parameters/no_limit.h"
#include "forecast/probe/watch.h"
#include "forecast/progress/course.h"
#include "forecast/progress/observation.h"
#include "forecast/progress/probe_point.h"
#include "forecast/training/probe_examples.h"
#include "models/regression/calibration.h"

namespace perfcast::forecast {
namespace {

using collector::Timeline;

// A value that only some training runs had may still be on its way when the others have come.
constexpr double straggler_seconds = 0.1;

constexpr size_t changes_named = 3;

constexpr const char* rebuild =
    "build it with perfcast-cc or perfcast-mpicc, and with PERFCAST_KEEP unset or this model's list";

bool is_instrumented(const Timeline& timeline) {
  return std::ranges::any_of(timeline.traces,
                             [](const trace::Trace& process) { return !process.sources.empty(); });
}

std::string changed_source(const models::ProbeModel& model, const Timeline& timeline) {
  bool any_known = false;
  std::string unknown;
  for (const trace::Trace& process : timeline.traces) {
    for (const auto& [path, fingerprint] : process.sources) {
      const auto known = model.sources.find(trace::source_name(path));
      if (known == model.sources.end()) {
        unknown = trace::source_name(path);
      } else if (!known->second.contains(fingerprint)) {
        return known->first;
      }
      any_known |= known != model.sources.end();
    }
  }
  return any_known ? "" : unknown;
}

class Watcher {
 public:
  Watcher(const models::ProbeModel& model, const base::Params& params)
      : model_(model), params_(params), required_(model.regression.required()) {
    if (model.point.uses_mpi && std::ranges::count(required_, ranks_input) == 0)
      required_.emplace_back(ranks_input);
  }

  // Returns whether the model has all that it needs.
  bool look(const Timeline& timeline, double elapsed, bool ended) {
    const models::ProbePoint& point = model_.point;
    const bool by_loop = !point.main_loop.empty();
    const Timeline stage = stage_of(timeline, point.stage);
    observation_ = observe(stage, point.main_loop, ended);
    if (observation_ && model_.sources.empty()) add_parameters(params_, observation_->question);
    const auto seen = [&](const std::string& input) { return question().inputs.contains(input); };
    missing_ = required_;
    std::erase_if(missing_, seen);
    if (by_loop && !seen(pace_input))
      missing_ = {(observation_ ? "enough iterations of " : "") + point.main_loop};
    if (!by_loop && !observation_) missing_ = {"the program start"};
    // What the main loop has not brought by now, it never will: the same iterations are read each time.
    const bool begun = point.anchor.empty() || has_feature(stage, point.anchor);
    if (!observation_ || (!by_loop && (!missing_.empty() || !begun))) return false;
    if (!first_ready_) first_ready_ = elapsed;
    const bool complete = missing_.empty() && std::ranges::all_of(drivers_, seen, &models::Driver::input);
    return complete || elapsed - *first_ready_ >= straggler_seconds;
  }

  const std::vector<std::string>& missing() const { return missing_; }
  const models::Question& question() const { return observation_ ? observation_->question : nothing_; }

 private:
  const models::ProbeModel& model_;
  const base::Params& params_;
  std::vector<std::string> required_;
  std::vector<models::Driver> drivers_ = model_.regression.drivers();
  std::optional<Observation> observation_;
  models::Question nothing_;
  std::vector<std::string> missing_;
  std::optional<double> first_ready_;
};

base::Error never_came(const models::Model& model, const Timeline& timeline,
                       const std::vector<std::string>& missing, const ProbeOptions& options,
                       bool out_of_time) {
  const std::string within = out_of_time ? " within " + base::format_duration(options.longest_seconds) : "";
  if (model.by_probe->sources.empty()) {
    return base::Error(fmt::format("the probe never saw {}{}", fmt::join(missing, ", "), within),
                       "raise --max-probe if the job is slow to start, or predict with --param alone");
  }
  if (!is_instrumented(timeline)) {
    return base::Error(fmt::format("the job ran no instrumented code{}", within),
                       std::string(rebuild) + (out_of_time ? ", or raise --max-probe" : ""));
  }
  const std::string what = fmt::format("the probe never saw {}{}", fmt::join(missing, ", "), within);
  if (const std::string changed = changed_source(*model.by_probe, timeline); !changed.empty()) {
    return base::Error(fmt::format("{}, and {} has changed since training", what, changed),
                       "record runs of this build under a new --app, and train it");
  }
  return base::Error(
      what, out_of_time
                ? "raise --max-probe if the job needs longer to set up and do three iterations"
                : fmt::format("this input takes another path: record runs like it, then: perfcast train {}",
                              model.app));
}

// A job that ran to its end has a measured time. The model still knows how much runs vary.
models::Prediction around(double seconds, const models::ProbeModel& model, const models::Question& question,
                          double confidence) {
  const models::Prediction modelled = predict(model, question, confidence);
  const double scale = seconds / modelled.seconds;
  // The probe has just made the run that a model without a limit asks for.
  const double limit =
      modelled.no_limit ? predict(model, question, 2 * models::limit_confidence - 1).high : modelled.limit;
  return {.seconds = seconds,
          .low = std::min(modelled.low * scale, seconds),
          .high = std::max(modelled.high * scale, seconds),
          .limit = limit * scale};
}

void flag_changed_constants(const models::Model& model, const models::Question& question,
                            models::Prediction& prediction, const base::Warn& warn) {
  std::vector<std::string> changes;
  for (const auto& [name, trained] : model.by_probe->constants) {
    const auto seen = question.inputs.find(name);
    if (seen == question.inputs.end() || seen->second == models::Value(trained) ||
        std::ranges::count(prediction.outside, name) > 0)
      continue;
    prediction.outside.push_back(name);
    const auto* word = std::get_if<std::string>(&seen->second);
    if (word != nullptr) {
      prediction.no_limit = {models::NoLimit::Cause::never_seen, name};
      prediction.limit = INFINITY;
    }
    const std::string value = word != nullptr ? *word : fmt::format("{:g}", std::get<double>(seen->second));
    if (changes.size() < changes_named)
      changes.push_back(fmt::format("{} is {}, not {:g}", name, value, trained));
  }
  if (changes.empty()) return;
  prediction.extrapolating = true;
  warn(
      fmt::format("what never varied in training has changed ({}), and the model cannot know the effect; "
                  "record runs that vary it",
                  fmt::join(changes, "; ")));
}

// The job was still running after that long.
void raise_to(double seconds, models::Prediction& prediction) {
  if (prediction.seconds < seconds) {
    const double scale = seconds / prediction.seconds;
    for (double* time : {&prediction.seconds, &prediction.high, &prediction.limit}) *time *= scale;
    prediction.extrapolating = true;
  }
  prediction.low = std::min(std::max(prediction.low, seconds), prediction.seconds);
}

// The model of a job that is not instrumented knows its pace from the probe, and its length from the user.
void check_what_is_given(const models::Model& model, const ProbeOptions& options) {
  const models::ProbeModel& part = *model.by_probe;
  if (!part.sources.empty()) {
    if (options.params.empty()) return;
    throw base::BadInput("a probe of an instrumented job takes no --param", "give either that or a command");
  }
  if (part.point.main_loop == output_loop && !options.progress) {
    throw base::BadInput(fmt::format("the model of {} reads the job's progress in its output", model.app),
                         "give the --progress and --total that its runs had");
  }
  for (const auto& [name, value] : options.params) {
    if (!model.by_parameters || !model.by_parameters->parameters.contains(name))
      throw base::BadInput(fmt::format("the runs of {} have no parameter {}", model.app, name));
  }
  std::set<std::string> lacking;
  for (const std::string& input : part.regression.required()) {
    const std::string name = parameter_behind(input);
    if (!name.empty() && !options.params.contains(name)) lacking.insert(name);
  }
  if (lacking.empty()) return;
  throw base::BadInput(
      fmt::format("{} is not instrumented, so its probe also needs {}", model.app, fmt::join(lacking, ", ")),
      "give each with --param NAME=VALUE");
}

}  // namespace

Probed probe(const models::Model& model, const ProbeOptions& options, const base::Warn& warn) {
  if (!model.by_probe) {
    throw base::BadInput(
        fmt::format("the model of {} cannot use a probe, as its runs were not instrumented", model.app),
        "predict with --param, or rebuild with perfcast-cc or perfcast-mpicc and record new runs");
  }
  check_what_is_given(model, options);
  const models::ProbeModel& part = *model.by_probe;
  Watcher watcher(part, options.params);
  bool enough = false;
  bool out_of_time = false;
  Watched watched = watch_job(options, [&](const Timeline& so_far, const Moment& now) {
    out_of_time = now.is_out_of_time;
    enough = watcher.look(so_far, now.elapsed, now.has_ended || out_of_time);
    return enough;
  });
  const Timeline& timeline = watched.likely.timeline;
  const bool finished = watched.finished;
  if (finished && !watched.incidents.doubts.empty()) return watched.answer({}, {});
  if ((!part.sources.empty() && !is_instrumented(timeline)) || (!finished && !watcher.missing().empty())) {
    throw never_came(model, timeline, watcher.missing(), options, out_of_time && !enough);
  }
  if (const std::string changed = changed_source(part, timeline); !changed.empty()) {
    warn(fmt::format(
        "the program has changed since training ({}); record runs of this build, then: perfcast train {}",
        changed, model.app));
  }
  if (finished) {
    const auto measured = [&](const Seen& seen) {
      return around(seen.seconds, part, watcher.question(), options.confidence);
    };
    return watched.answer(measured(watched.likely), measured(watched.slowest));
  }
  models::Prediction prediction = predict(part, watcher.question(), options.confidence);
  flag_changed_constants(model, watcher.question(), prediction, warn);
  raise_to(watched.likely.seconds, prediction);
  if (prediction.no_limit) {
    if (const std::string name = parameter_behind(prediction.no_limit->input); !name.empty())
      prediction.no_limit->input = name;
    watched.incidents.doubts.push_back(describe_no_limit(prediction, options.params));
    // With a word that the model does not know, only the probe's own time is sure.
    if (prediction.no_limit->cause == models::NoLimit::Cause::never_seen)
      prediction.low = watched.likely.seconds;
    return watched.answer(prediction, prediction);
  }
  Watcher slowest(part, options.params);
  slowest.look(watched.slowest.timeline, watched.slowest.seconds, out_of_time);
  return watched.answer(prediction, slowest.missing().empty()
                                        ? predict(part, slowest.question(), options.confidence)
                                        : prediction);
}

}  // namespace perfcast::forecast
