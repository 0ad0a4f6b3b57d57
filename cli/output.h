// How results, warnings and errors look.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "base/amount.h"
#include "base/run.h"
#include "collector/formats/objectives.h"

namespace perfcast::cli {

// On standard error. Failing to write there is no error: it must not change a job's exit status.
void warn(const std::string& sentence);
void report_error(const std::string& what, const std::string& fix);

// Ends this process as the signal would have, so that a shell sees what it would see without us.
[[noreturn]] void die_of(int signal);

void print_json(const nlohmann::json& document);
// A whole number has no ".0".
nlohmann::json json_number(double value);
nlohmann::json json_of(const base::Params& params);
// The fields "params", where a number is one, and "spellings", where 3.10 stays "3.10".
nlohmann::json params_fields(const base::Params& params);
nlohmann::json json_of(const base::Run& run);
// {"runs": [...]}, a run on each line, so that no tree of them all is built.
void print_runs_json(const std::vector<base::Run>& runs, const collector::RunObjectives& objectives);

// Aligned columns, two spaces apart. `alignment` has an 'l' or an 'r' for each.
void print_columns(const std::vector<std::vector<std::string>>& rows, std::string_view alignment,
                   std::string_view indent = "");

// The user's text, with no control character that a terminal would obey.
std::string printable(std::string_view text);
std::string params_text(const base::Params& params);
using base::bytes_text;
using base::count_text;
using base::counted;
using base::percent_text;

}  // namespace perfcast::cli
