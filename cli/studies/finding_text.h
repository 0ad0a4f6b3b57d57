// What tune, and a sweep by probes, say of the winner.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "study/driver/open_study.h"
#include "tuner/final_check.h"

namespace perfcast::cli {

// A value of the first objective, or the second, with its unit where it has one.
std::string objective_text(const study::OpenStudy& study, double value, bool is_second = false);

// `params`, `spellings` and `value`, and what else applies; null for none.
nlohmann::json json_of_trial(const study::OpenStudy& study, const study::Trial* trial);
// The fields `best`, `default`, `gain`, `clear`, `ties` and `check_runs`.
nlohmann::json json_of_finding(const study::OpenStudy& study, const tuner::Finding& finding);

// `more` are further rows of a label and a text. The finding has a winner.
void print_finding(const study::OpenStudy& study, const tuner::Finding& finding,
                   const std::vector<std::vector<std::string>>& more = {});
// What its last probe took for granted.
void print_caveats(const study::Trial& probed);
// Throws Error where failed whole runs have left no winner.
void check_leaders(const tuner::Finding& finding);
// Of two objectives.
void print_front(const study::OpenStudy& study);

}  // namespace perfcast::cli
