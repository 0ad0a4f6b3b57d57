// Finds, in a run that has ended, the landmarks by which a probe of its like can tell how far it is.
#pragma once

#include <string>
#include <vector>

#include "collector/profile/traces.h"

namespace perfcast::forecast {

// The instrumented processes of one stage: a stage begins when all earlier ones have ended. It has
// no traces while the job has not got that far. A job with no instrumented process is one stage.
collector::Timeline stage_of(collector::Timeline timeline, size_t stage);

bool has_feature(const collector::Timeline& timeline, const std::string& name);
bool shows_early(const collector::Timeline& stage, const std::string& name);

size_t find_longest_stage(const collector::Timeline& timeline);

// Of the evenly paced loops that live about as long as any, the outermost. Empty when none lives for much of
// the stage.
std::string find_main_loop(const collector::Timeline& stage);

// For a job that is not instrumented: the progress in its output, and the counts of calls that grow evenly
// through much of it. The best to take its pace from comes first.
std::vector<std::string> find_pacemakers(const collector::Timeline& timeline);

// The count or the bound of the busiest loop that shows early and is still at work late. Empty when there is
// none.
std::string find_anchor(const collector::Timeline& stage);

}  // namespace perfcast::forecast
