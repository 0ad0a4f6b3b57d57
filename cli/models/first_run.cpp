#include "cli/models/first_run.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <vector>

#include "base/duration.h"
#include "cli/models/probe_answer.h"
#include "cli/output.h"
#include "cli/prediction_text.h"

namespace perfcast::cli {
namespace {

using forecast::Followed;
using forecast::Projection;

const char* exit_word(forecast::Approach exit) {
  return exit == forecast::Approach::counted   ? "count"
         : exit == forecast::Approach::stepped ? "steps"
                                               : "tolerance";
}

std::string course_sentence(const Projection& projection) {
  const Followed& follows = projection.follows;
  const char* unit = follows.source == trace::CountSource::code ? "iterations"
                     : follows.is_call() || projection.is_found ? "steps"
                                                                : "reports";
  const bool counted = projection.exit == forecast::Approach::counted;
  return fmt::format("follows {}: {}{:.0f} {}{}, {}{} each{}", describe(projection.follows),
                     counted ? "" : "about ", projection.iterations, unit,
                     counted                                          ? ""
                     : projection.exit == forecast::Approach::stepped ? " to its bound"
                                                                      : " to its tolerance",
                     projection.drifts ? "now " : "", pace_text(projection.pace),
                     projection.drifts ? ", at a pace that drifts" : "");
}

}  // namespace

void print_first_run(const std::string& app, const forecast::Probed& probed,
                     const forecast::ProbeOptions& options) {
  using base::format_duration;
  if (!probed.is_complete()) return print_lower_bound(app, probed, options.in_place);
  const models::Prediction& prediction = probed.prediction;
  fmt::print("{} will take {}about {} ({:g}%: {} to {}){}, {}\n", printable(app),
             probed.may_end_sooner ? "at most " : "", format_duration(prediction.seconds),
             100 * options.confidence, format_duration(prediction.low), format_duration(prediction.high),
             and_memory_text(probed.memory),
             probed.has_skipped  ? "from a probe of " + format_duration(probed.probe_seconds)
             : probed.projection ? "projected from a probe of " + format_duration(probed.probe_seconds)
                                 : "as it ran to its end in the probe");
  print_phases(probed);
  if (probed.projection && !probed.has_skipped)
    fmt::print("  {}\n", printable(course_sentence(*probed.projection)));
  print_probe_lines(probed, options.in_place);
  fmt::print("  {}\n", request_text(prediction, {}, probed.memory));
}

nlohmann::json projection_json(const forecast::Probed& probed) {
  const Projection& projection = *probed.projection;
  const Followed& follows = projection.follows;
  nlohmann::json all = {{"follows", follows.source == trace::CountSource::code ? "loop"
                                    : follows.is_call()                        ? "calls"
                                                                               : "output"},
                        {"name", follows.name()},
                        {"exit", exit_word(projection.exit)},
                        {"iterations", projection.iterations},
                        {"iterations_seen", projection.iteration},
                        {"pace", projection.pace},
                        {"drifts", projection.drifts},
                        {"may_end_sooner", projection.may_end_sooner},
                        {"caveats", probed.caveats}};
  if (follows.source == trace::CountSource::code)
    all.update({{"file", follows.file}, {"line", follows.line}});
  return all;
}

}  // namespace perfcast::cli
