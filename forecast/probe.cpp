#include "forecast/probe.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/duration.h"
#include "collector/probed_job.h"
#include "forecast/observation.h"
#include "forecast/probe_training.h"

namespace perfcast::forecast {
namespace {

using collector::Timeline;

// Traces are read again each time the probe has grown by a fiftieth, within these limits.
constexpr double shortest_poll_seconds = 0.01;
constexpr double longest_poll_seconds = 0.5;
// A value that only some training runs had may still be on its way when the others have come.
constexpr double straggler_seconds = 0.1;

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
      const auto known = model.sources.find(source_name(path));
      if (known == model.sources.end()) {
        unknown = source_name(path);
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
  explicit Watcher(const models::ProbeModel& model) : model_(model), required_(model.regression.required()) {
    if (model.uses_mpi && std::ranges::count(required_, ranks_input) == 0)
      required_.emplace_back(ranks_input);
  }

  // Returns whether the model has all that it needs.
  bool look(const Timeline& timeline, double elapsed, bool ended) {
    const bool by_loop = !model_.main_loop.empty();
    observation_ = observe(timeline, model_.main_loop, ended);
    missing_ = observation_ ? required_ : std::vector{by_loop ? model_.main_loop : "its first snapshot"};
    if (observation_)
      std::erase_if(missing_, [&](const std::string& name) { return question().inputs.contains(name); });
    // What the main loop has not brought by now, it never will: the same iterations are read each time.
    if (observation_ && (by_loop || missing_.empty())) {
      if (!first_ready_) first_ready_ = elapsed;
      const bool complete = std::ranges::all_of(
          drivers_, [&](const auto& driver) { return question().inputs.contains(driver.input); });
      return (complete && (by_loop || elapsed > *first_ready_)) ||
             elapsed - *first_ready_ >= straggler_seconds;
    }
    return false;
  }

  const std::vector<std::string>& missing() const { return missing_; }
  const models::Question& question() const { return observation_ ? observation_->question : nothing_; }

 private:
  const models::ProbeModel& model_;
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
models::Prediction around(double seconds, const models::Regression& regression,
                          const models::Question& question, double confidence) {
  const models::Prediction modelled = regression.predict({question}, confidence).front();
  const double scale = seconds / modelled.seconds;
  return {.seconds = seconds,
          .low = std::min(modelled.low * scale, seconds),
          .high = std::max(modelled.high * scale, seconds),
          .limit = modelled.limit * scale};
}

}  // namespace

Probed probe(const models::Model& model, const ProbeOptions& options, const base::Warn& warn) {
  if (!model.by_probe) {
    throw base::BadInput(
        fmt::format("the model of {} cannot use a probe, as its runs were not instrumented", model.app),
        "predict with --param, or rebuild with perfcast-cc or perfcast-mpicc and record new runs");
  }
  const models::ProbeModel& part = *model.by_probe;
  Watcher watcher(part);
  collector::ProbedJob probed(options.command, options.store, options.in_place);
  collector::Job& job = probed.job();
  std::optional<collector::Ending> ending;
  Timeline timeline;
  bool enough = false;
  bool out_of_time = false;
  while (!enough && !ending && !out_of_time) {
    ending = job.wait(std::clamp(job.elapsed() / 50, shortest_poll_seconds, longest_poll_seconds));
    if (job.interruption()) throw Interrupted{job.interruption()};
    probed.check_refusal();
    timeline = probed.timeline();
    out_of_time = job.elapsed() >= options.longest_seconds;
    enough = watcher.look(timeline, job.elapsed(), ending || out_of_time);
  }
  probed.stop();
  const double probe_seconds = job.elapsed();

  if (ending && ending->status != collector::Status::ok) {
    throw JobFailed(ending->signal
                        ? fmt::format("the job was killed by signal {} during the probe", ending->signal)
                        : fmt::format("the job exited with status {} during the probe", ending->exit_status),
                    probed.output());
  }
  if (!is_instrumented(timeline) || (!ending && !watcher.missing().empty())) {
    throw never_came(model, timeline, watcher.missing(), options, out_of_time && !enough);
  }
  if (const std::string changed = changed_source(part, timeline); !changed.empty()) {
    warn(fmt::format(
        "the program has changed since training ({}); record runs of this build, then: perfcast train {}",
        changed, model.app));
  }
  if (ending)
    return {around(ending->seconds, part.regression, watcher.question(), options.confidence), probe_seconds,
            true};
  return {part.regression.predict({watcher.question()}, options.confidence).front(), probe_seconds};
}

}  // namespace perfcast::forecast
