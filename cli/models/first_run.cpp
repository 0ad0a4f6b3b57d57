#include "cli/models/first_run.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <vector>

#include "base/duration.h"
#include "cli/models/probe_answer.h"
#include "cli/output.h"

namespace perfcast::cli {
namespace {

using forecast::Followed;
using forecast::Projection;

const char* exit_word(models::Approach exit) {
  return exit == models::Approach::counted   ? "count"
         : exit == models::Approach::stepped ? "steps"
                                             : "tolerance";
}

std::string course_sentence(const Projection& projection) {
  const Followed::Source source = projection.follows.source;
  const char* unit = source == Followed::Source::loop    ? "iterations"
                     : source == Followed::Source::calls ? "steps"
                                                         : "reports";
  const bool counted = projection.exit == models::Approach::counted;
  const std::string pace = projection.pace < 1e-3 ? fmt::format("{:.3g}us", 1e6 * projection.pace)
                                                  : base::format_duration(projection.pace);
  return fmt::format("follows {}: {}{:.0f} {}{}, {}{} each{}", describe(projection.follows),
                     counted ? "" : "about ", projection.iterations, unit,
                     counted                                        ? ""
                     : projection.exit == models::Approach::stepped ? " to its bound"
                                                                    : " to its tolerance",
                     projection.drifts ? "now " : "", pace,
                     projection.drifts ? ", at a pace that drifts" : "");
}

// What the answer leaves out or takes for granted.
std::vector<std::string> caveats_of(const Projection& projection,
                                    const forecast::ProjectionOptions& options) {
  const Followed::Source source = projection.follows.source;
  std::vector<std::string> caveats = {fmt::format(
      "it cannot see what follows {}", source == Followed::Source::loop ? "that loop" : "the last of them")};
  if (source == Followed::Source::calls && options.step.empty())
    caveats.emplace_back(
        "it takes each such call for a step; if that is wrong, give --step-call and --calls-per-step");
  if (projection.may_end_sooner)
    caveats.emplace_back("that is the longest that the loop can run; another exit may end it much sooner");
  if (projection.inside)
    caveats.push_back(
        fmt::format("it lies inside {}, which may enter it again", describe(*projection.inside)));
  if (projection.evidence.is_named_as_set_up)
    caveats.emplace_back("its name suggests set-up; a longer --max-probe would wait for its end");
  return caveats;
}

}  // namespace

void print_first_run(const std::string& app, const forecast::FirstRun& first,
                     const forecast::ProjectionOptions& options, bool in_place) {
  using base::format_duration;
  if (!first.probed.is_complete()) return print_lower_bound(app, first.probed, in_place);
  const models::Prediction& prediction = first.probed.prediction;
  fmt::print("{} will take {}about {} ({:g}%: {} to {}), {}\n", printable(app),
             first.projection && first.projection->may_end_sooner ? "at most " : "",
             format_duration(prediction.seconds), 100 * options.confidence, format_duration(prediction.low),
             format_duration(prediction.high),
             first.projection ? "projected from a probe of " + format_duration(first.probed.probe_seconds)
                              : "as it ran to its end in the probe");
  if (first.projection) {
    fmt::print("  {}\n", printable(course_sentence(*first.projection)));
    for (const std::string& caveat : caveats_of(*first.projection, options))
      fmt::print("  {}\n", printable(caveat));
  }
  print_probe_lines(first.probed, in_place);
  fmt::print("  request --time={}\n", base::format_slurm_limit(prediction.limit));
}

nlohmann::json projection_json(const Projection& projection, const forecast::ProjectionOptions& options) {
  const Followed& follows = projection.follows;
  nlohmann::json all = {{"follows", follows.source == Followed::Source::loop    ? "loop"
                                    : follows.source == Followed::Source::calls ? "calls"
                                                                                : "output"},
                        {"name", follows.name},
                        {"exit", exit_word(projection.exit)},
                        {"iterations", projection.iterations},
                        {"iterations_seen", projection.iteration},
                        {"pace", projection.pace},
                        {"drifts", projection.drifts},
                        {"may_end_sooner", projection.may_end_sooner},
                        {"caveats", caveats_of(projection, options)}};
  if (follows.source == Followed::Source::loop) all.update({{"file", follows.file}, {"line", follows.line}});
  return all;
}

}  // namespace perfcast::cli
