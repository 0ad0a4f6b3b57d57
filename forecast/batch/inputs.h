// Tells whether a script would run on the same inputs as before.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <span>
#include <string>

#include "forecast/batch/script_forecast.h"
#include "forecast/batch/script_job.h"

namespace perfcast::forecast {

// A hash of its text, arguments, folder, resources and environment. Its limits are no part of it.
std::string script_key(const ScriptJob& job);

// It is stored, so it has only the names of files, and none of the script's other words.
struct ScriptInputs {
  double moment = 0;                          // seconds since 1970
  std::map<std::string, std::string> stamps;  // of the files that it is known to read
  std::set<std::string> folders;              // that it has looked at or, with "/." at their ends, listed
  std::set<std::string> absent;               // that its probe has looked for
  std::set<std::string> outputs;
  double least_seconds = 0;  // that a run on them is expected to take
  double least_bytes = 0;
  std::string why_memory_stays;
  bool is_whole = false;  // each file that its probe read is among them

  bool keep_their_stamps() const;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ScriptInputs, moment, stamps, folders, absent, outputs, least_seconds,
                                   least_bytes, why_memory_stays, is_whole)

// As they are now.
ScriptInputs inputs_of(const ScriptJob& job, const TaskForecast& probed);

// Seconds since 1970.
struct RunSpan {
  double start = 0;
  double end = 0;
};

// Whether a file that the script names has changed, or one has come to lie beside its inputs that is of their
// kind. What changed during its own runs is taken for their output.
bool may_have_new_inputs(const ScriptInputs& inputs, const ScriptJob& job, std::span<const RunSpan> runs);

}  // namespace perfcast::forecast
