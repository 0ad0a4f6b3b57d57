// The stages and the main loops of a run that has ended, by which a probe of its like can tell how far it is.
#pragma once

#include <string>
#include <vector>

#include "collector/profile/traces.h"
#include "instrument/trace/view.h"

namespace perfcast::forecast {

// The instrumented processes of one stage: a stage begins when all earlier ones have ended. It has
// no traces while the job has not got that far. A job with no instrumented process is one stage.
collector::Timeline stage_of(collector::Timeline timeline, size_t stage);

// At least 1.
size_t count_stages(const collector::Timeline& timeline);
// With more, a store's sample of traces may lack some, and their numbers say nothing.
inline constexpr size_t most_course_stages = 8;
// That of a moment, in seconds since 1970.
size_t stage_at(const collector::Timeline& timeline, double moment);

size_t find_longest_stage(const collector::Timeline& timeline);

// The features of the phases that advance through much of the stage, the best to take a pace from first: the
// outermost loop or, where nothing is instrumented, the job's output and then its calls.
std::vector<std::string> find_main_phases(const collector::Timeline& stage);

// The count or the bound of the busiest loop that shows early and is still at work late. Empty when there is
// none.
std::string find_anchor(const collector::Timeline& stage);

bool has_feature(const collector::Timeline& timeline, const std::string& name);

// Whether it was set early enough in its run for a probe to wait for it.
bool comes_early(const trace::Series& series, const trace::TraceView& view);
bool comes_early(const std::string& feature, const collector::Timeline& stage);

}  // namespace perfcast::forecast
