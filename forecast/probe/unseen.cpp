#include "forecast/probe/unseen.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "collector/command/naming.h"
#include "forecast/script/plan.h"
#include "forecast/script/step_pilot.h"

namespace perfcast::forecast {
namespace {

using collector::ScriptStep;

constexpr size_t followers_named = 3;

// Where a process was when the probe saw it last: in its outermost running loop, or after its latest long
// one.
struct Whereabouts {
  const trace::Trace* process = nullptr;
  Followed loop;
  double entries = 1;
  double since = 0;  // in seconds since 1970
  bool is_inside = false;
};

std::optional<Whereabouts> whereabouts_of(const trace::Trace& process, Outlines& outlines) {
  const trace::TraceView view(process);
  std::optional<Whereabouts> found;
  for (const Phase& phase : read_phases(view, last_snapshot(process))) {
    if (phase.follows.source == trace::CountSource::code && phase.is_known_to_run)
      found = {&process, phase.follows, phase.entries, process.started + phase.entered(), true};
  }
  if (found || process.visits.empty()) return found;
  const trace::LoopVisit& latest = *std::ranges::max_element(
      process.visits, {}, [](const trace::LoopVisit& visit) { return visit.checks.back().resumed; });
  const SkippableLoop* loop = outlines.of(process).find(latest.key);
  if (!loop) return std::nullopt;
  const trace::Series* entries = view.find(feature_name(loop->place.feature, trace::Quantity::entries));
  return Whereabouts{&process, loop->place, entries ? entries->changes.back().value : 1,
                     process.started + latest.entered, is_running(process, latest)};
}

// Of the process that started last, as the others have done their part or are at the same work.
std::optional<Whereabouts> whereabouts_of(const collector::Timeline& timeline, Outlines& outlines) {
  std::optional<Whereabouts> found;
  for (const trace::Trace& process : timeline.traces) {
    const std::optional<Whereabouts> own = whereabouts_of(process, outlines);
    if (own && (!found || own->since > found->since)) found = own;
  }
  return found;
}

// Otherwise a script has started it, which may have more steps.
bool is_whole_command(const trace::Trace& process, const std::vector<std::string>& command) {
  const auto names_it = [&](const std::string& word) {
    return word.find_first_of(" \n;&") == std::string::npos &&
           std::filesystem::path(word).filename() == process.program;
  };
  const std::string app = collector::default_app(command);
  // An interpreter's app is its script, or the module of `-m`.
  const auto is_its_script = [&](const auto& source) {
    const std::filesystem::path file = source.first;
    const std::string name = file.stem() == "__main__" ? file.parent_path().filename() : file.stem();
    return file.extension() == ".py" && (app == name || app.ends_with("." + name)) &&
           std::ranges::any_of(command, [&](const std::string& word) {
             return word == app || std::filesystem::path(word).filename() == file.filename();
           });
  };
  return std::ranges::any_of(process.sources, is_its_script) ||
         (std::ranges::any_of(command, names_it) && app == collector::default_app({process.program}));
}

// Where the job has failed, even a loop under a condition may be what it
// lacks.
void note_followers(const Whereabouts& last, Outlines& outlines, bool has_failed, Reservations& found) {
  const std::optional<Sequel> sequel =
      outlines.of(*last.process).following(last.loop, last.entries, *last.process);
  std::vector<std::string> sure;
  std::vector<std::string> possible;
  for (const Follower& follower : sequel.value_or(Sequel{}).followers) {
    std::vector<std::string>& names = follower.is_certain || has_failed ? sure : possible;
    const std::string name = describe(follower.place());
    if (names.size() < followers_named && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  if (!sure.empty())
    found.doubts.push_back(fmt::format("it has not reached {}", fmt::join(sure, ", ")));
  else if (!possible.empty())
    found.caveats.push_back(fmt::format("it leaves out {}, which may follow", fmt::join(possible, ", ")));
  else if (!sequel)
    (has_failed ? found.doubts : found.caveats).emplace_back("it cannot see what follows that loop");
}

// Progress that began before a step covers more than that step.
bool lies_within(const Projection& projection, const ScriptStep& step, const Sighting& seen) {
  return projection.basis.began + clock_slack_seconds >= step.began - seen.likely.job.timeline.launched;
}

// Returns the process that runs the loop, if it is one of code.
const trace::Trace* note_rest_of_program(const Sighting& seen, Reservations& found) {
  const Projection& projection = *seen.estimate.projected.projection;
  if (projection.may_end_sooner)
    found.caveats.emplace_back(
        "that is the longest that the loop can run; another exit may end it much sooner");
  if (projection.follows.source != trace::CountSource::code) {
    if (!projection.doubt.empty()) found.doubts.push_back(projection.doubt);
    Outlines outlines;
    const auto last = projection.is_found ? whereabouts_of(seen.likely.job.timeline, outlines) : std::nullopt;
    if (last) note_followers(*last, outlines, false, found);
    if (found.doubts.empty()) found.caveats.emplace_back("it cannot see what follows the last of them");
    return nullptr;
  }
  if (projection.inside)
    found.doubts.push_back(
        fmt::format("it lies inside {}, which may enter it again", describe(*projection.inside)));
  if (projection.basis.fills_memory)
    found.caveats.emplace_back(
        "it fills memory, as set-up does; a longer --max-probe would wait for its end");
  for (const trace::Trace& process : seen.likely.job.timeline.traces) {
    const std::optional<Phase> phase =
        process.ended
            ? std::nullopt
            : read_phase(trace::TraceView(process), projection.follows.feature, last_snapshot(process));
    if (!phase) continue;
    Outlines outlines;
    note_followers({&process, projection.follows, phase->entries}, outlines, false, found);
    return &process;
  }
  return nullptr;
}

std::string how_it_stopped(const Sighting& seen) {
  if (seen.ending) return "it " + describe(*seen.ending);
  const ScriptStep* step = lone_step(seen.likely.script);
  if (!seen.is_out_of_time) return "it showed no more progress";
  return step ? fmt::format("the probe ran out of time in the step {}", step->app)
              : "the probe ran out of time";
}

}  // namespace

bool is_of_several_steps(const collector::Script& script) {
  constexpr double slight_step_seconds = 1;
  return !script.steps.empty() &&
         (may_be_followed(script, script.steps.back()) ||
          std::any_of(script.steps.begin(), script.steps.end() - 1, [](const ScriptStep& step) {
            return step.fate != ScriptStep::Fate::ended || step.ended - step.began > slight_step_seconds;
          }));
}

void note_beyond_projection(const Sighting& seen, const ProbeOptions& options, Reservations& found) {
  const Projection& projection = *seen.estimate.projected.projection;
  const trace::Trace* process = note_rest_of_program(seen, found);
  const std::vector<ScriptStep>& steps = seen.likely.script.steps;
  const auto step = std::ranges::find_if(steps.rbegin(), steps.rend(), [&](const ScriptStep& one) {
    return one.fate == ScriptStep::Fate::running && lies_within(projection, one, seen);
  });
  const bool is_followed = step != steps.rend() && may_be_followed(seen.likely.script, *step);
  if (process ? !is_whole_command(*process, options.command) : is_followed)
    found.doubts.push_back(
        fmt::format("{} is a step of a script, which may have more", process ? process->program : step->app));
  if (projection.follows.is_call() && options.steps.call.empty())
    found.caveats.emplace_back(
        "it takes each such call for a step; if that is wrong, give --step-call and --calls-per-step");
  if (seen.why_no_skip) found.caveats.push_back("it could not skip ahead, as " + *seen.why_no_skip);
}

// The steps of --total are those of the main step, and nothing says which that is.
std::optional<StepForecast> whole_forecast_of(const ScriptStep& step, const Sighting& seen) {
  const Projection& projection = *seen.estimate.projected.projection;
  Reservations found;
  const trace::Trace* process = note_rest_of_program(seen, found);
  if (!found.doubts.empty() || projection.follows.is_call() || !lies_within(projection, step, seen) ||
      (process && !is_whole_command(*process, step.words)))
    return std::nullopt;
  for (std::string& caveat : found.caveats) caveat = fmt::format("in {}, {}", step.app, caveat);
  return StepForecast{*seen.estimate.time, projection, std::move(found.caveats)};
}

// A failed self-check, once all the work is done, is no doubt.
void note_early_end(const Sighting& seen, Pilot& pilot, const ProbeOptions& options,
                    const Projection* projection, Reservations& found) {
  if (projection && projection->follows.source != trace::CountSource::code)
    return note_beyond_projection(seen, options, found);
  const std::optional<Whereabouts> last = whereabouts_of(seen.likely.job.timeline, pilot.outlines());
  const bool is_credited =
      last && std::ranges::any_of(last->process->visits, [&](const trace::LoopVisit& visit) {
        const Permit* permit = find_permit(pilot.permits(), *last->process, visit);
        return permit && permit->loop.place.feature == last->loop.feature &&
               is_running(*last->process, visit);
      });
  const bool is_projected = last && projection && projection->follows.feature == last->loop.feature;
  const size_t known = found.doubts.size();
  const bool is_over = last && last->process->ended && !seen.ending;
  if (last && !is_over && last->is_inside && !is_credited && !is_projected)
    found.doubts.push_back(fmt::format("{} has not come to its end", describe(last->loop)));
  if (last && !is_over) note_followers(*last, pilot.outlines(), seen.ending.has_value(), found);
  const bool is_the_job = last && is_whole_command(*last->process, options.command);
  if (is_the_job && found.doubts.size() == known && (seen.ending || last->is_inside)) {
    if (!is_projected)
      found.caveats.push_back(
          fmt::format("{} after the skip, with no long loop to come", how_it_stopped(seen)));
  } else if (!is_projected || !is_the_job) {
    found.doubts.insert(found.doubts.begin() + static_cast<ptrdiff_t>(known),
                        how_it_stopped(seen) + " after it had skipped ahead");
  }
}

std::string describe(const collector::Ending& ending) {
  return ending.signal ? fmt::format("was killed by signal {}", ending.signal)
                       : fmt::format("exited with status {}", ending.exit_status);
}

}  // namespace perfcast::forecast
