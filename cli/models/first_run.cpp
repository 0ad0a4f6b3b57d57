#include "cli/models/first_run.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <vector>

#include "base/duration.h"
#include "cli/models/probe_answer.h"
#include "cli/output.h"
#include "slurm/times.h"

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
                     : follows.is_call()                        ? "steps"
                                                                : "reports";
  const bool counted = projection.exit == forecast::Approach::counted;
  const std::string pace = projection.pace < 1e-3 ? fmt::format("{:.3g}us", 1e6 * projection.pace)
                                                  : base::format_duration(projection.pace);
  return fmt::format("follows {}: {}{:.0f} {}{}, {}{} each{}", describe(projection.follows),
                     counted ? "" : "about ", projection.iterations, unit,
                     counted                                          ? ""
                     : projection.exit == forecast::Approach::stepped ? " to its bound"
                                                                      : " to its tolerance",
                     projection.drifts ? "now " : "", pace,
                     projection.drifts ? ", at a pace that drifts" : "");
}

// What the answer leaves out or takes for granted.
std::vector<std::string> caveats_of(const Projection& projection, const forecast::ProbeOptions& options) {
  const Followed& follows = projection.follows;
  std::vector<std::string> caveats = {
      fmt::format("it cannot see what follows {}",
                  follows.source == trace::CountSource::code ? "that loop" : "the last of them")};
  if (follows.is_call() && options.steps.call.empty())
    caveats.emplace_back(
        "it takes each such call for a step; if that is wrong, give --step-call and --calls-per-step");
  if (projection.may_end_sooner)
    caveats.emplace_back("that is the longest that the loop can run; another exit may end it much sooner");
  if (projection.inside)
    caveats.push_back(
        fmt::format("it lies inside {}, which may enter it again", describe(*projection.inside)));
  if (projection.basis.fills_memory)
    caveats.emplace_back("it fills memory, as set-up does; a longer --max-probe would wait for its end");
  return caveats;
}

}  // namespace

void print_first_run(const std::string& app, const forecast::Probed& probed,
                     const forecast::ProbeOptions& options) {
  using base::format_duration;
  if (!probed.is_complete()) return print_lower_bound(app, probed, options.in_place);
  const models::Prediction& prediction = probed.prediction;
  fmt::print("{} will take {}about {} ({:g}%: {} to {}), {}\n", printable(app),
             probed.projection && probed.projection->may_end_sooner ? "at most " : "",
             format_duration(prediction.seconds), 100 * options.confidence, format_duration(prediction.low),
             format_duration(prediction.high),
             probed.projection ? "projected from a probe of " + format_duration(probed.probe_seconds)
                               : "as it ran to its end in the probe");
  if (probed.projection) {
    fmt::print("  {}\n", printable(course_sentence(*probed.projection)));
    for (const std::string& caveat : caveats_of(*probed.projection, options))
      fmt::print("  {}\n", printable(caveat));
  }
  print_probe_lines(probed, options.in_place);
  fmt::print("  request --time={}\n", slurm::format_limit(prediction.limit));
}

nlohmann::json projection_json(const Projection& projection, const forecast::ProbeOptions& options) {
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
                        {"caveats", caveats_of(projection, options)}};
  if (follows.source == trace::CountSource::code)
    all.update({{"file", follows.file}, {"line", follows.line}});
  return all;
}

}  // namespace perfcast::cli
