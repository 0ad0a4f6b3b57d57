// What `diff` prints, as text and as JSON.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "collector/gate/gate.h"
#include "collector/profile/comparison.h"

namespace perfcast::cli {

// With three digits, as a change is small beside the times themselves.
std::string fine_duration(double seconds);

// Of two runs: the change in wall time, and then all else that changed.
void print_verdict(const collector::ProfiledRun& before, const collector::ProfiledRun& after,
                   const collector::Comparison& comparison);
void print_changes(const collector::Comparison& comparison, bool all);
nlohmann::json json_of_comparison(const collector::ProfiledRun& before, const collector::ProfiledRun& after,
                                  const collector::Comparison& comparison);

// Of two samples: their times, and the gate's last word.
void print_samples(const collector::Sides& sides, const collector::Judgement& judgement);
void print_judgement(const collector::Judgement& judgement);
nlohmann::json json_of_judgement(const collector::Sides& sides, const collector::Judgement& judgement);

}  // namespace perfcast::cli
