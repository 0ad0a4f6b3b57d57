#include "forecast/probe/model_fit.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "base/duration.h"
#include "forecast/estimate/inputs.h"

namespace perfcast::forecast {
namespace {

constexpr size_t changes_named = 3;

std::string changed_source(const models::ProbeModel& model, const collector::Timeline& timeline) {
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

}  // namespace

// The model of a job that is not instrumented knows its pace from the probe, and its length from the user.
void check_what_is_given(const models::Model& model, const ProbeOptions& options) {
  if (!model.by_probe && models::is_of_forecasts(model)) {
    throw base::BadInput(
        fmt::format("the model of {} cannot use a probe, as it was learnt from forecasts", model.app),
        "predict with --param, or probe without it: perfcast predict -- COMMAND");
  }
  if (!model.by_probe) {
    throw base::BadInput(
        fmt::format("the model of {} cannot use a probe, as its runs were not instrumented", model.app),
        "predict with --param, or rebuild with perfcast-cc or perfcast-mpicc and record new runs");
  }
  const models::ProbeModel& part = *model.by_probe;
  if (!part.sources.empty()) {
    if (options.params.empty()) return;
    throw base::BadInput("a probe of an instrumented job takes no --param", "give either that or a command");
  }
  if (part.point.main_loop == trace::output_loop && !options.progress) {
    throw base::BadInput(fmt::format("the model of {} reads the job's progress in its output", model.app),
                         "give the --progress and --total that its runs had");
  }
  for (const auto& [name, value] : options.params) {
    if (!model.by_parameters || !model.by_parameters->parameters.contains(name))
      throw base::BadInput(fmt::format("the runs of {} have no parameter {}", model.app, name));
  }
  std::set<std::string> lacking;
  for (const std::string& name : part.regression.required()) {
    const ProbeInput input = ProbeInput::named(name);
    if (input.is_parameter() && !options.params.contains(input.subject)) lacking.insert(input.subject);
  }
  if (lacking.empty()) return;
  throw base::BadInput(
      fmt::format("{} is not instrumented, so its probe also needs {}", model.app, fmt::join(lacking, ", ")),
      "give each with --param NAME=VALUE");
}

void warn_of_changes(const models::Model& model, const collector::Timeline& timeline,
                     const ModelReading& reading, const base::Warn& warn) {
  if (const std::string changed = changed_source(*model.by_probe, timeline); !changed.empty()) {
    warn(fmt::format(
        "the program has changed since training ({}); record runs of this build, then: perfcast train {}",
        changed, model.app));
  }
  if (reading.changes.empty()) return;
  warn(fmt::format(
      "what never varied in training has changed ({}), and the model cannot know the effect; "
      "record runs that vary it",
      fmt::join(std::span(reading.changes).first(std::min(reading.changes.size(), changes_named)), "; ")));
}

base::Error unreadable(const models::Model& model, const collector::Timeline& timeline,
                       const ModelReading& reading, std::optional<double> spent_seconds) {
  const std::string within = spent_seconds ? " within " + base::format_duration(*spent_seconds) : "";
  const std::string what = fmt::format("the probe never saw {}{}", fmt::join(reading.missing, ", "), within);
  if (model.by_probe->sources.empty())
    return base::Error(what, "raise --max-probe if the job is slow to start, or predict with --param alone");
  if (std::ranges::none_of(timeline.traces, trace::is_instrumented)) {
    return base::Error("the job ran no instrumented code" + within,
                       fmt::format("build it with perfcast-cc or perfcast-mpicc, and with PERFCAST_KEEP "
                                   "unset or this model's list{}",
                                   spent_seconds ? ", or raise --max-probe" : ""));
  }
  if (const std::string changed = changed_source(*model.by_probe, timeline); !changed.empty()) {
    return base::Error(fmt::format("{}, and {} has changed since training", what, changed),
                       "record runs of this build under a new --app, and train it");
  }
  return base::Error(
      what, spent_seconds
                ? "raise --max-probe if the job needs longer to set up and do three iterations"
                : fmt::format("this input takes another path: record runs like it, then: perfcast train {}",
                              model.app));
}

}  // namespace perfcast::forecast
