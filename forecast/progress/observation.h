// What a probe sees of a job. Training replays stored traces through the same functions, so a model
// learns only from what a probe could have seen.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/run.h"
#include "collector/profile/traces.h"
#include "models/regression/regression.h"

namespace perfcast::forecast {

// An input is named after its feature, with one of these where it is derived from it.
inline constexpr std::string_view per_iteration =
    " per iteration";  // a count, over the main loop's iterations
inline constexpr std::string_view as_iterations =
    " as iterations";                                          // a bound: the iterations until it is met
inline constexpr std::string_view as_seconds = " as seconds";  // a bound: those iterations at the pace
inline constexpr std::string_view by_decay =
    " by decay";  // before either: it is neared by a factor each time
inline constexpr std::string_view projected_loop = " projected";  // a main loop, before `as_seconds`
inline constexpr std::string_view parameter_prefix = "parameter ";
inline constexpr const char* pace_input = "pace";  // seconds for one iteration of the main loop
inline constexpr const char* ranks_input = "ranks";

// The features from which an input is worked out.
std::vector<std::string> features_behind(const std::string& input);

// Empty for an input that is worked out from no parameter.
std::string parameter_behind(const std::string& input);

// A job that is not instrumented may show its pace but not its length. Its parameters are then inputs too,
// and so is each number among them times the pace, in case it counts the steps.
void add_parameters(const base::Params& params, models::Question& question);

struct Observation {
  models::Question question;
  // For training only: the inputs that changed after they were seen, or came too late for a probe.
  std::vector<std::string> unsettled;
};

// The job once its main loop has shown its pace, and none before that; a job that has `ended` gives what
// it has, which is no input at all if the loop was too short. Where `main_loop` is empty, the values that the
// job has set so far. It may also name a count of MPI calls or kernel launches, each of which is an
// iteration.
std::optional<Observation> observe(const collector::Timeline& timeline, const std::string& main_loop,
                                   bool ended);

// Whether it was set early enough in its run for a probe to wait for it.
bool comes_early(const trace::Series& series, const trace::Trace& process);

// When the process had started MPI, or 0, in the trace's own time.
double ready_at(const trace::Trace& process);

}  // namespace perfcast::forecast
