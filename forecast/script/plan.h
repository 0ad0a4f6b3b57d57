// What the texts of a job's scripts say of the steps that a probe has seen.
#pragma once

#include <optional>
#include <string>

#include "collector/probe/script_steps.h"

namespace perfcast::forecast {

// Whether more work may come after that step.
bool may_be_followed(const collector::Script& script, const collector::ScriptStep& step);

// A place at which a script acts on results.
struct Turning {
  std::string sentence;
  bool is_loop = false;
  size_t first_unsure = 0;  // the place among the steps from which a real run may take others
};

// The first that may rest on what that step has computed.
std::optional<Turning> turning_after(const collector::Script& script, const collector::ScriptStep& step,
                                     bool is_unfinished);
// The same, in a script that has started after that step began.
std::optional<Turning> turning_of_later_script(const collector::Script& script,
                                               const collector::ScriptStep& step);

}  // namespace perfcast::forecast
