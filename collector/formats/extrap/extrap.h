// Extra-P's inputs: values of metrics, for call paths, at points whose parameters are all numbers.
#pragma once

#include "collector/formats/run_list.h"

namespace perfcast::collector {

enum class ExtrapForm { text, lines, document };

// Extra-P would take any value for a timing, so an export has its lower bounds where Extra-P does not look:
// after this word in a comment of the text, or in a line's member of this name.
inline constexpr const char* extrap_bound_note = "at_least";

bool looks_like_extrap_text(const Source& start);

// A run for each value of one metric and one call path. Call paths may or may not include their callees, so
// they are never added up. Throws BadInput, with the choices.
Imported read_extrap(const Source& source, ExtrapForm form, const ImportChoices& choices,
                     const base::Warn& warn);

// The successful runs and the lower bounds, as text or lines. Parameters that Extra-P cannot take name the
// call paths. Throws BadInput where Extra-P would refuse the result.
std::string format_extrap(std::vector<base::Run> runs, ExtrapForm form, const std::string& metric,
                          const base::Warn& warn);

}  // namespace perfcast::collector
